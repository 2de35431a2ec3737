"""Cutting a lattice file into sentences without holding it whole."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

from latticemt_client.files import opening
from latticemt_client.files.dialect import UNSETTLED, Dialect
from latticemt_client.files.opening import MAX_LATTICE_BYTES, FileError, StrPath, open_bytes, read_bytes
from latticemt_client.files.settling import FST_MAGIC, SAMPLE_BYTES, settle

_BLOCK = SAMPLE_BYTES
_TOO_LARGE = f"is larger than {MAX_LATTICE_BYTES >> 20} MiB, the limit for a lattice"
# The lines of one sentence that follow each other, up to a new start line; or else lines of no sentence.
_GRAPH_RUN = re.compile(
    rb"[ \t]*+(\d{1,18})[ \t]++hyp=(0\b)?.*+\n(?:\1 hyp=(?!0\b).*+\n)*+"
    rb"|(?:\s*\n|(?![ \t]*+\d++[ \t]++hyp=).*+\n)++|.*+\n"
)
# Likewise, but a list has no start line.
_NBEST_RUN = re.compile(
    rb"[ \t]*+(\d{1,18})[ \t]*+\|\|\|(\A)?.*+\n(?:\1 ?\|\|\|.*+\n)*+"
    rb"|(?:\s*\n|(?![ \t]*+\d++[ \t]*+\|).*+\n)++|.*+\n"
)
_JSON_OBJECT = re.compile(rb'(?:[^"}]++|"(?:[^"\\]++|\\.)*+"?)++\}?|\}', re.DOTALL)
_BETWEEN_OBJECTS = b"[], \t\r\n"
_FILE_NUMBER = re.compile(r"(\d{1,18})(?![^\W_])")

type _Parts = Iterator[tuple[bytes, int, int]]
"""Each sentence's bytes, first line and number."""


@dataclass(frozen=True)
class Payload:
    """One sentence's part of a lattice file."""

    data: bytes = field(repr=False)
    dialect: Dialect = UNSETTLED
    first_line: int = 1
    """The line of the file at which `data` starts, for messages."""
    number: int = 0
    """The sentence's number, as the file gives it."""


def cut(path: StrPath | None, dialect: Dialect = UNSETTLED) -> Iterator[Payload]:
    """The lattices of a file (None: standard input), or of a folder of numbered files, in order.

    A lattice past `MAX_LATTICE_BYTES` is not kept whole, but stays past that size, and so is refused.
    """
    if path is not None and Path(path).is_dir():
        yield from _from_folder(Path(path), dialect)
        return
    with open_bytes(path) as file:
        head = file.read(_BLOCK).removeprefix(codecs.BOM_UTF8)
        if len(head) < _BLOCK // 2 and not head.strip():
            return
        try:
            dialect = settle(dialect, head)
            for data, first_line, number in _CUTTERS[dialect.format](head, file):
                yield Payload(data, dialect, first_line, number)
        except FileError as error:
            raise FileError(f"{opening.name_of(path)}: {error}") from None


def _whole_lines(block: bytes, file: io.BufferedIOBase) -> Iterator[bytes]:
    while block:
        block += file.readline(MAX_LATTICE_BYTES)
        if len(block) > MAX_LATTICE_BYTES:
            raise FileError(f"a line {_TOO_LARGE}; check that lines end in a line feed")
        yield block if block.endswith(b"\n") else block + b"\n"
        block = file.read(_BLOCK)


def _by_number(runs: re.Pattern[bytes], head: bytes, file: io.BufferedIOBase) -> _Parts:
    """A line that belongs to no sentence goes with the one before it, which alone then fails."""
    parts: list[bytes] = []
    number, started = -1, False
    size, line, first_line = 0, 1, 1
    for run in chain.from_iterable(map(runs.finditer, _whole_lines(head, file))):
        found, starts = int(run[1] or number), run[2] is not None
        if found != number or (starts and started):
            if number >= 0:
                yield b"".join(parts), first_line, number
                parts, size, first_line, started = [], 0, line, False
            if found <= number:
                raise FileError(
                    f"line {line}: sentence {found} comes after sentence {number}, but numbers "
                    "must rise and never repeat; renumber files that were joined"
                )
            number = found
        text = run[0]
        if size <= MAX_LATTICE_BYTES:
            parts.append(text)
        size, line, started = size + len(text), line + text.count(b"\n"), started or starts
    if parts:
        yield b"".join(parts), first_line, max(number, 0)


def _by_line(head: bytes, file: io.BufferedIOBase) -> _Parts:
    """A blank line stands for a sentence with no lattice."""
    number = 0
    for block in _whole_lines(head, file):
        if block.isspace():
            number += block.count(b"\n")
            continue
        for line in block.split(b"\n")[:-1]:
            if line.strip():
                yield line, number + 1, number
            number += 1


def _whole(head: bytes, file: io.BufferedIOBase) -> _Parts:
    yield head + file.read(MAX_LATTICE_BYTES), 1, 0


def _json(head: bytes, file: io.BufferedIOBase) -> _Parts:
    """One object a line; or else, held whole, objects over several lines or in an array."""
    first = head.lstrip().partition(b"\n")[0].rstrip()
    if first.startswith(b"{") and (first.endswith(b"}") or len(first) > _BLOCK // 2):
        yield from _by_line(head, file)
        return
    data, line = head + file.read(MAX_LATTICE_BYTES), 1
    if len(data) > MAX_LATTICE_BYTES:
        raise FileError(f"the file {_TOO_LARGE}; write one lattice a line")
    for number, part in enumerate(_JSON_OBJECT.finditer(data)):
        if text := part[0].lstrip(_BETWEEN_OBJECTS):
            yield text, line + part[0].count(b"\n") - text.count(b"\n"), number
        line += part[0].count(b"\n")


_CUTTERS: dict[str, Callable[[bytes, io.BufferedIOBase], _Parts]] = {
    "moses": partial(_by_number, _GRAPH_RUN),
    "nbest": partial(_by_number, _NBEST_RUN),
    "json": _json,
    **dict.fromkeys(("plf", "alternatives"), _by_line),
    **dict.fromkeys(("hypergraph", "fst", "fst-text"), _whole),
}


def _from_folder(folder: Path, dialect: Dialect) -> Iterator[Payload]:
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        digits = _FILE_NUMBER.findall(path.name)
        if digits and not path.name.startswith(".") and files.setdefault(int(digits[-1]), path) != path:
            raise FileError(f"{path} and {files[int(digits[-1])]} have the same sentence number; remove one")
    if not files:
        raise FileError(f"{folder} has no numbered files, such as 0.gz or 1.fst")
    sample = b""
    for _, path in sorted(files.items()):
        if len(sample) < SAMPLE_BYTES and not sample.startswith(FST_MAGIC):
            sample = (sample + read_bytes(path, SAMPLE_BYTES) + b"\n").lstrip()
    try:
        dialect = settle(dialect, sample) if sample else replace(dialect, format="fst-text")
    except FileError as error:
        raise FileError(f"{folder}: {error}") from None
    for number, path in sorted(files.items()):
        yield Payload(read_bytes(path, MAX_LATTICE_BYTES + 4), dialect, 1, number)
