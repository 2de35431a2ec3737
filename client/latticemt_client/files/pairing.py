"""Pairing source lines with their lattices."""

from collections.abc import Iterator

from latticemt_client.files.lattices import Payload, cut
from latticemt_client.files.opening import FileError, StrPath, name_of, read_lines


def read_pairs(
    source: StrPath | None, lattices: StrPath | None = None, format: str = ""
) -> Iterator[tuple[str, Payload | None]]:
    """Each line of `source` (None: standard input) with its lattice. An empty line needs none.

    Sentence numbers may start anywhere, and then rise by one for each line. A `FileError` comes
    at the first line where the two files part.
    """
    lines = read_lines(source)
    if lattices is None:
        yield from ((line, None) for line in lines)
        return
    payloads = cut(lattices, format)
    remedy = "give one lattice for each line"
    waiting: Payload | None = None
    first: int | None = None
    count = 0
    for count, line in enumerate(lines, 1):
        waiting = waiting or next(payloads, None)
        # Until the numbering is known, an empty line takes only a lattice with no arcs, or with its number.
        if (
            waiting
            and first is None
            and (line.strip() or waiting.number < count or b"back=" not in waiting.data)
        ):
            first = waiting.number - count + 1
        if waiting and first is not None and waiting.number == first + count - 1:
            yield line, waiting
            waiting = None
        elif not line.strip():
            yield line, None
        elif waiting:
            raise FileError(
                f"{name_of(lattices)} has no lattice for line {count} of {name_of(source)}: "
                f"its numbers skip to {waiting.number}; {remedy}"
            )
        else:
            raise FileError(f"{name_of(lattices)} ends before line {count} of {name_of(source)}; {remedy}")
    if waiting or next(payloads, None):
        raise FileError(
            f"{name_of(lattices)} has more lattices than the {count} lines of {name_of(source)}; {remedy}"
        )
