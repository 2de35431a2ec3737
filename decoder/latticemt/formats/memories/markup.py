"""The reader of TMX and XLIFF (1 and 2) files as translation memories."""

from pathlib import Path

from latticemt.formats.memories.damaged import MarkedXml, has_mark
from latticemt.formats.memories.entries import Entries, Entry, LanguagePair, Skipped, WrongLanguages, digits
from latticemt.formats.memories.tmx_writing import FORM_TYPE
from latticemt.formats.xliff import status, units
from latticemt.formats.xliff.inline import text_of
from latticemt.formats.xml import LANG, Element, name_of, stream_from
from latticemt_client.files import open_bytes


def _is_unconfirmed(unit: Element) -> bool:
    """Whether a TMX unit is raw machine output, which tools sign `MT!`, or unconfirmed in Trados."""
    levels = (each.text for each in unit.iterchildren("{*}prop") if each.get("type") == "x-ConfirmationLevel")
    authors = (each.get("changeid") or each.get("creationid", "") for each in (unit, *unit.iter("{*}tuv")))
    return any(each not in status.TRADOS_CONFIRMED for each in levels) or "MT!" in authors


def _tmx(unit: Element, languages: LanguagePair, seen: set[str]) -> Entries:
    sides: tuple[list[tuple[str, str, str]], ...] = [], []
    for variant in unit.iterchildren("{*}tuv"):
        code = variant.get(LANG) or variant.get("lang") or ""
        seen.add(code)
        if (side := languages.side_of(code)) is not None and (segment := variant.find("{*}seg")) is not None:
            times = (each.get(key) for key in ("changedate", "creationdate") for each in (variant, unit))
            time = next(filter(None, times), "")
            sides[side].append((text_of(segment), code, digits(time)))
    if not all(sides):
        yield (
            Skipped.UNTRANSLATED if sides[0] and len(unit.findall("{*}tuv")) == 1 else Skipped.OTHER_LANGUAGE
        )
    elif _is_unconfirmed(unit):
        yield Skipped.UNREVIEWED
        return
    properties = (each for each in unit.iter("{*}prop") if units.CONTEXT_TYPE.fullmatch(each.get("type", "")))
    context = next((each.text or "" for each in properties), "")
    number = unit.findtext(f"{{*}}prop[@type='{FORM_TYPE}']", "")
    form = int(number) if number.isdecimal() and len(number) < 3 else None
    yield from (Entry(source[0], *target, context, form) for source in sides[0] for target in sides[1])


def _xliff(unit: Element, languages: LanguagePair, seen: set[str]) -> Entries:
    about = digits(units.inherited(unit, "date")), units.context_of(unit), units.form_of(unit)
    for segment in units.segments_of(unit):
        source = segment.find("{*}source")
        target = segment.find("{*}target")
        codes = units.languages_of(segment)
        if any(code and languages.side_of(code) != side for side, code in enumerate(codes)):
            seen.add(" to ".join(codes))
            yield Skipped.OTHER_LANGUAGE
        elif not units.is_text(segment):
            yield "not to be translated"
        elif source is None or target is None:
            yield Skipped.UNTRANSLATED
        else:
            sources, targets = map(units.marked_segments, (segment.find("{*}seg-source"), target))
            pairs = [(mark, targets[name]) for name, mark in sources.items() if name in targets]
            trados, is_new = (
                status.trados_segments(segment),
                units.state_of(segment) in units.UNTRANSLATED_STATES,
            )
            for own, other in pairs or [(source, target)]:
                if not status.is_unreviewed(segment, trados.get(own.get("mid"))):
                    yield Entry(text_of(own), text_of(other), codes[1], *about)
                else:
                    yield Skipped.UNTRANSLATED if is_new or not text_of(other) else Skipped.UNREVIEWED


def read(path: Path, languages: LanguagePair) -> Entries:
    seen: set[str] = set()
    count = foreign = 0
    damaged = ""
    with open_bytes(path) as file:
        xml = MarkedXml(file, path)
        for unit in stream_from(xml, path, ("tu", *units.UNITS), units.is_plural_group):
            for entry in (_tmx if name_of(unit) == "tu" else _xliff)(unit, languages, seen):
                count, foreign = count + 1, foreign + (entry == Skipped.OTHER_LANGUAGE)
                if isinstance(entry, Entry) and has_mark(entry.source + entry.target):
                    place = f"{path}, line {unit.sourceline}"
                    damaged = damaged or f"with a control character that XML forbids (the first: {place})"
                    yield damaged
                else:
                    yield entry
    if foreign == count > 0:
        raise WrongLanguages(", ".join(sorted(each[:20] or "no language" for each in seen)[:8]), 0)
