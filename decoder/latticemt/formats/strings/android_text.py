"""The text of an Android string: its quotes, escapes, white space and styling tags, as aapt reads them."""

import re
from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape

from lxml import etree

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.escapes import unit_escapes, with_joined_surrogates
from latticemt.formats.strings.xml_file import NOT_XML
from latticemt.formats.xml import Element, name_of
from latticemt.formats.xml_editing import Document, around
from latticemt.text.codes import is_argument_or_tag

_TOKEN = re.compile(r'\\u([0-9a-fA-F]{4})|\\(.?)|(")|([ \t\r\n]+)|[^\\" \t\r\n]+', re.DOTALL)
_ESCAPES = {"\n": "\\n", "\t": "\\t", "\\": "\\\\", '"': '\\"', "'": "\\'"}
_SPECIAL = re.compile(rf"""[\\"']|[^\S \xa0\u202f]|{NOT_XML.pattern}""")
_UNQUOTED = re.compile(r"\A[ @?]|(?<= ) | \Z")
"""What only quotes or an escape keep."""
_TYPED = re.compile(r"\s*(?:#[0-9a-fA-F]+|[-+]?[\d.]+(?:d?i?p|sp|px|pt|in|mm|%p?)?|true|false)\s*")
_REFERENCE = re.compile(r"\s*(?:@null|@empty|@[*+]?(?:[\w.]+:)?\w+/[\w.]+|\?[\w.:/]+)\s*")


def is_text(element: Element) -> bool:
    """Whether the value is no reference, as `@string/ok` is, and no colour or size in an `<array>`."""
    text = "" if len(element) else element.text or ""
    return not (_REFERENCE.fullmatch(text) or (element.getparent().tag == "array" and _TYPED.fullmatch(text)))


class AndroidText:
    """The value of a `<string>` or an `<item>`, and the way in which it is written."""

    def __init__(self, file: Document, element: Element) -> None:
        self._file, self._is_quoted, self._after_space = file, False, False
        self.markup: list[tuple[str, str]] = []
        """Each tag and `<xliff:g>`, as it stands in `text` and in the file."""
        self.text = with_joined_surrogates("".join(self._parts(element, is_outer=True)))
        raw = file.inside(element, {}).strip()
        self.is_cdata = "<![CDATA[" in raw and not len(element)
        self.is_quoted = bool(re.fullmatch(r'"(?:[^"\\]|\\.)*+"', raw, re.DOTALL)) and not len(element)

    def _parts(self, element: Element, is_outer: bool = False) -> Iterator[str]:
        texts = [element.text or "", *(child.tail or "" for child in element)]
        if is_outer:
            texts[0] = texts[0].lstrip(" \t\r\n")
            texts[-1] = texts[-1].rstrip(" \t\r\n")
        yield from self._unescaped(texts[0])
        for child, tail in zip(element, texts[1:], strict=True):
            if name_of(child) == "g":
                yield self._protected(child)
            else:
                yield self._tag(self._file.start_tag(child))
                yield from self._parts(child)
                yield self._tag(self._file.end_tag(child))
            yield from self._unescaped(tail)

    def _protected(self, element: Element) -> str:
        """An `<xliff:g>`, as its placeholder alone if it holds no more. White space moves out of it."""
        whole = "".join(self._unescaped("".join(element.itertext())))
        text = whole.strip()
        shown = text if is_argument_or_tag(text) else f'<g translate="no">{text}</g>'
        content = self._file.inside(element, {}) if len(element) else escape(_escaped(text))
        self.markup.append((shown, " ".join(around(self._file.start_tag(element), content).split())))
        return whole.replace(text, shown, 1)

    def _tag(self, raw: str) -> str:
        """A styling tag ends quoting."""
        self._is_quoted = self._after_space = False
        if shown := " ".join(raw.split()):
            self.markup.append((shown, shown))
        return shown

    def _unescaped(self, raw: str) -> Iterator[str]:
        for found in _TOKEN.finditer(raw):
            unit, escaped, quote, space = found.groups()
            collapses = bool(space) and not self._is_quoted
            if collapses:
                yield "" if self._after_space else " "
            elif quote:
                self._is_quoted = not self._is_quoted
            elif escaped is not None:
                yield {"n": "\n", "t": "\t"}.get(escaped, escaped)
            else:
                yield chr(int(unit, 16)) if unit else found[0]
            self._after_space = collapses


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0]) or unit_escapes(found[0]), text)


def written(text: str, sources: Iterable[AndroidText], may_use_cdata: bool = True) -> str:
    """`text` as XML, in the manner of the first of `sources`. Only their own tags become elements.

    Raises `InvalidTranslation` if those do not pair.
    """
    sources = list(sources)
    markup: dict[str, list[str]] = {}
    for shown, raw in reversed([each for source in sources for each in source.markup]):
        markup.setdefault(shown, []).append(raw)
    pattern = "|".join(map(re.escape, sorted(markup, key=len, reverse=True))) or "(?!)"
    parts = re.split(f"({pattern})", text)
    is_cdata = sources[0].is_cdata and may_use_cdata and len(parts) == 1
    for at, part in enumerate(parts):
        if at % 2:
            parts[at] = markup[part].pop() if len(markup[part]) > 1 else markup[part][0]
        else:
            parts[at] = _escaped(part) if is_cdata else escape(_escaped(part))
    value = "".join(parts)
    if len(parts) > 1:
        _check_pairs(value)
    elif sources[0].is_quoted:
        return f'"{value}"'
    value = _UNQUOTED.sub(lambda found: "\\u0020" if found[0] == " " else "\\" + found[0], value)
    return "<![CDATA[" + value.replace("]]>", "]]\\u003E") + "]]>" if is_cdata else value


def _check_pairs(value: str) -> None:
    try:
        etree.fromstring(f"<s>{re.sub(r'(?<=\w):(?=\w)', '_', value)}</s>")
    except etree.XMLSyntaxError:
        raise InvalidTranslation("the translation's tags do not pair") from None
