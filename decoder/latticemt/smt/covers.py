"""For each word of a corpus, the few words on the other side of which one nearly always stands with it.

Word alignments cannot tell this: they link `cannot` to `kann`, and leave its `nicht` to any neighbour. So the
sets are found from whole sentences, as a greedy set cover. A word joins a cover only where the others are
absent, which is why `unable` is a cause of `nicht`, and `could`, which comes with `not`, is none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.smt.hashing import Ids, Keys

MEMBERS = 20
_LEAST_SENTENCES, _SAMPLE = 5, 1500
_LEAST_PRECISION = 0.012
"""A member has the word in at least this share of its own sentences."""
_LEAST_SHARE = 0.008
"""A member covers at least this share of the word's sentences, unless most of its own have the word."""
_COMPLEMENTARY = 2.5
"""A member is so many times as frequent in the sentences that are left as in those that are covered."""


class Occurrences(NamedTuple):
    """One side of a corpus: the distinct words of each sentence, and the sentences of each word."""

    words: Ids
    starts: Keys
    sentences: Ids
    buckets: Keys

    @classmethod
    def of(cls, words: Ids, sentences: Ids, size: int) -> Occurrences:
        """From the word at each place, which is negative where there is none, and the place's sentence."""
        count = int(sentences[-1]) + 1
        keys = np.sort((sentences.astype(np.int64) << 32 | words)[words >= 0])
        keys = keys[np.diff(keys, prepend=-1) > 0]
        sentences, words = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        starts, buckets = (
            np.append(0, np.bincount(*each).cumsum())
            for each in ((sentences, None, count), (words, None, size))
        )
        return cls(words, starts, sentences[np.argsort(words, kind="stable")], buckets)


class Covers(NamedTuple):
    """The cover of each word of one side."""

    members: Ids
    """Words of the other side, the commonest first, padded with -1."""
    precisions: NDArray[np.float32]
    """For each member, the share of its own sentences that have the word."""
    shares: NDArray[np.float32]
    """For each member, the share of the word's sentences that it adds."""
    coverage: NDArray[np.float32]
    """The share of the word's sentences that have a member; 0 for a rare word."""


@exact
def find_covers(own: Occurrences, other: Occurrences) -> Covers:
    size, counts = len(own.buckets) - 1, other.buckets[1:] - other.buckets[:-1]
    members, precisions = np.full((size, MEMBERS), -1, np.int32), np.zeros((size, MEMBERS), np.float32)
    shares = np.zeros((size, MEMBERS), np.float32)
    coverage, seen = np.zeros(size, np.float32), np.empty(len(counts) + 1, np.int32)
    hits, left = np.zeros(len(counts), np.int32), np.zeros(len(counts), np.int32)
    for word in range(size):
        total = own.buckets[word + 1] - own.buckets[word]
        if total < _LEAST_SENTENCES:
            continue
        sample = own.sentences[own.buckets[word] : own.buckets[word + 1] : total // _SAMPLE + 1].copy()
        scale, remaining, distinct = total / len(sample), len(sample), 0
        for sentence in sample:
            for each in other.words[other.starts[sentence] : other.starts[sentence + 1]]:
                seen[distinct], distinct = each, distinct + (hits[each] == 0)
                hits[each] = left[each] = hits[each] + 1
        chance = min(0.5, 5 * total / (len(own.starts) - 1))
        for rank in range(MEMBERS):
            best, most = -1, 0.0
            for each in seen[:distinct]:
                precision = left[each] * scale / counts[each]
                if left[each] < 2 or precision < max(_LEAST_PRECISION, chance * remaining / len(sample)):
                    continue
                if left[each] < _LEAST_SHARE * len(sample) and precision < 0.5:
                    continue
                covered = (hits[each] - left[each]) * remaining
                gain = left[each] * precision**0.75
                if gain > most and left[each] * (len(sample) - remaining) >= _COMPLEMENTARY * covered:
                    best, most = each, gain
            if best < 0:
                break
            members[word, rank], precisions[word, rank] = best, hits[best] * scale / counts[best]
            shares[word, rank] = left[best] / len(sample)
            for at in range(remaining - 1, -1, -1):
                words = other.words[other.starts[sample[at]] : other.starts[sample[at] + 1]]
                if best in words:
                    remaining -= 1
                    sample[at] = sample[remaining]
                    for each in words:
                        left[each] -= 1
        coverage[word] = 1 - (remaining + 0.5) / (len(sample) + 0.5)
        for each in seen[:distinct]:
            hits[each] = left[each] = 0
    return Covers(members, precisions, shares, coverage)
