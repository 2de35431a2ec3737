"""Finding the segments of HTML, in a file of its own or within Markdown."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import accumulate
from typing import NamedTuple

from latticemt.formats.strings.documents.runs import Run
from latticemt.formats.strings.documents.segments import SPACES, Code, Context, Segment
from latticemt.text.languages import base_language


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


MAX_DEPTH = 512
"""The deepest nesting of elements or Markdown blocks, as in browsers."""
_ENDS_PARAGRAPH = _names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p pre "
    "search section summary table ul xmp"
)
_BLOCKS = _ENDS_PARAGRAPH | _names(
    "html head body title base link meta caption col colgroup thead tbody tfoot tr td th legend select "
    "optgroup option datalist noscript template audio video source track canvas object map "
    "area frameset frame plaintext"
)
_VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
_CODE = _names(
    "script style code pre kbd samp var tt math xmp listing plaintext iframe noembed noframes textarea"
)
_ROW_PARTS = _names("td th caption colgroup")
_ENDS = {
    "li": _names("li"),
    "body": _names("head"),
    "option": _names("option"),
    "optgroup": _names("option optgroup"),
    "tr": _ROW_PARTS | {"tr"},
    **dict.fromkeys(("dd", "dt"), _names("dd dt")),
    **dict.fromkeys(("rt", "rp"), _names("rt rp")),
    **dict.fromkeys(("td", "th"), _ROW_PARTS),
    **dict.fromkeys(("thead", "tbody", "tfoot"), _ROW_PARTS | _names("tr thead tbody tfoot")),
}
"""The open elements that a start tag ends."""
_TEXT_ATTRIBUTES = _names("title alt placeholder aria-label aria-description aria-placeholder aria-valuetext")
_OWN_TEXT_ATTRIBUTES = {
    "option": "label",
    "optgroup": "label",
    "track": "label",
    "table": "summary",
    "th": "abbr",
}
_TEXT_METADATA = re.compile(r"(?:og:|twitter:)?(?:description|title|image:alt)|keywords", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?<=[\s/"'])([^\s/>][^\s/=>]*+)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
_CUT_TEMPLATE = re.compile(r"\{[{%](?![^{]*[%}]\})|<[?%]")


class TooDeep(Exception):
    """Elements are nested deeper than `MAX_DEPTH`, at the offset that is its argument."""


class Attribute(NamedTuple):
    """An attribute's value, and the place of that with its quotes."""

    start: int
    end: int
    raw: str

    @property
    def value(self) -> str:
        return html.unescape(self.raw)


