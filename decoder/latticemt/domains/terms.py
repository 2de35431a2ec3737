"""The terms that corrections have changed.

One correction cannot outweigh, by its counts, the thousand pairs that have the old term. So a word is looked
up in the newest corrections: if these lack its usual translation, and have another that nothing else in their
source accounts for, that one is its term. This is read from the index, and so needs no storing or forgetting.

Nothing in one pair tells a decision from a passing synonym, but the corrections around it do. Where those
often change a word and then change it back, a single change is on trial, and lapses unless it is repeated.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latticemt.domains.term_extraction import FREQUENT, TermExtractor
from latticemt.domains.usage import SAMPLE, SHORTEST, Usage, has_core
from latticemt.domains.variation import Variation
from latticemt.formats.glossaries.terms import Term
from latticemt.smt.hashing import Ids
from latticemt.smt.matches import closest
from latticemt.smt.model import SmtModel
from latticemt.text.tokenizer import bare

_TRIAL = 20
"""Among corrections that vary, a change that no second one has repeated holds for so many more."""
_MOST_PARTS = 10
"""A correction is looked for among so many sentences before one of its own."""
_UNCLEAR = 3
"""So many corrections that show no translation of a word are passed over."""
_VOTES = 2
_LARGE, _LEAST_USES = 1000, 3
"""A memory with fewer sentences has doubtful links, as have under ten times as many corrections. There, only
a word that `train` was given so often can change its translation, and only to one that no other word has."""
_INFLECTION = re.compile(r"(?<=...)e[mnrs]?$")
_POSSESSIVE = re.compile("['’]s$")
_CACHED = 1 << 16


class ChangedTerm(NamedTuple):
    """A term, and the cores of the translations that it replaces."""

    term: Term
    replaced: tuple[str, ...] = ()

    def is_missed_in(self, text: str) -> bool:
        """Whether `text` has an old translation. A new word has none, so that any text may miss its term."""
        return not self.replaced or any(each in text.lower() for each in self.replaced)


class ChangedTerms:
    """The changed terms of one state of a domain, found as sentences ask for them."""

    def __init__(self, system: SmtModel, languages: tuple[str, str]) -> None:
        self._system, self._index = system, system.index
        self._usage, self._first = Usage(system, languages), system.index.starts.item(system.first_correction)
        self._is_large = system.first_correction >= _LARGE or system.size >= 10 * _LARGE
        self._extractor = TermExtractor(system, self._usage, languages)
        self._variation = Variation(system, self._usage)
        self._found: dict[str, ChangedTerm | None] = {}

    def in_sentence(self, tokens: Sequence[str]) -> list[ChangedTerm]:
        if len(self._found) > _CACHED:
            self._found = {}
        words = [_POSSESSIVE.sub("", bare(each)).removeprefix("-").lower() for each in tokens]
        found = self._found
        for word in words:
            if word not in found:
                found[word] = self._term_of(word) if self._extractor.may_be_term(word) else None
        return list(dict.fromkeys(filter(None, map(found.__getitem__, words))))

    def _term_of(self, word: str) -> ChangedTerm | None:
        usage, places = self._usage, self._usage.places(word)
        for place in places[places >= self._first][::-1][:_UNCLEAR].tolist():
            sentence = self._index.sentences.item(place)
            older = places[places < self._index.starts[self._whole(sentence)]]
            if not len(older):
                term = self._extractor.term_at(place, None) if self._is_large else None
                is_own = term and self._system.frequency(term.target) < FREQUENT
                return ChangedTerm(term) if term and is_own and term.target.lower() != term.source else None
            # The stored memory says what was usual, so that repeating a correction does not undo it.
            stored = older[older < self._first]
            if not self._is_large and len(stored) < _LEAST_USES:
                break
            words = usage.translations(stored if len(stored) else older)
            counts, usual = usage.counted(words), usage.usual(words)
            times = np.count_nonzero(self._index.sentences[places[len(older) :]] == sentence)
            if not usual or usage.uses(sentence, usual) >= times:
                break
            is_capital = 2 * sum(each[:1].isupper() for each in words) > sum(map(bool, words))
            if term := self._extractor.term_at(place, is_capital):
                new = usage.core(term.target.rpartition(" ")[2])
                if self._is_form(sentence, new, usual, words):
                    break
                if len(stored) and self._is_variation(sentence, new, older):
                    break
                if not is_capital and self._is_collocation(place, new, usual, stored):
                    break
                # Such a word mostly translates another, so one correction may only have put it freely.
                most = len(places) - (0 if self._is_large else counts[usual])
                is_shared = self._system.frequency(term.target) > most
                if is_shared and not (self._is_large and self._is_repeated(new, older)):
                    break
                is_compound = any(
                    count > 1 and has_core(new, each)
                    for each, count in counts.items()
                    if len(new) > len(each) + SHORTEST
                )
                if is_compound or term.target == term.source or self._is_outvoted(sentence, new, older):
                    break
                if self._has_lapsed(sentence, new, older):
                    break
                replaced = (each for each in counts if len(each) >= SHORTEST and not has_core(new, each))
                return ChangedTerm(term, (usual, *replaced))
        return None

    def _whole(self, sentence: int) -> int:
        """The correction that `sentence` is a part of, or is. The index has it first, and then its parts."""

        def text(number: int) -> str:
            return "".join(f"{self._index.source.item(at)}," for at in self._system.source_places(number))

        own, first = text(sentence), max(self._system.first_correction, sentence - _MOST_PARTS)
        wholes = (
            each
            for each in range(first, sentence)
            if own in (whole := text(each)) and whole.startswith(part := text(each + 1)) and whole != part
        )
        return next(wholes, sentence)

    def _is_form(self, sentence: int, new: str, usual: str, words: list[str]) -> bool:
        """Whether the new word is a form of the usual one, even if the dictionary gives it another lemma."""
        if has_core(new, usual) or usual.startswith(new):
            return True
        usage = self._usage
        forms = {_INFLECTION.sub("", each.lower()) for each in words if usage.core(each) == usual}
        own = map(usage.target_word, self._system.target_places(sentence))
        return any(usage.core(each) == new and _INFLECTION.sub("", each.lower()) in forms for each in own)

    def _has_lapsed(self, sentence: int, new: str, older: Ids) -> bool:
        """Whether this is a single change among corrections that vary, whose trial is over."""
        if self._system.size - sentence <= _TRIAL + 1 or self._is_repeated(new, older):
            return False
        return self._variation.is_common_before(sentence)

    def _is_outvoted(self, sentence: int, new: str, older: Ids) -> bool:
        """Whether a well-known word stands against the last corrections, and so needs a second one."""
        earlier = np.unique(self._index.sentences[older[older >= self._first]])[-_VOTES:].tolist()
        words = map(self._usage.target_word, self._system.target_places(sentence))
        frequency = sum(self._system.frequency(each) for each in set(words) if self._usage.core(each) == new)
        if len(earlier) < _VOTES or frequency < FREQUENT:
            return False
        return not self._is_repeated(new, older)

    def _is_repeated(self, new: str, older: Ids) -> bool:
        """Whether the correction before this one has the same translation."""
        return bool(older[-1] >= self._first and self._usage.uses(self._index.sentences.item(older[-1]), new))

    def _is_collocation(self, place: int, new: str, usual: str, stored: Ids) -> bool:
        """Whether the memory prefers this translation too, next to the same word: `next to → neben`."""
        index, usage = self._index, self._usage
        for side in (-1, 1):
            if usage.source_word(place + side):
                alike = stored[index.source[stored + side] == index.source[place + side]]
                sentences = index.sentences[alike[-SAMPLE:]].tolist()
                if sum(usage.uses(each, new) - usage.uses(each, usual) for each in sentences) >= _VOTES:
                    return True
        return False

    def _is_variation(self, sentence: int, new: str, older: Ids) -> bool:
        """Whether the memory's closest sentence with the word has this translation too, so nothing is new."""
        places, sentences = (
            self._system.source_places(sentence),
            self._index.sentences[older[older < self._first]],
        )
        matches = closest(self._index, self._index.source[places.start : places.stop].copy())[0]
        return any(
            new in self._usage.cores(each) for each in matches[np.isin(matches, sentences)][:1].tolist()
        )
