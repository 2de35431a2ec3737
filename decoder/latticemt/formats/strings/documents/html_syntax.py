"""HTML's tokens, with their offsets, and what the standard says of its elements and attributes."""

import html
import re
from collections.abc import Iterator, Mapping
from html.parser import HTMLParser
from itertools import accumulate
from typing import NamedTuple


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ENDS_PARAGRAPH = _names(
    "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p pre "
    "search section summary table ul xmp"
)
BLOCKS = _ENDS_PARAGRAPH | _names(
    "html head body title base link meta caption col colgroup thead tbody tfoot tr td th legend select "
    "optgroup option datalist noscript template audio video source track canvas object map "
    "area frameset frame plaintext"
)
VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
CODE = _names(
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


def html_tokens(text: str) -> Iterator[tuple[int, str, str, str]]:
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


def attributes_of(tag: str, name: str, offset: int) -> dict[str, Attribute]:
    """Of a start tag that stands at `offset`."""
    attributes: dict[str, Attribute] = {}
    for found in _ATTRIBUTE.finditer(tag, len(name) + 1):
        value, (first, last) = found[2] or "", found.span(2) if found[2] else (found.end(),) * 2
        value = value[1:-1] if value.startswith(('"', "'")) else value
        attributes.setdefault(found[1].lower(), Attribute(offset + first, offset + last, value))
    return attributes


def ended_by(name: str) -> frozenset[str]:
    """The open elements that a start tag ends."""
    return _ENDS.get(name, frozenset()) | ({"p"} if name in _ENDS_PARAGRAPH else set())


def text_attributes(name: str, attributes: Mapping[str, Attribute]) -> list[str]:
    """The attributes that a reader sees. A named button sends its value to the server."""
    if name in ("link", "style", "script"):
        return []
    values = {key: each.raw for key, each in attributes.items()}
    wanted = {*_TEXT_ATTRIBUTES, _OWN_TEXT_ATTRIBUTES.get(name)}
    if name == "meta" and _TEXT_METADATA.fullmatch(values.get("name") or values.get("property", "")):
        wanted.add("content")
    is_button = name == "input" and values.get("type", "").lower() in ("submit", "reset", "button")
    if is_button and "name" not in values:
        wanted.add("value")
    return [key for key, value in values.items() if key in wanted and not _CUT_TEMPLATE.search(value)]
