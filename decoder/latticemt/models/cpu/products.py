"""Matrix products over packed weights: linear layers, and the output layer's log-sum in blocks.

Activations enter as `values` with a `ranges` row each: activation = value * step + low. For int8
the values are bytes, quantized row by row. Otherwise they are the activations themselves.
"""

from typing import Any

import numpy as np
from numba import prange
from numpy.typing import NDArray

from latticemt.jit import threaded, vectorized, vectorized_leaf
from latticemt.models.backend import Activation, Floats, Ints
from latticemt.models.cpu.simd import PANEL, TILE_ROWS, larger, smaller
from latticemt.models.cpu.tiles import sparse_tile, tile
from latticemt.models.cpu.weights import BIAS, SCALE, TOTAL, unpack

BLOCK = 256
"""Output columns finished at a time: few enough to stay in the cache between product and finish."""

LOWEST = np.float32(-1e37)
_SPARSE = 0.4
"""Below this share of groups in use, leaving out the others is faster."""
STEP, LOW = range(2)
"""The columns of `ranges`."""
_RELU, _SILU, _GELU, _GELU_TANH = (
    int(kind) for kind in (Activation.RELU, Activation.SILU, Activation.GELU, Activation.GELU_TANH)
)
_f = np.float32


@vectorized
def exp(x: np.float32) -> np.float32:
    """`e ** x` to float32 precision, in operations that vectorize."""
    power = smaller(larger(x, _f(-87)), _f(87)) * _f(1.4426950408889634)
    whole = np.rint(power)
    r = power - whole
    tail = _f(9.618437e-3) + r * (_f(1.3398874e-3) + r * _f(1.5353362e-4))
    fraction = _f(1) + r * (_f(0.69314718) + r * (_f(0.24022648) + r * (_f(5.5503325e-2) + r * tail)))
    return _f(fraction * np.int32((np.int32(whole) + 127) << 23).view(np.float32))


@vectorized_leaf
def soft_cap(row: Floats, cap: float) -> None:
    """Replace each `x` by `cap * tanh(x / cap)`."""
    for j in range(len(row)):
        row[j] = _f(cap) - _f(2 * cap) / (_f(1) + exp(row[j] * _f(2 / cap)))


@vectorized_leaf
def _activate(row: Floats, kind: int) -> None:
    """Apply a smooth activation. `_finish` applies a ReLU."""
    if kind == _SILU:
        for j in range(len(row)):
            row[j] /= _f(1) + exp(-row[j])
    elif kind == _GELU_TANH:
        for j in range(len(row)):
            x = row[j]
            row[j] = x / (_f(1) + exp(_f(-1.5957691216) * x * (_f(1) + _f(0.044715) * x * x)))
    elif kind == _GELU:  # erfc by Abramowitz and Stegun's formula 7.1.26
        for j in range(len(row)):
            x = row[j]
            t = _f(1) / (_f(1) + _f(0.23164189) * abs(x))
            tail = _f(1.421413741) + t * (_f(-1.453152027) + t * _f(1.061405429))
            erfc = t * (_f(0.254829592) + t * (_f(-0.284496736) + t * tail)) * exp(_f(-0.5) * x * x)
            row[j] = max(x, _f(0)) - _f(0.5) * abs(x) * erfc


@vectorized
def quantize(x: Floats, values: NDArray[Any]) -> Floats:
    """Quantize `x` into `values`, and return each row's step and low end."""
    ranges = np.empty((len(x), 2), np.float32)
    for r in range(len(x)):
        row, out = x[r], values[r]
        low, step = _f(0), _f(1)
        if values.itemsize == 1:
            high = _f(1e-30)
            for k in range(len(row)):
                low, high = smaller(low, row[k]), larger(high, row[k])
            step = (high - low) / _f(255)
            inverse = _f(1) / step
            for k in range(len(row)):
                out[k] = np.int32((row[k] - low) * inverse + _f(0.5))
        else:
            for k in range(len(row)):
                out[k] = row[k]
        for k in range(len(row), len(out)):
            out[k] = 0
        ranges[r, STEP], ranges[r, LOW] = step, low
    return ranges


