"""Chart decoding with cube pruning.

A span has three lists of items: those that a rule or a phrase pair makes; *sequences*, which are those and
joins of a sequence with one of those; and, from the start of the sentence, *prefixes*. Sequences fill gaps.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt import features as f
from latticemt.smt.context import Context, follow, history_size
from latticemt.smt.hashing import Ids, Keys
from latticemt.smt.hierarchy.grammar import CLOSE, JOIN, Grammar, keeps_order
from latticemt.smt.hierarchy.items import START, Items, add_word, clear, combine, new_items

_THRESHOLD = 2.0
_RULE_SHARE, _SEQUENCE_SHARE = 8, 20
"""The pops for a span's rules and its sequences are those of a prefix, divided by these."""
_SLOTS = 1024
_MADE, _SEQUENCES, _PREFIXES = range(3)


class Edges(NamedTuple):
    """The chart's hyperedges. An item's come after those of its children, and the last makes the goal."""

    columns: Keys
    """The item, the rule, and two children; -1 for none."""
    scores: NDArray[np.float64]
    features: NDArray[np.float32]
    """The contextual ones."""


class _Chart(NamedTuple):
    items: Items
    keys: Keys
    edges: Edges
    sizes: Keys
    """How many items, edges and places in `listed` are used."""
    listed: Keys
    lists: Keys
    """For a kind, a start and an end: a part of `listed`, which has items, the best first."""
    slots: Ids
    own: NDArray[np.float64]
    guesses: NDArray[np.float64]
    order: Keys
    """Each rule's own score, and its estimate; and each group's rules in order of that."""


@exact
def _estimates(
    context: Context, grammar: Grammar, weights: NDArray[np.float32], items: Items
) -> tuple[NDArray[np.float64], NDArray[np.float64], Keys]:
    count, out = len(grammar.tokens), np.empty(f.WORDWISE, np.float32)
    own, guesses, order = np.empty(count), np.empty(count), np.arange(count)
    for first, end in grammar.groups:
        for rule in range(first, end):
            clear(items, int64(START))
            out[:] = 0
            for token in grammar.tokens[rule]:
                if token > 0:
                    follow(context, token, items.histories[START], items.backoffs[START], out)
                elif token:
                    clear(items, int64(START))
            own[rule], place = f.dot(weights, grammar.features[rule]), rule
            guesses[rule] = own[rule] + f.dot(weights, out)
            while place > first and guesses[order[place - 1]] < guesses[rule]:
                order[place], order[place - 1], place = order[place - 1], rule, place - 1
    return own, guesses, order


@leaf
def _estimate(chart: _Chart, at: int, first: int, second: int) -> float:
    """The estimated score of the rule and the children at these places in their lists; negative for none."""
    total: float = chart.guesses[chart.order[at]]
    for place in (first, second):
        total += chart.items.scores[chart.listed[place]] if place >= 0 else 0.0
    return total


@leaf
def _list(chart: _Chart, kind: int, start: int, end: int, first_item: int, most: int) -> None:
    """List the best of the items from `first_item` on."""
    first, scores, listed = chart.sizes[2], chart.items.scores, chart.listed
    last = first
    for item in range(first_item, chart.sizes[0]):
        place, last = last, last + 1
        while place > first and scores[listed[place - 1]] < scores[item]:
            listed[place], place = listed[place - 1], place - 1
        listed[place] = item
    while last > first and (
        last - first > most or scores[listed[last - 1]] < scores[listed[first]] - _THRESHOLD
    ):
        last -= 1
    chart.lists[kind, start, end, 0], chart.lists[kind, start, end, 1], chart.sizes[2] = first, last, last


@exact
def _fill(
    context: Context,
    grammar: Grammar,
    glued: NDArray[np.bool_],
    weights: NDArray[np.float32],
    chart: _Chart,
    cubes: Keys,
    pops: int,
) -> None:
    """Make items by cube pruning. A cube has a use, or -1, and the bounds of its rules and its two lists."""
    items, edges, slots = chart.items, chart.edges, chart.slots
    heap = [(0.0, 0, 0, 0, 0)][:0]  # estimate, cube, and a place in each of its lists
    for number, cube in enumerate(cubes):
        if cube[3] != cube[4] and cube[5] != cube[6]:
            heap.append((-_estimate(chart, cube[1], cube[3], cube[5]), number, cube[1], cube[3], cube[5]))
    heapq.heapify(heap)
    slots[:], best = -1, -np.inf
    while heap and pops:
        estimate, number, at, first, second = heapq.heappop(heap)
        if -estimate < best - _THRESHOLD:
            break
        cube, rule = cubes[number], chart.order[at]
        # Each point of a cube is reached in one way: along the first list, then the second, then the rules.
        if at + 1 < cube[2]:
            heapq.heappush(heap, (-_estimate(chart, at + 1, first, second), number, at + 1, first, second))
        if cube[0] >= 0 and first >= 0 and not keeps_order(grammar, rule, grammar.uses[cube[0]]):
            continue
        is_first_rule = at == cube[1] or (cube[0] >= 0 and first >= 0)
        for earlier in range(cube[1], at if cube[0] >= 0 and first >= 0 else cube[1]):
            is_first_rule &= not keeps_order(grammar, chart.order[earlier], grammar.uses[cube[0]])
        if is_first_rule and 0 <= second < cube[6] - 1:
            heapq.heappush(heap, (-_estimate(chart, at, first, second + 1), number, at, first, second + 1))
        if is_first_rule and second == cube[5] and 0 <= first < cube[4] - 1:
            heapq.heappush(heap, (-_estimate(chart, at, first + 1, second), number, at, first + 1, second))

        count, edge = chart.sizes[0], chart.sizes[1]
        children = chart.listed[first] if first >= 0 else -1, chart.listed[second] if second >= 0 else -1
        key = combine(context, grammar, glued, rule, children, items, count, edges.features[edge])
        edges.scores[edge] = chart.own[rule] + f.dot(weights, edges.features[edge])
        score, slot = edges.scores[edge] - estimate - chart.guesses[rule], key >> 20 & _SLOTS - 1
        while slots[slot] >= 0 and chart.keys[slots[slot]] != key:
            slot = slot + 1 & _SLOTS - 1
        if slots[slot] < 0:
            slots[slot] = count
            chart.keys[count] = key
            items.scores[count] = -np.inf
            chart.sizes[0] = count + 1
        item = slots[slot]
        if score > items.scores[item]:
            items.scores[item] = score
            for side in range(2):
                items.outer_rules[item, side] = items.outer_rules[count, side]
        edges.columns[edge, 0], edges.columns[edge, 1] = item, rule
        edges.columns[edge, 2], edges.columns[edge, 3] = children
        chart.sizes[1], pops, best = edge + 1, pops - 1, max(best, -estimate)


