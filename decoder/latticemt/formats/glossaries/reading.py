"""Reading a glossary file of any format into its terms."""

from pathlib import Path

from latticemt.formats.glossaries import sheets
from latticemt.formats.glossaries.kinds import ADMITTED, PREFERRED
from latticemt.formats.glossaries.terms import KEEP, KINDS, MAX_TERMS, Term, conflicts
from latticemt.formats.memories.entries import LanguagePair
from latticemt.formats.memories.kinds import Kind, kind_of_file
from latticemt.formats.memories.rows import Line
from latticemt.text.languages import tag_of
from latticemt_client.files import FileError, StrPath

_ORDER = {PREFERRED: -1, ADMITTED: 1}
_SHOWN = 5


def read_glossary(path: StrPath, source_lang: str = "", target_lang: str = "") -> list[Term]:
    """The terms of a table or a TBX file, without repeated ones and those that have no translation."""
    path, read = Path(path), sheets.read
    if kind_of_file(path) == Kind.XML:
        from latticemt.formats.glossaries import tbx

        read = tbx.read
    lines: dict[Term, Line] = {}
    order: dict[Term, int] = {}
    for source, target, kind, line in read(path, LanguagePair(tag_of(source_lang), tag_of(target_lang))):
        source, target = " ".join(source.split()), " ".join(target.split())
        if kind == KEEP:
            source, target = source or target, target or source
        if (source and target) or (kind and kind in KINDS and (source or target)):
            term = Term(source, target, "" if kind in _ORDER else kind)
            lines.setdefault(term, line)
            if kind in _ORDER:
                order.setdefault(term, _ORDER[kind])
            if len(lines) > MAX_TERMS:
                raise FileError(f"{path} has more than {MAX_TERMS:,} terms, the limit; split it by subject")
    terms = list(lines)
    if not terms:
        raise FileError(f"{path} has no terms; give a table or a TBX file with terms and their translations")
    if found := list(conflicts(terms)):
        messages = [
            f"{path}, line{'s' * (len(places) > 1)} "
            f"{' and '.join(str(lines[terms[at]]) for at in places)}: {why}"
            for places, why in found[:_SHOWN]
        ]
        raise FileError("\n".join(messages) + f"\nand {len(found) - _SHOWN:,} more" * (len(found) > _SHOWN))
    return sorted(terms, key=lambda term: order.get(term, 0)) if order else terms
