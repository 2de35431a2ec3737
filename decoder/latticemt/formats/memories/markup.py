"""The reader of TMX and XLIFF (1 and 2) files as translation memories."""

from pathlib import Path

from latticemt.formats.memories.entries import Entries, Entry, LanguagePair, Skipped, WrongLanguages, digits
from latticemt.formats.xliff import units
from latticemt.formats.xliff.inline import text_of
from latticemt.formats.xml import LANG, Element, name_of, stream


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
    properties = (each for each in unit.iter("{*}prop") if units.CONTEXT_TYPE.fullmatch(each.get("type", "")))
    context = next((each.text or "" for each in properties), "")
    yield from (Entry(source[0], *target, context) for source in sides[0] for target in sides[1])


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
        elif source is None or target is None or units.state_of(segment) in units.UNTRANSLATED_STATES:
            yield Skipped.UNTRANSLATED
        elif units.is_unreviewed(segment):
            yield Skipped.UNREVIEWED
        else:
            sources, targets = map(units.marked_segments, (segment.find("{*}seg-source"), target))
            pairs = [(mark, targets[name]) for name, mark in sources.items() if name in targets]
            for own, other in pairs or [(source, target)]:
                yield Entry(text_of(own), text_of(other), codes[1], *about)


def read(path: Path, languages: LanguagePair) -> Entries:
    seen: set[str] = set()
    count = foreign = 0
    for unit in stream(path, ("tu", *units.UNITS), units.is_plural_group):
        for entry in (_tmx if name_of(unit) == "tu" else _xliff)(unit, languages, seen):
            count, foreign = count + 1, foreign + (entry == Skipped.OTHER_LANGUAGE)
            yield entry
    if foreign == count > 0:
        raise WrongLanguages(", ".join(sorted(each[:20] or "no language" for each in seen)[:8]), 0)
