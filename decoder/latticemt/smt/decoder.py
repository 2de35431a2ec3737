"""Phrase-based stack decoding with cube pruning. Its search graph is the lattice."""

import heapq

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt import features as f
from latticemt.smt.context import NO_WORD, Context, follow, history_size
from latticemt.smt.graphs import Graph
from latticemt.smt.hashing import Keys, mix
from latticemt.smt.options import PhraseOptions, SentenceArrays
from latticemt.smt.reordering import DISTORTION_LIMIT, ReorderingCosts

POPS = 150
"""The hypotheses that are scored for each stack."""
_BEAM = 80
"""Of those, how many are extended."""
_THRESHOLD, _ESTIMATE_THRESHOLD = 2.0, 2.5
"""How far below a stack's best a hypothesis is extended, and an extension waits to be scored."""
_SLOTS = 1024
_LONGEST_SPAN = 40


@leaf
def _orientation(old_start: int, old_end: int, start: int, end: int) -> int:
    return f.MONOTONE if start == old_end else f.SWAP if end == old_start else f.APART


@leaf
def _is_covered(gap: int, mask: int, place: int) -> bool:
    return place < gap or (place - gap < 62 and mask >> place - gap & 1 > 0)


@leaf
def _respects(zones: Keys, gap: int, mask: int, start: int) -> bool:
    """A zone is entered at its first token, and left by its last when all the others are covered."""
    for zone in range(len(zones)):
        first, last = zones[zone, 0], zones[zone, 1] - 1
        if not _is_covered(gap, mask, first):
            if first < start <= last or (gap < start == first and last >= gap + DISTORTION_LIMIT):
                return False
        elif not _is_covered(gap, mask, last):
            if not first < start <= last:
                return False
            for place in range(max(first, gap), last if start == last else 0):
                if not _is_covered(gap, mask, place):
                    return False
    return True


@leaf
def _reordering_cost(
    costs: ReorderingCosts, gap: int, mask: int, start: int, end: int
) -> tuple[float, float]:
    """The cost of taking a span before the uncovered words after it, and before those that it overtakes."""
    early = overtaking = 0.0
    for other in range(gap, min(len(costs), end + DISTORTION_LIMIT)):
        if not (start <= other < end or _is_covered(gap, mask, other)):
            for own in range(start, end):
                early += costs[own, other] * (other > own)
                overtaking += costs[own, other] * (other < own)
    return early, overtaking


