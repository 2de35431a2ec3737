"""Whether a translation is confirmed, by XLIFF's own states or by those of Trados, memoQ and Phrase."""

from latticemt.formats.catalogue import Target
from latticemt.formats.memories.entries import UNFINISHED
from latticemt.formats.xliff import units
from latticemt.formats.xml import Element
from latticemt.formats.xml_editing import Document

TRADOS_CONFIRMED = ("Translated", "ApprovedTranslation", "ApprovedSignOff")
_MEMOQ, _MEMOQ_CONFIRMED = "{MQXliff}status", ("Confirmed", "Proofread")
_PHRASE = "{http://www.memsource.com/mxlf/2.0}confirmed"
_SUGGESTED = ("mt-suggestion", "leveraged-mt", "tm-suggestion", "fuzzy-match")


def is_locked(element: Element) -> bool:
    """Whether it is approved or locked. Trados, memoQ and Phrase each have a `locked` attribute."""
    is_signed = element.get("conf", "").startswith("Approved") or element.get(_MEMOQ) == "Proofread"
    return (
        is_signed
        or element.get("approved") == "yes"
        or any(
            name.rpartition("}")[2] == "locked" and value in ("true", "yes", "locked", "1")
            for name, value in element.items()
        )
    )


def trados_segments(segment: Element) -> dict[str, Element]:
    """The elements in which Trados keeps each marked sentence's status, by the sentence's `mid`."""
    found = segment.iterfind("{*}seg-defs/{*}seg")
    return {each.get("id", "").replace(" ", "_x0020_"): each for each in found}


def is_unreviewed(segment: Element, trados: Element | None = None) -> bool:
    """Whether a segment awaits review, or its sentence with the status `trados` does.

    A tool's own status wins, since the tool leaves XLIFF's state as it found it.
    """
    if found := [trados] if trados is not None else list(trados_segments(segment).values()):
        return any(each.get("conf") not in TRADOS_CONFIRMED for each in found)
    if status := segment.get(_MEMOQ):
        return not status.endswith(_MEMOQ_CONFIRMED)
    if level := segment.get(_PHRASE):
        return level in ("0", "false")
    state, target = units.state_of(segment), segment.find("{*}target")
    if UNFINISHED.search(state) or segment.get("approved") == "no":
        return True
    if state in ("final", "signed-off", "reviewed") or segment.get("approved") == "yes":
        return False
    detail = segment.get("subState") or ("" if target is None else target.get("state-qualifier", ""))
    return "reject" in detail.lower() or (not state and detail in _SUGGESTED)


def set_tool_status(document: Document, segment: Element, marks: list[str], translation: Target) -> None:
    """Give a filled segment, or its sentences with the ids `marks`, the status of the file's own tool."""
    is_done, trados = not translation.needs_review, trados_segments(segment)
    origin = {"origin": "tm" if translation.from_memory else "mt", "origin-system": "latticemt"}
    for each in (trados[mark] for mark in marks if mark in trados):
        document.set(each, {"conf": "Translated" if is_done else "Draft", **origin, "percent": ""})
    prefixes = {f"{{{space}}}": prefix for prefix, space in segment.nsmap.items() if prefix}
    values = {_MEMOQ: "PreTranslated" if is_done else "MachineTranslated", _PHRASE: "0"}
    for name in filter(segment.get, values):
        space, _, local = name.partition("}")
        document.set(segment, {f"{prefixes[space + '}']}:{local}": values[name]})
