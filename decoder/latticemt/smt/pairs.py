"""Counting the translations that occurrences offer, and turning the counts into features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, leaf
from latticemt.smt import features as f
from latticemt.smt.corpus import ROLES
from latticemt.smt.hashing import Ids, Keys, find, mix
from latticemt.smt.index import ID_MASK, LONGEST_PHRASE, Aligned, Index, narrow

SEEN, ALIKE, DRAFTED, _BEST, _LOOSE_SOURCE, _LOOSE_TARGET, _ORIENTATIONS = range(7)
"""A tally's columns. The first three say where an occurrence is: in a sample, a close match or the draft."""
PRIOR_ORIENTATIONS = np.array([0.65, 0.07, 0.28])
_LEAST_LEXICAL = 1e-3
_OFTEN_ALONE = 0.2
"""A word that is less often without a link is dropped or invented, if the other side does not explain it."""


class PhrasePool(NamedTuple):
    """The distinct translations of one source phrase, with a tally for each."""

    slots: Ids
    keys: Keys
    tokens: Keys
    tallies: NDArray[np.float32]


@exact
def new_pool(room: int) -> PhrasePool:
    """An empty pool. `room` is a power of two, and there are three rows more, for copies."""
    return PhrasePool(
        np.full(2 * room, -1, np.int32),
        np.empty(room, np.int64),
        np.empty((room + 3, LONGEST_PHRASE), np.int64),
        np.empty((room + 3, _ORIENTATIONS + 6), np.float32),
    )


@leaf
def _orientation(target: Aligned, place: int, step: int, monotone: int, swap: int) -> int:
    while target.last[place] < 0:
        place += step
    near = target.last[place] if step < 0 else target.first[place]
    far = target.first[place] if step < 0 else target.last[place]
    return f.MONOTONE if near == monotone else f.SWAP if far == swap else f.APART


@leaf
def orientations_of(target: Aligned, low: int, high: int, start: int, end: int) -> tuple[int, int]:
    """A pair's orientation to what is before it, and after. It holds `high`, but not `end`."""
    return _orientation(target, low - 1, -1, start - 1, end), _orientation(
        target, high + 1, 1, end, start - 1
    )


@leaf
def record(
    pool: PhrasePool,
    count: int,
    key: int,
    column: int,
    weight: float,
    loose: tuple[int, int],
    orientations: tuple[int, int],
) -> int:
    """Tally the translation in row `count`, with each side's unaligned words. Returns the pool's size."""
    slot = key >> 20 & len(pool.slots) - 1
    while pool.slots[slot] >= 0 and pool.keys[pool.slots[slot]] != key:
        slot = slot + 1 & len(pool.slots) - 1
    if pool.slots[slot] < 0:
        pool.slots[slot], pool.keys[count] = count, key
        for other in range(pool.tallies.shape[1]):
            pool.tallies[count, other] = 0
        pool.tallies[count, _LOOSE_SOURCE], pool.tallies[count, _LOOSE_TARGET] = loose
        count += 1
    tally = pool.tallies[pool.slots[slot]]
    tally[column] += weight * weight
    tally[_BEST] = max(tally[_BEST], weight * (column == ALIKE))
    tally[_LOOSE_SOURCE] = min(tally[_LOOSE_SOURCE], loose[0])
    tally[_LOOSE_TARGET] = min(tally[_LOOSE_TARGET], loose[1])
    tally[_ORIENTATIONS + orientations[0]] += weight
    tally[_ORIENTATIONS + 3 + orientations[1]] += weight
    return count


@leaf
def rough_score(tally: NDArray[np.float32], samples: int, alike: float) -> float:
    """The score by which a source phrase's translations are ranked before their features are known."""
    shares = tally[SEEN] / (samples + 1) + tally[ALIKE] / (alike + 0.3)
    return shares + tally[DRAFTED] - 0.01 * tally[_LOOSE_TARGET]  # type: ignore[no-any-return]


@leaf
def frequency(index: Index, tokens: Keys) -> int:
    """How often the corpus's target side has `tokens`, which end at a 0."""
    low = high = 0
    for j in range(len(tokens)):
        word = tokens[j] & ID_MASK
        if not word:
            break
        if j:
            low, high = narrow(index.target, index.target_suffixes, low, high, j, word)
        elif word < len(index.target_roles):
            low, high = index.target_buckets[word], index.target_buckets[word + 1]
    return high - low


