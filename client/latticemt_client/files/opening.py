"""Reading files that may be gzipped."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

type StrPath = str | os.PathLike[str]

MAX_LATTICE_BYTES = 256 << 20
"""The largest lattice, unpacked."""

_GZIP = b"\x1f\x8b"
_BUFFER = 1 << 18
_MOST_RATIO, _ANY_RATIO_BYTES = 200, 16 << 20
"""Real files unpack to about ten times their size."""
_DAMAGED = (gzip.BadGzipFile, EOFError, zlib.error)


class FileError(Exception):
    """A file cannot be read, or does not fit the file that it goes with."""


class _Bomb(Exception):
    pass


class _Counted(io.RawIOBase):
    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file, self.count = file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._file.readinto1(buffer)
        self.count += size
        return size


class _Unpacked(_Counted):
    def __init__(self, file: io.BufferedIOBase) -> None:
        self._packed = _Counted(file)
        super().__init__(gzip.GzipFile(fileobj=self._packed, mode="rb"))

    def readinto(self, buffer: Any) -> int:
        if self.count > max(_ANY_RATIO_BYTES, _MOST_RATIO * self._packed.count):
            raise _Bomb
        return super().readinto(memoryview(buffer)[:_BUFFER])


def name_of(path: StrPath | None) -> str:
    return "standard input" if path is None else os.fspath(path)


@contextmanager
def open_bytes(path: StrPath | None) -> Iterator[io.BufferedIOBase]:
    """The unpacked content of `path`, or of standard input for None."""
    try:
        with open(sys.stdin.fileno() if path is None else path, "rb", closefd=path is not None) as file:
            yield io.BufferedReader(_Unpacked(file), _BUFFER) if is_gzipped(file.peek(2)) else file
    except _Bomb:
        raise FileError(
            f"{name_of(path)} unpacks to over {_MOST_RATIO} times its size, the limit; "
            "if that is meant, unpack it first"
        ) from None
    except _DAMAGED as error:
        raise FileError(
            f"{name_of(path)}: the gzip data is damaged or cut short ({error}); copy it again"
        ) from error
    except OSError as error:
        raise FileError(f"cannot read {name_of(path)}: {error.strerror or error}") from error


def read_bytes(path: StrPath, most: int = MAX_LATTICE_BYTES) -> bytes:
    """A small file, whole and without its byte-order mark."""
    with open_bytes(path) as file:
        return file.read(most).removeprefix(codecs.BOM_UTF8)


def read_lines(path: StrPath | None) -> Iterator[str]:
    """The lines of a UTF-8 file. Only a line feed ends a line, as for `wc -l` and Moses."""
    with open_bytes(path) as file:
        for number, line in enumerate(file, 1):
            try:
                yield line.decode("utf-8-sig").rstrip("\r\n")
            except UnicodeDecodeError as error:
                raise FileError(
                    f"{name_of(path)}, line {number}: the text is not UTF-8; save it as UTF-8"
                ) from error


def is_gzipped(data: bytes) -> bool:
    return data.startswith(_GZIP)


def unpack(data: bytes, limit: int = MAX_LATTICE_BYTES) -> bytes:
    """`data` without gzip and byte-order mark. What is past `limit` is cut, but stays past it."""
    if is_gzipped(data):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 4)
        except _DAMAGED as error:
            raise FileError(f"the gzip data is damaged or cut short ({error}); send it again") from error
    return data.removeprefix(codecs.BOM_UTF8)
