"""Step two's search: monotone and token for token, over a lattice. A stack has one number of tokens."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt import features as f
from latticemt.smt.context import HISTORY, NO_WORD, advance
from latticemt.smt.graphs import Graph
from latticemt.smt.hashing import Ids, Keys, Table, mix
from latticemt.smt.twostep import features as g
from latticemt.smt.twostep.candidates import Candidates
from latticemt.smt.twostep.inflections import Inflections

POPS = 150
"""The hypotheses that are scored for each stack."""
_BEAM = 50
_THRESHOLD = 1.5
_SLOTS = 2048


class Input(NamedTuple):
    """A lattice of the middle language. The first fields are those of `Acceptor`."""

    offsets: Keys
    targets: Keys
    scores: NDArray[np.float64]
    finals: NDArray[np.float64]
    to_go: NDArray[np.float64]
    spans: Keys
    """Each arc's part of `words`."""
    words: Keys
    """Numbers among the distinct words."""
    glued: NDArray[np.bool_]
    """Which of those have no space after them."""


class _Models(NamedTuple):
    forms: Table
    tags: Table
    endings: Table
    match_ngrams: Table


@leaf
def _follow(
    models: _Models,
    candidates: Candidates,
    at: int,
    history: Ids,
    backoffs: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Advance the three n-gram histories, which stand side by side. The last candidate is the boundary."""
    forms, tags, endings, match_ngrams = models
    advance(forms, match_ngrams, candidates.tokens[at], history, backoffs, out, int64(f.LANGUAGE_MODEL))
    history, backoffs = history[HISTORY:], backoffs[HISTORY:]
    advance(endings, match_ngrams, candidates.endings[at], history, backoffs, out, int64(g.ENDING_MODEL))
    if len(tags) > 1:
        history, backoffs = history[HISTORY:], backoffs[HISTORY:]
        advance(tags, match_ngrams, candidates.tags[at], history, backoffs, out, int64(f.TAG_MODEL))


@exact
def _estimates(
    models: _Models, candidates: Candidates, weights: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.float64], Keys]:
    """Each candidate's own score, and its estimate among its word's; and each word's in order of that."""
    count = len(candidates.tokens)
    own, guesses, order = np.zeros(count), np.zeros(count), np.arange(count)
    history, backoffs = np.empty(3 * HISTORY, np.int32), np.empty(3 * HISTORY, np.float32)
    out = np.empty(g.CONTEXTUAL, np.float32)
    for word in range(len(candidates.starts) - 1):
        first, end = candidates.starts[word], candidates.starts[word + 1]
        for at in range(first, end):
            history[:], backoffs[:], out[:] = NO_WORD, 0, 0
            _follow(models, candidates, at, history, backoffs, out)
            own[at], place = f.dot(weights, candidates.features[at]), at
            guesses[at] = own[at] + 0.5 * f.dot(weights, out)
            while place > first and guesses[order[place - 1]] < guesses[at]:
                order[place], order[place - 1], place = order[place - 1], at, place - 1
        best = guesses[order[first]]
        for at in range(first, end):
            guesses[at] -= best
    return own, guesses, order


@leaf
def longest(lattice: Input, lengths: Keys) -> int:
    """The most words on a path. `lengths` has a 0 for each state."""
    for state in range(len(lengths) - 1, -1, -1):
        for arc in range(lattice.offsets[state], lattice.offsets[state + 1]):
            size = lattice.spans[arc, 1] - lattice.spans[arc, 0]
            lengths[state] = max(lengths[state], size + lengths[lattice.targets[arc]])
    return lengths[0]  # type: ignore[no-any-return]


@exact
def decode(
    model: Inflections,
    match_ngrams: Table,
    lattice: Input,
    candidates: Candidates,
    weights: NDArray[np.float32],
    pops: int,
) -> Graph:
    """Step two's search graph. A hypothesis has the score of an arc, and is at a place in its words."""
    models = _Models(model.form_ngrams, model.tag_ngrams, model.ending_ngrams, match_ngrams)
    own, guesses, order = _estimates(models, candidates, weights)
    depth = longest(lattice, np.zeros(len(lattice.finals), np.int64))
    trust = weights[g.INPUT]
    nothing = len(own) - 1
    most = depth * pops + 2
    scores, keys = np.zeros(most), np.zeros(most, np.int64)
    states, places, ends = np.zeros(most, np.int64), np.zeros(most, np.int64), np.zeros(most, np.int64)
    histories = np.full((most, 3 * HISTORY), NO_WORD, np.int32)
    backoffs = np.zeros((most, 3 * HISTORY), np.float32)
    room = most + (depth + 1) * _BEAM
    columns, gains = np.empty((3, room), np.int64), np.empty(room)
    earned, slots = np.zeros((room, g.CONTEXTUAL), np.float32), np.empty(_SLOTS, np.int32)
    _follow(models, candidates, nothing, histories[0], backoffs[0], earned[0].copy())
    finished, reached = [(0, 0.0)][:0], np.full(len(lattice.finals), -1)
    first, count, arcs = 0, 1, 0
    while first < count:
        # An estimate, a hypothesis, a place in `order`, a state, a span of words, and the arc's score.
        heap = [(0.0, 0, 0, 0, 0, 0, 0.0)][:0]
        ranks = np.empty(count - first)
        for old in range(first, count):
            ranks[old - first] = scores[old] + trust * lattice.to_go[states[old]]
        lowest = ranks.max() - _THRESHOLD
        for _ in range(min(_BEAM, count - first)):
            old = first + int(ranks.argmax())
            rank, ranks[old - first] = ranks[old - first], -np.inf
            if rank < lowest:
                break
            if places[old] < ends[old]:
                start = candidates.starts[lattice.words[places[old]]]
                heap.append((-rank, old, start, states[old], places[old], ends[old], 0.0))
                continue
            waiting, ending = [(0.0, states[old], 0.0)], -np.inf  # over arcs with no words, the best first
            while waiting:
                _, state, paid = heapq.heappop(waiting)
                if reached[state] == old:
                    continue
                reached[state], ending = old, max(ending, paid + lattice.finals[state])
                for arc in range(lattice.offsets[state], lattice.offsets[state + 1]):
                    target, cost = lattice.targets[arc], paid + lattice.scores[arc]
                    place = lattice.spans[arc, 0]
                    end = lattice.spans[arc, 1]
                    future_cost = cost + lattice.to_go[target]
                    if place == end:
                        heapq.heappush(waiting, (-future_cost, target, cost))
                    elif scores[old] + trust * future_cost >= lowest:
                        start = candidates.starts[lattice.words[place]]
                        estimate = -scores[old] - trust * future_cost
                        heap.append((estimate, old, start, target, place, end, cost))
            if ending > -np.inf:
                finished.append((old, ending))

        first, slots[:] = count, -1
        heapq.heapify(heap)
        for _ in range(pops):
            if not heap or -heap[0][0] < lowest:
                break
            estimate, old, at, state, place, end, paid = heapq.heappop(heap)
            word, candidate, out = lattice.words[place], order[at], earned[arcs]
            if at + 1 < candidates.starts[word + 1]:
                estimate += guesses[candidate] - guesses[order[at + 1]]
                heapq.heappush(heap, (estimate, old, at + 1, state, place, end, paid))
            for i in range(3 * HISTORY):
                histories[count, i], backoffs[count, i] = histories[old, i], backoffs[old, i]
            _follow(models, candidates, candidate, histories[count], backoffs[count], out)
            key, out[g.INPUT] = mix(mix(0, state), int64(lattice.glued[word])), paid
            for i in range(3 * HISTORY):
                key = mix(key, histories[count, i])
            for i in range(place + 1, end):
                key = mix(key, lattice.words[i])
            slot = key >> 20 & _SLOTS - 1
            while slots[slot] >= 0 and keys[slots[slot]] != key:
                slot = slot + 1 & _SLOTS - 1
            if slots[slot] < 0:
                slots[slot], keys[count], scores[count] = count, key, -np.inf
                states[count], places[count], ends[count], count = state, place + 1, end, count + 1
            new, gain = slots[slot], own[candidate] + f.dot(weights, out)
            scores[new] = max(scores[new], scores[old] + gain)
            columns[0, arcs], columns[1, arcs], columns[2, arcs], gains[arcs] = old, new, candidate, gain
            arcs += 1
    for old, paid in finished:
        earned[arcs, g.INPUT] = paid
        _follow(models, candidates, nothing, histories[old], backoffs[old], earned[arcs])
        columns[0, arcs], columns[1, arcs], columns[2, arcs] = old, count, nothing
        gains[arcs], arcs = f.dot(weights, earned[arcs]), arcs + 1
    return Graph(columns[0, :arcs], columns[1, :arcs], columns[2, :arcs], gains[:arcs], earned[:arcs])
