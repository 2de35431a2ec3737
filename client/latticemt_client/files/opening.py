"""Reading files that may be gzipped."""

import codecs
import gzip
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

type StrPath = str | os.PathLike[str]

MAX_LATTICE_BYTES = 256 << 20
"""The largest lattice, unpacked."""

_GZIP = b"\x1f\x8b"
_BUFFER = 1 << 18
_MOST_RATIO, _ANY_RATIO_BYTES = 200, 16 << 20
"""Real files unpack to about ten times their size."""
_UNDECODED = re.compile("[\udc80-\udcff]")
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


def text_lines(path: StrPath | None, newline: str | None = None) -> Iterator[str]:
    """The lines of a UTF-8 or UTF-16 file, with their ends. `newline` is as for `open`."""
    with open_bytes(path) as file:
        head, number = file.peek(100)[:100], 0  # type: ignore[attr-defined]
        encoding = json.detect_encoding(head)
        if encoding == "utf-8" and head.count(b"\0") > 1:
            raise FileError(
                f"{name_of(path)} is binary data, or UTF-16 with no byte-order mark; save it as UTF-8"
            )
        try:
            for line in io.TextIOWrapper(file, encoding, "surrogateescape", newline):  # type: ignore[type-var]
                if not line.isascii() and _UNDECODED.search(line):
                    raise UnicodeError
                number += 1
                yield line.removeprefix("\ufeff")
        except UnicodeError:
            cause = "not UTF-8, but perhaps Windows-1252" if "utf-8" in encoding else "damaged UTF-16"
            raise FileError(
                f"{name_of(path)}, line {number + 1}: the text is {cause}; "
                "save it as UTF-8 (in Excel, as CSV UTF-8)"
            ) from None


def read_lines(path: StrPath | None) -> Iterator[str]:
    """The lines of a text file. As for `wc -l` and Moses, only a line feed ends one.

    In a file that would so be one line, a carriage return does.
    """
    lines = text_lines(path, "\n")
    ahead = list(islice(lines, 1))
    if ahead and "\r" in ahead[0].rstrip("\r\n"):
        ahead += list(islice(lines, 1))
        if len(ahead) == 1:
            ahead = ahead[0].removesuffix("\n").removesuffix("\r").split("\r")
    for line in chain(ahead, lines):
        yield line.rstrip("\r\n")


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
