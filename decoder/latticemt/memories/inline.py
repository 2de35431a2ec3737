"""How a segment's inline elements are spelt as text, both to learn from and to translate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from latticemt.memories.xml import Element, name_of

_CODES = ("bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec", "cp")
"""Inline elements that stand for the original document's markup, which they may hold."""
_PAIRED = ("g", "pc")
_STARTS = {"ept": "bpt", "ex": "bx", "ec": "sc"}
_TAG = re.compile(r"""<(/?)([\w:-]{1,40})(?: +[\w:-]+=(?:"[^"<>\n]*"|'[^'<>\n]*'))* *(/?)>""")
_PLACEHOLDER = re.compile(
    r"%(?:\d+\$|\(\w+\))?[-+#0]*\d*(?:\.\d+)?(?:l{0,2}[diu]|[sfx@])|%\d|\$?\{\w*\}|\{\{\w+\}\}"
)
_VOID = ("br", "hr")


@dataclass(eq=False, slots=True)
class Piece:
    """Plain text, a code, or one end of an element that holds text."""

    text: str
    element: Element = None
    start: Piece | None = None
    """The piece that this one ends."""

    @property
    def holds_text(self) -> bool:
        return self.element is not None and name_of(self.element) in _PAIRED


def _tag(element: Element, end: str = "/>") -> str:
    return f"<{name_of(element)}" + (f' id="{element.get("id")}"' if element.get("id") else "") + end


def _walk(element: Element) -> Iterator[Piece]:
    yield Piece(element.text or "")
    for child in element:
        name = name_of(child)
        if name in _CODES or child.get("mtype") == "protected" or child.get("translate") == "no":
            own = "".join(child.itertext()) or child.get("equiv-text") or child.get("equiv") or ""
            yield Piece(own if _TAG.fullmatch(own) or _PLACEHOLDER.fullmatch(own) else _tag(child), child)
        elif name in _PAIRED:
            yield (start := Piece(_tag(child, ">"), child))
            yield from _walk(child)
            yield Piece(f"</{name}>", child, start)
        else:
            yield from _walk(child)
        yield Piece(child.tail or "")


def _are_nested(marks: list[Piece]) -> bool:
    names: list[str] = []
    for tag in filter(None, (_TAG.fullmatch(mark.text) for mark in marks)):
        if tag[1] and (not names or names.pop() != tag[2]):
            return False
        if not tag[1] and not tag[3] and tag[2] not in _VOID:
            names.append(tag[2])
    return not names


def pieces_of(element: Element) -> list[Piece]:
    """A code is the tag or placeholder that it stands for, if it is one, and otherwise the file's own tag."""
    pieces = [piece for piece in _walk(element) if piece.text]
    marks = [piece for piece in pieces if piece.element is not None]
    codes = [mark for mark in marks if not mark.holds_text]
    seen: dict[tuple[str, str], Piece] = {}
    for code in codes:
        name = name_of(code.element)
        link = next(filter(None, map(code.element.get, ("startRef", "rid", "i", "id"))), "")
        seen[name, link] = code
        code.start = start = seen.pop((_STARTS.get(name, ""), link), None)
        if start and not code.text.startswith("</"):
            start.text, code.text = _tag(start.element, ">"), f"</{_STARTS[name]}>"
    if not _are_nested(marks):  # codes may overlap, or end in another segment
        for code in codes:
            if _TAG.fullmatch(code.text):
                code.text = _tag(code.element)
    return pieces


def text_of(element: Element) -> str:
    return "".join(piece.text for piece in pieces_of(element)) if len(element) else element.text or ""
