"""Apple's `.strings` files, in UTF-8 or UTF-16."""

import codecs
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from latticemt.formats.strings.escapes import unit_escapes, with_joined_surrogates
from latticemt.formats.strings.messages import Message, Texts, Translation
from latticemt.formats.strings.outline import with_newlines
from latticemt.formats.strings.plain_file import Pair, Pairs, PlainText
from latticemt_client.files import FileError

_BOMS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_COMMENT = re.compile(r"/\*.*?\*/|//[^\r\n]*", re.DOTALL)
_GAP = re.compile(rf"(?:\s++|{_COMMENT.pattern})*+", re.DOTALL)
_STRING = re.compile(r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|(?!/\*)[\w$/:.-]++""", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:[Uu]([0-9a-fA-F]{1,4})|([0-7]{1,3})|(.))", re.DOTALL)
_SPECIAL = re.compile(r'["\\\0-\x1f\x7f\ud800-\udfff]')
_LETTERS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def _unescaped(raw: str) -> str:
    def character(found: re.Match[str]) -> str:
        unit, octal, letter = found.groups()
        return _LETTERS.get(letter, letter) if letter else chr(int(unit, 16) if unit else int(octal, 8))

    text = with_newlines(raw[1:-1], "\n") if raw[0] in "\"'" else raw
    return with_joined_surrogates(_ESCAPE.sub(character, text))


def _quoted(text: str) -> str:
    return (
        '"' + _SPECIAL.sub(lambda found: _ESCAPES.get(found[0]) or unit_escapes(found[0], "\\U"), text) + '"'
    )


class AppleStringsFile:
    """A `.strings` file: `"key" = "text";`, with C's comments."""

    language = ""

    def __init__(self, data: bytes, path: Path) -> None:
        if data.startswith((b"bplist", b"<?xml")):
            raise FileError(f"{path} was compiled into a property list; use the project's own .strings file")
        self._encoding = _BOMS.get(data[:2], "utf-8")
        try:
            self._file = PlainText(data.decode(self._encoding), path)
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise FileError(
                f"{path}, line {line}: the text is not UTF-8 or UTF-16; save it as UTF-8"
            ) from None
        self._pairs = Pairs(self._file, list(self._read()), _COMMENT)
        self._all = [
            Message(key, {"": each.value}, self._file.line(each.start))
            for key, each in self._pairs.by_key.items()
            if each.value
        ]
        self.messages = [each for each in self._all if each.texts[""].strip()]

    def _next(self, at: int) -> int:
        """Where the next token starts."""
        found = _GAP.match(self._file.text, at)
        return found.end() if found else at

    def _string(self, at: int) -> re.Match[str]:
        if found := _STRING.match(self._file.text, at):
            return found
        opening = {"/": "a comment", '"': "a string", "'": "a string"}.get(self._file.text[at : at + 1])
        cause = f"{opening} is never closed" if opening else "a quoted string is missing"
        raise self._file.error(at, cause, 'write each entry as "key" = "text";')

    def _read(self) -> Iterator[Pair]:
        """A key that stands alone is its own text."""
        text, at = self._file.text, 0
        while (at := self._next(at)) < len(text):
            key = value = self._string(at)
            at = self._next(key.end())
            if text.startswith("=", at):
                value = self._string(self._next(at + 1))
                at = self._next(value.end())
            if not text.startswith(";", at):
                cause = f"{'=' if value is key else ';'} is missing after a string"
                raise self._file.error(value.end(), cause, 'add it, or write a quote within the text as \\"')
            at += 1
            start, separator = (key.end(), " = ") if value is key else (value.start(), "")
            yield Pair(
                _unescaped(key[0]), _unescaped(value[0]), key.start(), start, value.end(), at, separator
            )

    def translations(self, source: Self, language: str) -> list[Message]:
        return self._all

    def check(self, message: Message, texts: Texts) -> None:
        """Any text can be written."""

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        """A blank source is copied, because an app shows the key of a missing entry."""
        held = earlier._pairs.by_key if earlier else {}
        values = {
            key: _quoted(each.value)
            for key, each in self._pairs.by_key.items()
            if not (each.value.strip() or key in held)
        }
        values |= {key: _quoted(each.texts[""]) for key, each in translations.items()}
        return self._pairs.filled(earlier._pairs if earlier else None, values).encode(
            (earlier or self)._encoding
        )
