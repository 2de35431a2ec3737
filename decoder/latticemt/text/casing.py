"""The ways to write a word whose case was taken from it. The model chooses among them."""

import re
from collections.abc import Sequence

from latticemt.text.codes import find_codes, masked

_LETTERS = re.compile(r"[^\W_]+")


def capitalized(word: str) -> str:
    first = word[:1].upper()
    return first + word[1:] if len(first) == 1 else word  # ß has no capital of one letter


def has_capitals(sentence: str) -> bool:
    text = masked(sentence, find_codes(sentence), " ")
    return text != text.lower()


def starts_with_capital(sentence: str) -> bool:
    return sentence[:1].isupper()


class Recaser:
    """The spellings of a lattice's words for one source. With `every_word`, all were lowercased."""

    def __init__(self, source: str, every_word: bool) -> None:
        self.every_word = every_word
        self._opens_with_capital = starts_with_capital(source.lstrip("\"'„“»«‘(¿¡ "))
        words = [
            *_LETTERS.findall(source)[1:],
            *(each.text for each in find_codes(source)),
            *source.split()[1:],
        ]
        words += [word for word in _LETTERS.findall(source)[:1] if word[1:] != word[1:].lower()]
        self._in_source = {word.lower(): word for word in reversed(words) if word != word.lower()}
        self._plain_in_source = set(words)
        self._shouts = any(
            each.isupper() for each in re.findall(r"(?=\b([^\W\d]{3,} [^\W\d]{3,})\b)", source)
        )

    def spellings(self, word: str, first: bool) -> Sequence[str]:
        """The ways to write `word`. The first wins where the model's vocabulary cannot tell them apart."""
        if not self.every_word:
            return (capitalized(word), word) if first and word[0].islower() else (word,)
        copied = self._in_source.get(word) or _LETTERS.sub(
            lambda part: self._in_source.get(part[0], part[0]), word
        )
        if not word[0].isalpha():
            return (copied, word) if copied != word and word in self._plain_in_source else (copied,)
        parts = "-".join(map(capitalized, copied.split("-")))
        if first:
            forms = [capitalized(copied), parts] if self._opens_with_capital else [copied, parts]
        else:
            forms = [copied, word, capitalized(word), parts]
        return tuple(dict.fromkeys([*forms, word.upper()] if self._shouts else forms))
