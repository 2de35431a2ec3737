"""A trained two-step model. Step one is an ordinary SMT model whose target is the middle language."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.ranking import tree_of_best
from latticemt.smt.context import match_ngrams_of
from latticemt.smt.corpus import WordIds, source_key
from latticemt.smt.graphs import Decoded, with_texts
from latticemt.smt.hashing import Ids
from latticemt.smt.index import ID_MASK, Index
from latticemt.smt.model import SmtModel
from latticemt.smt.sentence import DRAFT_SCALE, SmtSentence
from latticemt.smt.sentence import PRUNE as WIDEST
from latticemt.smt.twostep import design
from latticemt.smt.twostep.cues import SourceContext, shapes_of
from latticemt.smt.twostep.decoder import POPS
from latticemt.smt.twostep.design import TwoStep
from latticemt.smt.twostep.features import AFTER_STEP_ONE
from latticemt.smt.twostep.inflections import Inflections
from latticemt.smt.twostep.middle import DIVIDER
from latticemt.smt.twostep.second import VOCABULARIES, Inflection, Inflector, middle_word
from latticemt.text.labelled import Labelled, is_labelled, parse
from latticemt.text.tokenizer import bare
from latticemt_client.errors import LabelError


@dataclass(frozen=True, kw_only=True)
class TwoStepModel(SmtModel):
    """An SMT model into the middle language, with the inflector and the weights of step two."""

    design: TwoStep
    languages: tuple[str, str]
    inflector: Inflector
    second_weights: NDArray[np.float32]
    string_weights: NDArray[np.float32]
    """For step two alone, on strings."""

    @classmethod
    def around(cls, first: SmtModel, **rest: Any) -> TwoStepModel:
        return cls(**{each.name: getattr(first, each.name) for each in fields(SmtModel)}, **rest)

    def stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        arrays, settings = super().stored()
        arrays |= self.inflector.model._asdict()
        arrays |= {name: getattr(self.inflector, name).packed() for name in VOCABULARIES}
        settings |= {name: AFTER_STEP_ONE.named(getattr(self, name)) for name in _WEIGHTS}
        return arrays, settings | {"two_step": asdict(self.design), "languages": list(self.languages)}

    @classmethod
    def restored(
        cls, first: SmtModel, arrays: Mapping[str, Any], settings: Mapping[str, Any]
    ) -> TwoStepModel:
        chosen = TwoStep(**settings["two_step"])
        model = Inflections(*map(arrays.__getitem__, Inflections._fields))
        vocabularies = {name: WordIds.unpacked(arrays[name]) for name in VOCABULARIES}
        return cls.around(
            first,
            design=chosen,
            languages=tuple(settings["languages"]),
            inflector=Inflector(model, backoff=chosen.backoff, **vocabularies),
            **{name: AFTER_STEP_ONE.vector(settings[name]) for name in _WEIGHTS},
        )

    def read(self, source: str) -> Labelled:
        if not self.design.source_tags:
            return super().read(source)
        if source.strip() and "|" not in source and not is_labelled(source):
            raise LabelError(
                "this is raw text, and the domain was trained with --source-tags; "
                "give form|lemma|tag text or CoNLL-U, or train it without"
            )
        return parse(source, self.languages[0])

    def sentence(self, text: str) -> TwoStepSentence:
        return TwoStepSentence(self, self.read(text))

    @property
    def forms(self) -> WordIds:
        return self.inflector.forms

    def with_forms(self, forms: WordIds, ids: Ids) -> tuple[SmtModel, Ids]:
        """A known form stands as its usual middle word. A new one has no tag, and so passes step two."""
        model, words = self.inflector.model, self.target_words.copy()
        new = np.fromiter(map(words.add, forms.words[len(model.form_middles) :]), np.int32)
        model = model._replace(
            form_middles=np.append(model.form_middles, new),
            parallel_forms=np.append(model.parallel_forms, ids),
        )
        inflector = replace(self.inflector, model=model, forms=forms)
        return replace(self, target_words=words, inflector=inflector), model.form_middles[ids]

    def translations(self) -> tuple[Sequence[str], Ids]:
        return self.inflector.forms.words, self.inflector.model.parallel_forms

    def frequency(self, token: str) -> int:
        form, counts = self.forms.ids.get(token), self.inflector.model.form_counts
        return int(counts[form]) if form and form < len(counts) else super().frequency(token)

    def plain_source(self, word: str) -> str:
        return word.partition(DIVIDER)[0]

    def plain_word(self, word: str) -> str:
        return middle_word(word).word

    @cached_property
    def by_forms(self) -> Index:
        return self.linked_index._replace(target=self.inflector.model.parallel_forms)


_WEIGHTS = ("second_weights", "string_weights")


class TwoStepSentence(SmtSentence):
    """A sentence whose options are of the middle language. A new word has no tag, and so passes step two."""

    system: TwoStepModel

    def __init__(self, system: TwoStepModel, source: Labelled) -> None:
        self._source = source
        super().__init__(system, source.text)

    def _source_ids(self) -> list[int]:
        """The source's ids. Where the tag makes no known difference, a word has the id of its form alone."""
        ids, known = super()._source_ids(), self.system.source_words.ids
        if not self.system.design.source_tags:
            return ids
        rows = zip(self.tokens, self._source.labels(map(bare, self.tokens)), ids, strict=True)
        return [known.get(source_key(token) + DIVIDER + word.tag, plain) for token, word, plain in rows]

    def _draft_number(self, token: str) -> int:
        inflector = self.system.inflector
        form = inflector.forms.ids.get(token)
        return int(inflector.model.form_middles[form]) if form else self.number(token)

    def _drafted(self, tokens: list[int], draft: str) -> Iterable[str]:
        words, encoded = self._encoded(draft, self._draft_number)
        return (word for word, number in zip(words, encoded.target, strict=True) if number in tokens)

    def middle(self, decoded: Decoded, is_searched: bool = False) -> Acceptor:
        """What passes between the steps, as `Decoded.pruned` gives it."""
        chosen = self.system.design
        if chosen.between == "lattice":
            default = design.SEARCHED_PRUNE if is_searched else design.PRUNE
            return decoded.pruned(default if chosen.prune is None else chosen.prune)
        most = (chosen.paths or design.PATHS) if chosen.between == "paths" else 1
        lattice = decoded.pruned(WIDEST if most > 1 else 0)
        options, choices = np.unique(lattice.spans[:, 0], return_inverse=True)
        texts = [" ".join(map(str, filter(None, tokens))) for tokens in decoded.tokens[options].tolist()]
        return tree_of_best(with_texts(lattice, texts, choices), most, lattice)

    def evidence(self, inflection: Inflection, draft: str = "") -> tuple[SourceContext, Any]:
        """What step two takes from the source: its words, and the n-grams of close matches and of `draft`."""
        drafted = self._encoded(draft, inflection.number)[1].target if draft else []
        ids = np.array([0, *drafted, 0] if drafted else [], np.int32)
        source = SourceContext(np.concatenate([[0], self.ids, [0]], dtype=np.int32), shapes_of([self.tokens]))
        return source, match_ngrams_of(
            self.system.by_forms, self.ids, self.system.is_invariable, self.matches, self.match_scores, ids
        )

    def second_step(
        self, decoded: Decoded, draft: str = "", is_searched: bool = False
    ) -> tuple[Inflection, Callable[[NDArray[np.float32], int], Decoded]]:
        lattice, inflection = self.middle(decoded, is_searched), Inflection(self.system.inflector)
        rows = decoded.tokens[lattice.spans[:, 0]]
        distinct, numbers = np.unique(rows[rows != 0], return_inverse=True)
        sizes = np.count_nonzero(rows, 1)
        ends = np.cumsum(sizes)
        words = [
            (middle_word(self.word(token)), token & ID_MASK if token > ID_MASK else 0)
            for token in distinct.tolist()
        ]
        spans = np.stack([ends - sizes, ends], 1)
        evidence = self.evidence(inflection, draft)
        return inflection, inflection.decoder(lattice, spans, numbers, words, *evidence)

    def middle_opening(self, phrase: Sequence[str]) -> list[str]:
        first = middle_word(phrase[0])
        return [first._replace(word=self.opening([first.word])[0]).joined, *phrase[1:]]

    def finish(
        self, decoded: Decoded, draft: str = "", trust: float = 1.0, is_searched: bool = False
    ) -> Acceptor:
        weights = self.system.second_weights
        inflection, decode = self.second_step(decoded, draft, is_searched)
        inflected = decode(AFTER_STEP_ONE.drafting(weights, trust) if draft else weights, POPS)
        return inflection.spelled(inflected, self.opening, DRAFT_SCALE if draft else 1)
