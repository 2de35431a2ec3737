"""Feature weights by minimum risk: they raise the BLEU that is expected over each sentence's candidates."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.smt.corpus import Tokens, code_of
from latticemt.smt.features import Features
from latticemt.smt.graphs import Decoded, Graph
from latticemt.smt.hashing import Keys, mix

ROUNDS = 4
POPS = 150
_CANDIDATES = 120
_SHARPNESS = 12.0
_STEPS, _STEP_SIZE = 70, 0.004
_PULL = 40.0
"""Toward the starting weights. It is divided by the number of sentences."""
_ORDERS = 4


@exact
def _statistics(words: Keys, reference: Keys, out: NDArray[np.float32]) -> None:
    """The matching n-grams of each order, and the length."""
    runs, used = np.zeros(len(reference) + 1, np.int64), np.zeros((_ORDERS, len(reference) + 1), np.bool_)
    for word in words:
        found = 0
        for place in range(len(reference), 0, -1):
            runs[place] = runs[place - 1] + 1 if reference[place - 1] == word else 0
            for order in range(min(runs[place], _ORDERS)):
                if not used[order, place] and not found >> order & 1:
                    used[order, place], found = True, found | 1 << order
                    out[order] += 1
    out[_ORDERS] = len(words)


@exact
def _candidates(
    graph: Graph,
    features: NDArray[np.float32],
    codes: Keys,
    first_codes: Keys,
    reference: Keys,
    order: Keys,
    into: Keys,
    onward: Keys,
) -> tuple[Keys, NDArray[np.float32]]:
    """The best path through each arc, in `order`, if its text is new: a key, and features with statistics."""
    width = features.shape[1]
    keys, rows = np.empty(_CANDIDATES, np.int64), np.zeros((_CANDIDATES, width + _ORDERS + 1), np.float32)
    words, path, count = np.empty(len(into) * codes.shape[1], np.int64), np.empty(len(into), np.int64), 0
    for through in order:
        size, arc = 0, through
        while arc >= 0:
            path[size], size, arc = arc, size + 1, into[graph.sources[arc]]
        for at in range(size // 2):
            path[at], path[size - 1 - at] = path[size - 1 - at], path[at]
        arc = onward[graph.targets[through]]
        while arc >= 0:
            path[size], size, arc = arc, size + 1, onward[graph.targets[arc]]
        length = key = 0
        for arc in path[:size]:
            for code in codes[graph.options[arc]]:
                if not code:
                    break
                words[length] = code if length else first_codes[graph.options[arc]]
                key, length = mix(key, code), length + 1
        if key in keys[:count]:
            continue
        for arc in path[:size]:
            for feature in range(width):
                rows[count, feature] += features[graph.options[arc], feature]
            for feature in range(graph.features.shape[1]):
                rows[count, feature] += graph.features[arc, feature]
        _statistics(words[:length], reference, rows[count, width:])
        keys[count], count = key, count + 1
        if count == _CANDIDATES:
            break
    return keys[:count], rows[:count]


@exact
def _best_ways(graph: Graph) -> tuple[NDArray[np.float64], Keys, Keys]:
    """The best score through each arc, and each state's best arc in and out."""
    states = graph.targets.max() + 1
    best, arcs = np.full((2, states), -np.inf), np.full((2, states), -1)
    best[0, 0] = best[1, graph.targets[-1]] = 0
    for direction in range(2):
        for step in range(len(graph.scores)):
            arc = len(graph.scores) - 1 - step if direction else step
            old, new = (
                (graph.targets[arc], graph.sources[arc])
                if direction
                else (graph.sources[arc], graph.targets[arc])
            )
            if best[direction, old] + graph.scores[arc] > best[direction, new]:
                best[direction, new], arcs[direction, new] = best[direction, old] + graph.scores[arc], arc
    return best[0][graph.sources] + graph.scores + best[1][graph.targets], arcs[0], arcs[1]


