"""A sentence's translation options: phrase pairs, extracted from the corpus and scored."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.phrases import features as f
from latticemt.phrases.corpus import ROLES
from latticemt.phrases.hashing import Ids, Keys, find, mix
from latticemt.phrases.index import LONGEST_PHRASE, Aligned, Index, narrow
from latticemt.phrases.tokens import FIRST_WORD, Kind

ID_BITS = 32
"""An option's token has an id in these bits; a copied one has its place, from 1, above them."""
ID_MASK = (1 << ID_BITS) - 1

_LONGEST_SOURCE = 12
_SAMPLES = 150
_KEPT = 24
_LOOSE = 2
"""The most unaligned words that a target phrase takes in on each side."""
_ROOM = 1024
_RARE = 3
_STRAY = int(Kind.STRAY)
_SEEN, _ALIKE, _BEST, _DRAFTED, _LOOSE_SOURCE, _LOOSE_TARGET, _WAYS = range(7)
_PRIOR_WAYS = np.array([0.65, 0.07, 0.28])
_LEAST_LEXICAL = 1e-3
_OFTEN_ALONE = 0.2
"""A word that is less often without a link is dropped or invented, if the other side does not explain it."""


class Sentence(NamedTuple):
    ids: Ids
    """Negative for an unknown word."""
    ordered: NDArray[np.bool_]
    """Which tokens must keep their order."""
    copies: Keys
    """For each place, three tokens that copy it: as it is, and changed in two ways. 0 for none."""


class Options(NamedTuple):
    spans: Ids
    """Start and end in the sentence; options of one span stand together."""
    tokens: Keys
    """Padded with 0."""
    features: NDArray[np.float32]
    ways: NDArray[np.float32]
    """The log-probability of each orientation to the phrase before, and then to the one after."""


class _Pool(NamedTuple):
    """The distinct translations of one span."""

    slots: Ids
    keys: Keys
    tokens: Keys
    tallies: NDArray[np.float32]


@leaf
def _way(target: Aligned, place: int, step: int, monotone: int, swap: int) -> int:
    while target.last[place] < 0:
        place += step
    near = target.last[place] if step < 0 else target.first[place]
    far = target.first[place] if step < 0 else target.last[place]
    return f.MONOTONE if near == monotone else f.SWAP if far == swap else f.APART


@leaf
def _extract(
    source: Aligned,
    target: Aligned,
    place: int,
    length: int,
    start: int,
    ordered: NDArray[np.bool_],
    column: int,
    weight: float,
    pool: _Pool,
    count: int,
) -> int:
    """Tally what the occurrence at `place` offers the span at `start`. Returns the pool's size."""
    low, high, loose, copied = 1 << 40, -1, 0, 0
    for i in range(place, place + length):
        low, high = min(low, source.first[i]), max(high, source.last[i])
        loose, copied = loose + (source.last[i] < 0), copied + (source.ids[i] < FIRST_WORD)
    if high < 0 or high - low >= LONGEST_PHRASE:
        return count
    latest = -1
    for j in range(low, high + 1):
        if target.ids[j] == _STRAY or (
            target.last[j] >= 0 and not place <= target.first[j] <= target.last[j] < place + length
        ):
            return count
        if target.ids[j] < FIRST_WORD:
            copied -= 1
            if ordered[start + target.first[j] - place]:
                if target.first[j] < latest:
                    return count
                latest = target.first[j]
    if copied:
        return count
    before, after = (
        _way(target, low - 1, -1, place - 1, place + length),
        _way(target, high + 1, 1, place + length, place - 1),
    )
    for first in range(low, low - _LOOSE - 1, -1):
        if first < low and (target.last[first] >= 0 or target.ids[first] == _STRAY):
            break
        for last in range(high, min(high + _LOOSE + 1, first + LONGEST_PHRASE)):
            if count == _ROOM or (last > high and (target.last[last] >= 0 or target.ids[last] == _STRAY)):
                break
            key = unaligned = 0
            for j in range(first, first + LONGEST_PHRASE):
                token = 0
                if j <= last:
                    token = target.ids[j] | (
                        start + target.first[j] - place + 1 << ID_BITS if target.ids[j] < FIRST_WORD else 0
                    )
                    key, unaligned = mix(key, token), unaligned + (target.last[j] < 0)
                pool.tokens[count, j - first] = token
            slot = key >> 20 & len(pool.slots) - 1
            while pool.slots[slot] >= 0 and pool.keys[pool.slots[slot]] != key:
                slot = slot + 1 & len(pool.slots) - 1
            if pool.slots[slot] < 0:
                pool.slots[slot], pool.keys[count] = count, key
                for other in range(pool.tallies.shape[1]):
                    pool.tallies[count, other] = 0
                pool.tallies[count, _LOOSE_SOURCE], pool.tallies[count, _LOOSE_TARGET] = loose, unaligned
                count += 1
            tally = pool.tallies[pool.slots[slot]]
            tally[column] += weight * weight
            tally[_BEST] = max(tally[_BEST], weight * (column == _ALIKE))
            tally[_LOOSE_SOURCE], tally[_LOOSE_TARGET] = (
                min(tally[_LOOSE_SOURCE], loose),
                min(tally[_LOOSE_TARGET], unaligned),
            )
            tally[_WAYS + before] += weight
            tally[_WAYS + 3 + after] += weight
    return count


