"""Pairing source lines with their lattices."""

from collections.abc import Iterable, Iterator
from itertools import repeat

from latticemt_client.files.cutting import Payload, cut
from latticemt_client.files.dialect import UNSETTLED, Dialect
from latticemt_client.files.opening import FileError, StrPath, name_of, read_lines

_BY_LINE = ("plf", "json", "alternatives")
"""Formats in which a lattice's place is its number."""
_WIDEST_GAP = 100_000


def _blank(like: Payload, number: int) -> Payload:
    return Payload(b"", like.dialect, number + 1 if like.dialect.format in _BY_LINE else 1, number)


def read_all(lattices: StrPath | None, dialect: Dialect = UNSETTLED) -> Iterator[Payload]:
    """The lattices of a file, with an empty one for each sentence that it skips."""
    expected: int | None = None
    for payload in cut(lattices, dialect):
        if expected is None:
            expected = 0 if payload.dialect.format in _BY_LINE else payload.number
        if payload.number - expected > _WIDEST_GAP:
            raise FileError(f"{name_of(lattices)} skips to sentence {payload.number}; renumber it")
        yield from map(_blank, repeat(payload), range(expected, payload.number))
        yield payload
        expected = payload.number + 1


def _has_arcs(payload: Payload) -> bool:
    return b"back=" in payload.data if payload.dialect.format == "moses" else bool(payload.data.strip())


def read_pairs(
    source: StrPath | None, lattices: StrPath | None = None, dialect: Dialect = UNSETTLED
) -> Iterator[tuple[str, Payload | None]]:
    """Each line of `source` (None: standard input) with its lattice. An empty line needs none."""
    return pair_lines(read_lines(source), name_of(source), lattices, dialect)


def pair_lines(
    lines: Iterable[str], source: str, lattices: StrPath | None, dialect: Dialect
) -> Iterator[tuple[str, Payload | None]]:
    """Sentence numbers may start anywhere, and then rise by one for each line of the file `source`.

    A `FileError` comes at the first line where the two files part.
    """
    if lattices is None:
        yield from ((line, None) for line in lines)
        return
    payloads = cut(lattices, dialect)
    remedy = "give one lattice for each line"
    waiting: Payload | None = None
    first: int | None = None
    count = 0
    for count, line in enumerate(lines, 1):
        waiting = waiting or next(payloads, None)
        by_line = waiting is not None and waiting.dialect.format in _BY_LINE
        if by_line:
            first = 0
        # Until the numbering is known, an empty line takes only a lattice with no arcs, or with its number.
        elif waiting and first is None and (line.strip() or waiting.number < count or not _has_arcs(waiting)):
            first = waiting.number - count + 1
        if waiting and first is not None and waiting.number == first + count - 1:
            yield line, waiting
            waiting = None
        elif not line.strip():
            yield line, None
        elif waiting and by_line:
            yield line, _blank(waiting, count - 1)
        elif waiting:
            raise FileError(
                f"{name_of(lattices)} has no lattice for line {count} of {source}: "
                f"its numbers skip to {waiting.number}; {remedy}"
            )
        else:
            raise FileError(f"{name_of(lattices)} ends before line {count} of {source}; {remedy}")
    if waiting or next(payloads, None):
        raise FileError(f"{name_of(lattices)} has more lattices than the {count} lines of {source}; {remedy}")
