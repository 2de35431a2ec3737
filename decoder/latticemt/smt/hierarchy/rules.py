"""A sentence's rules with gaps: extracted from the corpus, and scored as phrase pairs are."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt import features as f
from latticemt.smt import pairs
from latticemt.smt.corpus import ROLES
from latticemt.smt.digits import are_made_up
from latticemt.smt.hashing import Ids, Keys
from latticemt.smt.hierarchy.extraction import ROOM, SPAN, TERMINALS, ExtractedRules, explore, gaps_in, ones
from latticemt.smt.index import LONGEST_PHRASE, Aligned, Index, grow, sides_of
from latticemt.smt.options import SentenceArrays, stands_at

_SCANNED = 300
"""The most occurrences of a rule's first words that are searched for its others."""
_STRIDE = 7919
"""A prime. Stepping by it spreads the first samples over all."""
_KEPT = 6
_LEAST_PROMISE = 0.03
_STACK = 64


class GapRules(NamedTuple):
    """A sentence's scored rules with gaps, as columns. Those of one start and pattern stand together."""

    starts: Keys
    patterns: Keys
    tokens: Keys
    """Padded with 0. Gap `n`, as the source counts them from 0, is `-1 - n`."""
    features: NDArray[np.float32]
    orientations: NDArray[np.float32]
    gap_orientations: Ids


@leaf
def _gather(
    index: Index,
    sentence: SentenceArrays,
    matches: Ids,
    match_scores: NDArray[np.float32],
    draft: tuple[Aligned, Aligned],
    start: int,
    extracted: ExtractedRules,
    scales: NDArray[np.float64],
) -> None:
    """Extract the rules at `start`. `scales` gets, by length, how many occurrences a sample stands for."""
    corpus, ids, low, high = sides_of(index), sentence.ids, int64(0), int64(0)
    for length in range(1, min(TERMINALS, len(ids) - start) + 1):
        if sentence.locked[start + length - 1]:
            break
        low, high = grow(index, low, high, length - 1, int64(ids[start + length - 1]))
        span, scanned = (start, length), min(high - low, _SCANNED)
        if len(draft[0].ids):
            explore(draft, sentence, span, start + 1, int64(pairs.DRAFTED), 1.0, extracted)
        for at in range(len(matches) if scanned else 0):
            for place in range(index.starts[matches[at]], index.starts[matches[at] + 1] - length):
                if stands_at(index.source, place, ids[start : start + length]):
                    weight = np.float64(match_scores[at])
                    explore(corpus, sentence, span, place, int64(pairs.ALIKE), weight, extracted)
        scales[length] = (high - low) / max(scanned, 1)
        for step in range(scanned):
            sample = step * _STRIDE % scanned
            place = int64(index.source_suffixes[low + (2 * sample + 1) * (high - low) // (2 * scanned)])
            explore(corpus, sentence, span, place, int64(pairs.SEEN), 1.0, extracted)


@leaf
def _describe(
    index: Index, ids: Ids, mask: int, tokens: Keys, out: NDArray[np.float32], room: tuple[Ids, Keys, Keys]
) -> int:
    """Fill in what the words of a rule decide. Returns how often its rarest run of target words occurs."""
    sources, targets, roles = room
    length = size = run = 0
    for at in range(SPAN):
        if mask >> at & 1:
            sources[length], length = ids[at], length + 1
    rarest, gap = int64(len(index.target)), 0
    for token in tokens:
        if token > 0:
            targets[size], size = token, size + 1
            continue
        if size > run:
            rarest, run = min(rarest, pairs.frequency(index, targets[run:size])), size
        if token:
            out[f.GAPS], out[f.REORDERED], gap = out[f.GAPS] + 1, token > gap and gap < 0, token
    pairs.describe(index, sources[:length], targets[:size], out, roles)
    return rarest


@exact
def collect(
    index: Index,
    sentence: SentenceArrays,
    matches: Ids,
    match_scores: NDArray[np.float32],
    draft: tuple[Aligned, Aligned],
) -> GapRules:
    """A sentence's rules. `draft` is the sentence aligned with the model's translation, or has no tokens."""
    ids, pool = sentence.ids, pairs.new_pool(int64(ROOM))
    extracted = ExtractedRules(
        pool,
        np.empty(ROOM + 1, np.int32),
        np.zeros((ROOM + 1, 4), np.int32),
        np.empty((4 << SPAN, 3), np.float32),
        np.zeros(1, np.int64),
        np.empty((_STACK, 2), np.int64),
        np.empty((3, 4), np.int64),
    )
    room = np.empty(TERMINALS, np.int32), np.empty(LONGEST_PHRASE, np.int64), np.empty(ROLES, np.int64)
    scales = np.empty(TERMINALS + 1)
    found = [(0, 0, pool.tokens[0], pool.tallies[0], extracted.gap_orientations[0])][:0]
    for start in range(len(ids)):
        pool.slots[:], extracted.size[0] = -1, 0
        extracted.counts[: 4 << min(SPAN, len(ids) - start)] = 0
        _gather(index, sentence, matches, match_scores, draft, start, extracted, scales)
        ranks = np.empty(extracted.size[0])
        for at in range(len(ranks)):
            samples, alike, _ = extracted.counts[extracted.owners[at]]
            ranks[at] = min(pairs.rough_score(pool.tallies[at], int64(samples), np.float64(alike)), 3.0)
        previous = kept = 0
        for at in np.argsort(4.0 * extracted.owners[: len(ranks)] - ranks):
            pattern = int64(extracted.owners[at])
            previous, kept = pattern, kept + 1 if pattern == previous else 1
            if kept > _KEPT or ranks[at] < _LEAST_PROMISE or are_made_up(sentence.digits, pool.tokens[at]):
                continue
            (samples, alike, met) = extracted.counts[pattern]
            mask = pattern >> 2
            scores = np.zeros(f.COUNT + 6, np.float32)
            rarest = _describe(index, ids[start:], mask, pool.tokens[at], scores, room)
            occurrences = max(int64(met * scales[ones(mask & ~(mask + 1))]), 1)
            samples = max(int64(samples), int64(alike > 0))
            counts = occurrences, rarest
            pairs.rate(pool.tallies[at], ones(mask), int64(samples), np.float64(alike), counts, scores)
            pairs.orient(pool.tallies[at], scores[f.COUNT :])
            scores[f.END_GAPS] = scores[f.GAPS] - gaps_in(mask)
            gap_orientations = extracted.gap_orientations[at].copy()
            found.append((start, pattern, pool.tokens[at].copy(), scores, gap_orientations))
    rules = GapRules(
        np.empty(len(found), np.int64),
        np.empty(len(found), np.int64),
        np.empty((len(found), LONGEST_PHRASE), np.int64),
        np.empty((len(found), f.COUNT), np.float32),
        np.empty((len(found), 6), np.float32),
        np.empty((len(found), 4), np.int32),
    )
    for at, (start, pattern, tokens, scores, gap_orientations) in enumerate(found):
        rules.starts[at], rules.patterns[at] = start, pattern
        for i in range(f.COUNT):
            rules.features[at, i] = scores[i]
        for i in range(LONGEST_PHRASE):
            rules.tokens[at, i] = tokens[i]
        for i in range(6):
            rules.orientations[at, i] = scores[f.COUNT + i]
        for i in range(4):
            rules.gap_orientations[at, i] = gap_orientations[i]
    return rules