@vectorized
def _used(values: NDArray[Any]) -> Ints:
    """For each row, its groups of four bytes that are not zero; the last column counts them.

    It has no rows unless most are zero, as they are after a ReLU.
    """
    groups, count = values.view(np.uint32), 0
    for r in range(len(groups)):
        for k in range(groups.shape[1]):
            count += groups[r, k] != 0
    used = np.empty((len(groups) * (count < _SPARSE * groups.size), groups.shape[1] + 1), np.int32)
    for r in range(len(used)):
        count = 0
        for k in range(groups.shape[1]):
            used[r, np.uint64(count)] = k
            count += groups[r, k] != 0
        used[r, -1] = count
    return used


@vectorized_leaf
def _block(
    values: NDArray[Any], used: Ints, panels: NDArray[Any], start: int, width: int, out: Floats
) -> None:
    """Compute the unscaled sums of `width` outputs from `start` on into `out`."""
    rows = len(out)
    tiles = -(-rows // TILE_ROWS)
    height, taller = divmod(rows, tiles)
    share = panels.shape[1] * panels.itemsize // rows
    for column in range(0, width, PANEL):
        panel, row = (start + column) // PANEL, 0
        if len(used):
            for r in range(rows):
                sparse_tile(values, r, used, used[r, -1], panels, panel, out, column, r * share)
        else:
            for t in range(tiles):
                count = height + (t < taller)
                tile(values, row, count, panels, panel, out, column, (t, tiles))
                row += count


@vectorized_leaf
def _finish(
    sums: Floats, ranges: Floats, columns: Floats, start: int, floor: np.float32, add: bool, out: Floats
) -> None:
    """Scale one row's `sums` to the outputs from `start` on, and write or add them, none below `floor`."""
    scale, total, bias = columns[SCALE, start:], columns[TOTAL, start:], columns[BIAS, start:]
    step, low = ranges[STEP], ranges[LOW]
    if add:
        for j in range(len(out)):
            out[j] = larger(out[j] + (sums[j] * step * scale[j] + (low * total[j] + bias[j])), floor)
    else:
        for j in range(len(out)):
            out[j] = larger(sums[j] * step * scale[j] + (low * total[j] + bias[j]), floor)


@vectorized_leaf
def _finish_rows(
    sums: Floats, ranges: Floats, columns: Floats, start: int, end: int, kind: int, add: bool, out: Floats
) -> None:
    for r in range(len(sums)):
        _finish(
            sums[r], ranges[r], columns, start, _f(0) if kind == _RELU else LOWEST, add, out[r, start:end]
        )
        _activate(out[r, start:end], kind)


@vectorized
def linear(
    values: NDArray[Any],
    ranges: Floats,
    panels: NDArray[Any],
    columns: Floats,
    activation: int,
    add: bool,
    out: Floats,
    part: int,
    parts: int,
) -> None:
    """Write or add the `part`-th share of a linear layer's outputs to `out`, and activate those."""
    scratch, used = np.empty((len(values), BLOCK + PANEL), np.float32), _used(values)
    blocks = -(-columns.shape[1] // BLOCK)
    for block in range(blocks * part // parts, blocks * (part + 1) // parts):
        start, end = block * BLOCK, min((block + 1) * BLOCK, columns.shape[1])
        _block(values, used, panels, start, end - start, scratch)
        _finish_rows(scratch, ranges, columns, start, end, activation, add, out)


@vectorized
def scan_logits(
    values: NDArray[Any],
    ranges: Floats,
    panels: NDArray[Any],
    columns: Floats,
    allowed: NDArray[np.bool_],
    sums: Floats,
    top_tokens: Ints,
    top_logits: Floats,
    cap: float,
    part: int,
    parts: int,
) -> None:
    """Reduce the `part`-th share of the vocabulary's logits to sums and top tokens, a block at a time.

    `sums[row, block]` gets the block's highest logit and its sum of exponentials below that.
    `top_tokens[row, part]` and `top_logits[row, part]` get the best allowed tokens, best first.
    """
    scratch, used = np.empty((len(sums), BLOCK + PANEL), np.float32), _used(values)
    blocks, whole = sums.shape[1], np.empty(BLOCK, np.float32)
    for block in range(blocks * part // parts, blocks * (part + 1) // parts):
        row = whole[: min(BLOCK, columns.shape[1] - block * BLOCK)]
        _block(values, used, panels, block * BLOCK, len(row), scratch)
        for r in range(len(sums)):
            _finish(scratch[r], ranges[r], columns, block * BLOCK, LOWEST, False, row)
            if cap:
                soft_cap(row, cap)
            peak, total = LOWEST, _f(0)
            for j in range(len(row)):
                peak = larger(peak, row[j])
            for j in range(len(row)):
                total += exp(row[j] - peak)
            sums[r, block, 0], sums[r, block, 1] = peak, total
            if r < len(top_logits) and peak > top_logits[r, part, -1]:
                _rank(row, block * BLOCK, allowed, top_tokens[r, part], top_logits[r, part])


@vectorized_leaf
def insert_ranked(token: int, logit: np.float32, tokens: Ints, logits: Floats) -> None:
    """Put a token among the best so far, in place of the last."""
    place = len(logits) - 1
    while place and logits[place - 1] < logit:
        tokens[place], logits[place] = tokens[place - 1], logits[place - 1]
        place -= 1
    tokens[place], logits[place] = token, logit


@vectorized_leaf
def _rank(row: Floats, first: int, allowed: NDArray[np.bool_], tokens: Ints, logits: Floats) -> None:
    worst = logits[-1]
    for j in range(len(row)):
        if row[j] > worst and allowed[first + j]:
            insert_ranked(first + j, row[j], tokens, logits)
            worst = logits[-1]


@vectorized
def log_sums(sums: Floats) -> Floats:
    """Each row's log-sum, from the blocks that `scan_logits` wrote."""
    out = np.empty(len(sums), np.float32)
    for r in range(len(sums)):
        peak, total = LOWEST, _f(0)
        for block in range(sums.shape[1]):
            peak = max(peak, sums[r, block, 0])
        for block in range(sums.shape[1]):
            total += sums[r, block, 1] * exp(sums[r, block, 0] - peak)
        out[r] = peak + np.log(total)
    return out


@vectorized
def logits(
    values: NDArray[Any], ranges: Floats, panels: NDArray[Any], columns: Floats, rows: Ints, tokens: Ints
) -> Floats:
    """Single outputs: `tokens[i]` for row `rows[i]`."""
    out = np.empty(len(rows), np.float32)
    for i, r in enumerate(rows):
        weights = unpack(panels, columns, tokens[i : i + 1], values.shape[1])[0]
        step, low, total = ranges[r, STEP], ranges[r, LOW], _f(0)
        for k in range(len(weights)):
            total += (_f(values[r, k]) * step + low) * weights[k]
        out[i] = total + columns[BIAS, tokens[i]]
    return out


@threaded
def linear_on_threads(arguments: tuple[Any, ...], parts: int) -> None:
    values, ranges, panels, columns, activation, add, out = arguments
    for part in prange(parts):
        linear(values, ranges, panels, columns, activation, add, out, np.int64(part), parts)  # type: ignore[arg-type]


@threaded
def scan_logits_on_threads(arguments: tuple[Any, ...], parts: int) -> None:
    values, ranges, panels, columns, allowed, sums, tokens, top, cap = arguments
    for part in prange(parts):
        scan_logits(values, ranges, panels, columns, allowed, sums, tokens, top, cap, np.int64(part), parts)  # type: ignore[arg-type]