@leaf
def _describe(index: Index, ids: Ids, tokens: Keys, out: NDArray[np.float32], roles: Keys) -> int:
    """Fill in the features that the words of a pair decide. Returns how often its target side occurs."""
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
    low = high = 0
    for j in range(size):
        word = tokens[j] & ID_MASK
        alone, best = index.lexicon[find(index.lexicon, mix(mix(0, 0), word))], 0.0
        for i in range(len(ids)):
            best = max(best, index.lexicon[find(index.lexicon, mix(mix(0, ids[i]), word))]["first"])
        out[f.LEXICAL_FORWARD] += np.log(max(best, alone["first"], _LEAST_LEXICAL))
        out[f.INVENTED] += not best and alone["second"] < _OFTEN_ALONE
        roles[index.target_roles[word] if word < known else 0] += 1
        if j:
            low, high = narrow(index.target, index.target_suffixes, low, high, j, word)
        elif word < known:
            low, high = index.target_buckets[word], index.target_buckets[word + 1]
    out[f.WORDS], out[f.PHRASES], out[f.COMMAS] = size, 1, roles[5]
    out[f.MARKS], out[f.SIGNS] = abs(roles[1]) + abs(roles[2]), abs(roles[3]) + abs(roles[4])
    return high - low


@exact
def collect(
    index: Index,
    sentence: Sentence,
    matches: Ids,
    likeness: NDArray[np.float32],
    draft: tuple[Aligned, Aligned],
) -> Options:
    """`draft` is the sentence with the model's translation, or has no tokens."""
    ids, ordered, copies = sentence
    corpus = (
        Aligned(index.source, index.source_first, index.source_last),
        Aligned(index.target, index.target_first, index.target_last),
    )
    most = len(ids) * (_LONGEST_SOURCE * _KEPT + 3)
    spans, tokens = np.empty((most, 2), np.int32), np.empty((most, LONGEST_PHRASE), np.int64)
    features, ways = np.empty((most, f.COUNT), np.float32), np.empty((most, 6), np.float32)
    pool = _Pool(
        np.empty(2 * _ROOM, np.int32),
        np.empty(_ROOM, np.int64),
        np.empty((_ROOM + 3, LONGEST_PHRASE), np.int64),
        np.empty((_ROOM + 3, _WAYS + 6), np.float32),
    )
    roles, ranks, total = np.empty(ROLES, np.int64), np.empty(_ROOM + 3), 0
    for start in range(len(ids)):
        low = high = 0
        for length in range(1, min(_LONGEST_SOURCE, len(ids) - start) + 1):
            word = int64(ids[start + length - 1])
            if length > 1:
                low, high = narrow(index.source, index.source_suffixes, low, high, length - 1, word)
            elif word > 0:
                low, high = index.source_buckets[word], index.source_buckets[word + 1]
            if length > 1 and low == high and not len(draft[0].ids):
                break
            pool.slots[:] = -1
            samples, count, alike = min(high - low, _SAMPLES), 0, 0.0
            if len(draft[0].ids):
                count = _extract(
                    draft[0],
                    draft[1],
                    start + 1,
                    length,
                    start,
                    ordered,
                    int64(_DRAFTED),
                    1.0,
                    pool,
                    count,
                )
            for at in range(len(matches) if samples else 0):
                for place in range(index.starts[matches[at]], index.starts[matches[at] + 1] - length):
                    same = 0
                    while same < length and index.source[place + same] == ids[start + same]:
                        same += 1
                    if same == length:
                        alike += likeness[at] ** 2
                        count = _extract(
                            corpus[0],
                            corpus[1],
                            place,
                            length,
                            start,
                            ordered,
                            int64(_ALIKE),
                            np.float64(likeness[at]),
                            pool,
                            count,
                        )
            for sample in range(samples):
                place = int64(index.source_suffixes[low + (2 * sample + 1) * (high - low) // (2 * samples)])
                count = _extract(
                    corpus[0], corpus[1], place, length, start, ordered, int64(_SEEN), 1.0, pool, count
                )

            extracted = count
            for at in range(count):
                tally = pool.tallies[at]
                ranks[at] = (
                    tally[_SEEN] / (samples + 1)
                    + tally[_ALIKE] / (alike + 0.3)
                    + tally[_DRAFTED]
                    - 0.01 * tally[_LOOSE_TARGET]
                )
            if length == 1 and (not count or samples < _RARE or word < FIRST_WORD):
                for change in range(3):
                    if copies[start, change]:
                        pool.tokens[count], pool.tallies[count] = 0, 0
                        pool.tokens[count, 0], ranks[count] = copies[start, change], 1e6 - change
                        count += 1
            for _ in range(min(count, _KEPT)):
                at = int(ranks[:count].argmax())
                tally, out = pool.tallies[at], features[total]
                out[:], spans[total, 0], spans[total, 1] = 0, start, start + length
                for j in range(LONGEST_PHRASE):
                    tokens[total, j] = pool.tokens[at, j]
                occurrences = _describe(index, ids[start : start + length], tokens[total], out, roles)
                seen = max(tally[_SEEN], 0.5 if tally[_ALIKE] else 0.0)
                if at >= extracted:
                    out[f.LEXICAL_FORWARD] = out[f.LEXICAL_BACKWARD] = out[f.MARKS] = out[f.SIGNS] = 0
                    out[f.COPIED], out[f.COPIED_KNOWN], out[f.COPIED_CHANGED] = (
                        1,
                        samples > 0,
                        ranks[at] < 1e6,
                    )
                elif seen:
                    scaled = seen * (high - low) / samples
                    out[f.FORWARD] = np.log(seen / (samples + 0.5))
                    out[f.BACKWARD] = np.log(min(scaled, occurrences) / (occurrences + 0.5))
                    out[f.ONCE], out[f.SOURCE_ONCE], out[f.LOG_COUNT] = (
                        scaled < 1.5,
                        samples == 1,
                        np.log(1 + scaled),
                    )
                    out[f.MATCH_SHARE], out[f.BEST_MATCH] = (
                        length * tally[_ALIKE] / (alike + 0.3),
                        length * tally[_BEST] ** 2,
                    )
                else:
                    out[f.ONLY_IN_DRAFT], out[f.FORWARD], out[f.BACKWARD] = (
                        1,
                        -np.log(2 * samples + 2),
                        -np.log(2 * occurrences + 2),
                    )
                if at >= extracted or tally[_DRAFTED]:
                    out[f.DROPPED] = out[f.INVENTED] = 0
                out[f.IN_DRAFT] = length * (tally[_DRAFTED] > 0)
                out[f.UNALIGNED_SOURCE], out[f.UNALIGNED_TARGET] = tally[_LOOSE_SOURCE], tally[_LOOSE_TARGET]
                for way in range(6):
                    tallied = tally[_WAYS] + tally[_WAYS + 1] + tally[_WAYS + 2]
                    ways[total, way] = np.log(
                        (tally[_WAYS + way] + 1.5 * _PRIOR_WAYS[way % 3]) / (tallied + 1.5)
                    )
                ranks[at], total = -np.inf, total + 1
    return Options(spans[:total].copy(), tokens[:total].copy(), features[:total].copy(), ways[:total].copy())
