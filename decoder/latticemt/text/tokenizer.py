"""The tokenizer of domains. It loses nothing: a token's marks say on which sides it has no space."""

import unicodedata
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

import regex

from latticemt.text.codes import CODE_PATTERNS, SPACED_CODE, is_unnumbered
from latticemt.text.recent import recently
from latticemt.text.scripts import UNSPACED

LEFT, RIGHT = "\ufdd0", "\ufdd1"
"""Noncharacters, which Unicode keeps for a program's own use."""
MARKS = LEFT + RIGHT


class Kind(IntEnum):
    """The kind of a token. Those from `PLACEHOLDER` to `GROUPED` are copied, and their kind is their id."""

    BOUNDARY = 0
    PLACEHOLDER = 1
    COUNT = 2
    """A placeholder for a number."""
    TAG = 3
    IDENTIFIER = 4
    NAME = 5
    ONE = 6
    INTEGER = 7
    DECIMAL = 8
    GROUPED = 9
    CONVERTED = 10
    """In a translation: a number of the source, with other separators."""
    STRAY = 11
    """In a translation: a placeholder, tag or number that the source lacks."""
    WORD = 12
    PUNCTUATION = 13


FIRST_WORD = int(Kind.WORD)
"""The first id of an ordinary token."""

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_PATTERNS = {
    "url": r"""(?:(?:https?|ftp|file)://|www\.)[^\s<>"]{0,2000}[\w/}]""",
    **CODE_PATTERNS,
    "option": r"(?<![\w>)\]}«“”-])-(?!\p{Lu}\p{Ll}{2})-?[a-zA-Z][a-zA-Z\d_-]*+",
    "grouped": r"\d{1,3}(?:[.,\u00a0\u202f ]\d{3}(?!\d))++(?:[.,]\d++)?+(?![.,]?\d)",
    "decimal": r"\d++[.,]\d++(?![.,]?\d)",
    "identifier": r"(?<![\w/.%>)\]}])(?:~?/|\.{1,2}/|\.(?=\w\w))[\w/.-]{0,500}\w/?"
    r"|(?a:{run}(?:(?:[.\\@]|::|->){run}){1,30}+(?:\(\))?|{run}\(\))(?!\w)"
    r"|{run}(?:/[\w.]{0,99}\w){2,}+|[^\W_]{0,200}+_\w*+".replace("{run}", r"\w{1,200}+"),
    "integer": r"\d++(?!\p{Lu})",
    "coded": r"\p{Lu}{2,}+-\d++",
    "word": rf"(?:(?<=\S)-(?=\p{{L}}\p{{Ll}}++(?![\w.]\w)))?"
    rf"{_LETTER}++(?:['’]\p{{Ll}}{{1,2}}+(?!\w))?|[{UNSPACED}]",
    "other": r"\.\.\.|\X",
}
_TOKEN = regex.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items()), regex.V1)
_CHUNK = regex.compile(rf"(?:{SPACED_CODE}|(?<=(?<![\d.,])\d{{1,3}}) (?=\d{{3}}(?!\d))|[^ \t\n\r\f\v])++")
_KINDS = {
    "url": Kind.IDENTIFIER,
    "protected": Kind.TAG,
    "tag": Kind.TAG,
    "count": Kind.COUNT,
    "placeholder": Kind.PLACEHOLDER,
    "option": Kind.IDENTIFIER,
    "grouped": Kind.GROUPED,
    "decimal": Kind.DECIMAL,
    "identifier": Kind.IDENTIFIER,
    "integer": Kind.INTEGER,
    "coded": Kind.NAME,
    "word": Kind.WORD,
    "other": Kind.PUNCTUATION,
}
_NAME = regex.compile(r".+\p{Lu}|.*\d")
_CLOSING_TAG = regex.compile(r"</([\w:-]+)>")
_HYPHENATED = 4
_CACHED, _CACHED_LENGTH = 1 << 17, 256
_NO_MARKS = dict.fromkeys(map(ord, MARKS))


def bare(token: str) -> str:
    return token.strip(MARKS)


def kind_of(token: str) -> Kind:
    return _kind(token[:_CACHED_LENGTH])


@lru_cache(_CACHED)
def _kind(token: str) -> Kind:
    text = bare(token)
    if len(text) > 2 and text[0] == "<":
        return Kind.TAG
    if text[0] == "-" and token[0] == LEFT and text[1:].isalpha():
        return Kind.WORD
    found = _TOKEN.match(text)
    kind = _KINDS[found.lastgroup] if found and found.lastgroup else Kind.WORD
    if kind == Kind.WORD and _NAME.match(text):
        return Kind.NAME
    return Kind.ONE if text == "1" else kind


def keeps_order(token: str) -> bool:
    """Whether `token` is a tag, or a placeholder that a program fills by its order."""
    kind = kind_of(token)
    return kind == Kind.TAG or (kind in (Kind.PLACEHOLDER, Kind.COUNT) and is_unnumbered(bare(token)))


def _claim(text: str) -> int:
    """Of two tokens with no space between them, the one with the higher claim bears the mark."""
    if text[0] == "-" and text[1:].isalpha() and len(text) > 2:
        return _HYPHENATED
    kind = kind_of(text)
    return 3 if kind == Kind.PUNCTUATION else 2 if kind == Kind.TAG else int(kind != Kind.WORD)


@lru_cache(_CACHED)
def _cut(chunk: str, tags: tuple[str, ...]) -> tuple[str, ...]:
    if chunk.isascii() and chunk.isalpha():
        return (chunk,)
    parts = regex.split("(" + "|".join(f"<{name}>" for name in tags) + ")", chunk) if tags else [chunk]
    texts = [
        text
        for at, part in enumerate(parts)
        for text in ([part] if at % 2 else (each[0] for each in _TOKEN.finditer(part)))
    ]
    tokens, claims, opening = list(texts), list(map(_claim, texts)), True
    for at, (first, second) in enumerate(pairwise(claims)):
        first %= _HYPHENATED  # that claim is on its left side alone
        opening &= first >= 2
        if first > second or (opening and first == second):
            tokens[at] += RIGHT
        else:
            tokens[at + 1] = LEFT + tokens[at + 1]
    return tuple(tokens)


@recently
def tokenize(text: str) -> list[str]:
    """The tokens of `text`. `<name>` is a tag if HTML has it or `text` closes it; otherwise it is a word."""
    text = text if text.isascii() else unicodedata.normalize("NFC", text.translate(_NO_MARKS))
    tags = tuple(sorted(set(_CLOSING_TAG.findall(text)))[:50]) if "</" in text else ()
    tokens: list[str] = []
    for chunk in (each[0] for each in _CHUNK.finditer(text)):
        cut = _cut if len(chunk) <= _CACHED_LENGTH and not tags else _cut.__wrapped__
        tokens += cut(chunk, tags if "<" in chunk else ())
    return tokens


def spell(tokens: Iterable[str]) -> str:
    """The text of `tokens`, after a space unless the first is joined, and with the last right mark."""
    return (
        (" " + " ".join(tokens))
        .replace(f"{RIGHT} {LEFT}", "")
        .replace(f"{RIGHT} ", "")
        .replace(f" {LEFT}", "")
    )
