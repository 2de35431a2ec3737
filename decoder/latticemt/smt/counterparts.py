"""The words that nearly always have a counterpart, as a domain's memory shows. No language's list is used.

Words are compared by their stems. The source words that call for a target word are its *causes*, and the
target words that a source word calls for are its *effects*.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.smt.causes import Causes, caused_tokens
from latticemt.smt.corpus import stem_of
from latticemt.smt.covers import Covers, Occurrences, find_covers
from latticemt.smt.hashing import Ids, Keys, Table, find, mix
from latticemt.text.tokenizer import bare

_REGULAR, _INVARIABLE = 0.85, 0.95
"""With the first coverage a word is checked for. With the second, the lattice has no path against it."""
_LOOSE, _TIGHT, _NOISIEST = 0.8, 0.87, 0.9
_FREQUENT = 20
_COMMON = 0.015
"""A word in this share of sentences is mostly one of grammar. It counts only if it has few translations."""
_MOST_SURE = 12
_SURE = 0.6
"""A cause that brings its word so often calls for it."""
_MAIN_SHARE, _MAIN_PRECISION = 0.04, 0.3
"""A member of a cover that has neither may be there by chance."""
_OFTEN_ALONE, _ABOVE_MEAN = 0.15, 1.25
"""A word needs no counterpart if this share of it has no link; a common one, at so many times the mean."""
_LEAST_MEAN = 0.06
"""Where the target has more words than the source, as French has, the mean is too low to judge by."""
_ELIDED = regex.compile(r"(?i)(?<=^[^\W\daeiou])'\w$")
"""The word of one letter after an elided one, which the tokenizer takes for a contraction: `n'a`."""
_MUCH, _LITTLE = 0.2, 0.02
"""Two stems translate each other if their links are the first share of one, or the second of both."""


@lru_cache(1 << 17)
def word_stem(token: str) -> int:
    """The stem of a token that is a word; -1 for any other."""
    return stem_of(_ELIDED.sub("", token.replace("’", "'"))) if bare(token)[-1:].isalpha() else -1


def stems_within(words: Iterable[str]) -> set[int]:
    """The stems of `words`, and of all that may be a part of a compound among them."""
    cuts = ((word, cut) for word in map(bare, words) for cut in (0, *range(3, len(word) - 2)))
    parts = ((word[cut:], word[cut : cut + 4], word[cut : cut + 5], word[:cut]) for word, cut in cuts)
    return {word_stem(part) for each in parts for part in each if part}


def _tightness(covers: Covers) -> NDArray[np.float32]:
    """For each word, the share of its cover that three members make."""
    return np.asarray(covers.shares[:, :3].sum(1) / np.maximum(covers.shares.sum(1), 1e-9))


class _Side:
    """One side of a corpus, with its stems numbered."""

    def __init__(self, vocabulary: Iterable[str], text: Ids) -> None:
        self.stems, numbers = np.unique(
            np.fromiter(map(word_stem, vocabulary), np.int64), return_inverse=True
        )
        self.words = np.where(self.stems[numbers] < 0, -1, numbers).astype(np.int32)[text]
        self.sentences = (text == 0).cumsum(dtype=np.int32) - 1
        self.occurrences = Occurrences.of(self.words, self.sentences, len(self.stems))
        self.least_common = max(_FREQUENT, _COMMON * self.sentences.item(-1))
        counts = np.diff(self.occurrences.buckets)
        self.is_frequent, self.is_common = counts >= _FREQUENT, counts >= self.least_common

    def covers(self, other: _Side) -> Covers:
        """Its words' covers. Coverage is relative to the best words', since some pairs are misaligned."""
        found = find_covers(self.occurrences, other.occurrences)
        best = np.quantile(found.coverage[self.is_frequent], 0.85) if self.is_frequent.any() else 1
        return found._replace(coverage=found.coverage / max(best, _NOISIEST))

    def are_invariable(self, covers: Covers) -> NDArray[np.bool_]:
        """A common word with few translations needs less coverage: its share is well measured."""
        bounds = _INVARIABLE, (_REGULAR + _INVARIABLE) / 2
        least = np.interp(self.is_common * _tightness(covers), (_LOOSE, _TIGHT), bounds)
        return self.is_frequent & (covers.coverage >= least)

    def commonest(self, stems: frozenset[int]) -> frozenset[int]:
        words = np.flatnonzero(self.is_common & np.isin(self.stems, list(stems)))
        return self.stems_of(
            words[np.argsort(-np.diff(self.occurrences.buckets)[words], kind="stable")[:_MOST_SURE]]
        )

    def stems_of(self, words: NDArray[Any]) -> frozenset[int]:
        return frozenset(self.stems[words].tolist())


@exact
def _link_counts(table: Table, sources: Keys) -> NDArray[np.float64]:
    """The tokens of each source stem, and in a second row those that have no link."""
    counts = np.empty((2, len(sources)))
    for at, source in enumerate(sources):
        own = table[find(table, mix(mix(0, source), -1))]
        counts[0, at], counts[1, at] = own["first"], own["second"]
    return counts


@exact
def _are_linked(table: Table, sources: Keys, targets: Keys, common: float) -> NDArray[np.bool_]:
    """For each source stem, whether it is often linked to one of `targets`.

    A stem with as many tokens as `common` has links to all kinds of words, so few of them show nothing.
    """
    found = np.zeros(len(sources), np.bool_)
    for at, source in enumerate(sources):
        own = table[find(table, mix(mix(0, source), -1))]
        for target in targets:
            links = table[find(table, mix(mix(0, source), target))]["first"]
            theirs = table[find(table, mix(mix(0, -1), target))]["first"]
            if own["first"] < common:
                found[at] |= links > _MUCH * theirs or links > _LITTLE * max(own["first"], theirs) + 1
                found[at] |= theirs < common and links > _MUCH / 2 * own["first"]
            else:
                found[at] |= theirs < _FREQUENT and links > 2 * _MUCH * theirs
    return found


@exact
def _has_spare(table: Table, sources: Keys, targets: Keys, common: float) -> bool:
    """Whether one of `targets` is neither common nor often linked to one of `sources`."""
    for target in targets:
        theirs = table[find(table, mix(mix(0, -1), target))]["first"]
        is_spare = theirs < common
        for source in sources:
            own = table[find(table, mix(mix(0, source), -1))]["first"]
            is_spare &= table[find(table, mix(mix(0, source), target))]["first"] <= _MUCH / 2 * min(
                own, theirs
            )
        if is_spare:
            return True
    return False


class Counterparts:
    """The causes of a corpus's target words, and the effects of its source words."""

    def __init__(
        self, sources: tuple[Iterable[str], Ids], targets: tuple[Iterable[str], Ids], links: Table
    ) -> None:
        """Each side is its vocabulary and its text."""
        source, target, self._links = _Side(*sources), _Side(*targets), links
        causes, effects = target.covers(source), source.covers(target)
        are_invariable = target.are_invariable(causes)
        tokens, alone = _link_counts(links, source.stems)
        mean = max(_LEAST_MEAN, alone.sum() / max(1, tokens.sum()))
        most = np.where(source.is_common, _ABOVE_MEAN * mean, _OFTEN_ALONE)
        is_loose = alone > most * tokens + 1
        self.invariable_sources = source.stems_of(source.are_invariable(effects) & ~is_loose)
        self.invariable_targets = target.stems_of(are_invariable)
        self.sure_targets = target.commonest(self.invariable_targets)
        main_causes = causes.members[np.isin(target.stems, list(self.sure_targets))].ravel()
        main_causes = main_causes[(main_causes >= 0) & source.is_common[main_causes]]
        self.sure_sources = source.commonest(self.invariable_sources) | source.stems_of(main_causes)
        """The commonest invariable stems, such as a negation's, and their causes."""
        self._least_common = source.least_common
        is_varied = source.is_common & (_tightness(effects) < _TIGHT)
        least = np.where(is_varied, _INVARIABLE, _REGULAR * source.is_frequent)
        self._optional = source.stems_of((effects.coverage < least) | is_loose)
        self.sure_sources -= self._optional
        self._grammar = self._optional & source.stems_of(source.is_common)

        are_main = (effects.shares >= _MAIN_SHARE) | (effects.precisions >= _MAIN_PRECISION)
        self._effects = {
            source.stems.item(word): target.stems_of(effects.members[word, are_main[word]])
            for word in np.flatnonzero(effects.coverage >= _REGULAR).tolist()
        }
        self._causes: dict[int, frozenset[int]] = {}
        self._implied: dict[int, frozenset[int]] = {}
        """For a word that says two things, as `cannot` does, the effects of the second: those of `not`."""
        needs_cause = (
            target.is_frequent & (causes.coverage >= _REGULAR) & (are_invariable | ~target.is_common)
        )
        for word in np.flatnonzero(needs_cause).tolist():
            stem, members = target.stems.item(word), causes.members[word]
            self._causes[stem] = source.stems_of(members[members >= 0])
            if stem in self.sure_targets and source.is_common[members[0]]:
                sure = members[1:][(causes.precisions[word, 1:] >= _SURE) & source.is_frequent[members[1:]]]
                implied = self._effects.get(source.stems.item(members[0]), frozenset()) | {stem}
                self._implied |= dict.fromkeys(source.stems_of(sure), implied)
                for cause in self._causes[stem] & self._effects.keys():
                    self._effects[cause] |= {stem}

        words = np.flatnonzero(are_invariable)[: np.iinfo(np.uint16).max]
        numbers = np.zeros(len(target.stems) + 1, np.uint16)  # the last is for what is no word
        numbers[words], self._count = np.arange(len(words)) + 1, len(words) + 1
        rows = causes.members[np.append(0, words)]
        self._caused = caused_tokens(numbers[target.words], target.sentences, rows, source.occurrences)
        self._allowed: defaultdict[int, list[int]] = defaultdict(list)
        """For a source stem, the numbers of the words that it may cause."""
        for number, stem in enumerate(target.stems[words].tolist(), 1):
            for cause in (stem, *self._causes[stem]):
                self._allowed[cause].append(number)

    def stored(self) -> dict[str, Any]:
        """All that it has found, as plain values."""
        return {name: value for name, value in vars(self).items() if name != "_links"}

    @classmethod
    def restored(cls, stored: dict[str, Any], links: Table) -> Counterparts:
        own = cls.__new__(cls)
        vars(own).update(
            stored, _links=links, _caused=np.array(stored["_caused"])
        )  # writable, as kernels know it
        return own

    def causes_in(self, source: Iterable[int]) -> Causes:
        """What the corpus may not offer a sentence with these stems."""
        are_lacking = np.ones(self._count, np.bool_)
        are_lacking[[0, *(number for stem in source for number in self._allowed.get(stem, ()))]] = False
        return Causes(self._caused, are_lacking)

    def uncaused(self, source: set[int], stems: Iterable[int]) -> set[int]:
        """Of the target `stems`, those that need a cause and have none in `source`."""
        return {
            stem for stem in (self._causes.keys() & stems) - source if source.isdisjoint(self._causes[stem])
        }

    def unexpressed(self, source: Sequence[int], stems: set[int]) -> list[int]:
        """The places of the `source` stems that need a counterpart, and have none among `stems`."""
        places = [
            place
            for place, stem in enumerate(source)
            if stem >= 0
            and stem not in stems
            and stem not in self._optional
            and stems.isdisjoint(self._effects.get(stem, ()))
        ]
        if not places:
            return []
        linked = self.are_linked([source[at] for at in places], stems)
        return [place for place, is_linked in zip(places, linked, strict=True) if not is_linked]

    def are_linked(self, source: Sequence[int], stems: set[int]) -> NDArray[np.bool_]:
        """For each of the `source` stems, whether the memory often links it to one of the target `stems`."""
        others = np.fromiter(stems - {-1}, np.int64)
        return _are_linked(self._links, np.array(source, np.int64), others, self._least_common)

    def effects_of(self, source: Iterable[int]) -> set[int]:
        return set().union(*(self._effects.get(stem, ()) for stem in source))

    def is_grammar(self, stem: int) -> bool:
        """Whether a source stem is a common one that may go without a counterpart."""
        return stem in self._grammar

    def has_spare(self, source: set[int], stems: set[int]) -> bool:
        """Whether one of the target `stems` translates none of `source`, as far as the memory knows."""
        own, others = (np.fromiter(each - {-1}, np.int64) for each in (source, stems - source))
        return _has_spare(self._links, own, others, self._least_common)

    def half_expressed(self, source: Sequence[int], stems: set[int]) -> list[int]:
        """The places of the `source` stems that say two things, of which `stems` lack the second."""
        implied = self._implied
        return [at for at, stem in enumerate(source) if stem in implied and stems.isdisjoint(implied[stem])]
