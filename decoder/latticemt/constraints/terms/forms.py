"""Telling whether a translation has a term: as it is, inflected, or in a compound."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Protocol

import regex

from latticemt.constraints.terms import german
from latticemt.formats.glossaries.terms import EXACT, KEEP, Term
from latticemt.text.casing import capitalized
from latticemt.text.scripts import UNSPACED

_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{N}}_]--[{UNSPACED}]]++|[^\s-]", regex.V1)
_COMPOUNDING = ("nl", "af", "sv", "da", "no", "nb", "nn", "is", "fi", "et", "hu")
_LONG_ENDINGS = ("fi", "et", "hu", "tr", "ko", "eu")
_CACHED = 1 << 14


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


@lru_cache(_CACHED)
def folded(word: str) -> str:
    """In small letters, and without accents, which inflection may change."""
    return "".join(
        each for each in unicodedata.normalize("NFD", word.lower()) if not unicodedata.combining(each)
    )


class WordForms(Protocol):
    """The inflections of one word of a term."""

    stems: list[str]
    """In small letters. Each form has one of them."""
    forms: list[str]
    """Forms to offer, the listed one first. Not all are words; the model chooses."""

    def is_in(self, word: str, later: Sequence[str]) -> bool: ...


class _Fixed:
    """A word that has only its listed form."""

    def __init__(self, text: str) -> None:
        self.stems, self.forms = [text.lower()], [text]

    def is_in(self, word: str, later: Sequence[str]) -> bool:
        return word == self.forms[0]


class _Suffixed:
    """A word of a language that we have no rules for: its last letters may change, and a few may follow."""

    def __init__(self, text: str, language: str) -> None:
        text_folded = folded(text)
        cut = 0 if len(text) < 4 or text.isupper() else 2 if len(text) > 5 else text_folded[-1] in "aeiouy"
        self._stem = text_folded[: len(text_folded) - cut]
        self._longest = len(text_folded) + (8 if language in _LONG_ENDINGS else 3 if len(text) > 3 else 2)
        self._compounds = language in _COMPOUNDING and len(text) > 3
        self.stems, self.forms = [text.lower()[: len(text) - cut]], [text]

    def is_in(self, word: str, later: Sequence[str]) -> bool:
        word = folded(word)
        return (word.startswith(self._stem) and len(word) <= self._longest) or (
            self._compounds and self._stem in word
        )


class TermTarget:
    """A term's translation, which can tell its inflections and compounds in a text."""

    def __init__(self, term: Term, language: str) -> None:
        self.term, self.is_exact = term, term.kind in (EXACT, KEEP)
        self._text = " ".join(unicodedata.normalize("NFC", term.target).split())
        self.words: list[WordForms] = [
            _Fixed(each)
            if self.is_exact or len(each) < 2 or not each.isalpha()
            else german.word_of(each)
            if language == "de"
            else _Suffixed(each, language)
            for each in words_of(self._text) or [self._text]
        ]

    @property
    def stems(self) -> list[str]:
        return list(map(folded, self.words[0].stems))

    @cached_property
    def inflections(self) -> list[str]:
        """The forms to offer. Of several words, the first and the last inflect."""
        first, last = self.words[0].forms, self.words[-1].forms
        if len(self.words) == 1:
            return list(first) if first[0] == self._text else [self._text]
        middle = self._text.removeprefix(first[0]).removesuffix(last[0])
        if first[0] + middle + last[0] != self._text:
            return [self._text]
        first = first if middle[:1] == " " and first[0].islower() else first[:1]
        return [start + middle + end for start, end in product(first, last[:3])]

    def places(self, words: Sequence[str]) -> list[int]:
        """Where it starts in what `words_of` gives."""
        size, first, opening = len(self.words), self.words[0], capitalized(self.words[0].forms[0])
        return [
            at
            for at in range(len(words) - size + 1)
            if (
                first.is_in(words[at], words[at + 1 :] if size == 1 else ())
                or (not at and words[0] == opening)
            )
            and all(self.words[more].is_in(words[at + more], ()) for more in range(1, size))
        ]

    def covered(self, words: Sequence[str]) -> list[int]:
        return [at + more for at in self.places(words) for more in range(len(self.words))]


target_of = lru_cache(_CACHED)(TermTarget)
