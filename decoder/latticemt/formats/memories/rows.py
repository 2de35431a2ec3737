"""The rows of a table file: CSV, TSV, or the sheets of a workbook."""

import csv
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from latticemt.formats.memories import workbooks
from latticemt_client.files import FileError, text_lines

_DELIMITERS = "\t;,|"
_SAMPLE_LINES, _HEADER_ROWS = 200, 10
_LONGEST_CELL = 1 << 20

type Line = int | str
"""A line's number, or in a workbook `3 of the sheet 'Terms'`."""
type Row = tuple[list[str], Line]
"""The cells, and the line where they start."""


class Table:
    """A file's or a sheet's rows that are not empty, which are read once."""

    def __init__(self, path: Path, rows: Iterable[Row]) -> None:
        self.path, self._rest = path, (each for each in rows if "".join(each[0]).strip())
        self.top = list(islice(self._rest, _HEADER_ROWS))
        """The rows among which the header is."""

    def rows(self, start: int, width: int) -> Iterator[Row]:
        """The rows from `top[start]` on, each padded to `width` cells. Text beyond those is an error."""
        for row, line in chain(self.top[start:], self._rest):
            if len(row) > width and "".join(row[width:]).strip():
                raise FileError(
                    f"{self.path}, line {line}: the row has more than {width} cells; "
                    "put quotation marks around a text with a delimiter, or give each column a heading"
                )
            yield row if len(row) >= width else row + [""] * width, line


def _reader(path: Path, delimiter: str, quoted: bool) -> Any:
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(text_lines(path), delimiter=delimiter, quoting=quoting, strict=True)  # type: ignore[arg-type]


def _layout(path: Path) -> tuple[str, bool]:
    """The delimiter that gives the most rows of one width, and whether cells are quoted. TSV often is not."""
    sample = list(islice(text_lines(path), _SAMPLE_LINES))

    def evenness(delimiter: str) -> float:
        rows = csv.reader(sample, delimiter=delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
        return max(widths.values(), default=0) * (1.2 if delimiter == "\t" else 1)

    try:
        delimiter = max(_DELIMITERS, key=evenness)
    except csv.Error as error:
        raise FileError(f"{path}: the table cannot be read ({error}); check its quotation marks") from None
    try:
        return delimiter, delimiter != "\t" or not deque(_reader(path, delimiter, True), 0)
    except csv.Error:
        return delimiter, False


def _delimited(path: Path) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    rows, line = _reader(path, *_layout(path)), 1
    try:
        for row in rows:
            yield row, line
            line = rows.line_num + 1
    except csv.Error as error:
        raise FileError(
            f"{path}, line {line}: the table cannot be read ({error}); check its quotation marks"
        ) from None


def tables_of(path: Path) -> list[Table]:
    """The tables of a file that have any rows."""
    sheets = workbooks.sheets(path) if workbooks.is_workbook(path) else [_delimited(path)]
    return [table for rows in sheets if (table := Table(path, rows)).top]
