"""Editing XML as text, so that all else stays as it is written. lxml would respell the file."""

import codecs
import re
from bisect import bisect
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from latticemt.formats.editing import spliced
from latticemt.formats.xml import Element, parse
from latticemt_client.files import FileError

_MARKUP = re.compile(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<!(?:[^>"'\[]++|"[^"]*+"|'[^']*+')*+[\[>]"""
    r"""|<(/?)(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""",
    re.DOTALL,
)
_NAME = re.compile(r"<([^\s/>]+)")
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_BOMS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Span(NamedTuple):
    """The offsets of an element's start tag, content and end tag in the text."""

    start: int
    inside: int
    closing: int
    end: int
    """The last three are equal for `<empty/>`."""


def with_attributes(tag: str, values: dict[str, str]) -> str:
    """A start tag with these attributes set. An empty value removes its attribute."""
    left = dict(values)

    def changed(found: re.Match[str]) -> str:
        if (value := left.pop(found[1], None)) is None:
            return found[0]
        return value and found[0].removesuffix(found[2]) + quoteattr(value)

    head = (tag := _ATTRIBUTE.sub(changed, tag)).rstrip("/> \t\r\n")
    added = "".join(f" {name}={quoteattr(value)}" for name, value in left.items() if value)
    return head + added + tag[len(head) :]


def around(tag: str, content: str) -> str:
    """The element that starts with `tag`, which may be an empty one."""
    return f"{tag[:-2].rstrip() + '>' if tag.endswith('/>') else tag}{content}</{_NAME.findall(tag)[0]}>"


class Document:
    """An XML file as both a tree and its text, with a list of edits to that text."""

    def __init__(self, data: bytes, path: Path) -> None:
        self.root = parse(data, path)
        self.encoding = _BOMS.get(data[:2]) or self.root.getroottree().docinfo.encoding
        try:
            self.text = data.decode(self.encoding)
        except UnicodeError, LookupError:
            raise FileError(f"{path} cannot be edited in its encoding; save it as UTF-8") from None
        self._newline = "\r\n" if "\r\n" in self.text else "\n"
        self._edits: list[tuple[int, int, str]] = []
        self.spans: dict[Element, Span] = {}
        elements = self.root.iter()
        opened: list[tuple[Element, int, int]] = []
        for found in _MARKUP.finditer(self.text):
            if found[1] == "/":
                element, start, inside = opened.pop()
                self.spans[element] = Span(start, inside, *found.span())
            elif found[1] == "" and found[0].endswith("/>"):
                self.spans[next(elements)] = Span(*found.span(), found.end(), found.end())
            elif found[1] == "":
                opened.append((next(elements), *found.span()))

    @cached_property
    def _line_ends(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    def line(self, element: Element) -> int:
        return bisect(self._line_ends, self.spans[element].start) + 1

    def whole(self, element: Element) -> str:
        return self.text[self.spans[element].start : self.spans[element].end]

    def start_tag(self, element: Element) -> str:
        return self.text[self.spans[element].start : self.spans[element].inside]

    def end_tag(self, element: Element) -> str:
        return self.text[self.spans[element].closing : self.spans[element].end]

    def inside(self, element: Element, changes: dict[Element, str]) -> str:
        """Its content, with some of the elements in it replaced."""
        edits = [(self.spans[each].start, self.spans[each].end, text) for each, text in changes.items()]
        return spliced(self.text, edits, self.spans[element].inside, self.spans[element].closing)

    def indent(self, element: Element) -> str:
        """The line break and white space before it, if it starts a line."""
        start = self.spans[element].start
        found = re.search(r"\r?\n[ \t]*\Z", self.text[max(0, start - 200) : start])
        return found[0] if found else ""

    def new_tag(self, name: str, beside: Element) -> str:
        return f"<{beside.prefix}:{name}>" if beside.prefix else f"<{name}>"

    def escaped(self, text: str) -> str:
        return escape(text, {"\r": "&#13;", "\n": self._newline})

    def replace(self, element: Element, text: str) -> None:
        self._edits.append((self.spans[element].start, self.spans[element].end, text))

    def remove(self, element: Element) -> None:
        """Remove it, with its line if it starts one."""
        span = self.spans[element]
        self._edits.append((span.start - len(self.indent(element)), span.end, ""))

    def set(self, element: Element, values: dict[str, str]) -> None:
        self._edits.append((*self.spans[element][:2], with_attributes(self.start_tag(element), values)))

    def insert(self, at: int, text: str) -> None:
        self._edits.append((at, at, text))

    def add_after(self, element: Element, text: str) -> None:
        self.insert(self.spans[element].end, self.indent(element) + text)

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> bytes:
        """The file with `edits`, in place of its own list."""
        return spliced(self.text, edits).encode(self.encoding, "xmlcharrefreplace")

    def content(self) -> bytes:
        return self.edited(self._edits)