@leaf
def _set_cube(cube: Keys, use: int, rules: Keys, first: Keys, second: Keys) -> None:
    cube[0] = use
    for i in range(2):
        cube[1 + i], cube[3 + i], cube[5 + i] = rules[i], first[i], second[i]


@exact
def decode(
    context: Context, grammar: Grammar, glued: NDArray[np.bool_], weights: NDArray[np.float32], pops: int
) -> Edges:
    """Decode a sentence, with `pops` for a prefix. `glued` marks the rules that no space follows."""
    length = len(grammar.allowed) - 1
    rule_pops = pops // _RULE_SHARE + 1
    sequence_pops = pops // _SEQUENCE_SHARE + 1
    wanted = grammar.cells[:, :, 1] > grammar.cells[:, :, 0]
    in_sequence = np.zeros_like(wanted)
    for use in grammar.uses:
        for at in (3, 5):
            for end in range(use[at] + 1, use[at + 1] + 1):
                in_sequence[use[at], end] = True
    most = (length + 1) * pops + 2
    for start in range(length):
        for end in range(length, start, -1):
            in_sequence[start, end] |= grammar.zones[start, end] or (
                end < length and in_sequence[start, end + 1]
            )
            most += wanted[start, end] * rule_pops + in_sequence[start, end] * sequence_pops
    items = new_items(most, history_size(context))
    own, guesses, order = _estimates(context, grammar, weights, items)
    edges = Edges(np.empty((most, 4), np.int64), np.empty(most), np.empty((most, f.CONTEXTUAL), np.float32))
    lists, listed = np.zeros((3, length + 1, length + 1, 2), np.int64), np.empty(3 * most, np.int64)
    sizes, slots = np.zeros(3, np.int64), np.empty(_SLOTS, np.int32)
    chart = _Chart(items, np.empty(most, np.int64), edges, sizes, listed, lists, slots, own, guesses, order)
    cubes, none = np.empty((len(grammar.uses) + length + 1, 7), np.int64), np.array([-1, 0])
    clear(items, int64(START))
    items.open[START], sizes[0] = False, 1
    add_word(context, items, int64(START), int64(0), int64(0), edges.features[0])
    _list(chart, int64(_PREFIXES), int64(0), int64(0), int64(START), pops)

    for end in range(1, length + 1):
        for start in range(end - 1, -1, -1):
            first_item, (first, last) = sizes[0], grammar.cells[start, end]
            for number in range(first, last):
                use = grammar.uses[number]
                one = lists[_SEQUENCES, use[3], use[4]] if use[4] else none
                other = lists[_SEQUENCES, use[5], use[6]] if use[6] else none
                _set_cube(cubes[number - first], number, grammar.groups[use[2]], one, other)
            if last > first:
                _fill(context, grammar, glued, weights, chart, cubes[: last - first], rule_pops)
                _list(chart, int64(_MADE), start, end, first_item, rule_pops)
            if in_sequence[start, end] and grammar.allowed[start, end]:
                for middle in range(start + 1, end):
                    parts = lists[_SEQUENCES, start, middle], lists[_MADE, middle, end]
                    _set_cube(cubes[middle - start - 1], int64(-1), grammar.groups[JOIN], *parts)
                _fill(context, grammar, glued, weights, chart, cubes[: end - start - 1], sequence_pops)
                _list(chart, int64(_SEQUENCES), start, end, first_item, rule_pops)
            if grammar.zones[start, end]:
                _list(chart, int64(_MADE), start, end, first_item, rule_pops)
        first_item = sizes[0]
        for middle in range(end):
            parts = lists[_PREFIXES, 0, middle], lists[_MADE, middle, end]
            _set_cube(cubes[middle], int64(-1), grammar.groups[JOIN], *parts)
        if grammar.allowed[0, end] and grammar.allowed[end, length]:
            _fill(context, grammar, glued, weights, chart, cubes[:end], pops)
            _list(chart, int64(_PREFIXES), int64(0), end, first_item, pops)
    _set_cube(cubes[0], int64(-1), grammar.groups[CLOSE], lists[_PREFIXES, 0, length], none)
    _fill(context, grammar, glued, weights, chart, cubes[:1], pops)
    return Edges(edges.columns[: sizes[1]], edges.scores[: sizes[1]], edges.features[: sizes[1]])
