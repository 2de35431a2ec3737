"""Normalization, and attention that reads the KV cache in place."""

from collections.abc import Callable
from functools import cache

import numpy as np

from latticemt.jit import vectorized
from latticemt.models.backend import Floats, Ints
from latticemt.models.cpu.products import LOWEST, exp
from latticemt.models.cpu.simd import LINE, larger, narrow, prefetch, widen

_f = np.float32


@vectorized
def norm(x: Floats, weight: Floats, bias: Floats, epsilon: float) -> Floats:
    """Layer normalization; with an empty `bias`, RMS normalization."""
    out = np.empty_like(x)
    width = x.shape[1]
    for r in range(len(x)):
        mean = squares = _f(0)
        for k in range(len(bias)):
            mean += x[r, k]
        mean /= _f(width)
        for k in range(width):
            squares += (x[r, k] - mean) * (x[r, k] - mean)
        scale = _f(1 / np.sqrt(squares / width + epsilon))
        for k in range(width):
            out[r, k] = (x[r, k] - mean) * scale * weight[k]
        for k in range(len(bias)):
            out[r, k] += bias[k]
    return out


@vectorized
def store(kv_cache: Floats, slots: Ints, x: Floats) -> None:
    for r, slot in enumerate(slots):
        row, target = x[r, x.shape[1] - kv_cache.shape[1] :], kv_cache[slot]
        for k in range(len(target)):
            target[k] = narrow(row[k], kv_cache)


@cache
def attention(heads: int, size: int) -> Callable[[Floats, Floats, Ints, Ints, Ints, Floats], Floats]:
    """The attention kernel, compiled for one shape so that its inner loops unroll."""
    inner = heads * size

    @vectorized
    def attend(
        x: Floats, kv_cache: Floats, keys: Ints, counts: Ints, positions: Ints, bias: Floats
    ) -> Floats:
        out = np.zeros((len(x), inner), np.float32)
        scores = np.empty((keys.shape[1], heads), np.float32)
        peaks, totals = np.empty(heads, np.float32), np.empty(heads, np.float32)
        first_key = np.uint64(kv_cache.shape[1] - 2 * inner)
        first_value = np.uint64(kv_cache.shape[1] - inner)
        for r in range(len(x)):
            for h in range(heads):
                peaks[h], totals[h] = LOWEST, 0
            for t in range(counts[r]):
                slot = np.uint64(keys[r, t])
                # The slots lie anywhere, so the processor cannot guess what comes next.
                upcoming = keys[r, min(t + 2, counts[r] - 1)]
                for h in range(heads):
                    for k in range(h * size, (h + 1) * size, LINE // kv_cache.itemsize):
                        prefetch(kv_cache, upcoming, np.int64(first_key) + k)
                        prefetch(kv_cache, keys[r, t], np.int64(first_value) + k)
                    score = bias[len(bias) // 2 + t - positions[r], h] if len(bias) else _f(0)
                    for k in range(h * size, (h + 1) * size):
                        score += x[r, np.uint64(k)] * widen(kv_cache[slot, first_key + np.uint64(k)])
                    scores[t, h] = score
                    peaks[h] = larger(peaks[h], score)
            for t in range(counts[r]):
                for h in range(heads):
                    scores[t, h] -= peaks[h]
            flat = scores[: counts[r]].reshape(-1)
            for i in range(len(flat)):
                flat[i] = exp(flat[i])
            for t in range(counts[r]):
                slot = np.uint64(keys[r, t])
                for h in range(heads):
                    weight = scores[t, h]
                    totals[h] += weight
                    for k in range(h * size, (h + 1) * size):
                        out[r, np.uint64(k)] += weight * widen(kv_cache[slot, first_value + np.uint64(k)])
            for h in range(heads):
                inverse = _f(1) / totals[h]
                for k in range(h * size, (h + 1) * size):
                    out[r, np.uint64(k)] *= inverse
        return out

    return attend
