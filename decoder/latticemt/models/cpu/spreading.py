"""Spreading outliers by a Hadamard transform, as in QuaRot (Ashkboos et al., 2024).

A few of a language model's activations are far larger than the rest, and would take up the range of int8.
The same orthogonal transform of a layer's inputs and weights evens them out, and keeps its outputs.
"""

from typing import NamedTuple

import numpy as np

from latticemt.jit import vectorized
from latticemt.models.backend import Floats
from latticemt.models.cpu.weights import Packed


class Spread(NamedTuple):
    """A linear layer whose inputs are spread over so many `parts`."""

    packed: Packed
    parts: int


@vectorized
def spread(x: Floats, parts: int, scale: float) -> Floats:
    """Cut each row into `parts`, a power of two, and give their sums with Hadamard's signs, times `scale`."""
    out, width = np.empty_like(x), np.uint64(x.shape[1])
    for r in range(len(x)):
        for k in range(width):
            out[r, k] = x[r, k] * np.float32(scale)
        half = width >> np.uint64(1)
        while half * np.uint64(parts) >= width:
            for start in range(np.uint64(0), width, half + half):
                for k in range(start, start + half):
                    first, second = out[r, k], out[r, k + half]
                    out[r, k], out[r, k + half] = first + second, first - second
            half >>= np.uint64(1)
    return out
