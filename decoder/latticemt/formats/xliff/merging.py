"""Preparing an XLIFF file's units: those that its output already has, and those that plural groups lack."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from latticemt.formats.xliff import status, units
from latticemt.formats.xliff.inline import text_of
from latticemt.formats.xliff.notes import note_earlier_translation
from latticemt.formats.xml import Element
from latticemt.formats.xml_editing import Document, around, with_attributes
from latticemt_client.files import FileError

Key = tuple[str, str, int]


def _file_of(unit: Element) -> str:
    return next((each.get("original") or each.get("id", "") for each in unit.iterancestors("{*}file")), "")


def _group_of(unit: Element) -> str | None:
    return unit.getparent().get("id")  # type: ignore[no-any-return]


def keyed_units(document: Document) -> dict[Key, Element]:
    """A document's units, by file and id. The number tells apart those that share both."""
    counts: Counter[tuple[str, str]] = Counter()
    found = {}
    for unit in document.root.iter(*(f"{{*}}{name}" for name in units.UNITS)):
        counts[key := (_file_of(unit), unit.get("id", ""))] += 1
        found[*key, counts[key]] = unit
    return found


def _text(unit: Element, side: str) -> str:
    elements = (each.find(f"{{*}}{side}") for each in units.segments_of(unit))
    return "".join(text_of(each) for each in elements if each is not None)


def _progress(unit: Element) -> int:
    """0 with no translation, 1 with one to review, and 2 with a reviewed one."""
    if not _text(unit, "target").strip():
        return 0
    return 1 if any(map(status.is_unreviewed, units.segments_of(unit))) else 2


def _has_only_notes(other: Element, unit: Element) -> bool:
    """Whether, of two untranslated units, `other` has notes that would be lost."""
    return not _progress(unit) and len(other.findall(".//{*}note")) > len(unit.findall(".//{*}note"))


def merge(document: Document, earlier: Document, out: Path) -> None:
    """Take whole units from the output. One whose source has changed leaves its translation as a note."""
    own, old = keyed_units(document), keyed_units(earlier)
    files = {key[0]: unit for key, unit in own.items()}
    if len(files) == len({key[0] for key in old}) == 1:  # the original may have been renamed
        old = {(*files, *key[1:]): unit for key, unit in old.items()}  # type: ignore[misc]
    gone: defaultdict[Element, list[str]] = defaultdict(list)
    last = None
    for key, other in old.items():
        if (unit := own.get(key)) is not None:
            last = unit
            if _text(unit, "source") == _text(other, "source"):
                if _progress(other) >= max(1, _progress(unit)) or _has_only_notes(other, unit):
                    document.replace(unit, earlier.whole(other))
            elif _progress(other):
                note_earlier_translation(document, unit, _text(other, "source"), _text(other, "target"))
        elif units.form_of(other) and last is not None and _group_of(last) == _group_of(other):
            document.add_after(last, earlier.whole(other))
        elif _progress(other):
            if key[0] not in files:
                raise FileError(
                    f"{out}, line {earlier.line(other)}: the source lacks the file {key[0]!r}, "
                    "whose translations would be lost; remove it there, or choose another --out"
                )
            place = files[key[0]]
            place = place if units.form_of(place) is None else place.getparent()
            gone[place].append(earlier.whole(other))
    for place, texts in gone.items():
        document.add_after(place, document.indent(place).join(texts))


def complete_plurals(document: Document, forms: int) -> bool:
    """Add the units that a template's plural groups lack, and say whether there were any."""
    plurals = filter(units.is_plural_group, document.root.iter("{*}group"))
    groups = (list(each.iterchildren("{*}trans-unit")) for each in plurals)
    short = [group for group in groups if 0 < len(group) < forms and not _progress(group[-1])]
    for *others, last in short:
        name, tag = re.sub(r"\[\d+\]$", "", last.get("id", "")), document.start_tag(last)
        for form in range(len(others) + 1, forms):
            numbered = with_attributes(tag, {"id": f"{name}[{form}]"})
            document.add_after(last, around(numbered, document.inside(last, {})))
    return bool(short)
