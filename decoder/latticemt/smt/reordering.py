"""Which of two source words is translated first: a logistic model, learnt from the corpus's links.

A phrase pair's orientation knows only its neighbours. This knows that a verb waits for its whole object.
"""

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt.hashing import Ids, Keys, mix
from latticemt.smt.index import Index

type Weights = NDArray[np.float32]
"""One for each hash of a cue. Their number is a power of two."""

type ReorderingCosts = NDArray[np.float32]
"""For one sentence, at [a, b]: the log-odds against translating word a before word b, if there are any."""

NO_ORDER: Weights = np.zeros(0, np.float32)
DISTORTION_LIMIT = 14
"""A jump covers no word this far from the first that is left. Words further apart have no preference."""
_CUES = 16 + 3 * DISTORTION_LIMIT
_MOST_BITS, _ROUNDS, _STEP = 22, 2, 0.1


@leaf
def _cues(ids: Ids, start: int, left: int, right: int, size: int, out: Keys) -> int:
    """The places of the weights for two words of the sentence at `start`. Returns their number."""
    a, b, distance = int64(ids[left]), int64(ids[right]), min(right - left, 5)
    before_a, after_a = int64(ids[left - 1]), int64(ids[left + 1])
    before_b, after_b = int64(ids[right - 1]), int64(ids[right + 1])
    count = 0
    for first, second in (
        (distance, int64(0)),
        (a, int64(0)),
        (b, int64(0)),
        (a, b),
        (a, distance),
        (b, distance),
        (before_a, a),
        (a, after_a),
        (before_b, b),
        (b, after_b),
        (before_a, distance),
        (after_b, distance),
        (before_a, b),
        (a, after_b),
        (int64(ids[start]), min(left - start, 5)),
        (before_a, int64(ids[left - 2]) if left > start else 0),
    ):
        out[count], count = mix(mix(count, first), second) >> 20 & size - 1, count + 1
    for place in range(left + 1, right):
        for kind, word in enumerate((int64(0), a, b)):
            out[count], count = mix(mix(-1 - kind, word), ids[place]) >> 20 & size - 1, count + 1
    return count


@leaf
def _odds(weights: Weights, cues: Keys) -> float:
    total = 0.0
    for cue in cues:
        total += weights[cue]
    return total


@exact
def _learn(index: Index, sentences: Keys, weights: Weights) -> None:
    """By AdaGrad, on the words that have links."""
    squares = np.full(len(weights), 0.1, np.float32)
    cues = np.empty(_CUES, np.int64)
    firsts = index.source_first
    for sentence in sentences:
        start, end = int64(index.starts[sentence]), index.starts[sentence + 1] - 1
        for left in range(start, end):
            for right in range(left + 1, min(end, left + DISTORTION_LIMIT + 1)):
                if (
                    min(index.source_last[left], index.source_last[right]) < 0
                    or firsts[left] == firsts[right]
                ):
                    continue
                own = cues[: _cues(index.source, start, left, right, len(weights), cues)]
                error = (firsts[right] < firsts[left]) - 1 / (1 + np.exp(-_odds(weights, own)))
                for cue in own:
                    squares[cue] += error * error
                    weights[cue] += _STEP * error / np.sqrt(squares[cue])


def learn(index: Index) -> Weights:
    weights = np.zeros(1 << min(_MOST_BITS, (4 * len(index.source)).bit_length()), np.float32)
    random, count = np.random.default_rng(0), len(index.starts) - 1
    _learn(index, np.concatenate([random.permutation(count) for _ in range(_ROUNDS)]), weights)
    return weights


@exact
def reordering_costs(weights: Weights, ids: Ids) -> ReorderingCosts:
    costs, padded = np.zeros((len(ids), len(ids)), np.float32), np.zeros(len(ids) + 2, np.int32)
    padded[1:-1], cues = ids, np.empty(_CUES, np.int64)
    for left in range(len(ids)):
        for right in range(left + 1, min(len(ids), left + DISTORTION_LIMIT + 1)):
            odds = _odds(weights, cues[: _cues(padded, int64(1), left + 1, right + 1, len(weights), cues)])
            costs[left, right], costs[right, left] = max(odds, 0), max(-odds, 0)
    return costs
