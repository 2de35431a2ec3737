"""Reading XML that has characters which XML forbids, as translation tools export it."""

import io
import json
import re
from pathlib import Path

from latticemt.formats.charsets import check_charset, declared_charset

_MARK = "&#xFDD0;"
"""What stands for each such character. It is parsed as a noncharacter, except in a CDATA section."""

_FORBIDDEN = (
    r"[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
    r"|&#(?:x0*(?:[0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef])|0*(?:[0-8]|1[124-9]|2\d|3[01]|6553[45]));"
)
_BLOCK, _LONGEST_REFERENCE = 1 << 20, 16


def has_mark(text: str) -> bool:
    return "\ufdd0" in text or _MARK in text


class MarkedXml:
    """A stream of an XML file's bytes, with a mark for each forbidden character."""

    def __init__(self, file: io.BufferedIOBase, path: Path) -> None:
        head = file.peek(_BLOCK)  # type: ignore[attr-defined]
        self._charset = declared_charset(head)
        # Latin-1 passes the bytes of any encoding that holds ASCII through as they are.
        wide: str = json.detect_encoding(head)
        wide += "-le" if head.startswith(b"\xff\xfe") else "-be" if head.startswith(b"\xfe\xff") else ""
        self._view = "latin-1" if wide.startswith("utf-8") else wide
        in_utf_8 = self._view == "latin-1" and self._charset.lower() == "utf-8"
        self._forbidden = re.compile(_FORBIDDEN + r"|\xef\xbf[\xbe\xbf]" * in_utf_8, re.IGNORECASE | re.ASCII)
        self._text = io.TextIOWrapper(file, self._view, "surrogatepass", newline="")  # type: ignore[type-var]
        self._path, self._is_checked = path, False

    def read(self, size: int = -1) -> bytes:
        text = self._text.read(_BLOCK) + self._text.readline(_BLOCK)
        while "&" in text[-_LONGEST_REFERENCE:] and len(text) < 3 * _BLOCK and (more := self._text.read(1)):
            text += more
        if not self._is_checked and not text.isascii() and self._view == "latin-1":
            check_charset(text.encode(self._view), self._charset, self._path)
            self._is_checked = True
        return self._forbidden.sub(_MARK, text).encode(self._view)
