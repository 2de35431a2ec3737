"""The reader of glossaries in CSV and TSV."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from latticemt.formats.glossaries.kinds import kind_of, kind_under, squeezed
from latticemt.formats.glossaries.terms import EXACT, FORBIDDEN, KEEP
from latticemt.formats.memories import tables
from latticemt.formats.memories.entries import LanguagePair
from latticemt.text.languages import tag_of, wanted_variants
from latticemt_client.errors import quote
from latticemt_client.files import FileError

_KIND_HEADINGS = ("kind", "status", "rule")
_LOOSE_HEADINGS = ("type", "usage", "match", "flag", "flags", "category")
"""These may also hold a part of speech, or advice."""
_MARKED = (FORBIDDEN, KEEP, EXACT)


def _column(columns: dict[int, str], language: str, path: Path, line: int) -> int:
    """The column of `language`. Its name beats `Source`, which may say where a term is from."""
    if len(columns) > 1 and any(columns.values()):
        tags = {column: tag_of(tag) for column, tag in columns.items() if tag}
        wanted = {language} & set(tags.values()) or wanted_variants(language, set(tags.values()))
        columns = {column: tag for column, tag in tags.items() if tag in wanted}
    if len(columns) != 1:
        raise tables.unclear_columns(path, line)
    return min(columns)


def _kind_columns(headings: list[str]) -> Iterator[tuple[int, str, bool]]:
    """The columns that give a kind, each with its heading and whether all its cells must be understood."""
    for column, heading in enumerate(headings):
        name = squeezed(heading)
        if name.endswith(_KIND_HEADINGS) or kind_of(name) in _MARKED:
            yield column, heading, True
        elif name.endswith(_LOOSE_HEADINGS) or (name and kind_of(name) is not None):
            yield column, heading, False


def _are_languages(cells: list[str]) -> bool:
    from babel import Locale

    names = {name.lower() for name in Locale("en").languages.values()}
    words = {cell.partition("(")[0].strip().lower() for cell in cells}
    return tables.are_codes(cells) or (len(words) > 1 and words <= names)


def read(path: Path, languages: LanguagePair) -> Iterator[tuple[str, str, str, int]]:
    """Each row's source, target, kind and line."""
    rows = tables.rows_of(path)
    if not (top := list(islice(rows, tables.HEADER_ROWS))):
        return
    if header := tables.find_header(top, languages):
        (headings, line), top = top[header.at], top[header.at + 1 :]
        source = _column(header.sources, languages.source, path, line)
        target = _column(header.targets, languages.target, path, line)
    else:
        top, source, target = tables.without_titles(path, top, 3), 0, 1
        (first, line), headings = top[0], ["", "", "kind"]
        if _are_languages(first[:2]):
            if all(languages):
                raise FileError(
                    f"{path}, line {line}: the glossary has {first[0]} and {first[1]}, and nothing from "
                    f"{languages.source} to {languages.target}; check --source-lang and --target-lang"
                )
            if len(first) > 2 and _are_languages(first[1:3]):
                raise tables.unclear_columns(path, line)
            top, headings = top[1:], first
            if languages.side_of(first[0]) == 1 or languages.side_of(first[1]) == 0:
                source, target = 1, 0
        elif len(first) > 2 and kind_of(first[2]) is None:
            raise tables.unclear_columns(path, line)
    marks = [each for each in _kind_columns(headings) if each[0] not in (source, target)]
    for row, line in tables.fitted(chain(top, rows), len(headings), path):
        kind = ""
        for column, heading, is_strict in marks:
            if found := row[column] and kind_under(heading, row[column]):
                kind = min(kind or found, found, key=(*_MARKED, found, kind).index)
            elif found is None and is_strict:
                raise FileError(
                    f"{path}, line {line}: {quote(row[column])} is no kind of term; write exact, keep, "
                    "forbidden or nothing, and put quotation marks around a term with a delimiter"
                )
        yield row[source], row[target], kind, line
