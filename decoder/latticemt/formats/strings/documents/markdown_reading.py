"""Finding the segments of Markdown, with the parser pulldown-cmark."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import pyromark
from pyromark import Options

from latticemt.formats.strings.documents.html_reading import MAX_DEPTH, HtmlReader, TooDeep
from latticemt.formats.strings.documents.html_syntax import Attribute
from latticemt.formats.strings.documents.segments import SPACES, Code, Context, Segment

_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_GFM
    | Options.ENABLE_MATH
)
_DELIMITERS = {"Emphasis": "*", "Strong": "**", "Strikethrough": "~~"}
_CONTEXTS = {"Heading": Context.HEADING, "TableCell": Context.CELL}
_ATX = re.compile(r"#{1,6}(?!\S)")
_DIRECTIVE = re.compile(
    r"(?::::|!!! |\?\?\?\+? |=== \"|--8<--|import [\w{}*, ]+ from ['\"])[^\n]*+"
    r"|(?:\{%[^\n]*%\}|\{\{[<%][^\n]*[>%]\}\}|\{:[^\n]*\}|\[![\w-]++\][+-]?)[ \t\r]*+$",
    re.MULTILINE,
)
"""A line that a site's generator reads, and that must stay a line."""
_TITLE = re.compile(r"""(?<=\s)("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|\((?:[^()\\\n]|\\.)*+\))\s*+\)\Z""")


def _variant(value: Any) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def _events(text: str) -> Iterator[tuple[str, str, Any, int, int]]:
    """Each event's sort, the element that it starts or ends, its details, and its place in `text`."""
    characters = [*accumulate(byte & 0xC0 != 0x80 for byte in text.encode())] if not text.isascii() else None
    places = [0, *characters] if characters else range(len(text) + 1)
    for event, span in pyromark.events_with_range(text, options=_OPTIONS):
        name, (sort, details) = "", _variant(event)
        if sort in ("Start", "End"):
            name, details = _variant(details)
        yield sort, name, details, places[span["start"]], places[span["end"]]


