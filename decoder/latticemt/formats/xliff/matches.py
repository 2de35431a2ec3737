"""The closest stored pair in an XLIFF unit: an `alt-trans` in version 1, and an `mtc:match` in version 2."""

from collections.abc import Mapping
from itertools import count

from latticemt.formats.catalogue import FuzzyMatch
from latticemt.formats.xliff.notes import AUTHOR
from latticemt.formats.xliff.rebuilding import NOT_XML
from latticemt.formats.xml import Element, name_of
from latticemt.formats.xml_editing import Document, around, with_attributes

_MTC = "urn:oasis:names:tc:xliff:matches:2.0"

type Matches = Mapping[str, FuzzyMatch | None]
"""By the `mid` of a marked sentence or the `id` of a segment; empty for all of a unit of version 1."""


def segment_id(segment: Element) -> str:
    """The id that a match refers to: the segment's own, or one that nothing else in its unit has."""
    unit = segment.getparent()
    taken, name = (
        {each.get("id") for each in unit.iter()},
        f"s{unit.findall('{*}segment').index(segment) + 1}",
    )
    names = (f"{name}-{number}" if number else name for number in count())
    return segment.get("id") or next(each for each in names if each not in taken)


def _written(document: Document, unit: Element, tag: str, values: dict[str, str], match: FuzzyMatch) -> str:
    """Codes stay text: the stored pair's have no counterparts in this file."""
    sides = (
        around(document.new_tag(name, unit), document.escaped(NOT_XML.sub(" ", text)))
        for name, text in (("source", match.source), ("target", match.target))
    )
    return around(with_attributes(tag, values | {"origin": AUTHOR}), "".join(sides))


def _set_alternatives(document: Document, unit: Element, matches: Matches) -> None:
    for each in unit.findall("{*}alt-trans"):
        if each.get("origin") == AUTHOR and ("" in matches or each.get("mid", "") in matches):
            document.remove(each)
    own = [each for each in unit if each.tag.rpartition("}")[0] == unit.tag.rpartition("}")[0]]
    for name, match in matches.items():
        if match:
            values = {"mid": name, "match-quality": f"{match.percent}%"}
            document.add_after(
                own[-1], _written(document, unit, document.new_tag("alt-trans", unit), values, match)
            )


def _set_candidates(document: Document, unit: Element, matches: Matches) -> None:
    """A unit has at most one `matches`, before its notes, and that may not be empty."""
    holder = unit.find(f"{{{_MTC}}}matches")
    present = [] if holder is None else list(holder)
    stale = [each for each in present if each.get("origin") == AUTHOR and each.get("ref", "")[1:] in matches]
    prefix = "mtc" if unit.prefix != "mtc" else "m"
    needed = {prefix: _MTC, unit.prefix: unit.nsmap[unit.prefix]} if unit.nsmap else {prefix: _MTC}
    known = (unit if holder is None else holder).nsmap
    # Declared on the spot, as a unit may be copied into a file that lacks them.
    spaces = {
        f"xmlns:{name}" if name else "xmlns": uri for name, uri in needed.items() if known.get(name) != uri
    }
    spaces |= {f"xmlns:{prefix}": _MTC} if holder is None else {}
    inner = {} if holder is None else spaces
    new = [
        _written(
            document,
            unit,
            f"<{prefix}:match>",
            inner | {"ref": f"#{name}", "type": "tm", "similarity": str(match.percent)},
            match,
        )
        for name, match in matches.items()
        if match
    ]
    if holder is None:
        if new:
            written = around(with_attributes(f"<{prefix}:matches>", spaces), "".join(new))
            document.insert(document.spans[unit].inside, document.indent(unit[0]) + written)
    elif not present:
        document.replace(holder, around(document.start_tag(holder), "".join(new)) if new else "")
    elif stale == present and not new:
        document.remove(holder)
    else:
        for each in stale:
            document.remove(each)
        for text in new:
            document.add_after(present[-1], text)


def set_matches(document: Document, unit: Element, matches: Matches) -> None:
    """Give segments their `matches`, in place of ours from an earlier run. Other tools' stay."""
    (_set_candidates if name_of(unit) == "unit" else _set_alternatives)(document, unit, matches)
