"""CSV and TSV, and two parallel text files."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice, zip_longest
from pathlib import Path

from latticemt.memories.entries import Entries, Entry, Languages, WrongLanguages, tag_of
from latticemt.models.languages import plain
from latticemt_client.files import FileError, read_lines

_DELIMITERS = "\t;,|"
_SAMPLE_LINES, _HEADER_ROWS = 200, 10
_LONGEST_CELL = 1 << 20
_HEADINGS = (("source", "src", "original", "msgid"), ("target", "tgt", "trg", "translation", "msgstr"))
_LEAST_TEXT = 200
"""So many characters are needed to tell a language."""


def _lines(path: Path) -> Iterator[str]:
    """Excel for the Mac can end a row in a carriage return alone."""
    return (part for line in read_lines(path) for part in line.split("\r"))


def _rows(lines: Iterator[str], delimiter: str, quoted: bool) -> Iterator[list[str]]:
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    return csv.reader((line + "\n" for line in lines), delimiter=delimiter, quoting=quoting, strict=True)  # type: ignore[arg-type]


def _layout(path: Path) -> tuple[str, bool]:
    """The delimiter that gives the most rows of one width, and whether cells are quoted. TSV often is not."""
    sample = list(islice(_lines(path), _SAMPLE_LINES))

    def evenness(delimiter: str) -> float:
        rows = csv.reader((line + "\n" for line in sample), delimiter=delimiter)
        widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
        return max(widths.values(), default=0) * (1.2 if delimiter == "\t" else 1)

    delimiter = max(_DELIMITERS, key=evenness)
    try:
        return delimiter, delimiter != "\t" or all(True for _ in _rows(_lines(path), delimiter, True))
    except csv.Error:
        return delimiter, False


@cache
def _names(language: str) -> set[str]:
    from babel import Locale, UnknownLocaleError

    try:
        locale = Locale(plain(language))
    except UnknownLocaleError:
        return set()
    return {str(name).lower() for name in (locale.english_name, locale.display_name)}


def _heading(cell: str, languages: Languages) -> tuple[int | None, str]:
    """The side that a heading names, and its language tag."""
    words = re.findall(r"[\w@-]+", cell.lower())
    if not 0 < len(words) <= 3:
        return None, ""
    codes = [
        word
        for word in words
        if re.fullmatch(r"[a-z]{2,3}([-_@]\w+)*", word) and languages.side_of(word) is not None
    ]
    named = [
        side
        for side in (0, 1)
        if words[0] in _names(languages[side]) or words[0].partition("_")[0] in _HEADINGS[side]
    ]
    if codes and (named or len(words) == 1):
        return languages.side_of(codes[0]), codes[0]
    return (named[0] if named and (len(words) == 1 or "(" in cell or words[1] == "text") else None), ""


def read(path: Path, languages: Languages) -> Entries:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    line = 0

    def counted() -> Iterator[str]:
        nonlocal line
        for line, text in enumerate(_lines(path), 1):  # noqa: B007
            yield text

    try:
        rows = ((row, line) for row in _rows(counted(), *_layout(path)) if any(map(str.strip, row)))
        top = list(islice(rows, _HEADER_ROWS))
        for at, (row, _) in enumerate(top):
            sides = [_heading(cell, languages) for cell in row]
            sources, targets = (
                [column for column, each in enumerate(sides) if each[0] == side] for side in (0, 1)
            )
            if sources and targets:
                top, width = top[at + 1 :], len(row)
                break
        else:
            top, width, sources, targets, sides = (
                _without_headings(path, top),
                2,
                [0],
                [1],
                [(0, ""), (1, "")],
            )
            check_order([row[:2] for row, _ in top if len(row) > 1], languages, f"the columns of {path}")
        for row, number in chain(top, rows):
            if any(map(str.strip, row[width:])):
                raise FileError(
                    f"{path}, line {number}: the row has more than {width} cells; "
                    "put quotation marks around a text with a delimiter"
                )
            row += [""] * width
            yield from (Entry(row[sources[0]], row[column], sides[column][1]) for column in targets)
    except csv.Error as error:
        raise FileError(
            f"{path}, line {line}: the table cannot be read ({error}); check its quotation marks"
        ) from None


def _without_headings(path: Path, top: list[tuple[list[str], int]]) -> list[tuple[list[str], int]]:
    filled = [sum(map(bool, map(str.strip, row))) for row, _ in top]
    first = next((at for at, count in enumerate(filled) if count > 1), None)
    if top and (first is None or filled[first] > 2):
        raise FileError(
            f"{path}: cannot tell which columns to take; head them with the languages, such as en and de"
        )
    cells = [cell.strip() for cell in top[first][0][:2]] if first is not None else [""]
    if (
        all(re.fullmatch(r"[a-z]{2}([-_][a-zA-Z]{2,4})?", cell) and tag_of(cell) for cell in cells)
        and cells[0] != cells[1]
    ):
        raise WrongLanguages(" and ".join(cells))
    return top[first:]


def check_order(pairs: Sequence[Sequence[str]], languages: Languages, what: str) -> None:
    """Text that does not name its languages may have been given the wrong way round."""
    import py3langid

    wanted = [plain(each) for each in languages]
    samples = [" ".join(side)[:20_000] for side in zip(*pairs, strict=True)]
    if wanted[0] != wanted[1] and samples and min(map(len, samples)) >= _LEAST_TEXT:
        scores = [dict(py3langid.rank(sample)) for sample in samples]
        if (
            set(wanted) <= scores[0].keys()
            and [max(wanted, key=each.__getitem__) for each in scores] == wanted[::-1]
        ):
            raise FileError(
                f"{what} seem to be {wanted[1]} and then {wanted[0]}; swap them, or the languages"
            )


def read_parallel(source: Path, target: Path, languages: Languages) -> Entries:
    pairs = list(zip_longest(read_lines(source), read_lines(target)))
    while pairs and not any(each and each.strip() for each in pairs[-1]):
        pairs.pop()
    counts = [sum(pair[side] is not None for pair in pairs) for side in (0, 1)]
    if counts[0] != counts[1]:
        raise FileError(
            f"{source} has {counts[0]:,} lines and {target} has {counts[1]:,}; "
            "give a translation for each line"
        )
    check_order(pairs[:: len(pairs) // 300 + 1], languages, f"{source} and {target}")
    return (Entry(*pair) for pair in pairs)