@exact
def _weighed_costs(
    costs: ReorderingCosts, weights: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """`_reordering_cost` in weighted parts, from which it is summed for each span in a few steps.

    They are, at `[other, own]`, the cost of taking `own` first; the sum of that from `other` on; and at
    `[start, end]`, its sum within the span, which is no cost.
    """
    length = len(costs)
    single, onwards = np.zeros((length, length)), np.zeros((length + 1, length))
    within = np.zeros((length + 1, length + 1))
    for other in range(length - 1, -1, -1):
        for own in range(length):
            single[other, own] = costs[own, other] * weights[f.EARLY if other > own else f.OVERTAKING]
            onwards[other, own] = onwards[other + 1, own] + single[other, own]
    for start in range(length - 1, -1, -1):
        total = 0.0
        for other in range(start + 1, length):
            total += single[start, other] + single[other, start]
            within[start, other + 1] = within[start + 1, other + 1] + total
    return single, onwards, within


@leaf
def _sum_costs(
    single: NDArray[np.float64], onwards: NDArray[np.float64], gap: int, mask: int, sums: NDArray[np.float64]
) -> None:
    """Set `sums[end] - sums[start]` to the cost of taking those words before all that are uncovered."""
    last = min(len(single), gap + _LONGEST_SPAN)
    for own in range(gap, last):
        sums[own + 1] = onwards[gap, own]
    other = gap
    while mask:
        for own in range(gap, last if mask & 1 else gap):
            sums[own + 1] -= single[other, own]
        other, mask = other + 1, mask >> 1
    sums[gap] = 0
    for own in range(gap, last):
        sums[own + 1] += sums[own]


@exact
def estimates(
    context: Context, options: PhraseOptions, weights: NDArray[np.float32], length: int
) -> tuple[NDArray[np.float64], NDArray[np.float64], Keys, Keys, NDArray[np.float64]]:
    """Each option's own score and its estimate with no context; the options in order of span and estimate;
    each span's part of that order; and the best estimate for each stretch of the sentence.
    """
    count = len(options.spans)
    own, guesses, order = np.empty(count), np.empty(count), np.arange(count)
    ranges, future = np.zeros((length, length + 1, 2), np.int64), np.full((length + 1, length + 1), -1e9)
    history = np.empty(history_size(context), np.int32)
    backoffs = np.empty(history_size(context), np.float32)
    out = np.empty(f.CONTEXTUAL, np.float32)
    for option in range(count):
        history[:], backoffs[:], out[:] = NO_WORD, 0, 0
        for token in options.tokens[option]:
            if token:
                follow(context, token, history, backoffs, out)
        own[option] = f.dot(weights, options.features[option])
        guesses[option] = own[option] + f.dot(weights, out)
        start, end = options.spans[option]
        if not ranges[start, end, 1]:
            ranges[start, end, 0] = option
        ranges[start, end, 1] = option + 1
        future[start, end] = max(future[start, end], guesses[option])
        place = option
        while place > ranges[start, end, 0] and guesses[order[place - 1]] < guesses[option]:
            order[place], order[place - 1], place = order[place - 1], option, place - 1
    for width in range(length + 1):
        for start in range(length + 1 - width):
            future[start, start] = 0
            for middle in range(start + 1, start + width):
                future[start, start + width] = max(
                    future[start, start + width], future[start, middle] + future[middle, start + width]
                )
    return own, guesses, order, ranges, future


@exact
def decode(
    context: Context,
    options: PhraseOptions,
    sentence: SentenceArrays,
    glued: NDArray[np.bool_],
    costs: ReorderingCosts,
    weights: NDArray[np.float32],
    pops: int,
) -> Graph:
    """The search graph of one sentence. `glued` says which options have no space after them.

    A hypothesis covers all before its `gap`, and from there on the places in its `bits`.
    """
    ordered, zones = sentence.ordered, sentence.zones
    length, size = len(ordered), history_size(context)
    own, guesses, order, ranges, future = estimates(context, options, weights, length)
    (single, onwards, within), sums = _weighed_costs(costs, weights), np.empty(length + 1)
    most = length * pops + 1
    scores, future_costs, keys = np.zeros(most), np.zeros(most), np.zeros(most, np.int64)
    owed = np.zeros(most, np.int64)
    gaps, bits, last = np.zeros(most, np.int64), np.zeros(most, np.int64), np.full(most, -1)
    histories, backoffs = np.full((most, size), NO_WORD, np.int32), np.zeros((most, size), np.float32)
    columns = np.empty((3, most), np.int64)
    gains = np.empty(most)
    earned = np.zeros((most, f.CONTEXTUAL), np.float32)
    follow(context, int64(0), histories[0], backoffs[0], earned[-1])
    future_costs[0] = future[0, length]
    waiting = [
        [(0.0, 0, 0, 0.0)][:0] for _ in range(length + 1)
    ]  # estimate, hypothesis, place in `order`, outlook
    best, slots = np.full(length + 1, -np.inf), np.empty(_SLOTS, np.int32)
    first, count, arcs = 0, 1, 0
    for covered in range(length + 1):
        heap = waiting[covered]
        heapq.heapify(heap)
        slots[:] = -1
        for _ in range(pops):
            if not heap:
                break
            estimate, old, place, future_cost = heapq.heappop(heap)
            option, out = order[place], earned[arcs]
            start, end = options.spans[option]
            if place + 1 < ranges[start, end, 1]:
                heapq.heappush(
                    heap,
                    (estimate + guesses[option] - guesses[order[place + 1]], old, place + 1, future_cost),
                )
            old_start, old_end = (
                (options.spans[last[old], 0], options.spans[last[old], 1]) if old else (-1, 0)
            )
            orientation = _orientation(old_start, old_end, start, end)
            out[f.DISTORTION], out[f.BEFORE + orientation] = (
                abs(start - old_end),
                options.orientations[option, orientation],
            )
            out[f.AFTER + orientation] = options.orientations[last[old], 3 + orientation] if old else 0
            out[f.EARLY], out[f.OVERTAKING] = _reordering_cost(
                costs, gaps[old], bits[old], int64(start), int64(end)
            )
            for at in range(size):
                histories[count, at], backoffs[count, at] = histories[old, at], backoffs[old, at]
            for token in options.tokens[option]:
                if not token:
                    break
                follow(context, token, histories[count], backoffs[count], out)
            gap, mask = gaps[old], bits[old] | (1 << end - start) - 1 << start - gaps[old]
            while mask & 1:
                gap, mask = gap + 1, mask >> 1
            key = 1
            if covered == length:
                follow(context, int64(0), histories[count], backoffs[count], out)
                orientation = f.MONOTONE if end == length else f.APART
                out[f.AFTER + orientation] += options.orientations[option, 3 + orientation]
                out[f.DISTORTION] += length - end
            else:
                key = mix(mix(mix(mix(0, gap), mask), int64(end)), int64(glued[option]))
                for at in range(size):
                    key = mix(key, histories[count, at])
            slot = key >> 20 & _SLOTS - 1
            while slots[slot] >= 0 and keys[slots[slot]] != key:
                slot = slot + 1 & _SLOTS - 1
            if slots[slot] < 0:
                slots[slot], keys[count], scores[count] = count, key, -np.inf
                gaps[count], bits[count], future_costs[count] = gap, mask, future_cost
                owed[count] = max(0, end - gap)
                count += 1
            new, gain = slots[slot], own[option] + f.dot(weights, out)
            if scores[old] + gain > scores[new]:
                scores[new], last[new] = scores[old] + gain, option
            columns[0, arcs], columns[1, arcs], columns[2, arcs], gains[arcs] = old, new, option, gain
            arcs += 1

        ranks = scores[first:count] + future_costs[first:count]
        lowest = ranks.max() - _THRESHOLD if count > first else 0.0
        for _ in range(min(_BEAM, count - first)):
            old = first + int(ranks.argmax())
            if ranks[old - first] < lowest:
                break
            ranks[old - first] = -np.inf
            gap, mask = gaps[old], bits[old]
            _sum_costs(single, onwards, gap, mask, sums)
            old_start, old_end = (
                (options.spans[last[old], 0], options.spans[last[old], 1]) if old else (-1, 0)
            )
            hole, blocked = (
                gap,
                False,
            )  # where this uncovered stretch starts; whether an ordered token is left before it
            for start in range(gap, min(length, gap + DISTORTION_LIMIT)):
                if mask >> start - gap & 1:
                    hole = start + 1
                    continue
                if not _respects(zones, gap, mask, start):
                    blocked |= ordered[start]
                    continue
                hole_end = start + 1
                while mask >> hole_end - gap and not mask >> hole_end - gap & 1:
                    hole_end += 1
                hole_end = hole_end if mask >> hole_end - gap else length
                for end in range(
                    start + 1, min(hole_end, gap + (_LONGEST_SPAN if start == gap else DISTORTION_LIMIT)) + 1
                ):
                    if blocked and ordered[end - 1]:
                        break
                    if not ranges[start, end, 1]:
                        continue
                    place, orientation = ranges[start, end, 0], _orientation(old_start, old_end, start, end)
                    future_cost = (
                        future_costs[old]
                        - future[hole, hole_end]
                        + future[hole, start]
                        + future[end, hole_end]
                    )
                    # The jump back to the first gap is sure to come, and so counts at once.
                    future_cost += weights[f.DISTORTION] * ((end - gap) * (start > gap) - owed[old])
                    estimate = (
                        scores[old]
                        + future_cost
                        + guesses[order[place]]
                        + weights[f.DISTORTION] * abs(start - old_end)
                    )
                    estimate += (
                        weights[f.BEFORE + orientation] * options.orientations[order[place], orientation]
                    )
                    estimate += (
                        weights[f.AFTER + orientation] * options.orientations[last[old], 3 + orientation]
                        if old
                        else 0
                    )
                    estimate += sums[end] - sums[start] - within[start, end]
                    stack = covered + end - start
                    best[stack] = max(best[stack], estimate)
                    if estimate > best[stack] - _ESTIMATE_THRESHOLD:
                        waiting[stack].append((-estimate, old, place, future_cost))
                blocked |= ordered[start]
        first = count
    return Graph(columns[0, :arcs], columns[1, :arcs], columns[2, :arcs], gains[:arcs], earned[:arcs])
