"""Tables, hash maps and heaps for kernels that allocate nothing.

A kernel raises `TableFullError` where it runs out of room. Its caller makes room, and calls it again.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import int64, leaf

type Table = NDArray[Any]
"""An array of records. Row 0 is never used, so that 0 stands for no row."""

type HashMap = NDArray[np.int64]
"""Rows of a key and a value, as many as a power of two. One more row, the last, counts the keys."""

type Heap = NDArray[np.float64]
"""A binary heap of rows of four numbers, in lexicographic order. Row 0 starts with their count."""

type HeapRow = tuple[float, float, float, float]


class TableFullError(Exception):
    """The signal that a table, a hash map or a heap has no row left."""


def record(floats: str, integers: str) -> np.dtype[np.void]:
    """The type of a record whose fields have these names."""
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()])


@leaf
def next_row(last: int, rows: int) -> int:
    """The row after `last`, in a table of `rows`."""
    if last + 1 >= rows:
        raise TableFullError
    return last + 1


def table_with_room(table: Table, last: int) -> Table:
    """`table`, or a longer copy if it is half full. `last` is its last row in use."""
    if 2 * last < len(table):
        return table
    longer = np.empty(2 * len(table), table.dtype)
    longer[: len(table)] = table
    return longer


@leaf
def mix(key: int, value: int) -> int:
    """The hash of a sequence, from that of all but its last number, `value`."""
    mixed = (np.uint64(key) ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return int64(mixed ^ (mixed >> np.uint64(32)))


def new_hash_map(rows: int) -> HashMap:
    return np.zeros((rows + 1, 2), np.int64)


@leaf
def row_of(hash_map: HashMap, key: int) -> int:
    """The row of `key`, which is a hash. A new key is added with the value 0."""
    key, mask = key if key else int64(1), len(hash_map) - 2
    row = key & mask
    while hash_map[row, 0] != key:
        if hash_map[row, 0]:
            row = (row + 1) & mask
        else:
            hash_map[-1, 0] = next_row(hash_map[-1, 0], len(hash_map) // 2)
            hash_map[row, 0] = key
    return row


@leaf
def rehash(old: HashMap, new: HashMap) -> None:
    """Copy the keys and values of `old` into `new`."""
    for row in range(len(old) - 1):
        if old[row, 0]:
            new[row_of(new, old[row, 0]), 1] = old[row, 1]


def hash_map_with_room(hash_map: HashMap) -> HashMap:
    """`hash_map`, or a larger copy if it has over half the keys that it can hold."""
    if 4 * hash_map[-1, 0] < len(hash_map) - 1:
        return hash_map
    larger = new_hash_map(2 * (len(hash_map) - 1))
    rehash(hash_map, larger)
    return larger


def new_heaps(count: int, rows: int) -> NDArray[np.float64]:
    heaps = np.empty((count, rows, 4))
    heaps[:, 0, 0] = 0
    return heaps


def heaps_with_room(heaps: NDArray[np.float64]) -> NDArray[np.float64]:
    """`heaps`, or larger and empty ones if one of them is full."""
    count, rows, _ = heaps.shape
    return heaps if heaps[:, 0, 0].max() + 1 < rows else new_heaps(count, 2 * rows)


@leaf
def _get(heap: Heap, at: int) -> HeapRow:
    return heap[at, 0], heap[at, 1], heap[at, 2], heap[at, 3]


@leaf
def _put(heap: Heap, at: int, row: HeapRow) -> None:
    heap[at, 0], heap[at, 1], heap[at, 2], heap[at, 3] = row


@leaf
def push(heap: Heap, row: HeapRow) -> None:
    heap[0, 0] = at = next_row(int(heap[0, 0]), len(heap))
    while at > 1 and row < _get(heap, at // 2):
        _put(heap, at, _get(heap, at // 2))
        at //= 2
    _put(heap, at, row)


@leaf
def pop(heap: Heap) -> HeapRow:
    """Remove the least row of a heap that is not empty, and return it."""
    count, at = int(heap[0, 0]), int64(1)
    least, last = _get(heap, at), _get(heap, count)
    heap[0, 0] = count - 1
    while 2 * at < count:
        child = 2 * at + (2 * at + 1 < count and _get(heap, 2 * at + 1) < _get(heap, 2 * at))
        if last <= _get(heap, child):
            break
        _put(heap, at, _get(heap, child))
        at = child
    _put(heap, at, last)
    return least
