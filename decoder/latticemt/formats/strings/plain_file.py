"""What the string files of `key = value` lines share: their text, its lines, and filling it."""

import re
from bisect import bisect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from latticemt.formats.editing import Edit, spliced
from latticemt.formats.strings.outline import Outline, Place, newline_of, with_newlines
from latticemt_client.files import FileError


class Pair(NamedTuple):
    """A key and its value, with their offsets in the text."""

    key: str
    value: str
    start: int
    value_start: int
    value_end: int
    end: int
    separator: str = ""
    """What must go before a value, if the key stands alone."""


class PlainText:
    """A file's text. It starts with an added line break, so that one stands before every entry."""

    def __init__(self, text: str, path: Path) -> None:
        self._path = path
        self._mark = "\ufeff" * text.startswith("\ufeff")
        self._newline = newline_of(text)
        self.text = self._newline + text.removeprefix(self._mark)
        self._breaks = [found.start() for found in re.finditer(self._newline[-1], self.text)]
        if "\0" in text:
            raise self.error(self.text.index("\0"), "the file is not text in UTF-8", "save it as UTF-8")

    def line(self, at: int) -> int:
        return max(1, bisect(self._breaks, at - 1))

    def error(self, at: int, cause: str, remedy: str) -> FileError:
        return FileError(f"{self._path}, line {self.line(at)}: {cause}; {remedy}")

    def edited(self, edits: Sequence[Edit]) -> str:
        edits = [each._replace(text=with_newlines(each.text, self._newline)) for each in edits]
        return self._mark + spliced(self.text, edits).removeprefix(self._newline)


class Pairs:
    """The entries of a `PlainText`. Of those with the same key, the last counts."""

    def __init__(self, file: PlainText, pairs: Sequence[Pair], comment: re.Pattern[str]) -> None:
        self._file = file
        self.by_key = {each.key: each for each in pairs}
        places = [Place(each.key, each.start, each.end) for each in pairs]
        self._outline = Outline(file.text, places, comment, 0, len(file.text))

    def raw(self, key: str) -> str:
        """A value as it is written."""
        return self._file.text[self.by_key[key].value_start : self.by_key[key].value_end]

    def _replacement(self, key: str, value: str) -> Edit:
        pair = self.by_key[key]
        return Edit(pair.value_start, pair.value_end, pair.separator + value)

    def filled(self, earlier: Self | None, values: Mapping[str, str]) -> str:
        """`earlier`, or else a new text like this one, with these `values`, which are escaped already."""
        held = earlier.by_key if earlier else {}
        bodies = {
            key: spliced(self._file.text, [self._replacement(key, values[key])], pair.start, pair.end)
            for key, pair in self.by_key.items()
            if key in values and key not in held
        }
        if not earlier:
            return self._file.edited([self._outline.only(bodies)])
        edits = [earlier._replacement(key, value) for key, value in values.items() if key in held]
        return earlier._file.edited([*edits, *self._outline.additions(earlier._outline, bodies)])
