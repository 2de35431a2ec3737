"""The properties of an XLIFF unit: a `trans-unit` of version 1, or a `unit` of version 2."""

import re

from latticemt.formats.xml import LANG, Element

UNITS = ("trans-unit", "unit")
UNTRANSLATED_STATES = ("new", "needs-translation")
CONTEXT_TYPE = re.compile(r"(x-)?((\w+-)?msgctxt|context(-?id)?|resname|meaning)", re.IGNORECASE)
"""Not a file and line, nor the neighbouring sentences, which tools also call context."""


def inherited(element: Element, *names: str) -> str:
    holders = element, *element.iterancestors()
    return next((value for holder in holders for name in names if (value := holder.get(name))), "")


def languages_of(segment: Element) -> tuple[str, str]:
    def language(tag: str, *names: str) -> str:
        side = segment.find("{*}" + tag)
        return (side is not None and side.get(LANG)) or inherited(segment, *names)

    return language("source", "source-language", "srcLang"), language("target", "target-language", "trgLang")


def is_text(segment: Element) -> bool:
    """Whether it is meant to be translated."""
    return inherited(segment, "translate") != "no" and segment.get("restype") != "x-gettext-domain-header"


def is_plural_group(element: Element) -> bool:
    return bool(element.get("restype") == "x-gettext-plurals")


def form_of(unit: Element) -> int | None:
    if not is_plural_group(unit.getparent()):
        return None
    return sum(1 for _ in unit.itersiblings("{*}trans-unit", preceding=True))


def context_of(unit: Element) -> str:
    holders = [unit.getparent(), unit] if is_plural_group(unit.getparent()) else [unit]
    for holder in holders:
        for part in holder.iterchildren("{*}context-group", "{*}note", "{*}notes"):
            for each in part.iter("{*}context", "{*}note"):
                kind = each.get("context-type") or each.get("from") or each.get("category", "")
                if CONTEXT_TYPE.fullmatch(kind):
                    return str(each.text or "")
    return next((name for holder in holders if (name := holder.get("resname") or holder.get("name"))), "")


def segments_of(unit: Element) -> list[Element]:
    """The elements that hold a `source` and its `target`."""
    return unit.findall("{*}segment") or [unit]


def marked_segments(element: Element | None) -> dict[str, Element]:
    """The sentences that version 1 marks in a `seg-source` or a `target`, by their ids."""
    marks = () if element is None else element.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def state_of(segment: Element) -> str:
    target = segment.find("{*}target")
    return str(segment.get("state") or ("" if target is None else target.get("state", "")))
