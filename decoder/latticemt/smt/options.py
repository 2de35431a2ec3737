"""A sentence's translation options: phrase pairs, extracted from the corpus and scored."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.models.cpu.simd import prefetch
from latticemt.smt import features as f
from latticemt.smt import pairs
from latticemt.smt.causes import Causes, is_uncaused
from latticemt.smt.corpus import ROLES
from latticemt.smt.digits import Digits, are_made_up
from latticemt.smt.hashing import Ids, Keys, mix
from latticemt.smt.index import ID_BITS, LONGEST_PHRASE, Aligned, Index, grow, sides_of
from latticemt.smt.pairs import PhrasePool
from latticemt.text.tokenizer import FIRST_WORD, Kind

_LONGEST_SOURCE = 12
_SAMPLES = 150
_AHEAD = 3
_KEPT = 24
_LOOSE = 2
"""The most unaligned words that a target phrase takes in on each side."""
_ROOM = 1024
_RARE = 3
_STRAY = int(Kind.STRAY)
_FIRST_COPY = 1e6
"""Copies rank above all else."""


class SentenceArrays(NamedTuple):
    """A source sentence as the compiled code takes it."""

    ids: Ids
    """Negative for an unknown word."""
    ordered: NDArray[np.bool_]
    """Which tokens must keep their order."""
    copies: Keys
    """For each place, three tokens that copy it: as it is, and changed in two ways. 0 for none."""
    locked: NDArray[np.bool_]
    """Which tokens a rule with gaps may not take as its own."""
    zones: Keys
    """The start and end of each stretch that is translated as a block. They may nest, and not overlap."""
    digits: Digits
    causes: Causes


class PhraseOptions(NamedTuple):
    """The phrase pairs that apply to a sentence, one a row."""

    spans: Ids
    """Start and end in the sentence; options of one span stand together."""
    tokens: Keys
    """Padded with 0."""
    features: NDArray[np.float32]
    orientations: NDArray[np.float32]
    """The log-probability of each orientation to the phrase before, and then to the one after."""

    def only(self, kept: NDArray[np.bool_]) -> PhraseOptions:
        return PhraseOptions._make(np.asarray(each)[kept] for each in self)


@leaf
def is_barred(target: Aligned, place: int, causes: Causes, column: int) -> bool:
    """Whether no option may have the token at `place`: a stray code, or a stored word with no cause."""
    return bool(target.ids[place] == _STRAY) or (column != pairs.DRAFTED and is_uncaused(causes, place))


@leaf
def _extract(
    sides: tuple[Aligned, Aligned],
    place: int,
    span: tuple[int, int],
    sentence: SentenceArrays,
    column: int,
    weight: float,
    pool: PhrasePool,
    count: int,
) -> int:
    """Tally what the occurrence at `place` offers `span`, a start and a length. Returns the pool's size."""
    (source, target), (start, length), ordered, causes = sides, span, sentence.ordered, sentence.causes
    low, high, loose, copied = 1 << 40, -1, 0, 0
    for i in range(place, place + length):
        low, high = min(low, source.first[i]), max(high, source.last[i])
        loose, copied = loose + (source.last[i] < 0), copied + (source.ids[i] < FIRST_WORD)
    if high < 0 or high - low >= LONGEST_PHRASE:
        return count
    latest = -1
    for j in range(low, high + 1):
        if is_barred(target, j, causes, column) or (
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
    orientations = pairs.orientations_of(target, low, high, place, place + length)
    for first in range(low, low - _LOOSE - 1, -1):
        if first < low and (target.last[first] >= 0 or is_barred(target, first, causes, column)):
            break
        for last in range(high, min(high + _LOOSE + 1, first + LONGEST_PHRASE)):
            if count == _ROOM or (
                last > high and (target.last[last] >= 0 or is_barred(target, last, causes, column))
            ):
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
            count = pairs.record(pool, count, key, column, weight, (loose, unaligned), orientations)
    return count


@leaf
def stands_at(source: Ids, place: int, words: Ids) -> bool:
    same = 0
    while same < len(words) and source[place + same] == words[same]:
        same += 1
    return same == len(words)


@leaf
def _sampled(suffixes: Ids, sample: int, samples: int) -> int:
    return int64(suffixes[(2 * sample + 1) * len(suffixes) // (2 * samples)])


@leaf
def _fetch(side: Aligned, place: int) -> None:
    prefetch(side.ids, (place,))
    prefetch(side.first, (place,))
    prefetch(side.last, (place,))


@leaf
def _tally(
    index: Index,
    sentence: SentenceArrays,
    matches: Ids,
    match_scores: NDArray[np.float32],
    draft: tuple[Aligned, Aligned],
    span: tuple[int, int],
    suffixes: Ids,
    pool: PhrasePool,
) -> tuple[int, float]:
    """Fill `pool` from a span's occurrences. Returns its size, and the weight of those in close matches."""
    for slot in range(len(pool.slots)):
        pool.slots[slot] = -1
    (start, length), corpus = span, sides_of(index)
    samples, count, alike = min(len(suffixes), _SAMPLES), int64(0), 0.0
    if len(draft[0].ids):
        count = _extract(draft, start + 1, span, sentence, int64(pairs.DRAFTED), 1.0, pool, count)
    for at in range(len(matches) if samples else 0):
        for place in range(index.starts[matches[at]], index.starts[matches[at] + 1] - length):
            if stands_at(index.source, place, sentence.ids[start : start + length]):
                alike, weight = alike + match_scores[at] ** 2, np.float64(match_scores[at])
                count = _extract(corpus, place, span, sentence, int64(pairs.ALIKE), weight, pool, count)
    # Samples lie anywhere in the corpus, so each is fetched two stages ahead: its source, then its target.
    for sample in range(-2 * _AHEAD, samples):
        if sample + 2 * _AHEAD < samples:
            _fetch(corpus[0], _sampled(suffixes, sample + 2 * _AHEAD, samples))
        if 0 <= sample + _AHEAD < samples:
            link = int64(index.source_last[_sampled(suffixes, sample + _AHEAD, samples)])
            _fetch(corpus[1], link)
            prefetch(sentence.causes.of_tokens, (link,))
        if sample >= 0:
            place = _sampled(suffixes, sample, samples)
            count = _extract(corpus, place, span, sentence, int64(pairs.SEEN), 1.0, pool, count)
    return count, alike


@leaf
def _add_copies(copies: Keys, pool: PhrasePool, ranks: NDArray[np.float64], count: int) -> int:
    for change in range(len(copies)):
        if copies[change]:
            for j in range(LONGEST_PHRASE):
                pool.tokens[count, j] = 0 if j else copies[change]
            for column in range(pool.tallies.shape[1]):
                pool.tallies[count, column] = 0
            ranks[count], count = _FIRST_COPY - change, count + 1
    return count


@leaf
def _rate_copy(is_known: bool, is_changed: bool, out: NDArray[np.float32]) -> None:
    out[f.LEXICAL_FORWARD] = out[f.LEXICAL_BACKWARD] = out[f.MARKS] = out[f.SIGNS] = 0
    out[f.DROPPED] = out[f.INVENTED] = 0
    out[f.COPIED], out[f.COPIED_KNOWN], out[f.COPIED_CHANGED] = 1, is_known, is_changed


@exact
def collect(
    index: Index,
    sentence: SentenceArrays,
    matches: Ids,
    match_scores: NDArray[np.float32],
    draft: tuple[Aligned, Aligned],
) -> PhraseOptions:
    """The sentence's options. `draft` is the sentence with the model's translation, or has no tokens."""
    ids, most = sentence.ids, len(sentence.ids) * (_LONGEST_SOURCE * _KEPT + 3)
    spans, tokens = np.empty((most, 2), np.int32), np.empty((most, LONGEST_PHRASE), np.int64)
    features, orientations = np.empty((most, f.COUNT), np.float32), np.empty((most, 6), np.float32)
    pool = pairs.new_pool(int64(_ROOM))
    roles = np.empty(ROLES, np.int64)
    ranks = np.empty(_ROOM + 3)
    total = 0
    for start in range(len(ids)):
        low = high = int64(0)
        for length in range(1, min(_LONGEST_SOURCE, len(ids) - start) + 1):
            low, high = grow(index, low, high, length - 1, int64(ids[start + length - 1]))
            if length > 1 and low == high and not len(draft[0].ids):
                break
            suffixes, samples = index.source_suffixes[low:high], min(high - low, _SAMPLES)
            extracted, alike = _tally(
                index, sentence, matches, match_scores, draft, (start, length), suffixes, pool
            )
            barred = 0
            for at in range(count := extracted):
                ranks[at] = pairs.rough_score(pool.tallies[at], samples, alike)
                if are_made_up(sentence.digits, pool.tokens[at]):
                    ranks[at], barred = -np.inf, barred + 1
            if length == 1 and (count == barred or samples < _RARE or ids[start] < FIRST_WORD):
                count = _add_copies(sentence.copies[start], pool, ranks, count)
            for _ in range(min(count - barred, _KEPT)):
                at, out = int(ranks[:count].argmax()), features[total]
                out[:], spans[total, 0], spans[total, 1] = 0, start, start + length
                for j in range(LONGEST_PHRASE):
                    tokens[total, j] = pool.tokens[at, j]
                pairs.describe(index, ids[start : start + length], tokens[total], out, roles)
                if at < extracted:
                    occurrences = high - low, pairs.frequency(index, tokens[total])
                    pairs.rate(pool.tallies[at], length, samples, alike, occurrences, out)
                else:
                    _rate_copy(samples > 0, ranks[at] < _FIRST_COPY, out)
                pairs.orient(pool.tallies[at], orientations[total])
                ranks[at], total = -np.inf, total + 1
    return PhraseOptions(
        spans[:total].copy(), tokens[:total].copy(), features[:total].copy(), orientations[:total].copy()
    )
