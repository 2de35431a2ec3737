"""HTML pages and fragments."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from babel import Locale, UnknownLocaleError

from latticemt.formats.charsets import check_charset
from latticemt.formats.editing import Edit, spliced
from latticemt.formats.strings.documents.html_reading import HtmlReader
from latticemt.formats.strings.documents.marked_up import MarkedUpFile
from latticemt.formats.strings.documents.segments import Segment
from latticemt.text.languages import base_language, tag_of
from latticemt_client.files import FileError

_CHARSET = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta\b[^<>]*?\bcharset|\?xml\b[^<>]*?\bencoding)\s*=\s*["']?\s*([\w.:-]+)""",
    re.IGNORECASE | re.DOTALL,
)
_PRESCAN = 4096
_PAGE = re.compile(r"<(?:html|head|!doctype)\b", re.IGNORECASE)
_READ_AS = {"ascii": "cp1252", "iso8859-1": "cp1252"}
"""As browsers do."""


def _declared_charset(data: bytes, path: Path) -> str:
    """Empty if there is none. One that can be read as ASCII cannot be right in naming UTF-16."""
    if not (name := next(filter(None, _CHARSET.findall(data[:_PRESCAN])), b"").decode()):
        return ""
    try:
        "".encode(name)
    except LookupError:
        raise FileError(
            f"{path} declares the unknown charset {name[:40]}; save it as UTF-8, and say so"
        ) from None
    return "utf-8" if name.lower().startswith("utf") else codecs.lookup(name).name


def _direction(tag: str) -> str:
    try:
        return Locale.parse(tag, sep="-").text_direction
    except ValueError, UnknownLocaleError:
        return "ltr"


def _read(text: str) -> HtmlReader:
    reader = HtmlReader(text)
    reader.feed(0, text)
    reader.end_segment()
    return reader


def _language_edits(text: str, source: str, tag: str) -> Iterator[Edit]:
    """`lang` where it is missing or the source's, and `dir` if the script's direction is another."""
    for at, attributes in _read(text).language_tags:
        own = [attributes[name] for name in ("lang", "xml:lang") if name in attributes]
        if own and (own[0].value == tag or own[0].value not in ("", source)):
            continue
        yield from (Edit(each.start, each.end, f'{"=" * (each.start == each.end)}"{tag}"') for each in own)
        yield from [] if own else [Edit(at, at, f' lang="{tag}"')]
        if (direction := attributes.get("dir")) is None:
            yield from [Edit(at, at, ' dir="rtl"')] if _direction(tag) == "rtl" else []
        elif direction.value.lower() in {"ltr", "rtl"} - {_direction(tag)}:
            yield Edit(direction.start, direction.end, f'"{_direction(tag)}"')


class HtmlFile(MarkedUpFile):
    """An HTML file. The text between two block boundaries is a message, and so is an `alt` or `title`."""

    def __init__(self, data: bytes, path: Path) -> None:
        charset = "utf-8" if data.startswith(codecs.BOM_UTF8) else _declared_charset(data, path) or "utf-8"
        check_charset(data, charset, path)
        super().__init__(data, path, _READ_AS.get(charset, charset))

    def _segments(self, text: str) -> list[Segment]:
        reader = _read(text)
        self.language = reader.language if base_language(reader.language) else ""
        return reader.segments

    def _encoded(self, text: str, source: Self, language: str) -> bytes:
        text = spliced(
            text, _language_edits(text, source.language, tag_of(language)) if tag_of(language) else ()
        )
        charset = _declared_charset(text[:_PRESCAN].encode(), self.file.path)
        if not charset and source.file.text.isascii() and not self.file.has_mark and _PAGE.search(text):
            text = self._within("ascii", text)  # a browser would have to guess
        elif charset in _READ_AS:
            text = self._within(charset, text)
        return self.file.encoded(text, _READ_AS.get(charset, charset))

    def _within(self, charset: str, text: str) -> str:
        """With references for the characters that neither `charset` nor this file has."""
        new = set(text) - set(self.file.text)
        return text.translate(
            {ord(each): each.encode(charset, "xmlcharrefreplace").decode(charset) for each in new}
        )
