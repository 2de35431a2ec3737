"""Feature weights by name, in a hash table that compiled readers can look into."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.lattice.graph import Bytes, Scores, as_array, hash_of

type Weights = tuple[NDArray[np.uint64], Scores]
"""A hash table from the hashes of features' names to their weights."""


@exact
def _slot(keys: NDArray[np.uint64], key: np.uint64) -> int:
    slot = np.int64(key >> np.uint64(20)) & len(keys) - 1
    while keys[slot] and keys[slot] != key:
        slot = slot + 1 & len(keys) - 1
    return int(slot)


@exact
def weight_of(weights: Weights, data: Bytes, start: int, end: int) -> float:
    """The weight of the feature named in `data[start:end]`; NaN if it has none."""
    return float(weights[1][_slot(weights[0], hash_of(data, start, end))])


@exact
def _enter(weights: Weights, name: Bytes, value: float) -> None:
    key = hash_of(name, 0, len(name))
    slot = _slot(weights[0], key)
    weights[0][slot], weights[1][slot] = key, value


def weight_table(weights: Mapping[bytes, float]) -> Weights:
    size = 4 << len(weights).bit_length()
    table = np.zeros(size, np.uint64), np.full(size, np.nan)
    for name, value in weights.items():
        _enter(table, as_array(name), value)
    return table
