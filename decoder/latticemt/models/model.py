"""A loaded model: everything that a search needs of it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from latticemt.models.description import NO_DESCRIPTION, NO_MODEL, Description
from latticemt.models.languages import Direction
from latticemt.models.rows import Row, Scorer, Source
from latticemt.models.vocabulary import Vocabulary
from latticemt_client.errors import TooLargeError


@dataclass(frozen=True)
class Model:
    """A scorer with its vocabularies and its description."""

    description: Description
    scorer: Scorer
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary
    _sources: dict[tuple[int, ...], Source] | None = None

    @property
    def is_neural(self) -> bool:
        return self.description.family != NO_MODEL

    def source(self, sentence: str, direction: Direction) -> Source:
        """The encoder's input for `sentence`."""
        text = self.source_vocabulary.encode(direction.prompt + sentence)
        tokens = (*direction.before, *text, *direction.after)
        if len(tokens) > self.description.max_tokens:
            raise TooLargeError(
                f"the source sentence has {len(tokens)} tokens, and the model takes at most "
                f"{self.description.max_tokens}; split it"
            )
        if self._sources is None:
            return Source(tokens)
        source = self._sources.setdefault(tokens, Source(tokens))
        source.kept = True
        return source

    @contextmanager
    def encoding_once(self) -> Iterator[Model]:
        """A view of this model that encodes each sentence and runs each prefix once, for several searches."""
        if self._sources is not None:
            yield self
            return
        sources: dict[tuple[int, ...], Source] = {}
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
