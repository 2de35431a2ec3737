"""Out-of-vocabulary restoration: carrying characters that a model lacks from the source to its text.

The model reads each stretch of such characters as its unknown token, and usually writes that token at the
right place. Other characters, such as `²` and `…`, its tokenizer rewrites.
"""

import re
import unicodedata
from collections.abc import Callable
from os.path import commonprefix
from typing import NamedTuple

_CONTEXT = 8
_ALPHABETS = {
    "de": "ÄÖÜ",
    "fr": "ÀÂÇÈÉÊÎÔŒ",
    "ro": "ĂÂÎȘȚ",
    "es": "ÁÉÍÓÚÑ",
    "cs": "ÁČĎÉÍŇÓŘŠŤÚŽ",
}
"""Capitals that vocabularies often lack while they have the small letter."""
_AFTER_O_UMLAUT = re.compile(r"f[fte]|l(?!te[rs]|pl)|k|st(?![hiuc])|rt|d(?!il)|s[eo]|z|n[o]", re.IGNORECASE)


def missing_capitals(language: str, can_spell: Callable[[str], bool]) -> list[str]:
    return [
        letter
        for letter in _ALPHABETS.get(language, "")
        if not can_spell(letter) and can_spell(letter.lower())
    ]


def evident_capital(capitals: list[str], rest: str) -> str:
    """Which of `capitals` starts the word that goes on with `rest`; empty if spelling does not tell."""
    if capitals == ["Ä", "Ö"]:
        return "Ö" if _AFTER_O_UMLAUT.match(rest) else "Ä"
    return capitals[0] if len(capitals) == 1 else ""


class _Stretch(NamedTuple):
    """Some characters of a sentence, with their context."""

    text: str
    before: str
    after: str
    place: float
    """How far into the sentence it stands, from 0 to 1."""


def _stretch(text: str, whole: str, start: int, end: int) -> _Stretch:
    padded = f" {whole} "
    before, after = padded[max(0, start + 1 - _CONTEXT) : start + 1], padded[end + 1 : end + 1 + _CONTEXT]
    return _Stretch(text, before, after, (start + end) / 2 / len(whole))


def _starts_a_word(stretch: _Stretch) -> bool:
    return not stretch.before[-1].isalnum() and stretch.after[0].isalpha()


def _is_letter_of_word(stretch: _Stretch) -> bool:
    """Such a letter, as the `Ä` of `Änderung`, means nothing on its own."""
    return all(each.lower() != each.upper() for each in (stretch.text, stretch.before[-1] + stretch.after[0]))


class OovRestoration:
    """A sentence's characters that do not survive `round_trip`, which writes `hole` for unknown ones."""

    def __init__(self, source: str, round_trip: Callable[[str], str], hole: str) -> None:
        self._hole = hole
        self._unknown: list[_Stretch] = []
        self._rewritten: list[tuple[_Stretch, str]] = []
        source = unicodedata.normalize("NFC", " ".join(source.split()))
        if hole not in source and round_trip(source) == source:
            return
        forms = {character: round_trip(character) for character in set(source) - {" "}}
        seen = "".join(hole if hole in forms.get(character, "") else character for character in source)
        for found in re.finditer(f"{hole}(?:[{hole}\u200d\ufe0f])*", seen):
            self._unknown.append(_stretch(source[slice(*found.span())], seen, *found.span()))
        for place, character in enumerate(source):
            form = forms.get(character, character)
            # A ligature or full-width letter only stands for its letters. Invisible marks are not carried.
            is_letters = unicodedata.category(character) in ("Ll", "Lu", "Lo") and character not in "ªº"
            if form and form != character and hole not in form and not is_letters:
                self._rewritten.append((_stretch(character, seen, place, place + 1), form))

    def restore(self, text: str) -> str:
        """`text` with the source's characters put back. Holes that stand for none of them remain."""
        for stretch, form in self._rewritten:
            text = self._undo(text, stretch, form)
        holes = [_stretch("", text, *found.span()) for found in re.finditer(self._hole, text)]
        fits = sorted(
            (-fit, i, j)
            for i, hole in enumerate(holes)
            for j, stretch in enumerate(self._unknown)
            if (fit := self._fit(hole, stretch)) is not None
        )
        filled: dict[int, str] = {}
        unused = dict(enumerate(self._unknown))
        for _, i, j in fits:
            if i not in filled and j in unused:
                filled[i] = unused.pop(j).text
        first, *rest = text.split(self._hole)
        text = first + "".join(filled.get(i, self._hole) + part for i, part in enumerate(rest))
        for stretch in unused.values():
            text = self._insert(text, stretch)
        return text

    @staticmethod
    def _fit(hole: _Stretch, stretch: _Stretch) -> float | None:
        if _starts_a_word(hole) and hole.after[0].islower() and not stretch.after[0].isalpha():
            return None  # the model means a capital letter
        if _is_letter_of_word(stretch) and not (hole.before[-1].isalpha() or hole.after[0].isalpha()):
            return None
        sides = (hole.before[::-1], stretch.before[::-1]), (hole.after, stretch.after)
        shared = sum(len(commonprefix(side)) for side in sides)  # noqa: RUF071 (characters are meant)
        return shared - abs(hole.place - stretch.place)

    def _undo(self, text: str, stretch: _Stretch, form: str) -> str:
        """Put a rewritten character back where `form` stands after the most of its context."""
        for length in range(
            len(stretch.before), -1 if not form.isalnum() or stretch.before[-1] == " " else 0, -1
        ):
            context = stretch.before[len(stretch.before) - length :]
            if (place := f" {text}".find(context + form)) >= 0:
                start = place + length - 1
                return text[:start] + stretch.text + text[start + len(form) :]
        return self._insert(text, stretch)

    @staticmethod
    def _insert(text: str, stretch: _Stretch) -> str:
        """Add a stretch that the model left out: beside a neighbour that it kept, or else at a like place."""
        before, after = re.search(r"\w*$", stretch.before), re.match(r"\w*", stretch.after)
        if _is_letter_of_word(stretch) and before and after and before[0] + stretch.text + after[0] in text:
            return text  # a glossary's term is written whole
        if before and before[0] and (found := re.search(re.escape(before[0]) + r"\b", text)):
            return text[: found.end()] + stretch.text + text[found.end() :]
        if after and after[0] and (found := re.search(r"\b" + re.escape(after[0]), text)):
            return text[: found.start()] + stretch.text + text[found.start() :]
        if _is_letter_of_word(stretch):
            return text
        words = text.split()
        place = (
            0
            if stretch.before == " "
            else len(words)
            if stretch.after == " "
            else round(stretch.place * len(words))
        )
        return " ".join([*words[:place], stretch.text, *words[place:]])
