"""What the XML string files share: reading an element's text, and adding entries to an element."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.editing import Edit, spliced
from latticemt.formats.strings.messages import Texts
from latticemt.formats.strings.outline import Outline, Place, newline_of, with_newlines
from latticemt.formats.xml import Element, name_of
from latticemt.formats.xml_editing import Document, around, with_attributes
from latticemt_client.files import FileError

NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_INDENT = re.compile(r"((?:\A|>)\s*\n)([ \t]++)(?=<)")


def check_characters(texts: Texts) -> None:
    """Raises `InvalidTranslation` for a character that XML cannot hold."""
    if found := NOT_XML.search("".join(texts.values())):
        raise InvalidTranslation(f"XML cannot hold the character U+{ord(found[0]):04X}")


class XmlStrings(Document):
    """An XML string file. Its methods return edits, so that one source serves many languages."""

    def __init__(self, data: bytes, path: Path, root: str, kind: str) -> None:
        super().__init__(data, path)
        self._path = path
        if name_of(self.root) != root.lower():
            raise self.error(self.root, f"the root of {kind} is <{root}>, not <{name_of(self.root)}>")

    def error(self, element: Element, cause: str) -> FileError:
        return FileError(f"{self._path}, line {self.line(element)}: {cause}; correct the file")

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> bytes:
        """The file with `edits`, which take its line breaks."""
        newline = newline_of(self.text)
        return super().edited((start, end, with_newlines(text, newline)) for start, end, text in edits)

    def replacement(self, element: Element, content: str, attributes: dict[str, str] | None = None) -> Edit:
        """The edit that gives `element` this content, which is XML, and these attributes."""
        tag = with_attributes(self.start_tag(element), attributes or {})
        span = self.spans[element]
        return Edit(span.start, span.end, around(tag, content))

    def with_start_tag(self, element: Element, attributes: dict[str, str]) -> Edit:
        return Edit(*self.spans[element][:2], with_attributes(self.start_tag(element), attributes))

    def with_root(self, edits: list[Edit], attributes: dict[str, str]) -> list[Edit]:
        """`edits`, and these attributes for the root. If that was `<empty/>`, an edit replaces it whole."""
        if not edits or self.end_tag(self.root):
            return [*edits, self.with_start_tag(self.root, attributes)]
        tag, end, rest = edits[0].text.partition(">")
        return [edits[0]._replace(text=with_attributes(tag + end, attributes) + rest)]

    def after(self, element: Element, sibling: str) -> Edit:
        return Edit(self.spans[element].end, self.spans[element].end, self.indent(element) + sibling)

    def copy(self, element: Element, edits: Iterable[Edit]) -> str:
        return spliced(self.text, edits, self.spans[element].start, self.spans[element].end)

    def nested(self, element: Element, children: Iterable[str]) -> str:
        """The content of `element` if it had these children, indented as its own are."""
        outer = self.indent(element)
        inner = self.indent(element[0]) if len(element) else outer and outer + "    "
        return "".join(inner + each for each in children) + (inner and outer)


class Children:
    """The entries of an element, by key."""

    def __init__(
        self, file: XmlStrings, parent: Element, entries: Iterable[tuple[str, Element, Element]]
    ) -> None:
        """Each entry is its key, and its first and last elements."""
        self._file, self.parent = file, parent
        entries = list(entries)
        self.elements = {key: last for key, _, last in entries}
        places = [Place(key, file.spans[first].start, file.spans[last].end) for key, first, last in entries]
        self._outline = Outline(file.text, places, _COMMENT, *file.spans[parent][1:3])
        indents = Counter(file.indent(first).lstrip("\r\n") for _, first, _ in entries)
        self._indent = max(indents, key=indents.__getitem__, default="")

    def only(self, bodies: Mapping[str, str]) -> Edit:
        """The edit that leaves these entries alone in the element, each with its new XML."""
        return self._outline.only(bodies)

    def additions(self, earlier: Self, bodies: Mapping[str, str]) -> list[Edit]:
        """The edits that add entries to `earlier`, in its indentation."""

        def indented(found: re.Match[str]) -> str:
            if not (self._indent and earlier._indent):
                return found[0]
            return found[1] + earlier._indent[0] * -(
                -len(found[2]) * len(earlier._indent) // len(self._indent)
            )

        edits = [
            each._replace(text=_INDENT.sub(indented, each.text))
            for each in self._outline.additions(earlier._outline, bodies)
        ]
        file, parent = earlier._file, earlier.parent
        if edits and file.spans[parent].inside == file.spans[parent].closing:
            return [
                file.replacement(parent, "".join(each.text for each in edits) + (file.indent(parent) or "\n"))
            ]
        return edits
