"""A trained statistical model, and how it is stored."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latticemt.caches.entries import cached_value
from latticemt.caches.sources import code_digest
from latticemt.smt import features as f
from latticemt.smt.context import ONE_FACTOR, Factors
from latticemt.smt.corpus import WordIds, source_key
from latticemt.smt.counterparts import Counterparts, word_stem
from latticemt.smt.digits import digits_of_words
from latticemt.smt.hashing import Ids
from latticemt.smt.index import Index
from latticemt.smt.relinking import relinked
from latticemt.smt.reordering import NO_ORDER, Weights
from latticemt.smt.sentence import SmtSentence, glued_ends
from latticemt.text.labelled import Labelled, is_labelled
from latticemt.text.tokenizer import FIRST_WORD, Kind, kind_of
from latticemt_client.errors import LabelError

_VOCABULARIES = ("source_words", "target_words")


def _code(kind: type) -> list[str]:
    """The digests of the code that derives the tables of a kind of model."""
    return [code_digest(Path(inspect.getfile(each))) for each in (kind, Kind)]


@dataclass(frozen=True)
class SmtModel:
    """A phrase-based or hierarchical translation model: an indexed corpus, and its features' weights."""

    index: Index
    source_words: WordIds
    target_words: WordIds
    separators: Mapping[str, str]
    weights: NDArray[np.float32]
    factors: Factors = ONE_FACTOR
    hierarchical: bool = False
    order: Weights = field(default_factory=NO_ORDER.copy)
    corrected: int = 0
    """How many sentences, at the end of the corpus, are corrections. The newest is the last."""

    def read(self, source: str) -> Labelled:
        if is_labelled(source):
            raise LabelError(
                "this is labelled text, and the domain takes raw text; "
                "give the sentence without lemmas and tags, or train with --two-step --source-tags"
            )
        return Labelled(source)

    def sentence(self, text: str) -> SmtSentence:
        return SmtSentence(self, text)

    def stored(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Its arrays, and the settings in which it differs from a plain system."""
        arrays = self.index._asdict() | {name: getattr(self, name).packed() for name in _VOCABULARIES}
        arrays |= self.factors._asdict() if len(self.factors.first_factors) else {}
        arrays |= {"order": self.order} if len(self.order) else {}
        design = {"hierarchical": self.hierarchical, "corrected": self.corrected}
        return arrays, {name: value for name, value in design.items() if value}

    def first_factors(self, ids: Ids) -> Ids:
        """The first factor of each id. A word that the model lacks keeps its id."""
        known = self.factors.first_factors
        return np.where(ids < len(known), known.take(ids, mode="clip"), ids) if len(known) else ids

    @cached_property
    def by_first_factors(self) -> Index:
        return self.linked_index._replace(target=self.first_factors(self.index.target))

    @cached_property
    def is_invariable(self) -> NDArray[np.bool_]:
        """For each source id, whether the word has a counterpart with hardly an exception."""

        def find() -> NDArray[np.bool_]:
            stems = np.fromiter(map(word_stem, map(self.plain_source, self.source_words.words)), np.int64)
            return np.isin(stems, list(self.counterparts.invariable_sources))

        return self._kept("invariables", find).copy()

    @cached_property
    def linked_index(self) -> Index:
        """The index that phrases are extracted from."""
        return relinked(self.index, self.is_invariable)

    @cached_property
    def sorted_words(self) -> list[str]:
        return sorted(filter(str.isalpha, self.target_words.words))

    @cached_property
    def digits(self) -> Ids:
        words = map(self.plain_word, self.target_words.words)
        return self._kept("digits", lambda: digits_of_words(words)).copy()

    @cached_property
    def ends_glued(self) -> NDArray[np.bool_]:
        return glued_ends(self.target_words.words)

    @cached_property
    def target_stems(self) -> NDArray[np.int64]:
        stems = map(word_stem, map(self.plain_word, self.target_words.words))
        return self._kept("stems", lambda: np.fromiter(stems, np.int64)).copy()

    @cached_property
    def counterparts(self) -> Counterparts:
        sources = map(self.plain_source, self.source_words.words), self.index.source
        links = self.index.stem_links
        found = self._kept("counterparts", lambda: Counterparts(sources, self.translations(), links).stored())
        return Counterparts.restored(found, links)

    def keep_tables(self, digest: str) -> None:
        """Have the tables that are slow to derive kept in the cache, under the digest of its stored form."""
        vars(self)["_digest"] = digest  # no field, so that a changed copy does not inherit it

    def _kept[T](self, table: str, derive: Callable[[], T]) -> T:
        """A table's arrays may be read-only. Kernels are given copies, or they would compile again."""
        if not (digest := vars(self).get("_digest")):
            return derive()
        return cached_value(table, (digest, _code(type(self))), derive)

    @cached_property
    def caused_tokens(self) -> NDArray[np.uint16]:
        """As in `Causes`, for all of the index, of which `counterparts` may know only the start."""
        return self.counterparts.causes_in(()).of_tokens

    @property
    def size(self) -> int:
        """The number of sentences in the index."""
        return len(self.index.starts) - 1

    @property
    def first_correction(self) -> int:
        """The number of the first sentence that is a correction; `size` if none is."""
        return self.size - self.corrected

    def source_places(self, sentence: int) -> range:
        start, end = self.index.starts[sentence : sentence + 2].tolist()
        return range(start, end - 1)

    def target_places(self, sentence: int) -> range:
        """The places of a sentence's translation. Boundaries are linked to each other."""
        places, links = self.source_places(sentence), self.index.source_first
        return range(links[places.start - 1] + 1, links[places.stop])

    def frequency(self, token: str) -> int:
        """How often the translations have `token`."""
        word, buckets = self.target_words.ids.get(token), self.index.target_buckets
        return int(buckets[word + 1] - buckets[word]) if word else 0

    def truecased(self, tokens: Sequence[str]) -> list[str]:
        """A translation's tokens, with no capital that comes only from its start."""
        first = tokens[0]
        is_small = self.frequency(first.lower()) > self.frequency(first) and kind_of(first) == Kind.WORD
        return [first.lower() if is_small else first, *tokens[1:]]

    def without_replaced(self, matches: Ids, scores: NDArray[np.float32]) -> tuple[Ids, NDArray[np.float32]]:
        """Close matches without those whose source a later correction has. Of equals, the newer is first."""
        starts, first = self.index.starts, self.first_correction
        if matches.max(initial=-1) < first:
            return matches, scores
        kept, corrected = [], set[bytes]()
        for at in np.lexsort((-matches, -scores)).tolist():
            source = self.index.source[starts[matches[at]] : starts[matches[at] + 1]].tobytes()
            kept += [] if source in corrected else [at]
            corrected |= {source} if matches[at] >= first else set()
        return matches[kept], scores[kept]

    @property
    def forms(self) -> WordIds:
        """The words that finished texts have."""
        return self.target_words

    def with_forms(self, forms: WordIds, ids: Ids) -> tuple[SmtModel, Ids]:
        """The model with the longer vocabulary `forms`, and the index's ids for further target text in it."""
        return replace(self, target_words=forms), ids

    def translations(self) -> tuple[Sequence[str], Ids]:
        """The words that finished texts have, and the corpus's target side in them."""
        return self.target_words.words, self.index.target

    def plain_source(self, word: str) -> str:
        """A source `word` without its tag, if the model's have any."""
        return word

    def plain_word(self, word: str) -> str:
        """`word` without its tag, if the model's words have any."""
        return word

    def source_id(self, token: str) -> int:
        kind, ids = kind_of(token), self.source_words.ids
        if kind > Kind.TAG and (number := ids.get(source_key(token))) is not None:
            return number
        is_shouted = kind == Kind.NAME and len(token) > 4 and token.isupper() and token.lower() in ids
        return -1 if kind >= FIRST_WORD or is_shouted else int(kind)


def restored(
    arrays: Mapping[str, Any],
    design: Mapping[str, Any],
    separators: Mapping[str, str],
    weights: Mapping[str, float],
) -> SmtModel:
    """The model for what `SmtModel.stored` gave."""
    sources, targets = (WordIds.unpacked(arrays[name]) for name in _VOCABULARIES)
    index = Index(*map(arrays.__getitem__, Index._fields))
    factors = Factors(*(arrays.get(name, none) for name, none in ONE_FACTOR._asdict().items()))
    vector, hierarchical = f.PHRASAL.vector(weights), design.get("hierarchical", False)
    order = arrays.get("order", NO_ORDER)
    return SmtModel(
        index, sources, targets, separators, vector, factors, hierarchical, order, design.get("corrected", 0)
    )
