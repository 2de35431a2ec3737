"""The reader of glossaries in CSV, TSV and workbooks."""

from collections.abc import Iterator
from pathlib import Path

from latticemt.formats.glossaries.kinds import kind_of, kind_under, squeezed
from latticemt.formats.glossaries.terms import EXACT, FORBIDDEN, KEEP
from latticemt.formats.memories.columns import Columns, columns_of, unclear_columns
from latticemt.formats.memories.entries import LanguagePair, WrongLanguages
from latticemt.formats.memories.rows import Line
from latticemt.formats.memories.tables import check_order, is_doubted
from latticemt.text.languages import tag_of, wanted_variants
from latticemt_client.errors import quote
from latticemt_client.files import FileError

_KIND_HEADINGS = ("kind", "status", "rule")
_LOOSE_HEADINGS = ("type", "usage", "match", "flag", "flags", "category")
"""These may also hold a part of speech, or advice."""
_MARKED = (FORBIDDEN, KEEP, EXACT)


def _column(columns: dict[int, str], language: str, path: Path, line: Line) -> int:
    """The column of `language`, among those of its variants."""
    if len(columns) > 1 and any(columns.values()):
        tags = {column: tag_of(tag) for column, tag in columns.items() if tag}
        wanted = {language} & set(tags.values()) or wanted_variants(language, set(tags.values()))
        columns = {column: tag for column, tag in tags.items() if tag in wanted}
    if len(columns) != 1:
        raise unclear_columns(path, line)
    return min(columns)


def _kind_columns(headings: list[str]) -> Iterator[tuple[int, str, bool]]:
    """The columns that give a kind, each with its heading and whether all its cells must be understood."""
    for column, heading in enumerate(headings):
        name = squeezed(heading)
        if name.endswith(_KIND_HEADINGS) or kind_of(name) in _MARKED:
            yield column, heading, True
        elif name.endswith(_LOOSE_HEADINGS) or (name and kind_of(name) is not None):
            yield column, heading, False


def _terms(columns: Columns, languages: LanguagePair) -> Iterator[tuple[str, str, str, Line]]:
    table, headings = columns.table, columns.headings or ["", "", "kind"]
    path, (first, line) = table.path, table.top[columns.start - bool(columns.headings)]
    source = _column(columns.sources, languages.source, path, line)
    target = _column(columns.targets, languages.target, path, line)
    if not columns.headings and len(first) > 2 and kind_of(first[2]) is None:
        raise unclear_columns(path, line)
    marks = [each for each in _kind_columns(headings) if each[0] not in (source, target)]
    doubts = [column for column, heading in enumerate(headings) if squeezed(heading) == "fuzzy"]
    for row, line in table.rows(columns.start, len(headings)):
        if any(is_doubted(headings[column], row[column]) for column in doubts):
            continue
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


def read(path: Path, languages: LanguagePair) -> Iterator[tuple[str, str, str, Line]]:
    """Each row's source, target, kind and line."""
    try:
        tables, _ = columns_of(path, languages, most_cells=3)
    except WrongLanguages as error:
        raise FileError(
            f"{path}: the glossary has {error}, and nothing from {languages.source} to {languages.target}; "
            "check --source-lang and --target-lang"
        ) from None
    for columns in tables:
        terms = list(_terms(columns, languages))
        if not any((columns.sources | columns.targets).values()):
            check_order([each[:2] for each in terms], languages, f"the columns of {path}")
        yield from terms
