"""Java's resource bundles: `.properties` files."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

import javaproperties

from latticemt.formats.strings import message_format
from latticemt.formats.strings.escapes import unit_escapes, with_joined_surrogates
from latticemt.formats.strings.messages import Message, Texts, Translation
from latticemt.formats.strings.plain_file import Pair, Pairs, PlainText

_COMMENT = re.compile(r"[#!][^\r\n]*")
_BREAK = r"\\(?:\r\n|\r|\n)[ \t\f]*+"
_SPACE = rf"(?:[ \t\f]|{_BREAK})*+"
_LINE = re.compile(
    rf"[\r\n]{_SPACE}(?![#!\r\n]|\\?\Z)(?P<key>(?:[^\\=: \t\f\r\n]|{_BREAK}|\\.)*+)"
    rf"(?P<separator>{_SPACE}[=:]?[ \t\f]*+)(?P<value>(?:[^\\\r\n]++|{_BREAK}|\\.)*+)"
)
"""An entry. `javaproperties.parse` gives no offsets, and is quadratic in a value's continuation lines."""
_CONTINUED = re.compile(r"\\n\\(?:\r\n|\r|\n)([ \t]*)")
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\f": "\\f"}
_SETTING = re.compile(r"true|false|\w+://\S+|VK_\w+|(?:(?:control|ctrl|shift|alt|meta|pressed) )+[A-Z\d_]+")
_KEY_OF_A_KEY = re.compile(r"mnemonic|accelerator|access_?key|(?<![a-z])mnem?(?![a-z])", re.IGNORECASE)


def _unescaped(raw: str) -> str:
    return with_joined_surrogates(javaproperties.unescape(re.sub(rf"{_BREAK}|(\\.)", r"\1", raw)))


def _is_text(pair: Pair) -> bool:
    """Whether a value is for people, and not empty, a setting or the name of a key."""
    value = pair.value.strip()
    is_key = _KEY_OF_A_KEY.search(pair.key) and re.fullmatch(r"\w|F\d+", value)
    return bool(value) and not (is_key or _SETTING.fullmatch(value))


class PropertiesFile:
    """A `.properties` file. Like Java's `ResourceBundle`, it takes what is not UTF-8 for ISO 8859-1."""

    language = ""

    def __init__(self, data: bytes, path: Path) -> None:
        try:
            self._encoding, text = "utf-8", data.decode()
        except UnicodeDecodeError:
            self._encoding, text = "latin-1", data.decode("latin-1")
        self._file = PlainText(text, path)
        self._pairs = Pairs(self._file, list(self._read()), _COMMENT)
        pairs = self._pairs.by_key.values()
        self._habits = Counter(
            (message_format.has_arguments(each.value), message_format.doubles_apostrophes(each.value))
            for each in pairs
        )
        self.messages = [self._message(each, self) for each in pairs if _is_text(each)]

    def _read(self) -> Iterator[Pair]:
        for found in _LINE.finditer(self._file.text):
            start, end = found.start("key"), found.end()
            try:
                key, value = _unescaped(found["key"]), _unescaped(found["value"])
            except javaproperties.InvalidUEscapeError as error:
                cause = f"the escape {error.escape} lacks its four hexadecimal digits"
                raise self._file.error(start, cause, "write a backslash as \\\\") from None
            yield Pair(key, value, start, found.start("value"), end, end, "" if found["separator"] else "=")

    def _doubles(self, key: str) -> bool:
        """Whether an apostrophe is written as two: if the value does so, or most values like it do."""
        value = self._pairs.by_key[key].value
        shown, is_pattern = message_format.doubles_apostrophes(value), message_format.has_arguments(value)
        lead = self._habits[is_pattern, True] - self._habits[is_pattern, False]
        return shown or lead > 0 or (is_pattern and shown is None and not lead)

    def _message(self, pair: Pair, source: Self) -> Message:
        text = message_format.read(pair.value, source._doubles(pair.key))
        return Message(pair.key, {"": text}, self._file.line(pair.start))

    def translations(self, source: Self, language: str) -> list[Message]:
        pairs = self._pairs.by_key.values()
        return [
            self._message(each, source) for each in pairs if each.value and each.key in source._pairs.by_key
        ]

    def check(self, message: Message, texts: Texts) -> None:
        message_format.check_braces(message.texts[""], texts[""])

    def _escapes(self) -> str | None:
        """`X` or `x` if its values have escapes in that case, empty if plain characters, None if ASCII."""
        raw = "".join(map(self._pairs.raw, self._pairs.by_key))
        escapes = "".join(re.findall(r"\\u([0-9a-fA-F]{4})", raw))
        if len(re.findall(r"[^\0-\x7f]", raw)) * 4 > len(escapes):
            return ""
        return ("x" if escapes.islower() else "X") if escapes else None

    def _written(self, key: str, text: str, case: str) -> str:
        def escaped(found: re.Match[str]) -> str:
            units = unit_escapes(found[0])
            return _ESCAPES.get(found[0]) or (units.lower() if case == "x" else units)

        special = r"[^ -~]|\\" if case else r"[\0-\x1f\x7f-\x9f\\\ud800-\udfff]"
        value = message_format.written(text, self._doubles(key))
        continued = _CONTINUED.search(self._pairs.raw(key))
        lines = re.split(r"(?<=\n)(?=[^\n])", value) if continued else [value]
        lines = [re.sub(r"\A[ =:]", r"\\\g<0>", re.sub(special, escaped, each)) for each in lines]
        return f"\\\n{continued[1] if continued else ''}".join(lines)

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        """Unless the files show plain characters, those outside ASCII are escaped, which every Java reads."""
        target = earlier or self
        case = next((each for each in (target._escapes(), self._escapes()) if each is not None), "X")
        values = {key: self._written(key, each.texts[""], case) for key, each in translations.items()}
        if not earlier:
            values |= {
                key: self._pairs.raw(key) for key, each in self._pairs.by_key.items() if not _is_text(each)
            }
        text = self._pairs.filled(earlier._pairs if earlier else None, values)
        return text.encode(target._encoding, "javapropertiesreplace")
