"""Graph algorithms over arrays of arcs. Arcs are grouped by the state that they leave, with `offsets`."""

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64

type Bytes = NDArray[np.uint8]
type Indices = NDArray[np.int64]
type Scores = NDArray[np.float64]
NEWLINE, SPACE, BAR, EQUALS = b"\n |="
ARC_SCORE, FINAL_SCORE, CYCLE, SPARSE = range(1, 5)
"""The problems that `assemble` finds."""


def as_array(data: bytes) -> Bytes:
    return np.frombuffer(data, np.uint8)


@exact
def hash_of(data: Bytes, start: int, end: int) -> np.uint64:
    """The FNV-1a hash of `data[start:end]`, made odd so that it is never 0."""
    value = np.uint64(0xCBF29CE484222325)
    for i in range(start, end):
        value = (value ^ np.uint64(data[np.uint64(i)])) * np.uint64(0x100000001B3)
    return value | np.uint64(1)


@exact
def line_spans(text: Bytes) -> Indices:
    """Where each line starts, and where its line feed is."""
    count = start = 0
    for byte in text:
        count += byte == 10
    spans, count = np.empty((count, 2), np.int64), 0
    for i, byte in enumerate(text):
        if byte == 10:
            spans[count, 0], spans[count, 1] = start, i
            count, start = count + 1, i + 1
    return spans


@exact
def _renumber(names: Indices, largest: int) -> tuple[Indices, Indices]:
    """Like `np.unique` with its inverse, in order of appearance, for names from 0 to `largest`."""
    numbers = np.zeros(largest + 1, np.int32)
    distinct, inverse = np.empty_like(names), np.empty_like(names)
    count = 0
    for i, name in enumerate(names):
        if not numbers[name]:
            distinct[count] = name
            count += 1
            numbers[name] = count
        inverse[i] = numbers[name] - 1
    return distinct[:count], inverse


@exact
def _group(keys: Indices, count: int) -> tuple[Indices, Indices]:
    """A counting sort: the offsets of each key, and the order."""
    offsets = np.zeros(count + 2, np.int64)
    for key in keys:
        offsets[key + 2] += 1
    for key in range(count):
        offsets[key + 2] += offsets[key + 1]
    order = np.empty_like(keys)
    for i, key in enumerate(keys):
        order[offsets[key + 1]] = i
        offsets[key + 1] += 1
    return offsets[:-1], order


@exact
def _arrange(
    sources: Indices, targets: Indices, scores: Scores, finals: Scores, start: int
) -> tuple[int, Indices, Indices, Indices, Indices, Scores]:
    """Sort a graph topologically, and drop all that lies on no complete path.

    Returns a state on a cycle (or -1), the kept states, their offsets, the kept arcs, those arcs'
    new targets, and each kept state's best score to the end.
    """
    count = len(finals)
    offsets, by_source = _group(sources, count)
    to_go = finals.copy()
    cursor = offsets[:-1].copy()
    mark = np.zeros(count, np.int8)  # 1: on the stack, 2: done
    stack, finished = np.empty(count, np.int64), np.empty(count, np.int64)
    stack[0], mark[start] = start, 1
    depth, done = 1, 0
    while depth:
        state = stack[depth - 1]
        if cursor[state] == offsets[state + 1]:
            mark[state] = 2
            depth -= 1
            if to_go[state] > -np.inf:
                finished[done] = state
                done += 1
            continue
        arc = by_source[cursor[state]]
        target = targets[arc]
        if scores[arc] == -np.inf:
            cursor[state] += 1
        elif mark[target] == 1:
            return target, stack, stack, stack, stack, to_go
        elif mark[target] == 2:
            to_go[state] = max(to_go[state], scores[arc] + to_go[target])
            cursor[state] += 1
        else:
            stack[depth], mark[target] = target, 1
            depth += 1

    states = finished[:done][::-1].copy()
    number, kept_to_go = np.empty(count, np.int64), np.empty(done)
    for i, state in enumerate(states):
        number[state], kept_to_go[i] = i, to_go[state]
    kept_offsets = np.zeros(done + 1, np.int64)
    arcs, kept_targets = np.empty_like(sources), np.empty_like(sources)
    kept = 0
    for i, state in enumerate(states):
        for arc in by_source[offsets[state] : offsets[state + 1]]:
            if scores[arc] + to_go[targets[arc]] > -np.inf:
                arcs[kept], kept_targets[kept] = arc, number[targets[arc]]
                kept += 1
        kept_offsets[i + 1] = kept
    return -1, states, kept_offsets, arcs[:kept], kept_targets[:kept], kept_to_go


