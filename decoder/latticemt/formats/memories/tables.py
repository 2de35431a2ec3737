"""The readers of CSV and TSV files, and of two parallel text files, as translation memories."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from latticemt.formats.memories.entries import Entries, Entry, LanguagePair, WrongLanguages
from latticemt.text.languages import base_language, is_language_code
from latticemt_client.files import FileError, open_bytes, read_lines

_DELIMITERS = "\t;,|"
_SAMPLE_LINES, HEADER_ROWS = 200, 10
_LONGEST_CELL = 1 << 20
_HEADINGS = (
    ("source", "src", "original", "msgid", "term"),
    ("target", "tgt", "trg", "translation", "msgstr"),
)
_FILLERS = ("text", "term", "terms")
_ABOUT = re.compile(r"note|comment|definition|description|example|context|status", re.IGNORECASE)
_CODE = re.compile(r"[a-z]{2,3}([-_@]\w+)*")
_LEAST_TEXT = 200
"""So many characters are needed to tell a language."""

type Row = tuple[list[str], int]
"""The cells, and the line where they start."""


class Header(NamedTuple):
    """A table's header row: its index, and the columns of each side."""

    at: int
    sources: dict[int, str]
    targets: dict[int, str]
    """Each column with its language's tag, which is empty under a heading such as `target`."""


def _lines(path: Path) -> Iterator[str]:
    """A file's lines. Excel for the Mac can end one in a carriage return alone."""
    with open_bytes(path) as file:
        try:
            yield from io.TextIOWrapper(file, "utf-8-sig")  # type: ignore[type-var]
        except UnicodeDecodeError:
            deque(read_lines(path), 0)  # raises an error that names the line
            raise


def _rows(lines: Iterator[str], delimiter: str, quoted: bool) -> Any:
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=True)  # type: ignore[arg-type]