class Example:
    """A sentence with its reference, and the candidates that it has had.

    `decode` takes weights. `word` spells an option's token, and `opening` a word that comes first.
    """

    def __init__(
        self,
        decode: Callable[[NDArray[np.float32]], Decoded],
        word: Callable[[int], str],
        opening: Callable[[Tokens], list[str]],
        reference: Tokens,
    ) -> None:
        def codes(token: int) -> tuple[int, int]:
            return (code_of(text := word(token)) + 1, code_of(opening([text])[0]) + 1) if token else (0, 0)

        self._decode, self._codes = decode, cache(codes)
        self.reference = np.array([code_of(token) + 1 for token in reference], np.int64)
        self.rows, self._keys = np.zeros((0, 0), np.float32), np.zeros(0, np.int64)

    def extend(self, weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """Decode, and return the statistics of the best translation."""
        graph, tokens, features = self._decode(weights)
        through, into, onward = _best_ways(graph)
        alive = np.flatnonzero(np.isfinite(through))
        order, used = alive[np.argsort(-through[alive], kind="stable")], np.unique(graph.options[alive])
        distinct, inverse = np.unique(tokens[used], return_inverse=True)
        both = np.array(list(map(self._codes, distinct.tolist())))[inverse.reshape(len(used), -1)]
        codes, first_codes = np.zeros_like(tokens), np.zeros(len(tokens), np.int64)
        codes[used], first_codes[used] = both[:, :, 0], both[:, 0, 1]
        keys, rows = _candidates(graph, features, codes, first_codes, self.reference, order, into, onward)
        old = ~np.isin(self._keys, keys)
        self._keys = np.append(self._keys[old], keys)
        self.rows = np.concatenate([self.rows[old].reshape(-1, rows.shape[1]), rows])
        return rows[0, len(weights) :]


def _log_bleu(sums: Any, sentences: int, wanted: int) -> tuple[float, Any]:
    """With its gradient. The penalty for brevity is rounded off, so that it has one."""
    matches, length = sums[:_ORDERS] + 0.1, sums[_ORDERS]
    totals = np.maximum(length - sentences * np.arange(_ORDERS), 1)
    shortfall = 100 * (wanted / length - 1)
    value = np.log(matches / totals).mean() - np.logaddexp(0, shortfall) / 100
    slope = wanted / length**2 / (1 + np.exp(-min(max(shortfall, -50), 50))) - (1 / totals).mean()
    return float(value), np.append(1 / matches / _ORDERS, slope).astype(np.float32)


def optimize(
    examples: Sequence[Example], weights: NDArray[np.float32], prior: NDArray[np.float32]
) -> NDArray[np.float32]:
    rows = np.concatenate([each.rows for each in examples])
    features, statistics = rows[:, : len(weights)].copy(), rows[:, len(weights) :].copy()
    sizes = np.array([len(each.rows) for each in examples])
    starts, wanted = np.cumsum(sizes) - sizes, sum(len(each.reference) for each in examples)
    features -= (np.add.reduceat(features, starts) / sizes[:, None]).astype(np.float32).repeat(sizes, 0)
    spread = np.maximum(features.std(0), 0.3)
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, _STEPS + 1):  # Adam
        scores = features @ (_SHARPNESS * weights)
        odds = np.exp(np.maximum(scores - np.maximum.reduceat(scores, starts).repeat(sizes), -40))
        chances = odds / np.add.reduceat(odds, starts).repeat(sizes)
        gains = statistics @ _log_bleu(chances @ statistics, len(examples), wanted)[1]
        gains -= np.add.reduceat(chances * gains, starts).repeat(sizes)
        gradient = (
            _SHARPNESS * ((chances * gains) @ features) - _PULL / len(examples) * (weights - prior) * spread
        )
        mean, square = 0.8 * mean + 0.2 * gradient, 0.98 * square + 0.02 * gradient**2
        change = mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.98**step)) + 1e-9)
        weights = (weights + _STEP_SIZE * (1 - step / (_STEPS + 1)) * change / spread).astype(np.float32)
    return weights


def decode_all(examples: Sequence[Example], weights: NDArray[np.float32], threads: Executor) -> float:
    """Add each example's candidates. Returns the BLEU of the best ones, over our own tokens."""
    sums = np.sum(list(threads.map(lambda each: each.extend(weights), examples)), axis=0)
    return 100 * float(
        np.exp(_log_bleu(sums, len(examples), sum(len(each.reference) for each in examples))[0])
    )


def tune(
    examples: Sequence[Example],
    features: Features,
    threads: Executor,
    advance: Callable[[], None],
    rounds: int = ROUNDS,
) -> NDArray[np.float32]:
    """The weights that gave the best BLEU; with no examples, the defaults."""
    weights, tried = features.default, []
    for number in range(rounds + 1 if examples else 0):
        tried.append((weights, decode_all(examples, weights, threads)))
        if number < rounds:
            weights = features.rescaled(optimize(examples, weights, features.default))
        advance()
    return max(tried, key=lambda each: each[1], default=(weights, 0))[0]
