"""A coded output layer's kernels: every logit is estimated, and only those that may matter are computed.

The log-sum adds an unbiased estimate for the others. A row's results do not depend on its batch mates.
"""

from typing import Any

import numpy as np
from numba import prange
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from latticemt.jit import int64, threaded, vectorized, vectorized_leaf
from latticemt.models.backend import FEW_TOP, Floats, Ints
from latticemt.models.cpu.code_tiles import ROWS, RUN_INPUTS, TABLE, TOKENS, WORD, code_tile, dot, reaching
from latticemt.models.cpu.products import LOW, LOWEST, STEP, exp, insert_ranked
from latticemt.models.cpu.sign_codes import BLOCK, COMPONENTS, OFFSET, SIZE
from latticemt.models.cpu.simd import LINE, larger, prefetch, smaller
from latticemt.models.cpu.weights import BIAS, SCALE, TOTAL

_f = np.float32

_DEVIATIONS, _REACH = _f(2.5), _f(4.6)
"""A logit is computed if its estimate, plus so many deviations, is within so many nats of the log-sum."""
_SIGN_VARIANCE = _f(1 - 2 / np.pi)
"""The share of a Gaussian's variance that its sign loses."""
_PROBES = FEW_TOP + 4
"""The best tokens of so many blocks are always computed. They give a first log-sum."""
_GROUPS = RUN_INPUTS // 4
_UNIT, _DEVIATION, _MEAN = COMPONENTS + 1, COMPONENTS + 2, COMPONENTS
"""A row's terms are its products with the head's directions, its tables' unit, and its error for size 1."""
_FIRST, _LEAST, _COMPUTED, _TAIL = range(4)
"""A row's limits are a first log-sum, the bound from which logits are computed, and a sum against each."""


@vectorized_leaf
def _scaled(total: np.float32, ranges: Floats, r: Any, columns: Floats, token: Any) -> np.float32:
    scaled = total * ranges[r, STEP] * columns[SCALE, token]
    return _f(scaled + (ranges[r, LOW] * columns[TOTAL, token] + columns[BIAS, token]))


@vectorized_leaf
def _logit(
    values: NDArray[Any], ranges: Floats, r: int, weights: NDArray[Any], columns: Floats, token: int
) -> np.float32:
    return _scaled(dot(values, r, weights, token), ranges, r, columns, token)


@vectorized
def logits(
    values: NDArray[Any], ranges: Floats, weights: NDArray[Any], columns: Floats, rows: Ints, tokens: Ints
) -> Floats:
    """Single outputs: `tokens[i]` for row `rows[i]`."""
    out = np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        out[i] = _logit(values, ranges, int64(rows[i]), weights, columns, int64(tokens[i]))
    return out


