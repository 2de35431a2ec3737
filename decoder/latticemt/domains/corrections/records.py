"""The lines of the log: a checksum, a space and a JSON array."""

import os
import time
import unicodedata
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

import orjson

_TYPES = (int, str, str, str, int | None, str, str, int)
_BLOCK = 1 << 20


class Record(NamedTuple):
    """A correction. One with no source notes that pairs were forgotten, and does not say which."""

    number: int
    """It rises from 1, and stays when the log is rewritten."""
    source: str = ""
    target: str = ""
    context: str = ""
    form: int | None = None
    time: str = ""
    """The digits of the date and time, in UTC."""
    key: str = ""
    """On the last record of a call, what identifies that call if it is made again."""
    forgotten: int = 0

    def line(self) -> bytes:
        data = orjson.dumps(tuple(self))
        return b"%08x %s\n" % (zlib.crc32(data), data)


def timestamp() -> str:
    """The present, as a record's `time`."""
    return time.strftime("%Y%m%d%H%M%S", time.gmtime())


def normal(text: str) -> str:
    """`text` as sources are compared."""
    return unicodedata.normalize("NFC", text.strip())


def parsed(line: bytes) -> Record | None:
    """The record of a line without its end; None if it is damaged."""
    if line[:9] != b"%08x " % zlib.crc32(line[9:]):
        return None
    try:
        fields = orjson.loads(line[9:])
    except orjson.JSONDecodeError:
        return None
    if (
        not isinstance(fields, list)
        or len(fields) < len(_TYPES)
        or not all(map(isinstance, fields, _TYPES, strict=False))
    ):
        return None
    return Record(*fields[: len(_TYPES)])


def lines_between(file: IO[bytes], start: int, end: int) -> Iterator[bytes]:
    """The complete lines, without their ends. The file's own position, which threads share, is not used."""
    rest = b""
    while start < end and (block := os.pread(file.fileno(), min(_BLOCK, end - start), start)):
        start += len(block)
        *lines, rest = (rest + block).split(b"\n")
        yield from lines


def records_between(file: IO[bytes], start: int, end: int) -> Iterator[Record]:
    """The records that are not damaged."""
    return filter(None, map(parsed, lines_between(file, start, end)))
