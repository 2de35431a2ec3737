"""The readers of tables, and of two parallel text files, as translation memories."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from latticemt.formats.memories.columns import Columns, columns_of
from latticemt.formats.memories.entries import UNFINISHED, Entries, Entry, LanguagePair, Skipped
from latticemt.formats.memories.headings import LANGUAGE_WORDS, heading_of
from latticemt.text.languages import base_language
from latticemt_client.files import FileError, read_lines

YES = ("yes", "y", "true", "x", "1", "✓", "✔", "ja", "wahr", "oui", "vrai")
NO = ("no", "n", "false", "0", "", "nein", "falsch", "non", "faux")
_DOUBT = re.compile(
    r"(is )?(fuzzy|draft|rejected|obsolete|unreviewed|needs (review|editing|work)|mt|machine translated)"
)
_APPROVAL = re.compile(r"(is )?(approved|confirmed|reviewed|verified)")
_STATUS = re.compile(r"((translation|target|review|segment) )?(status|state)")
_LEAST_TEXT = 200
"""So many characters are needed to tell a language."""


def _plain(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", heading.lower()))


def is_doubted(heading: str, cell: str) -> bool:
    """Whether a cell says yes under a heading such as `fuzzy`."""
    return bool(_DOUBT.fullmatch(name := _plain(heading))) and cell.strip().lower() in (*YES, name)


def _is_unreviewed(heading: str, cell: str) -> bool:
    if _APPROVAL.fullmatch(heading):
        return cell.strip().lower() in NO
    return bool(UNFINISHED.search(cell.strip())) if _STATUS.fullmatch(heading) else is_doubted(heading, cell)


def _language_columns(columns: Columns, languages: LanguagePair) -> dict[int, int]:
    """The columns such as `target_language`, which give each row's language, with their sides."""
    headings = enumerate(heading_of(cell, languages) for cell in columns.headings)
    return {
        column: 1 if each.role is None else each.role
        for column, each in headings
        if each.others and each.others <= LANGUAGE_WORDS and column not in columns.sources | columns.targets
    }


def _entries(columns: Columns, languages: LanguagePair) -> Entries:
    names, source = list(map(_plain, columns.headings)), min(columns.sources)
    marks = {
        at: name
        for at, name in enumerate(names)
        if any(each.fullmatch(name) for each in (_DOUBT, _APPROVAL, _STATUS))
    }
    context = next((at for at, name in enumerate(names) if name in ("context", "msgctxt")), None)
    sides = _language_columns(columns, languages)
    for row, _ in columns.table.rows(columns.start, len(names) or 2):
        named = {
            side: tag for column, side in sides.items() if (tag := heading_of(row[column], languages).tag)
        }
        if any(languages.side_of(tag) != side for side, tag in named.items()):
            yield Skipped.OTHER_LANGUAGE
        elif any(_is_unreviewed(name, row[column]) for column, name in marks.items()):
            yield Skipped.UNREVIEWED
        else:
            about = "" if context is None else row[context].strip()
            for column, tag in columns.targets.items():
                yield Entry(row[source], row[column], tag or named.get(1, ""), context=about)


def read(path: Path, languages: LanguagePair) -> Entries:
    tables, others = columns_of(path, languages)
    for columns in tables:
        entries = list(_entries(columns, languages))
        check_order(
            [each[:2] for each in entries if isinstance(each, Entry)], languages, f"the columns of {path}"
        )
        yield from entries
    yield from ["sheets with no columns for the two languages"] * len(others)


def check_order(pairs: Sequence[Sequence[str]], languages: LanguagePair, what: str) -> None:
    """Refuse text that seems to have its two languages the wrong way round."""
    wanted = [base_language(each) for each in languages]
    samples = [" ".join(side)[:20_000] for side in zip(*pairs[:: len(pairs) // 300 + 1], strict=True)]
    if wanted[0] != wanted[1] and samples and min(map(len, samples)) >= _LEAST_TEXT:
        import py3langid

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
    sample = [(text_of(source), text_of(target)) for source, target in pairs]
    check_order(sample, languages, f"{names[0]} and {names[1]}")
    return pairs


def read_parallel(source: Path, target: Path, languages: LanguagePair) -> Entries:
    sides = read_lines(source), read_lines(target)
    return (Entry(*pair) for pair in in_step(sides, str, (source, target), "line", languages))