@vectorized_leaf
def _fill_tables(rotated: Floats, tables: NDArray[np.int8], row: int, terms: Floats) -> None:
    """Write one row's tables, scaled so that no run's sum leaves 8 bits, and its unit and deviation."""
    widest, squares = _f(1e-30), _f(0)
    for start in range(0, len(rotated), RUN_INPUTS):
        total = _f(0)
        for k in range(start, start + RUN_INPUTS):
            total, squares = total + abs(rotated[k]), squares + rotated[k] * rotated[k]
        widest = larger(widest, total)
    unit = widest / _f(127 - _GROUPS // 2)  # rounding adds up to a half in each table
    for group in range(len(tables)):
        a, b = rotated[4 * group] / unit, rotated[4 * group + 1] / unit
        c, d = rotated[4 * group + 2] / unit, rotated[4 * group + 3] / unit
        for signs in range(TABLE):
            total = (a if signs & 1 else -a) + (b if signs & 2 else -b)
            total += (c if signs & 4 else -c) + (d if signs & 8 else -d)
            tables[group, row, signs] = np.int32(np.rint(total))
    terms[_UNIT] = unit
    terms[_DEVIATION] = np.sqrt(_SIGN_VARIANCE * squares + unit * unit * _f(len(tables) / 12))


@vectorized
def _estimate(
    tables: NDArray[np.int8],
    terms: Floats,
    codes: NDArray[np.uint8],
    factors: Floats,
    bounds: Floats,
    peaks: Floats,
) -> None:
    """Set `bounds[block, row]` to estimates plus `_DEVIATIONS`, and `peaks[row, block]` to the highest."""
    sums = np.empty((ROWS, BLOCK), np.int16)
    for block in range(len(factors)):
        for at in range(BLOCK // TOKENS):
            code_tile(tables, len(terms), codes, block * (BLOCK // TOKENS) + at, sums, at * TOKENS)
        own = factors[block]
        for r in range(len(terms)):
            unit, margin, mean = terms[r, _UNIT], _DEVIATIONS * terms[r, _DEVIATION], terms[r, _MEAN]
            a, b, c, d, peak = terms[r, 0], terms[r, 1], terms[r, 2], terms[r, 3], LOWEST
            out = bounds[block, r]
            for j in range(own.shape[1]):
                bound = (_f(sums[r, j]) * unit + margin) * own[SIZE, j] + own[OFFSET, j] + mean
                bound += a * own[0, j] + b * own[1, j] + c * own[2, j] + d * own[3, j]
                out[j], peak = bound, larger(peak, bound)
            peaks[r, block] = peak


@vectorized
def _probe(
    values: NDArray[Any],
    ranges: Floats,
    r: int,
    weights: NDArray[Any],
    columns: Floats,
    bounds: Floats,
    peaks: Floats,
) -> tuple[np.float32, np.float32]:
    """For one row, a low first value of the log-sum, and the bound from which logits are computed."""
    found, least = np.empty(_PROBES, np.float32), LOWEST
    for at in range(_PROBES):
        block = int64(peaks.argmax())
        least, peaks[block], j = peaks[block], LOWEST, 0
        while j < BLOCK - 1 and bounds[block, j] < least:
            j += 1
        found[at] = _logit(values, ranges, r, weights, columns, min(block * BLOCK + j, len(weights) - 1))
    peak, total = found.max(), _f(0)
    for each in found:
        total += exp(each - peak)
    first = peak + np.log(total)
    return first, smaller(least, first - _REACH)


@vectorized_leaf
def _tail(bounds: Floats, sizes: Floats, deviation: np.float32, least: np.float32) -> np.float32:
    """The estimated sum of `exp(logit - least)` over the tokens whose `bounds` are below `least`.

    By the tilting of a Gaussian, it takes the estimates up to one variance past that threshold.
    """
    total = _f(0)
    for j in range(len(bounds)):
        spread, over = deviation * sizes[j], bounds[j] - least
        power = larger(over - spread * (_DEVIATIONS + _f(0.5) * spread), _f(-60))
        # Schraudolph's exponential, whose errors of up to 4% cancel
        term = np.int32(smaller(power, _f(0)) * _f(12102203) + _f(1064866805)).view(np.float32)
        total += term if (over < spread * spread) & (power < 0) else _f(0)
    return total


@vectorized_leaf
def _select(
    bounds: Floats, terms: Floats, factors: Floats, limits: Floats, chosen: NDArray[np.uint64]
) -> None:
    """Set a bit in `chosen[block, row]` for each token that reaches its row's limit, and sum up the rest."""
    for block in range(len(factors)):
        for r in range(len(terms)):
            own, least = bounds[block, r], limits[r, _LEAST]
            limits[r, _TAIL] += _tail(own, factors[block, SIZE], terms[r, _DEVIATION], least)
            for word in range(chosen.shape[2]):
                chosen[block, r, word] = reaching(own, word, least)


@vectorized_leaf
def _enqueue(chosen: NDArray[np.uint64], first: int, outputs: int, rows: Ints, tokens: Ints) -> int:
    """List the rows and tokens of one block's bits, and return their number."""
    count = 0
    for r in range(len(chosen)):
        for word in range(chosen.shape[1]):
            bits = chosen[r, word]
            while bits:
                token = first + word * WORD + int64(trailing_zeros(bits))
                rows[np.uint64(count)], tokens[np.uint64(count)] = r, token
                count, bits = count + (token < outputs), bits & bits - np.uint64(1)
    return count


@vectorized_leaf
def _fetch(weights: NDArray[Any], chosen: NDArray[np.uint64], first: int) -> None:
    """Start to fetch the weights that any row needs of one block."""
    for word in range(chosen.shape[1]):
        bits = np.uint64(0)
        for r in range(len(chosen)):
            bits |= chosen[r, word]
        while bits:
            for k in range(0, weights.shape[1], LINE):
                prefetch(weights, (first + word * WORD + int64(trailing_zeros(bits)), k))
            bits &= bits - np.uint64(1)


@vectorized
def _rescore(
    operands: tuple[NDArray[Any], Floats, NDArray[Any], Floats],
    chosen: NDArray[np.uint64],
    limits: Floats,
    allowed: NDArray[np.bool_],
    top_tokens: Ints,
    top_logits: Floats,
) -> None:
    """Compute the `chosen` logits into their rows' sums and rankings, reading each weight once.

    Each step has a loop of its own, in which one token need not wait for the last.
    """
    (values, ranges, weights, columns), room = operands, len(limits) * BLOCK
    rows, tokens = np.empty(room, np.int32), np.empty(room, np.int32)
    found, terms = np.empty(room, np.float32), np.empty(room, np.float32)
    for block in range(len(chosen)):
        count = _enqueue(chosen[block], block * BLOCK, len(weights), rows, tokens)
        if block + 1 < len(chosen):
            _fetch(weights, chosen[block + 1], (block + 1) * BLOCK)
        for at in range(count):
            found[at] = dot(values, int64(rows[at]), weights, int64(tokens[at]))
        for at in range(count):
            r, token = np.uint32(rows[at]), np.uint32(tokens[at])
            found[at] = _scaled(found[at], ranges, r, columns, token)
            terms[at] = found[at] - limits[r, _FIRST]
        for at in range(count):
            terms[at] = exp(terms[at])
        for at in range(count):
            r, token = np.uint32(rows[at]), np.uint32(tokens[at])
            limits[r, _COMPUTED] += terms[at]
            if r < len(top_logits) and found[at] > top_logits[r, -1] and allowed[token]:
                insert_ranked(int64(token), found[at], top_tokens[r], top_logits[r])


@vectorized
def scan_logits(
    values: NDArray[Any],
    ranges: Floats,
    rotated: Floats,
    weights: NDArray[np.int8],
    columns: Floats,
    directions: Floats,
    codes: NDArray[np.uint8],
    factors: Floats,
    allowed: NDArray[np.bool_],
    exhaustive: int,
    log_sums: Floats,
    top_tokens: Ints,
    top_logits: Floats,
    part: int,
    parts: int,
) -> None:
    """Fill the `part`-th share of the rows of the last three arrays. `exhaustive` rows skip no logit."""
    first, last = len(log_sums) * part // parts, len(log_sums) * (part + 1) // parts
    tables = np.empty((rotated.shape[1] // 4, ROWS, TABLE), np.int8)
    bounds = np.empty((len(factors), min(ROWS, last - first), BLOCK), np.float32)
    peaks, limits = np.empty((ROWS, len(factors)), np.float32), np.zeros((last - first, 4), np.float32)
    chosen = np.empty((len(factors), last - first, BLOCK // WORD), np.uint64)
    for start in range(first, last, ROWS):
        terms = np.empty((min(ROWS, last - start), _DEVIATION + 1), np.float32)
        for r in range(len(terms)):
            step, low = ranges[start + r, STEP], ranges[start + r, LOW]
            for at in range(len(directions)):
                total = _f(0)
                for k in range(directions.shape[1]):
                    total += (_f(values[start + r, k]) * step + low) * directions[at, k]
                terms[r, at] = total
            _fill_tables(rotated[start + r], tables, r, terms[r])
        _estimate(tables, terms, codes, factors, bounds, peaks)
        own = limits[start - first :]
        for r in range(len(terms)):
            found, least = _probe(values, ranges, start + r, weights, columns, bounds[:, r], peaks[r])
            own[r, _FIRST], own[r, _LEAST] = found, _f(-1e20) if start + r < exhaustive else least
        _select(bounds, terms, factors, own, chosen[:, start - first :])
    operands = values[first:last], ranges[first:last], weights, columns
    _rescore(operands, chosen, limits, allowed, top_tokens[first:last], top_logits[first:last])
    for r in range(len(limits)):
        tail = limits[r, _TAIL] * exp(limits[r, _LEAST] - limits[r, _FIRST])
        log_sums[first + r] = limits[r, _FIRST] + np.log(limits[r, _COMPUTED] + tail)


@threaded
def scan_logits_on_threads(arguments: tuple[Any, ...], parts: int) -> None:
    values, ranges, rotated, weights, columns, directions, codes, factors = arguments[:8]
    allowed, exhaustive, log_sums, tokens, top = arguments[8:]
    for part in prange(parts):
        scan_logits(
            values, ranges, rotated, weights, columns, directions, codes, factors,
            allowed, exhaustive, log_sums, tokens, top, int64(part), parts,
        )  # fmt: skip
