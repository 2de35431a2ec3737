"""Normalization, rotary positions, and attention that reads the KV cache in place."""

from collections.abc import Callable
from functools import cache

import numpy as np

from latticemt.jit import vectorized, vectorized_leaf
from latticemt.models.backend import Floats, Ints
from latticemt.models.cpu.products import LOWEST, exp, soft_cap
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


@vectorized_leaf
def rotate(
    x: Floats, positions: Ints, table: Floats, heads: int, weights: Floats, epsilon: float, norm_first: bool
) -> None:
    """Turn the first `heads` heads of each row. If there are `weights`, normalize them before or after."""
    size = table.shape[1]
    half = size // 2
    for r in range(len(x)):
        cosines, sines = table[positions[r], :half], table[positions[r], half:]
        for h in range(heads):
            head = x[r, h * size : (h + 1) * size]
            if len(weights) and norm_first:
                _normalize(head, weights[h], epsilon)
            firsts, seconds = head[:half], head[half:]
            for k in range(half):
                first, second = firsts[k], seconds[k]
                firsts[k] = first * cosines[k] - second * sines[k]
                seconds[k] = second * cosines[k] + first * sines[k]
            if len(weights) and not norm_first:
                _normalize(head, weights[h], epsilon)


@vectorized_leaf
def _normalize(head: Floats, weight: Floats, epsilon: float) -> None:
    squares = _f(0)
    for k in range(len(head)):
        squares += head[k] * head[k]
    scale = _f(1 / np.sqrt(squares / len(head) + epsilon))
    for k in range(len(head)):
        head[k] *= scale * weight[k]


@vectorized
def store(kv_cache: Floats, slots: Ints, x: Floats) -> None:
    for r, slot in enumerate(slots):
        row, target = x[r, x.shape[1] - kv_cache.shape[1] :], kv_cache[slot]
        for k in range(len(target)):
            target[k] = narrow(row[k], kv_cache)


@cache
def attention(heads: int, kv_heads: int, size: int) -> Callable[..., Floats]:
    """The attention kernel, compiled for one shape so that its inner loops unroll."""
    inner, kv_inner, group = heads * size, kv_heads * size, heads // kv_heads

    def attend(
        x: Floats,
        kv_cache: Floats,
        keys: Ints,
        counts: Ints,
        positions: Ints,
        bias: Floats,
        window: int,
        cap: float,
    ) -> Floats:
        out = np.zeros((len(x), inner), np.float32)
        scores = np.empty((keys.shape[1], heads), np.float32)
        peaks, totals = np.empty(heads, np.float32), np.empty(heads, np.float32)
        first_key = np.uint64(kv_cache.shape[1] - 2 * kv_inner)
        first_value = np.uint64(kv_cache.shape[1] - kv_inner)
        for r in range(len(x)):
            start = max(0, counts[r] - window) if window else 0
            for h in range(heads):
                peaks[h], totals[h] = LOWEST, 0
            for t in range(start, counts[r]):
                slot = np.uint64(keys[r, t])
                # The slots lie anywhere, so the processor cannot guess what comes next.
                upcoming = keys[r, min(t + 2, counts[r] - 1)]
                for h in range(heads):
                    shared = np.uint64(h // group * size)
                    if h % group == 0:
                        for k in range(0, size, LINE // kv_cache.itemsize):
                            prefetch(kv_cache, (upcoming, np.int64(first_key + shared) + k))
                            prefetch(kv_cache, (keys[r, t], np.int64(first_value + shared) + k))
                    score = bias[len(bias) // 2 + t - positions[r], h] if len(bias) else _f(0)
                    for k in range(size):
                        key = widen(kv_cache[slot, first_key + shared + np.uint64(k)])
                        score += x[r, np.uint64(h * size + k)] * key
                    scores[t, h] = score
                    peaks[h] = larger(peaks[h], score)
            flat = scores[start : counts[r]].reshape(-1)
            if cap:
                soft_cap(flat, cap)
                soft_cap(peaks, cap)
            for t in range(start, counts[r]):
                for h in range(heads):
                    scores[t, h] -= peaks[h]
            for i in range(len(flat)):
                flat[i] = exp(flat[i])
            for t in range(start, counts[r]):
                slot = np.uint64(keys[r, t])
                for h in range(heads):
                    weight, shared = scores[t, h], np.uint64(h // group * size)
                    totals[h] += weight
                    for k in range(size):
                        value = widen(kv_cache[slot, first_value + shared + np.uint64(k)])
                        out[r, np.uint64(h * size + k)] += weight * value
            for h in range(heads):
                inverse = _f(1) / totals[h]
                for k in range(h * size, (h + 1) * size):
                    out[r, np.uint64(k)] *= inverse
        return out

    # numba links by this name, and would mix up the cached kernels of shapes that two processes compiled.
    attend.__qualname__ += f"_{heads}_{kv_heads}_{size}"
    return vectorized(attend)
