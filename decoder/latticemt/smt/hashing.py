"""Hash tables as plain arrays, which a file can hold. An entry has a key of 64 bits and two numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import leaf

type Table = NDArray[Any]
type Ids = NDArray[np.int32]
type Keys = NDArray[np.int64]

ENTRY = np.dtype([("key", "<i8"), ("first", "<f4"), ("second", "<f4")])


def _scramble(key: Any, value: Any) -> Any:
    mixed = (key ^ (value + np.uint64(0x3C6EF372FE94F82B))) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9) | np.uint64(1)


_scramble_one = leaf(_scramble)


@leaf
def mix(key: Any, value: Any) -> Any:
    """The key for `value` after `key`; never 0, which marks an empty entry.

    It works on unsigned numbers, because compiled code takes it that signed ones never overflow.
    """
    return np.int64(_scramble_one(np.uint64(np.int64(key)), np.uint64(np.int64(value))))


def mix_all(keys: Any, values: Any) -> Keys:
    mixed: Keys = _scramble(*(np.array(each, np.int64, ndmin=1).view(np.uint64) for each in (keys, values)))
    return mixed.view(np.int64)


@leaf
def find(table: Table, key: int) -> int:
    """The place of `key`, or the empty one where it belongs."""
    place = (key >> 32 & 0xFFFFFFFF) * len(table) >> 32
    while table[place]["key"] != key and table[place]["key"]:
        place = place + 1 if place + 1 < len(table) else 0
    return place


@leaf
def _fill(table: Table, keys: Keys, first: NDArray[np.float32], second: NDArray[np.float32]) -> None:
    for i in range(len(keys)):
        entry = table[find(table, keys[i])]
        entry["key"], entry["first"], entry["second"] = keys[i], first[i], second[i]


def table_of(keys: Keys, first: Any, second: Any) -> Table:
    """An absent key has the numbers 0."""
    table = np.zeros(len(keys) * 8 // 5 + 8, ENTRY)
    _fill(table, keys, np.asarray(first, np.float32), np.asarray(second, np.float32))
    return table
