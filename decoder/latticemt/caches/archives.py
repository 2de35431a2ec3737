"""A file of plain values and arrays, which is mapped read-only. Nothing in it runs.

It holds the arrays, then JSON that describes the value, then the JSON's place and a checksum of the file.
"""

import dataclasses
import json
import mmap
import struct
import zlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from enum import Enum
from typing import IO, Any

import numpy as np

_END = struct.Struct("<QQQ")
_ALIGNMENT, _PAGE = 64, 4096
_SCALARS = {type(None), bool, int, float, str}
_CONTAINERS = {kind.__name__: kind for kind in (tuple, set, frozenset)}


def _checksum(data: mmap.mmap | bytes, length: int, before: int = 0) -> int:
    """A CRC of the pages' sums, which is several times as fast as one of the bytes."""
    pages = np.frombuffer(data, np.uint64, length // 8).reshape(-1, _PAGE // 8)
    return zlib.crc32(pages.sum(1).data, before)


def _mapped(file: IO[bytes]) -> mmap.mmap:
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    with suppress(OSError, AttributeError):
        data.madvise(mmap.MADV_HUGEPAGE)
    return data


def write_archive(file: IO[bytes], value: object) -> None:
    """Write to an empty file that can also be read. An array that stands several times is stored once."""
    places: dict[int, int] = {}

    def place(owner: object, data: Any) -> int:
        if id(owner) not in places:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            places[id(owner)] = file.tell()
            file.write(data)
        return places[id(owner)]

    def each(values: Iterable[Any]) -> list[Any]:
        return [value if type(value) in _SCALARS else described(value) for value in values]

    def described(value: Any) -> Any:
        kind = type(value).__name__
        if isinstance(value, np.ndarray):
            return {kind: [value.dtype.str, value.shape, place(value, np.ascontiguousarray(value).data)]}
        if isinstance(value, bytes):
            return {kind: [len(value), place(value, value)]}
        if isinstance(value, dict):
            return {"dict": [each(value), each(value.values())]}
        if isinstance(value, Enum):
            return {kind: [value.value]}
        if dataclasses.is_dataclass(value):
            return {kind: each(getattr(value, field.name) for field in dataclasses.fields(value))}
        return each(value) if isinstance(value, list) else {kind: each(value)}

    text = json.dumps(each([value]), separators=(",", ":")).encode()
    start = file.tell()
    file.write(text + bytes(-(start + len(text)) % _PAGE))
    file.seek(checksum := 0)
    while part := file.read(_PAGE << 10):  # mapping it would count a model twice in this process's memory
        checksum = _checksum(part, len(part), checksum)
    file.write(_END.pack(start, start + len(text), checksum))
    file.flush()


def read_archive(file: IO[bytes], classes: Collection[type]) -> Any:
    """The value, whose records and enums are of `classes`. Damage is a `ValueError`."""
    data, known = _mapped(file), {each.__name__: each for each in classes}
    length = len(data) - _END.size
    if length <= 0 or length % _PAGE:
        raise ValueError("the file is cut short")
    start, end, checksum = _END.unpack_from(data, length)
    if checksum != _checksum(data, length):
        raise ValueError("the checksum is wrong")

    def restored(description: dict[str, Any]) -> Any:
        ((kind, parts),) = description.items()
        if kind == "ndarray":
            dtype, shape, offset = parts
            return np.frombuffer(data, dtype, int(np.prod(shape)), offset).reshape(shape)
        if kind == "bytes":
            return data[parts[1] : parts[1] + parts[0]]
        if kind == "dict":
            return dict(zip(*parts, strict=True))
        return _CONTAINERS[kind](parts) if kind in _CONTAINERS else known[kind](*parts)

    try:
        (value,) = json.loads(data[start:end], object_hook=restored)
    except (LookupError, TypeError) as error:
        raise ValueError("the file holds an unknown kind of value") from error
    return value
