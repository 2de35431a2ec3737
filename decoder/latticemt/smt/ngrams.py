"""A language model with interpolated, modified Kneser-Ney smoothing, stored with backoff weights.

An n-gram's key mixes its words from the last to the first. The boundary is both the start and the end.
"""

from typing import Any

import numpy as np

from latticemt.smt.hashing import Ids, Table, mix_all, table_of

ORDER = 5
UNKNOWN = -1
"""The id under which the table has the log-probability of an unknown word."""


def _discounts(counts: Any) -> Any:
    """For the counts 0 to 3, from the counts of counts. Where the text is too small for that, constants."""
    n = np.bincount(np.minimum(counts, 5), minlength=6).astype(np.float64)
    if n[1:5].min() > 0:
        share = n[1] / (n[1] + 2 * n[2])
        found = np.array([0, *(k - (k + 1) * share * n[k + 1] / n[k] for k in (1, 2, 3))])
        if (found[1:] > 0).all():
            return found
    return np.array([0, 0.7, 1.1, 1.5])


def estimate(text: Ids) -> Table:
    """Each n-gram's natural-log probability, and its backoff weight as a context."""
    places = np.arange(len(text), dtype=np.int32)
    last_boundary = np.maximum.accumulate(np.where(text == 0, places, 0))
    depth = (
        places - np.append(0, last_boundary[:-1]).astype(np.int32) + 1
    )  # the longest n-gram that ends here
    hashes, grams = np.zeros(len(text), np.int64), []
    for order in range(1, ORDER + 1):
        hashes = mix_all(hashes, np.roll(text, order - 1))
        ends = places[depth >= order]
        keys, first, inverse, counts = np.unique(
            hashes[ends], return_index=True, return_inverse=True, return_counts=True
        )
        numbers = np.zeros(len(text), np.int32)
        numbers[ends] = inverse
        grams.append((keys, ends[first], numbers, counts))

    chances: list[Any] = []
    backoffs = [np.zeros(len(keys)) for keys, *_ in grams]
    for index, (keys, ends, numbers, counts) in enumerate(grams):
        if index + 1 < ORDER:  # count the words before it, unless it starts a sentence
            before = np.bincount(numbers[grams[index + 1][1]], minlength=len(keys))
            counts = np.where(before > 0, before, counts)
        taken = _discounts(counts)[np.minimum(counts, 3)]
        contexts = grams[index - 1][2][ends - 1] if index else np.zeros(len(keys), np.int32)
        totals = np.maximum(np.bincount(contexts, counts), 1)
        left = np.bincount(contexts, taken) / totals
        lower = chances[-1][grams[index - 1][2][ends]] if index else 1 / (len(keys) + 1)
        chances.append((counts - taken) / totals[contexts] + left[contexts] * lower)
        if index:
            backoffs[index - 1][: len(left)] = np.log(np.where(left > 0, left, 1))
        else:
            unknown = left[0] * lower
    keys = np.concatenate([mix_all([0], [UNKNOWN]), *(each[0] for each in grams)])
    return table_of(keys, np.log(np.concatenate([[unknown], *chances])), np.concatenate([[0], *backoffs]))
