"""How a segment's inline elements are spelt as text, both to learn from and to translate."""

from collections.abc import Iterator
from dataclasses import dataclass

from latticemt.formats.xml import Element, name_of
from latticemt.text.codes import TAG_NAME, is_argument_or_tag

_CODES = ("bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec", "cp")
"""Inline elements that stand for the original document's markup, which they may hold."""
_PAIRED = ("g", "pc")
_STARTS = {"ept": "bpt", "ex": "bx", "ec": "sc"}
_VOID = ("br", "hr")


@dataclass(eq=False, slots=True)
class InlinePart:
    """Plain text, a code, or one end of an element that holds text."""

    text: str
    element: Element = None
    start: InlinePart | None = None
    """The part that this one ends."""

    @property
    def holds_text(self) -> bool:
        return self.element is not None and name_of(self.element) in _PAIRED


def _tag(element: Element, end: str = "/>") -> str:
    return f"<{name_of(element)}" + (f' id="{element.get("id")}"' if element.get("id") else "") + end


def _walk(element: Element) -> Iterator[InlinePart]:
    yield InlinePart(element.text or "")
    for child in element:
        name = name_of(child)
        if name in _CODES or child.get("mtype") == "protected" or child.get("translate") == "no":
            own = "".join(child.itertext()) or child.get("equiv-text") or child.get("equiv") or ""
            yield InlinePart(own if is_argument_or_tag(own) else _tag(child), child)
        elif name in _PAIRED:
            yield (start := InlinePart(_tag(child, ">"), child))
            yield from _walk(child)
            yield InlinePart(f"</{name}>", child, start)
        else:
            yield from _walk(child)
        yield InlinePart(child.tail or "")


def _are_nested(inline: list[InlinePart]) -> bool:
    names: list[str] = []
    for tag in filter(None, (TAG_NAME.match(part.text) for part in inline if "<" not in part.text[1:])):
        if tag[1] and (not names or names.pop() != tag[2]):
            return False
        if not tag[1] and not tag.string.endswith("/>") and tag[2] not in _VOID:
            names.append(tag[2])
    return not names


def parts_of(element: Element) -> list[InlinePart]:
    """A segment's parts. A code is spelt as the tag or placeholder that it stands for, or as its own tag."""
    parts = [part for part in _walk(element) if part.text]
    inline = [part for part in parts if part.element is not None]
    codes = [part for part in inline if not part.holds_text]
    seen: dict[tuple[str, str], InlinePart] = {}
    for code in codes:
        name = name_of(code.element)
        link = next(filter(None, map(code.element.get, ("startRef", "rid", "i", "id"))), "")
        seen[name, link] = code
        code.start = start = seen.pop((_STARTS.get(name, ""), link), None)
        if start and not code.text.startswith("</"):
            start.text, code.text = _tag(start.element, ">"), f"</{_STARTS[name]}>"
    if not _are_nested(inline):  # codes may overlap, or end in another segment
        for code in codes:
            if TAG_NAME.match(code.text):
                code.text = _tag(code.element)
    return parts


def text_of(element: Element) -> str:
    return "".join(part.text for part in parts_of(element)) if len(element) else element.text or ""
