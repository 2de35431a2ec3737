"""Fuzzy matches: the sentences of the corpus that are most like a new one."""

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64
from latticemt.smt.hashing import Ids
from latticemt.smt.index import Index, narrow

MATCHES = 16
_CANDIDATES = 48
_COMMON = 3000
"""A word or pair of words that occurs more often finds no candidates."""


@exact
def _distance(ids: Ids, other: Ids, costs: NDArray[np.float32], other_costs: NDArray[np.float32]) -> float:
    """The edit distance, where changing a token costs the mean of the two."""
    row = np.zeros(len(other) + 1)
    for j in range(len(other)):
        row[j + 1] = row[j] + other_costs[j]
    for i in range(len(ids)):
        diagonal, row[0] = row[0], row[0] + costs[i]
        for j in range(len(other)):
            change = diagonal + (ids[i] != other[j]) * (costs[i] + other_costs[j]) / 2
            diagonal, row[j + 1] = row[j + 1], min(change, row[j] + other_costs[j], row[j + 1] + costs[i])
    return float(row[-1])


@exact
def closest(index: Index, ids: Ids) -> tuple[Ids, NDArray[np.float32], float, NDArray[np.int64]]:
    """Sentences, and how alike they are from 0 to 1, with rare words counting more. Also the best share of
    tokens that need no edit, and for each place the occurrences of the 1, 2 and 3 tokens from there.
    """
    shared, costs = np.zeros(len(index.masses), np.float32), np.full(len(ids), index.rarity.max(), np.float32)
    touched, counts = [0][:0], np.zeros((len(ids), 3), np.int64)
    for place, word in enumerate(ids):
        if word < 0:
            continue
        low = int64(index.source_buckets[word])
        high = int64(index.source_buckets[word + 1])
        costs[place] = index.rarity[word]
        for depth in range(min(3, len(ids) - place)):
            if depth:
                low, high = narrow(
                    index.source, index.source_suffixes, low, high, depth, int64(ids[place + depth])
                )
            counts[place, depth] = high - low
            for suffix in index.source_suffixes[low : high if high - low <= _COMMON else low]:
                sentence = index.sentences[suffix]
                if not shared[sentence]:
                    touched.append(sentence)
                shared[sentence] += 1.0 if depth else costs[place]
    candidates, ranks = np.zeros(_CANDIDATES, np.int32), np.zeros(_CANDIDATES, np.float32)
    mass, worst = costs.sum(), 0
    for sentence in touched:
        rank = shared[sentence] / (mass + index.masses[sentence])
        if rank > ranks[worst]:
            candidates[worst], ranks[worst] = sentence, rank
            worst = int(ranks.argmin())
    match_scores, best = np.full(_CANDIDATES, -1, np.float32), 0.0
    for at in range(min(len(touched), _CANDIDATES)):
        other = index.source[index.starts[candidates[at]] : index.starts[candidates[at] + 1] - 1].copy()
        weighted = _distance(ids, other, costs, index.rarity[other]) / max(mass, index.masses[candidates[at]])
        plain = _distance(ids, other, np.ones_like(costs), np.ones(len(other), np.float32)) / max(
            len(ids), len(other)
        )
        match_scores[at], best = max(0, 1 - (weighted + plain) / 2), max(best, 1 - plain)
    found = np.zeros(min(len(touched), MATCHES), np.int32)
    alike = np.zeros(min(len(touched), MATCHES), np.float32)
    for at in range(len(found)):
        top = int(match_scores.argmax())
        found[at], alike[at], match_scores[top] = candidates[top], match_scores[top], -1
    return found, alike, best, counts
