"""How far a domain's corpus supports each word of a translation."""

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt.hashing import Ids, Keys, Table, find, mix
from latticemt.smt.index import Index, narrow

NAMES = (
    "log_count",
    "log_count_with_next",
    "log_count_with_previous",
    "known_onward",
    "known_backward",
    "is_unknown",
    "stem_given_source",
    "source_given_stem",
    "log_links",
    "form_given_source",
    "best_match_with_word",
    "best_match_with_neighbours",
    "matches_with_word",
    "matches_with_neighbours",
    "matches_for_word",
    "matches_against_word",
)
"""The last two count only the close matches that have the source word which it translates."""
_COUNT, _NEXT, _PREVIOUS, _ONWARD, _BACKWARD, _UNKNOWN, _STEM, _SOURCE, _LINKS, _FORM = range(10)
_BEST, _BEST_PAIRS, _SHARE, _SHARE_PAIRS, _FOR, _AGAINST = range(10, len(NAMES))
_WIDTH, _LONGEST = len(NAMES), 4
_SHARPNESS, _PRIOR = 6.0, 5.0
"""A match weighs `exp(sharpness * score)`, and the prior is the weight of having none."""


@leaf
def _first(table: Table, source: int, target: int) -> float:
    return float(table[find(table, mix(mix(0, source), target))]["first"])


@leaf
def _count_ngrams(index: Index, ids: Ids, rows: NDArray[np.float64]) -> None:
    for place, word in enumerate(ids):
        is_known = word < len(index.target_buckets) - 1
        low = int64(index.target_buckets[word] if is_known else 0)
        high = int64(index.target_buckets[word + 1] if is_known else 0)
        rows[place, _COUNT], rows[place, _UNKNOWN] = np.log1p(high - low), high == low
        for depth in range(1, _LONGEST + 1):
            if high == low:
                break
            last = place + depth - 1
            rows[place, _ONWARD], rows[last, _BACKWARD] = depth, max(rows[last, _BACKWARD], depth)
            if depth == 2:
                rows[place, _NEXT] = rows[last, _PREVIOUS] = np.log1p(high - low)
            if last + 1 == len(ids):
                break
            low, high = narrow(index.target, index.target_suffixes, low, high, depth, int64(ids[last + 1]))


@leaf
def _weigh_matches(
    index: Index, matches: Ids, scores: NDArray[np.float32], ids: Ids, source: int, row: NDArray[np.float64]
) -> None:
    """For the word in the middle of three `ids`, which translates the id `source`."""
    total = relevant = _PRIOR
    for at, match in enumerate(matches):
        start, end = index.starts[match], index.starts[match + 1] - 1
        has_source = has_word = has_previous = has_next = False
        for place in range(start, end):
            has_source |= index.source[place] == source
        for place in range(index.source_first[start - 1] + 1, index.source_first[end]):
            if index.target[place] == ids[1]:
                has_word = True
                has_previous |= index.target[place - 1] == ids[0]
                has_next |= index.target[place + 1] == ids[2]
        weight, pairs = np.exp(_SHARPNESS * scores[at]), 0.5 * has_previous + 0.5 * has_next
        row[_BEST] = max(row[_BEST], has_word * scores[at])
        row[_BEST_PAIRS] = max(row[_BEST_PAIRS], pairs * scores[at])
        row[_SHARE] += has_word * weight
        row[_SHARE_PAIRS] += pairs * weight
        row[_FOR if has_word else _AGAINST] += has_source * weight
        total, relevant = total + weight, relevant + has_source * weight
    for column in range(_SHARE, _WIDTH):
        row[column] /= total if column < _FOR else relevant


@exact
def support_of(
    index: Index,
    matches: Ids,
    scores: NDArray[np.float32],
    sources: Ids,
    source_stems: Keys,
    ids: Ids,
    stems: Keys,
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The features of each word, and for each source word the likeliest translation that the text has of it.

    `ids` has a boundary at each end.
    """
    rows, covered, totals = np.zeros((len(ids), _WIDTH)), np.zeros(len(sources)), np.empty(len(sources))
    _count_ngrams(index, ids, rows)
    for place, stem in enumerate(source_stems):
        totals[place] = _first(index.stem_links, stem, int64(-1)) + 1
    for at, stem in enumerate(stems):
        row, own, best, source = rows[at + 1], _first(index.stem_links, int64(-1), stem) + 1, 0.0, int64(-2)
        for place, word in enumerate(sources):
            links = _first(index.stem_links, source_stems[place], stem)
            share = links / totals[place]
            covered[place], row[_STEM] = max(covered[place], share), max(row[_STEM], share)
            row[_SOURCE] = min(1.0, row[_SOURCE] + links / own)
            if links * share > best:
                best, source, row[_LINKS] = links * share, int64(word), np.log1p(links)
            if word > 0:
                row[_FORM] = max(row[_FORM], _first(index.lexicon, int64(word), int64(ids[at + 1])))
        _weigh_matches(index, matches, scores, ids[at : at + 3], source, row)
    return rows[1:-1], covered
