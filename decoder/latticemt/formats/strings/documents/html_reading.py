"""Finding the segments of HTML, in a file of its own or within Markdown."""

from dataclasses import dataclass

from latticemt.formats.strings.documents import html_syntax
from latticemt.formats.strings.documents.html_syntax import BLOCKS, CODE, VOID, Attribute
from latticemt.formats.strings.documents.runs import Run
from latticemt.formats.strings.documents.segments import SPACES, Code, Context, Segment
from latticemt.text.languages import base_language

MAX_DEPTH = 512
"""The deepest nesting of elements or Markdown blocks, as in browsers."""


class TooDeep(Exception):
    """Elements are nested deeper than `MAX_DEPTH`, at the offset that is its argument."""


@dataclass(slots=True)
class _Element:
    name: str
    is_block: bool = True
    is_code: bool = False
    is_left: bool = False
    is_foreign: bool = False
    opening: Code | None = None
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
        blocks = [each for each in self._open[-8:] if each.name in BLOCKS][-2:]
        return "/".join([self.place, *(f"{each.name}{each.cells or ''}" for each in blocks)])

    def _add(self, segment: Segment) -> None:
        segment.section, segment.is_mid_line = self.section, self._is_mid_line
        self.segments.append(segment)

    def end_segment(self, context: Context | None = None) -> None:
        """With a `context`, a Markdown block starts or ends, and so do the inline elements in it."""
        segment = self.run.segment(self._kind())
        if segment and not self._is_in_left_block():
            segment.is_left = self._open[-1].is_foreign
            self._add(segment)
        self._is_mid_line = context is None
        while context and len(self._open) > 1 and not self._open[-1].is_block:
            self._open.pop()
        self.run = Run(self._document, context or self.run.context)

    def _is_in_left_block(self) -> bool:
        block = next(each for each in reversed(self._open) if each.is_block)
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
        for start, raw, sort, name in html_syntax.html_tokens(text):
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
                self._start_tag(name, raw, code, sort == "empty" or name in VOID)
            if is_block and raw.strip():
                self.end_segment()
                is_block = False

    def _end_tag(self, name: str, code: Code) -> None:
        code.identity = f"</{name}>"
        depth = next((at for at in range(len(self._open) - 1, 0, -1) if self._open[at].name == name), 0)
        ended = self._open[depth:] if depth else []
        if name in BLOCKS or any(each.is_block for each in ended):
            self.end_segment()
        else:
            for each in reversed(ended[1:]):
                self.run.abandon(each.opening)
            self.run.close(code, self._open[depth].opening)
        del self._open[len(self._open) - len(ended) :]
        if name not in BLOCKS and not any(each.is_block for each in ended):  # a browser opens these again
            self._open += [
                _Element(each.name, False, True) for each in ended[1:] if each.name in ("code", "tt")
            ]

    def _end_implied(self, name: str) -> None:
        ended = html_syntax.ended_by(name)
        for at in range(len(self._open) - 1, 0, -1) if ended else ():
            if (open_name := self._open[at].name) in ended:
                del self._open[at:]
            elif open_name in BLOCKS and open_name != "p":
                break

    def _start_tag(self, name: str, raw: str, code: Code, is_empty: bool) -> None:
        attributes = html_syntax.attributes_of(raw, name, code.start)
        if name in BLOCKS:
            self.end_segment()
        self._end_implied(name)
        parent, own = self._open[-1], html_syntax.text_attributes(name, attributes)
        element = self._element(name, code.start + len(name) + 1, attributes)
        if not (element.is_block or element.is_left or element.is_code) and self._is_in_left_block():
            self.end_segment()
            element.is_block = True
        self._open.append(element)
        if len(self._open) > MAX_DEPTH:
            raise TooDeep(code.start)
        parent.cells += name in ("td", "th")
        self.section += name == "pre"
        for key in () if element.is_left or parent.is_code else own:
            code.attributes += self.attribute(key, attributes[key], Context.ATTRIBUTE)
        others = (f" {key}={each.value}" for key, each in attributes.items() if key not in own)
        code.identity = SPACES.sub(" ", f"<{name}{''.join(others)}>")
        if element.is_block:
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

    def _element(self, name: str, at: int, attributes: dict[str, Attribute]) -> _Element:
        """`at` is where its name ends. An element in a language of its own is left."""
        parent, values = self._open[-1], {key: each.value for key, each in attributes.items()}
        is_code, is_block = parent.is_code or name in CODE, name in BLOCKS
        element = _Element(name, is_block, is_code, parent.is_left, parent.is_foreign)
        language = values.get("lang") or values.get("xml:lang")
        if language and self._adopts_language and not self.language:
            self.language = language
        self._adopts_language &= name in ("html", "head") or parent.name == "head"
        translate = values.get("translate", "inherit").lower()
        if translate == "no" or "notranslate" in values.get("class", "").split():
            element.is_left = True
        elif translate in ("yes", ""):
            element.is_left = False
        elif language and not is_block:
            element.is_left = True
        if is_block and language:
            element.is_foreign = base_language(language) != base_language(self.language)
        if name == "html" or (is_block and language and not (element.is_left or is_code)):
            self.language_tags.append((at, attributes))
        return element
