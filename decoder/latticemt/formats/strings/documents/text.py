"""A document's text, with what is needed to write it back in the same way."""

import codecs
import re
from bisect import bisect_left
from pathlib import Path

from latticemt_client.files import FileError

_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", codecs.BOM_UTF8: "utf-8"}


class DocumentText:
    """`text` has no byte order mark, and LF for its line ends if these are all alike."""

    def __init__(self, data: bytes, path: Path, encoding: str = "utf-8") -> None:
        self.path = path
        self._mark = next((each for each in _MARKS if data.startswith(each)), b"")
        self.encoding = _MARKS.get(self._mark, encoding)
        self.has_mark = bool(self._mark)
        data = data.removeprefix(self._mark)
        try:
            text = data.decode(self.encoding)
            fault = data.index(0) if "\0" in text else None
        except UnicodeDecodeError as error:
            fault = error.start
        if fault is not None:
            line = data.count(b"\n", 0, fault) + 1
            raise FileError(
                f"{path}, line {line}: this is not text in {self.encoding.upper()}; save the file as UTF-8"
            )
        ends = set(re.findall(r"\r\n?|\n", text))
        self._newline = ends.pop() if len(ends) == 1 else "\n"
        self.text = text.replace(self._newline, "\n")
        self._line_ends = [found.start() for found in re.finditer("\n", self.text)]

    def line(self, at: int) -> int:
        return bisect_left(self._line_ends, at) + 1

    def place(self, at: int) -> str:
        return f"{self.path}, line {self.line(at)}"

    def encoded(self, text: str, encoding: str = "") -> bytes:
        """What the encoding lacks is written as character references."""
        if self._newline != "\n":
            text = re.sub(r"\r?\n", self._newline, text)
        encoding = self.encoding if self._mark else encoding or self.encoding
        return self._mark + text.encode(encoding, "xmlcharrefreplace")
