"""German compounds that a translation writes apart, as English does: `PGP Passwort` for `PGP password`."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

_TWO_NOUNS = regex.compile(r"(?<![\w%$<-])(\p{Lu}\w++) (?=(\p{Lu}\p{Ll}{2,}+))")
_NO_SMALL_WORD = (
    r"(?!(?:an?|and|are|a[st]|by|can|for|from|has|i[ns]|o[fnr]|that|the|to|was|will|with|your?)\b)"
)
_TWO_WORDS = regex.compile(rf"(?i)\b{_NO_SMALL_WORD}(\w++) (?={_NO_SMALL_WORD}(\p{{L}}+))")


class Compound(NamedTuple):
    """Two words of a translation that may be one."""

    hyphenated: str
    """The whole translation with a hyphen between them."""
    head: str
    source_head: str
    """The second word, and the source's word that it would translate."""


def find_compounds(source: str, text: str, language: str) -> Iterator[Compound]:
    """The words that `text` copies from `source`, where they stand before a noun on both sides."""
    for pair in _TWO_NOUNS.finditer(text if language == "de" else ""):
        following = (each[2] for each in _TWO_WORDS.finditer(source) if each[1].lower() == pair[1].lower())
        if (source_head := next(following, "")) and f"{pair[1]} {pair[2]}" not in source:  # or it is a name
            yield Compound(f"{text[: pair.end(1)]}-{text[pair.end() :]}", pair[2], source_head)
