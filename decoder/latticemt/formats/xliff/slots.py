"""The texts of an XLIFF segment that are translated one by one, and which of them lack a translation."""

from typing import NamedTuple

from latticemt.formats.xliff import status, units
from latticemt.formats.xliff.inline import text_of
from latticemt.formats.xml import Element


class Slot(NamedTuple):
    """A text to translate, with the translation that it has."""

    segment: Element
    source: Element
    """The segment's `source`, or a sentence that is marked in its `seg-source`."""
    text: str
    is_open: bool
    """Whether it has no translation, and may get one."""
    is_draft: bool
    """Whether it has one that awaits review, and may be replaced."""


def is_empty(element: Element | None) -> bool:
    return element is None or not text_of(element).strip()


def slots_of(segment: Element, unit: Element) -> list[Slot]:
    source, target, state = segment.find("{*}source"), segment.find("{*}target"), units.state_of(segment)
    is_fixed = status.is_locked(unit) or status.is_locked(segment) or state in ("final", "signed-off")
    is_new = state in (*units.UNTRANSLATED_STATES, "initial") and not segment.get("subState")
    trados = status.trados_segments(segment)

    def slot(own: Element, other: Element | None, name: str = "", may_change: bool = True) -> Slot:
        """Many tools start a target as a copy of its source."""
        text, about = "" if other is None else text_of(other), trados.get(name)
        may_change &= not is_fixed and not (about is not None and status.is_locked(about))
        is_missing = not text.strip() or (is_new and text == text_of(own))
        is_draft = may_change and not is_missing and status.is_unreviewed(segment, about)
        return Slot(segment, own, text, may_change and is_missing, is_draft)

    sources, targets = map(units.marked_segments, (segment.find("{*}seg-source"), target))
    whole = slot(source, target)
    if not sources or not (targets or whole.is_open):
        return [whole]
    return [
        slot(mark, targets.get(name), name, name in targets or not targets)
        for name, mark in sources.items()
        if not is_empty(mark)
    ]