def _layout(path: Path) -> tuple[str, bool]:
    """The delimiter that gives the most rows of one width, and whether cells are quoted. TSV often is not."""
    sample = list(islice(_lines(path), _SAMPLE_LINES))

    def evenness(delimiter: str) -> float:
        rows = csv.reader(sample, delimiter=delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
        return max(widths.values(), default=0) * (1.2 if delimiter == "\t" else 1)

    delimiter = max(_DELIMITERS, key=evenness)
    try:
        return delimiter, delimiter != "\t" or not deque(_rows(_lines(path), delimiter, True), 0)
    except csv.Error:
        return delimiter, False


@cache
def _names(language: str, languages: LanguagePair) -> set[str]:
    """The names of `language`, in English and in each of the two `languages`."""
    from babel import Locale, localedata

    locales = filter(localedata.exists, {"en", *map(base_language, languages)} - {""})
    return {Locale(each).languages.get(base_language(language), "").lower() for each in locales}


def _heading(cell: str, languages: LanguagePair) -> tuple[int | None, str]:
    """The side that a heading names, and the language's tag if it names one."""
    words = re.findall(r"[\w@-]+", re.sub(r"_(?=term|text|lang)|(?<=term)_", " ", cell.lower()))
    if not 0 < len(words) <= 3 or _ABOUT.search(cell):
        return None, ""
    codes = [word for word in words if _CODE.fullmatch(word) and languages.side_of(word) is not None]
    if codes and set(words) - {codes[0]} <= set(_FILLERS):
        return languages.side_of(codes[0]), codes[0]
    is_whole = len(words) == 1 or "(" in cell or words[1] in _FILLERS
    for side in (0, 1):
        is_role = words[0].partition("_")[0] in _HEADINGS[side]
        if (codes or is_whole) and (is_role or words[0] in _names(languages[side], languages)):
            if codes:
                return languages.side_of(codes[0]), codes[0]
            return side, "" if is_role else base_language(languages[side])
    return None, ""


def rows_of(path: Path) -> Iterator[Row]:
    """The rows of a table that are not empty."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    rows = _rows(_lines(path), *_layout(path))
    line = 1
    try:
        for row in rows:
            if "".join(row).strip():
                yield row, line
            line = rows.line_num + 1
    except csv.Error as error:
        raise FileError(
            f"{path}, line {line}: the table cannot be read ({error}); check its quotation marks"
        ) from None


def fitted(rows: Iterable[Row], width: int, path: Path) -> Iterator[Row]:
    """`rows`, each padded to at least `width` cells. Text beyond those is an error."""
    for row, line in rows:
        if len(row) > width and "".join(row[width:]).strip():
            raise FileError(
                f"{path}, line {line}: the row has more than {width} cells; "
                "put quotation marks around a text with a delimiter"
            )
        yield row if len(row) >= width else row + [""] * width, line


def find_header(top: list[Row], languages: LanguagePair) -> Header | None:
    for at, (row, _) in enumerate(top):
        sides = [_heading(cell, languages) for cell in row]
        sources, targets = (
            {column: tag for column, (own, tag) in enumerate(sides) if own == side} for side in (0, 1)
        )
        if sources and targets:
            return Header(at, sources, targets)
    return None


def without_titles(path: Path, top: list[Row], most_cells: int = 2) -> list[Row]:
    """The top of a table that has no header."""
    filled = [sum(map(bool, map(str.strip, row))) for row, _ in top]
    first = next((at for at, count in enumerate(filled) if count > 1), None)
    if top and (first is None or filled[first] > most_cells):
        raise unclear_columns(path, top[first or 0][1])
    return top[first:]


def unclear_columns(path: Path, line: int) -> FileError:
    return FileError(
        f"{path}, line {line}: cannot tell which columns to take; "
        "head one with each language, such as en and de, or with source and target"
    )


def are_codes(cells: Sequence[str]) -> bool:
    """Whether these are different language codes."""
    codes = {cell.strip() for cell in cells}
    return len(codes) > 1 and all(map(is_language_code, codes))


def read(path: Path, languages: LanguagePair) -> Entries:
    rows = rows_of(path)
    top = list(islice(rows, HEADER_ROWS))
    if header := find_header(top, languages):
        top, width = top[header.at + 1 :], len(top[header.at][0])
        source, targets = min(header.sources), header.targets
    else:
        top, width, source, targets = without_titles(path, top), 2, 0, {1: ""}
        if top and are_codes(top[0][0][:2]):
            raise WrongLanguages(" and ".join(top[0][0][:2]))
        check_order([row[:2] for row, _ in top if len(row) > 1], languages, f"the columns of {path}")
    for row, _ in fitted(chain(top, rows), width, path):
        yield from (Entry(row[source], row[column], tag) for column, tag in targets.items())


def check_order(pairs: Sequence[Sequence[str]], languages: LanguagePair, what: str) -> None:
    """Refuse text that seems to have its two languages the wrong way round."""
    import py3langid

    wanted = [base_language(each) for each in languages]
    samples = [" ".join(side)[:20_000] for side in zip(*pairs, strict=True)]
    if wanted[0] != wanted[1] and samples and min(map(len, samples)) >= _LEAST_TEXT:
        scores = [dict(py3langid.rank(sample)) for sample in samples]
        is_known = set(wanted) <= scores[0].keys()
        if is_known and [max(wanted, key=each.__getitem__) for each in scores] == wanted[::-1]:
            raise FileError(
                f"{what} seem to be {wanted[1]} and then {wanted[0]}; swap them, or the languages"
            )


def in_step[T](
    sides: tuple[Iterable[T], Iterable[T]],
    text_of: Callable[[T], str],
    names: tuple[object, object],
    unit: str,
    languages: LanguagePair,
) -> list[tuple[T, T]]:
    """Two files' lines or sentences in pairs, checked for number and language. Empty ones may follow."""
    pairs: list[Any] = list(zip_longest(*sides))
    while pairs and not any(each and text_of(each).strip() for each in pairs[-1]):
        pairs.pop()
    counts = [sum(pair[side] is not None for pair in pairs) for side in (0, 1)]
    if counts[0] != counts[1]:
        raise FileError(
            f"{names[0]} has {counts[0]:,} {unit}s and {names[1]} has {counts[1]:,}; "
            f"give a translation for each {unit}"
        )
    sample = [(text_of(source), text_of(target)) for source, target in pairs[:: len(pairs) // 300 + 1]]
    check_order(sample, languages, f"{names[0]} and {names[1]}")
    return pairs


def read_parallel(source: Path, target: Path, languages: LanguagePair) -> Entries:
    sides = read_lines(source), read_lines(target)
    return (Entry(*pair) for pair in in_step(sides, str, (source, target), "line", languages))
