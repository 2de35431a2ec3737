"""Which columns of a table hold the two languages."""

import re
from pathlib import Path
from typing import NamedTuple

from latticemt.formats.memories.entries import LanguagePair, WrongLanguages
from latticemt.formats.memories.headings import Heading, heading_of
from latticemt.formats.memories.rows import Line, Row, Table, tables_of
from latticemt.text.languages import base_language
from latticemt_client.errors import quote
from latticemt_client.files import FileError

_FILE_NAME = re.compile(r"\w\.[a-zA-Z]\w++(?=[^\s.]*+\s*+\Z)")
"""The end of a file's name or of a dotted key, in a cell's last word."""


class Columns(NamedTuple):
    """A table with the columns of each side, and where its rows start."""

    table: Table
    start: int
    headings: list[str]
    """Empty if it has no header."""
    sources: dict[int, str]
    targets: dict[int, str]
    """Each column with its language's tag, which is empty under a heading such as `target`."""


def unclear_columns(path: Path, line: Line) -> FileError:
    return FileError(
        f"{path}, line {line}: cannot tell which columns to take; "
        "head one with each language, such as en and de, or with source and target"
    )


def _best(headings: list[Heading], side: int, languages: LanguagePair) -> dict[int, str]:
    """The columns of a side. A language beats `Source`, which may say where a text is from."""
    ranks = {
        column: (bool(each.others), not each.tag)
        for column, each in enumerate(headings)
        if each.side(languages) == side and len(each.others) < 3
    }
    return {column: headings[column].tag for column, rank in ranks.items() if rank == min(ranks.values())}


def _completed(headings: list[Heading], languages: LanguagePair) -> LanguagePair:
    """`languages`, with those that are not given taken from a header that leaves no choice."""
    tags = [each.tag for each in headings if each.tag and not each.others and each.side(languages) is None]
    if len(set(tags)) != languages.count(""):
        return languages
    return LanguagePair(*(own or tags.pop(0) for own in languages))


def _refuse_file_names(columns: Columns) -> None:
    """`Source` may say where each text is from. A name that is part of a text stays in its translation."""
    source, target = min(columns.sources), min(columns.targets)
    rows = [row for row, _ in columns.table.top[columns.start :] if len(row) > max(source, target)]
    pairs = [(row[source], row[target]) for row in rows if row[source].strip() and row[target].strip()]
    names = [own for own, other in pairs if (name := _FILE_NAME.search(own[-200:])) and name[0] not in other]
    if not columns.sources[source] and 2 * len(names) > len(pairs):
        raise FileError(
            f"{columns.table.path}: the column {quote(columns.headings[source])} holds names such as "
            f"{quote(names[0])}, not text; head the column of the source texts with their language"
        )


def _headed(table: Table, given: LanguagePair) -> Columns | None:
    """Headings with unknown words, or in languages that are not given, must come before any full row."""
    is_first = True
    for at, (row, _) in enumerate(table.top):
        headings = [heading_of(cell, given) for cell in row]
        languages = _completed(headings, given) if is_first else given
        sources, targets = (_best(headings, side, languages) for side in (0, 1))
        if sources and targets and (is_first or not any(headings[each].others for each in sources | targets)):
            return Columns(table, at + 1, row, sources, targets)
        is_first &= len(row) < 2 or not all(map(str.strip, row))
    return None


def _has_two(row: Row) -> bool:
    return sum(map(bool, map(str.strip, row[0]))) > 1


def _refuse_other_header(table: Table, start: int, languages: LanguagePair) -> None:
    """Refuse a header that lacks one of `languages`. A pair such as `English, Englisch` is none."""
    for at, (row, line) in enumerate(table.top[start:]):
        headings = {cell.strip(): heading_of(cell, languages) for cell in row if cell.strip()}
        named = {cell: each for cell, each in headings.items() if each.tag and not each.others}
        has_own = any(each.side(languages) is not None for each in named.values())
        has_role = any(
            each.role is not None and not each.tag and not each.others for each in headings.values()
        )
        count = len({base_language(each.tag) for each in named.values()})
        if (count > 1 and (has_own or not at)) or (named and has_role and not has_own and not at):
            if all(languages):
                raise WrongLanguages(" and ".join(each[:30] for each in list(named)[:8]))
            raise unclear_columns(table.path, line)
        if has_own and not at and len(named) < len(headings):
            raise unclear_columns(table.path, line)


def _unheaded(table: Table, languages: LanguagePair, most_cells: int) -> Columns:
    """The first two columns, below any titles."""
    start = next((at for at, row in enumerate(table.top) if _has_two(row)), None)
    if start is not None:
        _refuse_other_header(table, start, languages)
    if start is None or "".join(table.top[start][0][most_cells:]).strip():
        raise unclear_columns(table.path, table.top[start or 0][1])
    return Columns(table, start, [], {0: ""}, {1: ""})


def columns_of(path: Path, languages: LanguagePair, most_cells: int = 2) -> tuple[list[Columns], list[Table]]:
    """A file's tables that are read, and those that are not: if any sheet has a header, the others.

    A table with no header has at most `most_cells` in a row.
    """
    tables = {table: _headed(table, languages) for table in tables_of(path)}
    if headed := list(filter(None, tables.values())):
        for columns in headed:
            _refuse_file_names(columns)
        return headed, [table for table, columns in tables.items() if not columns]
    return [_unheaded(table, languages, most_cells) for table in tables], []
