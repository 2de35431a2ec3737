"""How a segment's inline elements are spelt as text, both to learn from and to translate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from latticemt.formats.xml import Element, name_of
from latticemt.text.codes import TAG_NAME, is_argument_or_tag

_CODES = ("bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec", "cp")
"""Inline elements that stand for the original document's markup, which they may hold."""
_PAIRED = ("g", "pc")
_STARTS = {"ept": "bpt", "ex": "bx", "ec": "sc"}
_VOID = ("br", "hr")
_TAG_AS_TEXT = re.compile(r"<[\w:-]++\s[^<>]*+>")


@dataclass(eq=False, slots=True)
class InlinePart:
    """Plain text, a code, or one end of an element that holds text."""

    text: str
    element: Element = None
    start: InlinePart | None = None
    """The part that this one ends."""
    held: list[InlinePart] | None = None
    """The parts of a protected stretch, which is all this one code."""

    @property
    def holds_text(self) -> bool:
        return self.element is not None and name_of(self.element) in _PAIRED


def _id(element: Element) -> str:
    """What pairs a code with its counterpart in the other language. TMX calls it `x`."""
    return str(element.get("id") or element.get("x", ""))


def _tag(element: Element, end: str = "/>") -> str:
    return f"<{name_of(element)}" + (f' id="{_id(element)}"' if _id(element) else "") + end


def _is_deleted(element: Element) -> bool:
    """Whether it is a tracked deletion, in Trados or memoQ."""
    return bool(element.get("mtype") == "x-sdl-deleted" or element.get("{MQXliff}tctype") == "del")


def _walk(element: Element) -> Iterator[InlinePart]:
    yield InlinePart(element.text or "")
    for child in element:
        name = name_of(child)
        if name in ("sm", "em"):
            yield InlinePart(_tag(child), child)
        elif name in _CODES or child.get("mtype") == "protected" or child.get("translate") == "no":
            own = "".join(child.itertext()) or child.get("equiv-text") or child.get("equiv") or ""
            yield InlinePart(own if is_argument_or_tag(own) else _tag(child), child)
        elif name in _PAIRED:
            yield (start := InlinePart(_tag(child, ">"), child))
            yield from _walk(child)
            yield InlinePart(f"</{name}>", child, start)
        elif not _is_deleted(child):
            yield from _walk(child)
        yield InlinePart(child.tail or "")


def _follow(marker: Element, protecting: dict[str, Element]) -> bool:
    """Update the markers that are `protecting` text, and say whether `marker` starts or ends one."""
    if name_of(marker) == "em":
        return protecting.pop(marker.get("startRef"), None) is not None
    if marker.get("translate") == "no":
        protecting[marker.get("id")] = marker
    return marker.get("id") in protecting


def _protecting(element: Element) -> dict[str, Element]:
    """The markers in earlier segments whose protection reaches into this source or target."""
    protecting: dict[str, Element] = {}
    unit = next(element.iterancestors("{*}unit"), None)
    if unit is not None and next(unit.iter("{*}sm"), None) is not None:
        for side in takewhile(lambda each: each is not element, unit.iter(element.tag)):
            for marker in side.iter("{*}sm", "{*}em"):
                _follow(marker, protecting)
    return protecting


def _with_protected_stretches(element: Element) -> Iterator[InlinePart]:
    """The parts, with one for all from `<sm translate="no"/>` to its `em`. Other markers are left out."""
    protecting, held = _protecting(element), None
    for part in filter(lambda each: each.text, _walk(element)):
        marker = next(iter(protecting.values()), part.element)
        is_marker = part.element is not None and name_of(part.element) in ("sm", "em")
        if is_marker and not _follow(part.element, protecting):
            continue
        if part.holds_text or not (is_marker or protecting):
            held = None
            yield part
        elif held is None:
            yield InlinePart(_tag(marker), marker, held=(held := [part]))
        else:
            held.append(part)


def _respell_attribute_values(parts: list[InlinePart]) -> None:
    """Make a placeholder of each code inside a tag that is itself text, as in `<a href="…">`."""
    text = "".join(part.text if part.element is None else "\0" for part in parts)
    text = _TAG_AS_TEXT.sub(lambda tag: tag[0].replace("\0", "\1"), text)
    inline = (part for part in parts if part.element is not None)
    for part, sign in zip(inline, re.findall("[\0\1]", text), strict=True):
        if sign == "\1" and part.text[0] == "<" and not part.holds_text:
            part.text = "{" + re.sub(r"\W", "_", f"{name_of(part.element)}_{_id(part.element)}") + "}"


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
    parts = list(_with_protected_stretches(element))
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
    _respell_attribute_values(parts)
    return parts


def without_codes(text: str, source: Element) -> str:
    """What shows of `text`, which translates `source`."""
    for part in parts_of(source):
        text = text if part.element is None else text.replace(part.text, "", 1)
    return text


def text_of(element: Element) -> str:
    is_plain = not len(element) and not _protecting(element)
    return element.text or "" if is_plain else "".join(part.text for part in parts_of(element))