class _Tokenizer(HTMLParser):
    """The line, column, sort and name of each token."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.tokens: list[tuple[tuple[int, int], str, str]] = []
        self.feed(text)
        self.close()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tokens.append((self.getpos(), "start", tag))

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self.tokens.append((self.getpos(), "empty", tag))

    def handle_endtag(self, tag: str) -> None:
        self.tokens.append((self.getpos(), "end", tag))

    def handle_data(self, data: str) -> None:
        self.tokens.append((self.getpos(), "text", ""))

    def handle_comment(self, data: str) -> None:
        self.tokens.append((self.getpos(), "comment", ""))

    def handle_decl(self, decl: str) -> None:
        self.tokens.append((self.getpos(), "declaration", ""))

    handle_pi = unknown_decl = handle_comment


def _tokens(text: str) -> Iterator[tuple[int, str, str, str]]:
    """The offset, text, sort and name of each token."""
    lines = [0, 0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    found = [(lines[line] + column, sort, name) for (line, column), sort, name in _Tokenizer(text).tokens]
    for (start, sort, name), (end, _, _) in zip(found, [*found[1:], (len(text), "", "")], strict=False):
        raw = text[start:end]
        if sort == "text" and (cut := re.search(r"</?[a-zA-Z][^>]*+\Z", raw) if end == len(text) else None):
            yield start, raw[: cut.start()], sort, name
            yield start + cut.start(), cut[0], "declaration", ""
        else:
            yield start, raw, sort, name


@dataclass(slots=True)
class _Element:
    name: str
    opening: Code | None = None
    is_code: bool = False
    is_left: bool = False
    is_foreign: bool = False
    cells: int = 0


class HtmlReader:
    """The segments of a document, and the elements that are open at the place that has been read."""

    def __init__(self, document: str, adopts_language: bool = True) -> None:
        self._document, self._adopts_language = document, adopts_language
        self._open = [_Element("")]
        self.segments: list[Segment] = []
        self.language = ""
        self.language_tags: list[tuple[int, dict[str, Attribute]]] = []
        """For `html` and each block with a language: where its name ends, and its attributes."""
        self.run = Run(document, Context.HTML)
        self.place = ""
        """The Markdown blocks around it."""
        self.section = 0
        self._is_mid_line = False

    @property
    def is_left(self) -> bool:
        return self._open[-1].is_code or self._open[-1].is_left

    def _kind(self) -> str:
        blocks = [each for each in self._open[-8:] if each.name in _BLOCKS][-2:]
        return "/".join([self.place, *(f"{each.name}{each.cells or ''}" for each in blocks)])

    def _add(self, segment: Segment) -> None:
        segment.section, segment.is_mid_line = self.section, self._is_mid_line
        self.segments.append(segment)

    def end_segment(self, context: Context | None = None) -> None:
        """With a `context`, a Markdown block starts or ends, and so do the inline elements in it."""
        segment = self.run.segment(self._kind())
        if segment and (segment.words.strip() or segment.with_attributes[1:] or not self._is_in_left_block()):
            segment.is_left = self._open[-1].is_foreign
            self._add(segment)
        self._is_mid_line = context is None
        while context and len(self._open) > 1 and self._open[-1].name not in _BLOCKS:
            self._open.pop()
        self.run = Run(self._document, context or self.run.context)

    def _is_in_left_block(self) -> bool:
        block = next(each for each in reversed(self._open) if each.opening is None)
        return block.is_code or block.is_left

    def attribute(self, name: str, place: Attribute, context: Context) -> list[Segment]:
        run = Run(self._document, context)
        run.text(place.start + (place.end - place.start - len(place.raw)) // 2, place.raw)
        if not (segment := run.segment(name)):
            return []
        segment.start, segment.end, segment.newline = place.start, place.end, ""
        segment.is_left = self._open[-1].is_foreign
        return [segment]

    def feed(self, offset: int, text: str, is_block: bool = False) -> None:
        """The first tag of a Markdown file's HTML block must keep its line, so it is in no segment."""
        for start, raw, sort, name in _tokens(text):
            start += offset
            code = Code(start, start + len(raw), SPACES.sub(" ", raw), "hr")
            if sort == "text":
                self.run.text(start, raw, self.is_left)
            elif sort == "comment":
                self.run.single(code)
            elif sort == "declaration":
                self.end_segment()
            elif sort == "end":
                self._end_tag(name, code)
            else:
                self._start_tag(name, raw, code, sort == "empty" or name in _VOID)
            if is_block and raw.strip():
                self.end_segment()
                is_block = False

    def _end_tag(self, name: str, code: Code) -> None:
        code.identity = f"</{name}>"
        depth = next((at for at in range(len(self._open) - 1, 0, -1) if self._open[at].name == name), 0)
        is_block = name in _BLOCKS or any(each.name in _BLOCKS for each in self._open[depth:] if depth)
        if is_block:
            self.end_segment()
        else:
            for each in reversed(self._open[depth + 1 :] if depth else []):
                self.run.abandon(each.opening)
            self.run.close(code, self._open[depth].opening)
        if depth:
            del self._open[depth:]

    def _end_implied(self, name: str) -> None:
        ended = _ENDS.get(name, frozenset()) | ({"p"} if name in _ENDS_PARAGRAPH else set())
        for at in range(len(self._open) - 1, 0, -1) if ended else ():
            if (open_name := self._open[at].name) in ended:
                del self._open[at:]
            elif open_name in _BLOCKS and open_name != "p":
                break

    def _start_tag(self, name: str, raw: str, code: Code, is_empty: bool) -> None:
        attributes: dict[str, Attribute] = {}
        for found in _ATTRIBUTE.finditer(raw, len(name) + 1):
            value, (first, last) = found[2] or "", found.span(2) if found[2] else (found.end(),) * 2
            value = value[1:-1] if value.startswith(('"', "'")) else value
            attributes.setdefault(found[1].lower(), Attribute(code.start + first, code.start + last, value))
        values = {key: each.value for key, each in attributes.items()}
        if name in _BLOCKS:
            self.end_segment()
        self._end_implied(name)
        parent, own = self._open[-1], _text_attributes(name, values)
        element = self._element(name, values, code.start + len(name) + 1, attributes)
        self._open.append(element)
        if len(self._open) > MAX_DEPTH:
            raise TooDeep(code.start)
        parent.cells += name in ("td", "th")
        self.section += name == "pre"
        for key in () if element.is_left or parent.is_code else own:
            code.attributes += self.attribute(key, attributes[key], Context.ATTRIBUTE)
        code.identity = f"<{' '.join([name, *(f'{key}={values[key]}' for key in values if key not in own)])}>"
        code.identity = SPACES.sub(" ", code.identity)
        if name in _BLOCKS:
            for segment in code.attributes:
                segment.kind = f"{self._kind()}@{segment.kind}"
                self._add(segment)
        elif is_empty:
            code.name = "br" if name == "br" else "hr"
            self.run.single(code)
        else:
            element.opening = code
            self.run.open(code)
        if is_empty:
            self._open.pop()

    def _element(
        self, name: str, values: dict[str, str], at: int, attributes: dict[str, Attribute]
    ) -> _Element:
        parent = self._open[-1]
        element = _Element(name, None, parent.is_code or name in _CODE, parent.is_left, parent.is_foreign)
        language, translate = (
            values.get("lang") or values.get("xml:lang"),
            values.get("translate", "?").lower(),
        )
        if language and self._adopts_language and not self.language:
            self.language = language
        self._adopts_language &= name in ("html", "head") or (parent.name == "head")
        if translate == "no" or "notranslate" in values.get("class", "").split():
            element.is_left = True
        elif translate in ("yes", ""):
            element.is_left = False
        elif language and name not in _BLOCKS:
            element.is_left = True
        if name in _BLOCKS and language:
            element.is_foreign = base_language(language) != base_language(self.language)
        if name == "html" or (name in _BLOCKS and language and not (element.is_left or element.is_code)):
            self.language_tags.append((at, attributes))
        return element


def _text_attributes(name: str, values: dict[str, str]) -> list[str]:
    """The attributes that a reader sees. A named button sends its value to the server."""
    wanted = (
        set() if name in ("link", "style", "script") else {*_TEXT_ATTRIBUTES, _OWN_TEXT_ATTRIBUTES.get(name)}
    )
    if name == "meta" and _TEXT_METADATA.fullmatch(values.get("name") or values.get("property", "")):
        wanted.add("content")
    if (
        name == "input"
        and values.get("type", "").lower() in ("submit", "reset", "button")
        and "name" not in values
    ):
        wanted.add("value")
    return [key for key, value in values.items() if key in wanted and not _CUT_TEMPLATE.search(value)]
