"""A loaded model: everything that a search needs of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from latticemt.models.adapters import Adapter
from latticemt.models.description import NO_DESCRIPTION, NO_MODEL, Description
from latticemt.models.languages import Direction
from latticemt.models.prompter import Prompter
from latticemt.models.rows import Row, Scorer, Source
from latticemt.models.vocabulary import Tokens, Vocabulary
from latticemt_client.errors import TooLargeError


@dataclass(frozen=True)
class Model:
    """A scorer with its vocabularies and its description."""

    description: Description
    scorer: Scorer
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    prompter: Prompter | None = None
    """Only a decoder-only model has one."""
    identity: str = ""
    """It differs between revisions, precisions and prompts."""
    is_weak: bool = False
    """Whether it has been found not to know the languages at hand. It then only ranks a lattice's paths."""
    adapter: Adapter | None = None
    _sources: dict[tuple[Adapter | None, Tokens], Source] | None = None

    @property
    def is_neural(self) -> bool:
        return self.description.family != NO_MODEL

    @property
    def can_translate(self) -> bool:
        """Whether its own texts and its opinions of meaning count."""
        return self.is_neural and not self.is_weak

    def source(self, sentence: str, direction: Direction) -> Source:
        """The encoder's input for `sentence`, or its prompt."""
        if self.prompter:
            tokens, fixed = self._prompt(self.prompter, sentence, direction)
        else:
            tokens, fixed = self._input(sentence, direction), 0
        if len(tokens) > self.description.max_tokens:
            raise TooLargeError(
                f"the source sentence has {len(tokens)} tokens{' with its prompt' * bool(self.prompter)}, "
                f"and the model takes at most {self.description.max_tokens}; split it"
            )
        source = Source(tokens, adapter=self.adapter)
        if self.prompter:
            source.is_prompt, source.fixed, source.unfilled = True, fixed, len(tokens) - fixed
        if self._sources is None:
            return source
        source.kept, source.siblings = True, self._sources.values()
        return self._sources.setdefault((self.adapter, tokens), source)

    def room_after(self, source: Source) -> int:
        """The most tokens that the decoder can be given for `source`."""
        return self.description.max_tokens - (len(source.tokens) - 1 if self.prompter else 0)

    def usual_length(self, sentence: str, direction: Direction) -> int:
        """About how many tokens a translation of `sentence` has."""
        expansion = self.prompter.expansion(direction.tags) if self.prompter else 1
        return round(expansion * len(self.source_vocabulary.encode(sentence)))

    def _input(self, sentence: str, direction: Direction) -> Tokens:
        """An encoder's input. An adapter has learnt to read a match's translation after the source."""
        vocabulary = self.source_vocabulary
        tokens = (*direction.before, *vocabulary.encode(direction.prompt + sentence), *direction.after)
        if not (self.adapter and direction.matches):
            return tokens
        longer = (*tokens, *vocabulary.encode(direction.matches[-1][1]), vocabulary.end)
        return longer if len(longer) <= self.description.max_tokens else tokens

    def _prompt(self, prompter: Prompter, sentence: str, direction: Direction) -> tuple[Tokens, int]:
        """Matches and terms are left out if they leave too little room for the translation."""
        tokens, fixed = prompter.prompt(sentence, direction)
        if direction.terms or direction.matches:
            room = self.description.max_tokens - len(tokens)
            if room < 2 * self.usual_length(sentence, direction):
                return prompter.prompt(sentence, direction._replace(terms=(), matches=()))
        return tokens, fixed

    @contextmanager
    def encoding_once(self) -> Iterator[Model]:
        """A view of this model that encodes each sentence and runs each prefix once, for several searches."""
        if self._sources is not None:
            yield self
            return
        sources: dict[tuple[Adapter | None, Tokens], Source] = {}
        try:
            yield replace(self, _sources=sources)
        finally:
            slots = [slot for source in sources.values() for slot in source.slots]
            slots += (each.slot for source in sources.values() for each in source.prefixes.values())
            self.scorer.release(slots)


class _ConstantScorer:
    """A `Scorer` that gives every token probability 1."""

    spare_rows = slots_in_use = 0
    batch_rows, threads = 16, 1

    def for_each_thread(self) -> Sequence[Scorer]:
        return [self]

    def device_bytes(self) -> int:
        return 0

    def run(self, rows: Sequence[Row]) -> None:
        for row in rows:
            row.slot, row.scores = 0, [0.0] * len(row.candidates)

    def release(self, slots: Sequence[int]) -> None:
        """Do nothing, since there is no KV cache."""

    def rest(self) -> None:
        """Do nothing, likewise."""


def no_model() -> Model:
    """The model `none`, with which the search follows the lattice's own scores. A token is a run of text."""
    words = Vocabulary(lambda text: [abs(hash(text))], {}, set(), end=-1, unknown=-2)
    return Model(NO_DESCRIPTION, _ConstantScorer(), words, words)
