"""How far a text agrees with another, or with paths that are drawn from a lattice by their scores.

If the reviewer's text were one of the lattice's paths, the chrF against those would be the one to expect.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.graph import Indices, Scores
from latticemt.text.spacing import GLUE

type Bytes = NDArray[np.uint8]

_ORDERS, _BETA = 6, 2.0
_SHORT, _LONG = 2, 5
"""The orders of the n-grams around a character that show whether the other text has it."""
_GLUE = int.from_bytes(GLUE.encode())
_DRAWS = 16
_ONE_ARC = np.array([0, 1, 1]), np.array([1]), np.zeros(1), np.array([np.inf, 0.0])


class Agreement(NamedTuple):
    """A text's agreement with others, from 0 to 1."""

    chrf: float
    characters: Scores
    """For each character but spaces, the share of the n-grams around it that they have."""


@leaf
def _append(text: Bytes, start: int, end: int, characters: Indices, length: int) -> int:
    """Add a stretch of UTF-8 without its spaces, in small letters if they are ASCII. Returns the length."""
    code = 0
    for at in range(start, end):
        code = code << 8 | text[at]
        if at + 1 == end or text[at + 1] & 0xC0 != 0x80:
            if code > 32 and code != _GLUE and length < len(characters):
                characters[length], length = code + 32 * (65 <= code <= 90), length + 1
            code = 0
    return length


@leaf
def _hash(characters: Indices, length: int, size: int, slots: Indices) -> None:
    """The slot of the n-gram of each start and order, among `size`. A few collisions do no harm."""
    for start in range(length):
        key = 0
        for order in range(min(_ORDERS, length - start)):
            key = ((key ^ characters[start + order]) * 0x2C1B3C6D + 1) & 0xFFFFFFFF
            slots[start, order] = key * size >> 32


@leaf
def _compare(own: Indices, other: Indices, counts: NDArray[np.int32], found: Scores) -> float:
    """The chrF of two texts' slots. It adds to `found`, and leaves `counts` at 0."""
    size, length = len(own), len(other)
    orders, precision, recall = min(_ORDERS, size, length), 0.0, 0.0
    for order in range(orders):
        shared = 0
        for start in range(length - order):
            counts[other[start, order]] += 1
        for wanted in (_SHORT, _LONG):
            for at in range(size if order + 1 == min(wanted, orders) else 0):
                found[at] += 0.5 * (counts[own[min(max(at - wanted // 2, 0), size - order - 1), order]] > 0)
        for start in range(size - order):
            if counts[own[start, order]]:
                counts[own[start, order]] -= 1
                shared += 1
        for start in range(length - order):
            counts[other[start, order]] = 0
        precision, recall = precision + shared / (size - order), recall + shared / (length - order)
    return (1 + _BETA**2) * precision * recall / (_BETA**2 * precision + recall) / orders if recall else 0.0


@exact
def _against_paths(
    own: Bytes,
    offsets: Indices,
    targets: Indices,
    losses: Scores,
    final_losses: Scores,
    text: Bytes,
    spans: Indices,
    sharpness: float,
    draws: int,
) -> tuple[float, Scores]:
    characters, counts = np.empty(3 * len(own) + 64, np.int64), np.zeros(32 * len(own) + 64, np.int32)
    size = _append(own, int64(0), len(own), characters, int64(0))
    slots, others = np.empty((size, _ORDERS), np.int64), np.empty((len(characters), _ORDERS), np.int64)
    _hash(characters, size, len(counts), slots)
    odds, totals = np.empty(len(losses)), np.empty(len(final_losses))
    for state in range(len(totals) - 1, -1, -1):
        total = np.exp(-sharpness * final_losses[state])
        for arc in range(offsets[state], offsets[state + 1]):
            odds[arc] = np.exp(-sharpness * losses[arc]) * totals[targets[arc]]
            total += odds[arc]
        totals[state] = min(total, 1e300)
    chrf, found, seed = 0.0, np.zeros(size), 1
    for _ in range(draws):
        state, length = int64(0), int64(0)
        while state >= 0:
            seed = seed * 48271 % 0x7FFFFFFF
            left, arcs = totals[state] * (seed / 0x7FFFFFFF), range(offsets[state], offsets[state + 1])
            state = -1
            for arc in arcs:
                left -= odds[arc]
                if left < 0:
                    length = _append(text, spans[arc, 0], spans[arc, 1], characters, length)
                    state = targets[arc]
                    break
        _hash(characters, length, len(counts), others)
        chrf += _compare(slots, others[:length], counts, found)
    for at in range(size):
        found[at] /= draws
    return chrf / draws, found


def _bytes(text: str | bytes) -> Bytes:
    return np.frombuffer(text.encode(errors="replace") if isinstance(text, str) else text, np.uint8)


def with_paths(text: str, lattice: Acceptor, sharpness: float) -> Agreement:
    """The agreement with paths whose odds are `exp(sharpness * score)`. Each call draws the same ones."""
    arcs = lattice.offsets, lattice.targets, lattice.losses, lattice.final_losses
    words = _bytes(lattice.text), np.ascontiguousarray(lattice.spans, np.int64)
    return Agreement(*_against_paths(_bytes(text), *arcs, *words, sharpness, _DRAWS))


def with_text(text: str, other: str) -> Agreement:
    data = _bytes(other)
    return Agreement(*_against_paths(_bytes(text), *_ONE_ARC, data, np.array([[0, len(data)]]), 1.0, 1))
