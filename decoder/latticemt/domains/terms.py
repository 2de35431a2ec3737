"""The terms that corrections have changed.

One correction cannot outweigh, by its counts, the thousand pairs that have the old term. So a word is looked up
in the newest corrections: if these lack its usual translation, and have another that nothing else in their
source accounts for, that one is its term. This is read from the index, and so needs no storing or forgetting.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from latticemt.formats.glossaries.terms import Term
from latticemt.smt.hashing import Ids
from latticemt.smt.model import SmtModel
from latticemt.text.lemmas import lemma_of
from latticemt.text.tokenizer import FIRST_WORD, LEFT, bare

_SHORTEST = 3
_SAMPLE = 40
_SETTLED = 0.5
"""A word has a usual translation if one has this share."""
_KNOWN = 0.15
"""Translations with this share are no change."""
_UNCLEAR = 3
"""So many corrections that show no translation of a word are passed over."""
_COMMON, _FREQUENT = 0.06, 5
"""A target word that is in this share of the sentences, and so often, is taken for one of grammar."""
_MOST_SPARE = 2
"""A correction with more words that nothing accounts for is a free translation."""
_CACHED = 1 << 16


class ChangedTerm(NamedTuple):
    """A term, and the translations that it replaces, without their endings."""

    term: Term
    replaced: tuple[str, ...]

    def is_missed_in(self, text: str) -> bool:
        return any(each in text.lower() for each in self.replaced)


def _core(word: str) -> str:
    """What the forms of a word mostly share."""
    return word.lower()[: max(4, len(word) - 2)]


def _share(translations: Counter[str], text: str) -> float:
    """The share of `translations` that `text`, in small letters, has."""
    return sum(count for each, count in translations.items() if each and each in text) / translations.total()


class ChangedTerms:
    """The changed terms of one state of a domain, found as sentences ask for them."""

    def __init__(self, system: SmtModel, languages: tuple[str, str]) -> None:
        self._system, self._index, self._languages = system, system.index, languages
        self._first = system.index.starts.item(-1 - system.corrected)
        """The place where the corrections start."""
        self._found: dict[str, ChangedTerm | None] = {}

    def in_sentence(self, tokens: Sequence[str]) -> list[ChangedTerm]:
        if len(self._found) > _CACHED:
            self._found = {}
        words, found = [bare(each).removeprefix("-").lower() for each in tokens], self._found
        for word in words:
            if word not in found:
                found[word] = self._term_of(word) if len(word) >= _SHORTEST and word.isalpha() else None
        return list(dict.fromkeys(filter(None, map(found.__getitem__, words))))

    def _places(self, word: str) -> Ids:
        """The places of a source word and of its other forms, in order."""
        forms, index = {word}, self._index
        if self._languages[0] == "en":
            lemma = lemma_of(word, "en") or word
            short = lemma.removesuffix("e")
            forms |= {lemma, f"{lemma}s", f"{lemma}es", f"{lemma[:-1]}ies", f"{short}ed", f"{short}ing"}
            forms = {each for each in forms if each == word or (lemma_of(each, "en") or each) == lemma}
        ids = filter(None, map(self._system.source_words.ids.get, forms))
        parts = [index.source_suffixes[slice(*index.source_buckets[each : each + 2])] for each in ids]
        return np.sort(np.concatenate(parts)) if parts else index.starts[:0]

    def _word(self, place: int) -> str:
        """The target's word at `place`; empty for a sign or a copy."""
        word = bare(self._system.target_words.words[self._index.target[place]]).removeprefix("-")
        return word if word.isalpha() else ""

    def _translations(self, places: Ids) -> Counter[str]:
        """The longest word that each of a sample of `places` is linked to, without its ending."""
        sample = places[:: -(len(places) // _SAMPLE + 1)]
        spans = zip(
            self._index.source_first[sample].tolist(), self._index.source_last[sample].tolist(), strict=True
        )
        return Counter(
            _core(max(map(self._word, {first, last}), key=len)) if last >= 0 else "" for first, last in spans
        )

    def _sentence(self, place: int) -> tuple[range, range]:
        """The places of both sides of the sentence that has a source's `place`."""
        index = self._index
        start, end = index.starts[index.sentences[place] :][:2].tolist()
        return range(start, end - 1), range(index.source_first[start - 1] + 1, index.source_first[end - 1])

    def _text(self, place: int) -> str:
        return " ".join(map(self._word, self._sentence(place)[1])).lower()

    def _term_of(self, word: str) -> ChangedTerm | None:
        places = self._places(word)
        for place in places[places >= self._first][::-1][:_UNCLEAR].tolist():
            older = places[places < self._sentence(place)[0].start]
            if not len(older):
                break
            # The stored memory says what was usual, so that repeating a correction does not undo it.
            stored = older[older < self._first]
            usual, text = self._translations(stored if len(stored) else older), self._text(place)
            if _share(usual, text) >= _KNOWN:
                break
            covered = (sum(usual[each] for each in usual if core in each) for core in filter(None, usual))
            if max(covered, default=0) < _SETTLED * usual.total():
                break
            if term := self._term_at(place):
                replaced = (each for each in usual if len(each) >= _SHORTEST and each not in text)
                return ChangedTerm(term, tuple(replaced))
        return None

    def _spare(self, place: int) -> Iterator[int]:
        """The places of the target's words that no source word but the one at `place` accounts for."""
        index, (olds, news), sources = self._index, self._sentence(place), self._system.source_words.words
        known: set[str] = set()
        for other in olds:
            word = index.source.item(other)
            if other != place and word >= FIRST_WORD:
                places = index.source_suffixes[slice(*index.source_buckets[word : word + 2])]
                usual = self._translations(np.sort(places[places < olds.start]))
                known |= {each for each, count in usual.items() if count > usual.total() / _SAMPLE}
                known.add(_core(bare(sources[word])))
        common = max(_FREQUENT, _COMMON * len(index.starts))
        for at in news:
            word = self._word(at).lower()
            if len(word) >= _SHORTEST and self._system.frequency(word) < common:
                parts = [each for each in known if len(each) >= _SHORTEST and each in word]
                if len(word) - max(map(len, parts), default=0) > _SHORTEST or not parts:
                    yield at

    def _term_at(self, place: int) -> Term | None:
        """The source word at `place` with its translation there, if that is clear."""
        index, spare = self._index, list(self._spare(place))
        linked = [at for at in spare if index.source_first[place] <= at <= index.source_last[place]]
        if len(spare) - len(linked) > _MOST_SPARE or not (chosen := linked or spare[: len(spare) == 1]):
            return None
        tokens = [
            self._system.target_words.words[index.target[at]] for at in range(chosen[0], chosen[-1] + 1)
        ]
        if len(chosen) < len(tokens):
            return None
        source = self._system.source_words.words[index.source[place]]
        target = "".join(bare(each) if each[0] == LEFT else f" {bare(each)}" for each in tokens).strip(" -")
        lemma = lemma_of(source, self._languages[0]) or source
        if lemma != source or target.islower():
            target = lemma_of(target, self._languages[1]) or target
        return Term(lemma, target)