class _MarkdownReader:
    def __init__(self, text: str) -> None:
        self._text, self.html = text, HtmlReader(text, adopts_language=False)
        self._blocks = [""]
        self._inline: list[tuple[Code, Any]] = []
        self._html_lines: list[tuple[int, int]] = []
        self._done, self._skipped_to, self._column = -1, 0, 0
        """`_done` is where the last inline token ended, or -1 at the start of a block."""
        self._after_break: Code | bool = False
        for sort, name, details, start, end in _events(text):
            if sort == "Html" or (self._blocks[-1:] == ["HtmlBlock"] and sort == "Text"):
                self._html_lines.append((start, end))
            elif sort == "TaskListMarker" or (sort == "Text" and self._blocks[-1] == "CodeBlock"):
                continue
            elif sort == "Rule" or (name and name not in (*_DELIMITERS, "Link", "Image")):
                self._block(sort, name, details, start)
            elif end > self._skipped_to or sort == "End":
                self._inline_event(sort, name, details, start, end)

    def _block(self, sort: str, name: str, details: Any, start: int) -> None:
        if lines := self._html_lines:
            ends = [lines[0][0], *(end for _, end in lines)]
            text = "".join(
                " " * (first - done) + self._text[first:last]
                for (first, last), done in zip(lines, ends, strict=False)
            )
            self.html.feed(lines[0][0], text, is_block=True)
            lines.clear()
        context = Context.HTML if name == "HtmlBlock" else _CONTEXTS.get(name, Context.PARAGRAPH)
        if name == "Heading" and not _ATX.match(self._text, start):  # but underlined
            context = Context.PARAGRAPH
        self.html.end_segment(context if sort == "Start" else Context.PARAGRAPH)
        self._done, self._after_break = -1, False
        if sort == "Start" and name != "Paragraph":
            self._column = self._column + 1 if name == "TableCell" else 0
            self._blocks.append(details["level"] if name == "Heading" else f"{name}{self._column or ''}")
            self.html.section += name == "CodeBlock"
        elif sort == "End" and name != "Paragraph":
            self._blocks.pop()
        if len(self._blocks) > MAX_DEPTH:
            raise TooDeep(start)
        self.html.place = f"{len(self._blocks)}{'/'.join(self._blocks[-3:])}"

    def _inline_event(self, sort: str, name: str, details: Any, start: int, end: int) -> None:
        text = self._text
        if sort == "End":
            self._close(name, end)
            return
        if sort == "Text" and start > max(self._done, 0) and text[start - 1] == "\\":
            start -= 1
        starts_line = self._done < 0 or bool(self._after_break)
        self._take_break(start)
        if starts_line and not self._inline and sort == "Text" and (line := _DIRECTIVE.match(text, start)):
            self.html.end_segment(self.html.run.context)
            self._skipped_to, self._done = line.end() + 1, -1
        elif sort == "Start":
            self._open(name, details, start, end)
        elif sort in ("SoftBreak", "HardBreak"):
            start = self._done if self._done >= 0 else start
            self._after_break, self._done = sort == "SoftBreak" or Code(start, end, "\\", "br"), start
        else:
            self._done = end
            if sort == "Text":
                self.html.run.text(start, text[start:end], self.html.is_left)
            elif sort == "InlineHtml":
                self.html.feed(start, re.sub(r"\n[ \t>]*+(?!\Z)", _blanked, text[start:end]))
            elif sort == "FootnoteReference":
                self.html.run.single(Code(start, end, f"[^{details}]", "hr", definition=f"[^{details}]:\n\n"))
            else:
                self.html.run.single(Code(start, end, f"{sort} {SPACES.sub(' ', details)}"))

    def _take_break(self, end: int) -> None:
        """A line break reaches to the next token, over the marks of the blocks around it."""
        if isinstance(self._after_break, Code):
            self._after_break.end = end
            self.html.run.single(self._after_break)
        elif self._after_break:
            self.html.run.text(
                self._done, re.sub(r"[^\n]", " ", self._text[self._done : end]), self.html.is_left
            )
        self._after_break = False

    def _open(self, name: str, details: Any, start: int, end: int) -> None:
        if name in _DELIMITERS:
            width = len(_DELIMITERS[name]) - (name == "Strikethrough" and self._text[start + 1] != "~")
            code = Code(start, start + width, _DELIMITERS[name])
        elif details["link_type"] in ("Autolink", "Email"):
            self.html.run.single(Code(start, end, self._text[start:end]))
            self._inline.append((Code(start, end, ""), None))
            self._done = self._skipped_to = end
            return
        else:
            label = SPACES.sub(" ", details["id"])
            code = Code(
                start, start + 1 + (name == "Image"), f"{name} {label.casefold() or details['dest_url']}"
            )
            code.definition = label and f"[{label}]: x\n\n"
        self.html.run.open(code)
        self._inline.append((code, details))
        self._done = code.end
        if len(self._inline) > MAX_DEPTH:
            raise TooDeep(start)

    def _close(self, name: str, end: int) -> None:
        if not self._inline:  # it began in a directive
            return
        opening, details = self._inline.pop()
        if not opening.identity:
            return
        if name in _DELIMITERS:
            code = Code(end - (opening.end - opening.start), end, opening.identity)
        else:
            code = Code(self._text.index("]", self._done), end, "]")
            if details["link_type"] in ("Shortcut", "Collapsed"):  # its text is its label
                code.end += 2 * (details["link_type"] == "Collapsed" and self._text.startswith("[]", end))
                code.spelling = f"][{SPACES.sub(' ', details['id'])}]"
            elif (
                details["title"]
                and not self.html.is_left
                and (title := _TITLE.search(self._text, code.start, end))
            ):
                place = Attribute(*title.span(1), title[1][1:-1])
                code.attributes = self.html.attribute("title", place, Context.TITLE)
        self._take_break(code.start)
        self.html.run.close(code, opening)
        self._done = code.end


def _blanked(found: re.Match[str]) -> str:
    return "\n".ljust(len(found[0]))


def markdown_segments(text: str) -> list[Segment]:
    """Raises `TooDeep`."""
    return _MarkdownReader(text).html.segments
