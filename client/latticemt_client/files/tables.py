"""Feature weights and symbol tables. Each is parsed once, however many lattices use it."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import takewhile

from latticemt_client.files.opening import FileError, unpack

MAX_TABLE_BYTES = 64 << 20
KEPT_TABLES = 8

_ID = re.compile(rb"\d{1,18}")
_BOOKKEEPING = b"UNTUNEABLE"


def _rows(data: bytes, what: str) -> Iterator[tuple[int, list[bytes]]]:
    data = unpack(data, MAX_TABLE_BYTES)
    if len(data) > MAX_TABLE_BYTES:
        raise FileError(f"the {what} is larger than {MAX_TABLE_BYTES >> 20} MiB, the limit; shorten it")
    if b"\0" in data:
        raise FileError(f"the {what} is binary data or UTF-16; save it as UTF-8 text")
    return ((number, line.split()) for number, line in enumerate(data.splitlines(), 1) if line.strip())


def _wrong(what: str, number: int, row: list[bytes], problem: str) -> FileError:
    found = b" ".join(row[:20])[:60].decode(errors="replace")
    return FileError(f"{what}, line {number}: {problem} (found {found!r})")


@lru_cache(KEPT_TABLES)
def parse_weights(data: bytes) -> Mapping[bytes, float]:
    """From `moses.ini`, or tuning's dense or sparse file. Several values are `Name_1` and so on."""
    rows = [
        (number, list(takewhile(lambda word: not word.startswith(b"#"), row)))
        for number, row in _rows(data, "weights file")
        if not row[0].startswith(b"#")
    ]
    wanted = not any(row[0].lower() == b"[weight]" for _, row in rows)
    dense: dict[bytes, list[float]] = {}
    weights: dict[bytes, float] = {}
    for number, row in rows:
        if len(row) == 1 and row[0].startswith(b"["):
            wanted = row[0].lower() == b"[weight]"
        elif wanted and row[1:] != [_BOOKKEEPING]:
            try:
                values = [float(each) for each in row[1:]]
            except ValueError:
                values = []
            is_dense = row[0].endswith(b"=")
            if not values or not all(map(math.isfinite, values)) or (len(values) > 1 and not is_dense):
                raise _wrong("weights", number, row, "expected `Name= 0.5 0.2` or `name 0.5`")
            if is_dense:
                dense.setdefault(row[0][:-1], []).extend(values)
            else:
                weights[row[0]] = values[0]
    for name, values in dense.items():
        weights |= {b"%s_%d" % (name, place): value for place, value in enumerate(values, 1)}
        if len(values) == 1:
            weights[name] = values[0]
    if not weights:
        raise FileError("the weights file has no weights; give moses.ini, or lines such as `LM0= 0.5`")
    return weights


@lru_cache(KEPT_TABLES)
def parse_symbols(data: bytes) -> Mapping[int, bytes]:
    """Lines of `symbol id`, as OpenFST writes them, or all of them `id symbol`."""
    rows = list(_rows(data, "symbol table"))
    numbers = [sum(len(row) == 2 and row[side].isdigit() for _, row in rows) for side in (0, 1)]
    side = int(numbers[1] >= numbers[0])
    symbols: dict[int, bytes] = {}
    for number, row in rows:
        if len(row) != 2 or not _ID.fullmatch(row[side]):
            raise _wrong("symbol table", number, row, "expected a symbol and its number, divided by a space")
        if symbols.setdefault(int(row[side]), row[1 - side]) != row[1 - side]:
            raise _wrong("symbol table", number, row, "this number has another symbol above; remove one")
    return symbols