@leaf
def describe(index: Index, ids: Ids, tokens: Keys, out: NDArray[np.float32], roles: Keys) -> None:
    """Fill in the features that the words of a pair decide. `roles` is room to work in."""
    size, known = 0, len(index.target_roles)
    while size < len(tokens) and tokens[size]:
        size += 1
    for role in range(ROLES):
        roles[role] = 0
    for i in range(len(ids)):
        alone, best = index.lexicon[find(index.lexicon, mix(mix(0, ids[i]), 0))], 0.0
        for j in range(size):
            pair = index.lexicon[find(index.lexicon, mix(mix(0, ids[i]), tokens[j] & ID_MASK))]
            best = max(best, pair["second"])
        out[f.LEXICAL_BACKWARD] += np.log(max(best, alone["second"], _LEAST_LEXICAL))
        out[f.DROPPED] += not best and alone["first"] < _OFTEN_ALONE
        roles[index.source_roles[ids[i]] if ids[i] > 0 else 0] -= 1
    for j in range(size):
        word = tokens[j] & ID_MASK
        alone, best = index.lexicon[find(index.lexicon, mix(mix(0, 0), word))], 0.0
        for i in range(len(ids)):
            best = max(best, index.lexicon[find(index.lexicon, mix(mix(0, ids[i]), word))]["first"])
        out[f.LEXICAL_FORWARD] += np.log(max(best, alone["first"], _LEAST_LEXICAL))
        out[f.INVENTED] += not best and alone["second"] < _OFTEN_ALONE
        roles[index.target_roles[word] if word < known else 0] += 1
    out[f.WORDS], out[f.PHRASES], out[f.COMMAS] = size, 1, roles[5]
    out[f.MARKS], out[f.SIGNS] = abs(roles[1]) + abs(roles[2]), abs(roles[3]) + abs(roles[4])


@leaf
def rate(
    tally: NDArray[np.float32],
    length: int,
    samples: int,
    alike: float,
    occurrences: tuple[int, int],
    out: NDArray[np.float32],
) -> None:
    """Fill in the features that its tally decides for a pair of `length` source words.

    `samples` of the source's occurrences were looked at, and those in close matches weigh `alike`.
    """
    seen = max(tally[SEEN], 0.5 if tally[ALIKE] else 0.0)
    if seen:
        scaled = seen * occurrences[0] / samples
        out[f.FORWARD] = np.log(seen / (samples + 0.5))
        out[f.BACKWARD] = np.log(min(scaled, occurrences[1]) / (occurrences[1] + 0.5))
        out[f.ONCE], out[f.SOURCE_ONCE], out[f.LOG_COUNT] = scaled < 1.5, samples == 1, np.log(1 + scaled)
        out[f.MATCH_SHARE] = length * tally[ALIKE] / (alike + 0.3)
        out[f.BEST_MATCH] = length * tally[_BEST] ** 2
    else:
        out[f.ONLY_IN_DRAFT] = 1
        out[f.FORWARD], out[f.BACKWARD] = -np.log(2 * samples + 2), -np.log(2 * occurrences[1] + 2)
    if tally[DRAFTED]:
        out[f.IN_DRAFT], out[f.DROPPED], out[f.INVENTED] = length, 0, 0
    out[f.UNALIGNED_SOURCE], out[f.UNALIGNED_TARGET] = tally[_LOOSE_SOURCE], tally[_LOOSE_TARGET]


@leaf
def orient(tally: NDArray[np.float32], orientations: NDArray[np.float32]) -> None:
    """Fill in the log-probability of each orientation."""
    tallied = tally[_ORIENTATIONS] + tally[_ORIENTATIONS + 1] + tally[_ORIENTATIONS + 2]
    for orientation in range(6):
        orientations[orientation] = np.log(
            (tally[_ORIENTATIONS + orientation] + 1.5 * PRIOR_ORIENTATIONS[orientation % 3]) / (tallied + 1.5)
        )