@exact
def _first_unusable(scores: Scores, limit: float) -> int:
    for place, score in enumerate(scores):
        if not (abs(score) <= limit or score == -np.inf):
            return place
    return -1


@exact
def assemble(
    names: Indices, scores: Scores, final_scores: Scores, limit: float
) -> tuple[int, int, Indices, Indices, Indices, Scores, Scores]:
    """Check, renumber and sort a graph. `names` has its start, then all sources, targets and final states.

    Returns a problem or 0, and its place; the offsets, the kept arcs and their targets; and each state's
    final score and best score to the end. Names that are `SPARSE` must be made small first.
    """
    none, nothing, count, largest = names[:0], np.empty(0), len(scores), int64(names.max())
    place = _first_unusable(scores, limit)
    if place >= 0:
        return int64(ARC_SCORE), place, none, none, none, nothing, nothing
    place = _first_unusable(final_scores, limit)
    if place >= 0:
        return int64(FINAL_SCORE), place, none, none, none, nothing, nothing
    if names.min() < 0 or largest > 32 * len(names):
        return int64(SPARSE), int64(0), none, none, none, nothing, nothing
    distinct, numbers = _renumber(names, largest)
    finals = np.full(len(distinct), -np.inf)
    for at, state in enumerate(numbers[1 + 2 * count :]):
        finals[state] = max(finals[state], final_scores[at])
    cycle, states, offsets, arcs, targets, to_go = _arrange(
        numbers[1 : 1 + count], numbers[1 + count : 1 + 2 * count], scores, finals, numbers[0]
    )
    if cycle >= 0:
        return int64(CYCLE), (numbers == cycle).argmax(), none, none, none, nothing, nothing
    return int64(0), int64(0), offsets, arcs, targets, finals[states], to_go


@exact
def least_losses(offsets: Indices, targets: Indices, losses: Scores) -> Scores:
    """For each state, the least sum of `losses` from the start to it."""
    least = np.full(len(offsets) - 1, np.inf)
    least[0] = 0
    for state in range(len(least)):
        for arc in range(offsets[state], offsets[state + 1]):
            least[targets[arc]] = min(least[targets[arc]], least[state] + losses[arc])
    return least


@exact
def longest(offsets: Indices, targets: Indices, spans: Indices) -> Indices:
    """For each state, the most bytes of text, spaces included, from it to the end."""
    most = np.zeros(len(offsets) - 1, np.int64)
    for state in range(len(most) - 1, -1, -1):
        for arc in range(offsets[state], offsets[state + 1]):
            most[state] = max(most[state], spans[arc, 1] - spans[arc, 0] + 1 + most[targets[arc]])
    return most


@exact
def count_texts(
    offsets: Indices, targets: Indices, finals: Scores, text: Bytes, spans: Indices, few: int
) -> int:
    """The distinct texts, counted up to `few + 1`. Each state keeps its suffixes' hashes."""
    hashes = np.empty((len(finals), few), np.uint64)
    counts = np.zeros(len(finals), np.int64)
    for state in range(len(finals) - 1, -1, -1):
        if finals[state] > -np.inf:
            hashes[state, 0], counts[state] = 1, 1
        for arc in range(offsets[state], offsets[state + 1]):
            for value in hashes[targets[arc], : counts[targets[arc]]]:
                for i in range(spans[arc, 1] - 1, spans[arc, 0] - 1, -1):
                    if text[i] > 32:
                        value = (value ^ np.uint64(text[i])) * np.uint64(0x100000001B3)
                place = 0
                while place < counts[state] and hashes[state, place] != value:
                    place += 1
                if place == few:
                    return few + 1
                hashes[state, place] = value
                counts[state] = max(counts[state], place + 1)
    return int(counts[0])
