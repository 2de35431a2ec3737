"""Telling whether a translation has a term: as it is, inflected, or in a compound."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import product
from typing import Protocol

import regex

from latticemt.constraints.terms import english, french, german
from latticemt.formats.glossaries.terms import EXACT, KEEP, Term
from latticemt.text.casing import capitalized
from latticemt.text.lemmas import Ending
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

    text: str
    stems: list[str]
    """In small letters. Each regular form has one of them."""

    @property
    def forms(self) -> dict[Ending, list[str]]:
        """For each ending of the source's term, the likeliest first. It may read a dictionary."""

    def is_in(self, word: str, later: Sequence[str]) -> bool: ...


class _Fixed:
    """A word that has only its listed form."""

    def __init__(self, text: str) -> None:
        self.text, self.stems = text, [text.lower()]
        self.forms: dict[Ending, list[str]] = {"": [text]}

    def is_in(self, word: str, later: Sequence[str]) -> bool:
        return word == self.text


class _Suffixed:
    """A word of a language that we have no rules for: its last letters may change, and a few may follow."""

    def __init__(self, text: str, language: str) -> None:
        text_folded = folded(text)
        cut = 0 if len(text) < 4 or text.isupper() else 2 if len(text) > 5 else text_folded[-1] in "aeiouy"
        self._stem = text_folded[: len(text_folded) - cut]
        self._longest = len(text_folded) + (8 if language in _LONG_ENDINGS else 3 if len(text) > 3 else 2)
        self._compounds = language in _COMPOUNDING and len(text) > 3
        self.text, self.stems = text, [text.lower()[: len(text) - cut]]

    @cached_property
    def forms(self) -> dict[Ending, list[str]]:
        return {"": [self.text]}

    def is_in(self, word: str, later: Sequence[str]) -> bool:
        word = folded(word)
        return (word.startswith(self._stem) and len(word) <= self._longest) or (
            self._compounds and self._stem in word
        )


class _French(_Suffixed):
    """A French word, whose forms may lose its stem, as `reçu` does."""

    @cached_property
    def forms(self) -> dict[Ending, list[str]]:
        return {"": [self.text]} if self.text.isupper() else french.forms_of(self.text)

    def is_in(self, word: str, later: Sequence[str]) -> bool:
        return super().is_in(word, later) or word.lower() in map(str.lower, self.forms[""])


class TermTarget:
    """A term's translation, which can tell its inflections and compounds in a text."""

    def __init__(self, term: Term, language: str) -> None:
        self.term, self.is_exact = term, term.kind in (EXACT, KEEP)
        self._text = " ".join(unicodedata.normalize("NFC", term.target).split())
        self._language, words = language, words_of(self._text) or [self._text]
        self.words: list[WordForms] = [
            _Fixed(each)
            if self.is_exact or len(each) < 2 or not each.isalpha()
            else german.word_of(each, not words[-1].islower())
            if language == "de"
            else (_French if language == "fr" else _Suffixed)(each, language)
            for each in words
        ]

    @property
    def stems(self) -> list[str]:
        return list(map(folded, self.words[0].stems))

    @cached_property
    def inflections(self) -> list[str]:
        """The forms to offer where the source's own is not known, the listed one first."""
        return list(dict.fromkeys([self._text, *self._forms(""), *self._forms("s"), *self._forms("ed")[:1]]))

    def forms_at(self, source: str, start: int, end: int) -> list[str]:
        """The forms to offer for the term at this place of `source`, the likeliest first."""
        if len(self.inflections) == 1:
            return self.inflections
        ending, is_attribute = english.use_of(source, start, end, self.term.source)
        forms = (self._forms(ending) if ending else []) or self.inflections
        if is_attribute and self._language == "de" and forms[0].islower() and forms[1:2] == [forms[0] + "e"]:
            return [forms[1], forms[0], *forms[2:]]
        return forms

    def _forms(self, ending: Ending) -> list[str]:
        """Of several words, the head inflects, and an adjective at the other end."""
        first, last = self.words[0], self.words[-1]
        if len(self.words) == 1:
            return list(dict.fromkeys(first.forms.get(ending, []))) if first.text == self._text else []
        middle = self._text.removeprefix(first.text).removesuffix(last.text)
        if first.text + middle + last.text != self._text:
            return []
        starts, ends = [first.text], last.forms.get(ending, [])[:4]
        if self._language == "fr":
            agrees = middle == " " and ending == "s" and "ed" not in first.forms
            starts, ends = first.forms.get(ending, [])[:4], [*ends[:1] * agrees, last.text]
            starts, ends = ([first.text], last.forms.get(ending, [])) if middle == "-" else (starts, ends)
        elif middle[:1] == " " and first.text.islower() and not last.text.islower():
            starts = first.forms[""][bool(ending) :] or starts
        return list(dict.fromkeys(start + middle + end for start, end in product(starts, ends)))

    def separated(self, form: str) -> tuple[str, str] | None:
        """The two parts of a finite form of a separable verb, as `bricht` and `ab`."""
        word = self.words[0]
        return word.separated(form) if isinstance(word, german.Verb) and len(self.words) == 1 else None

    def places(self, words: Sequence[str]) -> list[int]:
        """Where it starts in what `words_of` gives."""
        size, first, opening = len(self.words), self.words[0], capitalized(self.words[0].text)
        return [
            at
            for at in range(len(words) - size + 1)
            if (
                first.is_in(words[at], words[at + 1 :] if size == 1 else ())
                or (not at and words[0] == opening)
            )
            and all(self.words[more].is_in(words[at + more], ()) for more in range(1, size))
        ]

    def may_have(self, word: str, at: int) -> bool:
        """Whether `word` can be the term's word number `at`, whatever stands around it."""
        own = self.words[at]
        later = [own.particle] if isinstance(own, german.Verb) else []
        return own.is_in(word, later) or word == capitalized(own.text)

    def covered(self, words: Sequence[str]) -> list[int]:
        return [at + more for at in self.places(words) for more in range(len(self.words))]


type Alternatives = tuple[TermTarget, ...]
"""The translations of one source term, of which any will do."""

target_of = lru_cache(_CACHED)(TermTarget)
