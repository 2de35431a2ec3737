"""Recognising a lattice file's format, and cutting the file into sentences without holding it whole."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from latticemt_client.files.opening import MAX_LATTICE_BYTES, FileError, StrPath, name_of, open_bytes

FORMATS = ("moses",)

_BLOCK = 1 << 20
_MOSES = re.compile(rb"^[ \t]*\d+[ \t]+hyp=", re.MULTILINE)
# The lines of one sentence that follow each other, up to a new start line; or else one line of anything.
_RUN = re.compile(rb"(\d{1,18})[ \t]+hyp=(0\b)?[^\n]*+\n(?:\1 hyp=(?!0\b)[^\n]*+\n)*+|[^\n]*+\n")


@dataclass(frozen=True)
class Payload:
    """One sentence's part of a lattice file."""

    data: bytes = field(repr=False)
    format: str = ""
    """Empty if it is yet to be recognised."""
    first_line: int = 1
    """The line of the file at which `data` starts, for messages."""
    number: int = 0
    """The sentence's number, as the file gives it."""


def recognise(head: bytes, format: str = "") -> str:
    """The format of a file that starts with `head`, unless `format` names it."""
    if format.lower() in FORMATS:
        return format.lower()
    if format:
        raise FileError(f"the format {format[:40]!r} is unknown; use one of: {', '.join(FORMATS)}")
    if _MOSES.search(head, 0, _BLOCK):
        return "moses"
    if b"\0" in head[:100]:
        raise FileError(
            "this is binary data or UTF-16; give a Moses search graph as UTF-8 text, plain or gzipped"
        )
    raise FileError(
        "this is no Moses search graph, whose lines start like `0 hyp=0`; Moses writes one with -osg"
    )


def cut(path: StrPath, format: str = "") -> Iterator[Payload]:
    """The lattices in a file of many sentences, or in a folder of numbered files, in order.

    A lattice past `MAX_LATTICE_BYTES` is not kept whole, but stays past that size, and so is refused.
    """
    if Path(path).is_dir():
        yield from _from_folder(Path(path), format)
        return
    with open_bytes(path) as file:
        head = file.read(_BLOCK).removeprefix(codecs.BOM_UTF8)
        try:
            recognise(head or b"0 hyp=", format)
        except FileError as error:
            raise FileError(f"{name_of(path)}: {error}") from None
        yield from _cut_moses(_whole_lines(head, file, name_of(path)), name_of(path))


def _whole_lines(block: bytes, file: io.BufferedIOBase, name: str) -> Iterator[bytes]:
    while block:
        rest = file.readline(_BLOCK)
        if len(rest) == _BLOCK:
            raise FileError(
                f"{name}: a line is longer than {_BLOCK:,} bytes; check that lines end in a line feed"
            )
        block += rest
        yield block if block.endswith(b"\n") else block + b"\n"
        block = file.read(_BLOCK)


def _cut_moses(blocks: Iterator[bytes], name: str) -> Iterator[Payload]:
    """A line that belongs to no sentence goes with the one before it, which alone then fails."""
    parts: list[bytes] = []
    number, started = -1, False
    size, line, first_line = 0, 1, 1
    for block in blocks:
        for run in _RUN.finditer(block):
            found, starts = int(run[1] or number), run[2] is not None
            if found != number or (starts and started):
                if number >= 0:
                    yield Payload(b"".join(parts), "moses", first_line, number)
                    parts, size, first_line, started = [], 0, line, False
                if found <= number:
                    raise FileError(
                        f"{name}, line {line}: sentence {found} comes after sentence {number}, but numbers "
                        "must rise and never repeat; renumber files that were joined"
                    )
                number = found
            text = run[0]
            if size <= MAX_LATTICE_BYTES:
                parts.append(text)
            size, line, started = size + len(text), line + text.count(b"\n"), started or starts
    if parts:
        yield Payload(b"".join(parts), "moses", first_line, max(number, 0))


def _from_folder(folder: Path, format: str) -> Iterator[Payload]:
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()):
        digits = re.findall(r"\d+", path.name)
        if digits and not path.name.startswith(".") and files.setdefault(int(digits[-1]), path) != path:
            raise FileError(f"{path} and {files[int(digits[-1])]} have the same sentence number; remove one")
    if not files:
        raise FileError(f"{folder} has no numbered files, such as 0.gz or 1.graph")
    for number, path in sorted(files.items()):
        with open_bytes(path) as file:
            yield Payload(file.read(MAX_LATTICE_BYTES + 1), format, 1, number)
