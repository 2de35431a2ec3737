"""The notes that we write into an XLIFF unit for its reviewer."""

import re
from collections.abc import Mapping, Sequence

from latticemt.formats.xml import Element, name_of
from latticemt.formats.xml_editing import Document, around, with_attributes

AUTHOR = "latticemt"
_EARLIER = "Earlier translation of “"
_SEGMENT = re.compile(r"segment (.+?): ")
_TEXTS = ("{*}source", "{*}seg-source", "{*}target")


def _holder(unit: Element) -> Element | None:
    """The parent of a unit's notes, which a unit of version 2 may lack."""
    return unit.find("{*}notes") if name_of(unit) == "unit" else unit


def _author_attribute(unit: Element) -> str:
    return "category" if name_of(unit) == "unit" else "from"


def _add(document: Document, unit: Element, texts: Sequence[str]) -> None:
    tag = with_attributes(document.new_tag("note", unit), {_author_attribute(unit): AUTHOR})
    notes = [around(tag, document.escaped(text)) for text in texts]
    if (holder := _holder(unit)) is None:
        first = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
        written = around(document.new_tag("notes", unit), "".join(notes))
        document.insert(document.spans[first].start, written + document.indent(first))
    elif own := holder.findall("{*}note") or list(holder.iterchildren(*_TEXTS)):
        for note in notes:
            document.add_after(own[-1], note)
    else:
        document.replace(holder, around(document.start_tag(holder), "".join(notes)))


def note_earlier_translation(document: Document, unit: Element, source: str, target: str) -> None:
    _add(document, unit, [f"{_EARLIER}{source}”: {target}"])


def set_notes(document: Document, unit: Element, notes: Mapping[str, Sequence[str]]) -> None:
    """Give the segments that were filled their `notes`, in place of ours on their earlier translations.

    A unit's only segment has the empty name.
    """

    def is_stale(note: Element) -> bool:
        text = note.text or ""
        if note.get(_author_attribute(unit)) != AUTHOR or text.startswith(_EARLIER):
            return False
        return "" in notes or not (segment := _SEGMENT.match(text)) or segment[1] in notes

    texts = [f"segment {name}: {text}" if name else text for name, own in notes.items() for text in own]
    holder = _holder(unit)
    present = [] if holder is None else holder.findall("{*}note")
    stale = list(filter(is_stale, present))
    if stale and stale == present and not texts and holder is not unit:
        stale = [holder]  # `notes` may not be empty
    for element in stale:
        document.remove(element)
    if texts:
        _add(document, unit, texts)
