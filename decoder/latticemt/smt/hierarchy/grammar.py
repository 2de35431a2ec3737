"""A sentence's phrase pairs and rules as one table, and the spans that each applies to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt import features as f
from latticemt.smt.hashing import Ids, Keys
from latticemt.smt.hierarchy.extraction import LEADING, SPAN, TRAILING, width
from latticemt.smt.hierarchy.rules import GapRules
from latticemt.smt.index import ID_BITS, LONGEST_PHRASE
from latticemt.smt.options import PhraseOptions, SentenceArrays

JOIN, CLOSE = 0, 1
"""The first two rules: one thing after another, and the end of the sentence."""


class Grammar(NamedTuple):
    """The rules of one sentence, with the spans where they apply."""

    tokens: Keys
    features: NDArray[np.float32]
    orientations: NDArray[np.float32]
    gap_orientations: Ids
    groups: Keys
    """Rules with one source side: the first, and the end."""
    uses: Keys
    """A span's start and end, a group, and the start and end of two gaps (0 for none). In order of spans."""
    cells: Keys
    """For a start and an end, the first of its `uses` and their end."""
    allowed: NDArray[np.bool_]
    """Which spans cross no boundary of a zone."""
    zones: NDArray[np.bool_]
    ordered: Keys
    """For each place, how many tokens before it must keep their order."""


@leaf
def keeps_order(grammar: Grammar, rule: int, use: Keys) -> bool:
    latest = -1
    for token in grammar.tokens[rule]:
        start, end = (token >> ID_BITS) - 1, token >> ID_BITS
        if token < 0:
            start, end = use[1 - 2 * token], use[2 - 2 * token]
        if end and grammar.ordered[end] > grammar.ordered[start]:
            if start < latest:
                return False
            latest = start
    return True


@exact
def _uses(starts: Keys, patterns: Keys, first_group: int, allowed: NDArray[np.bool_], zones: Keys) -> Keys:
    """The spans where each group applies. A rule takes words of a zone only if it lies wholly in it."""
    rows, length, gaps = [(0, 0, 0, 0, 0, 0, 0)][:0], len(allowed) - 1, np.zeros(8, np.int64)
    for group in range(len(starts)):
        start, pattern, mask = starts[group], patterns[group], patterns[group] >> 2
        end, leading, trailing = start + width(mask), pattern & LEADING, int64(pattern & TRAILING > 0)
        for first in range(max(0, end - SPAN) if leading else start, start + 1 - leading):
            for last in range(end + trailing, (min(length, first + SPAN) if trailing else end) + 1):
                count, was_gap, fits = 0, False, allowed[first, last]
                gaps[:] = 0
                for place in range(first, last + 1):
                    is_gap = place < last and not (start <= place < end and mask >> place - start & 1)
                    if is_gap != was_gap:
                        gaps[count], count, was_gap = place, count + 1, is_gap
                    for zone in zones[: 0 if is_gap or place == last else len(zones)]:
                        fits &= not zone[0] <= place < zone[1] or zone[0] <= first < last <= zone[1]
                if fits:
                    rows.append((first, last, first_group + group, gaps[0], gaps[1], gaps[2], gaps[3]))
    out = np.empty((len(rows), 7), np.int64)
    for at, row in enumerate(rows):
        for column in range(7):
            out[at, column] = row[column]
    return out


def _group_starts(*columns: NDArray[np.integer]) -> Keys:
    return np.flatnonzero(np.any([np.diff(each, prepend=-1) for each in columns], 0))


def grammar_of(options: PhraseOptions, rules: GapRules, sentence: SentenceArrays) -> Grammar:
    size = len(sentence.ids) + 1
    allowed = np.ones((size, size), np.bool_)
    zones = np.zeros((size, size), np.bool_)
    (starts, ends) = np.ogrid[:size, :size]
    for start, end in sentence.zones.tolist():
        allowed &= ~((starts < start) & (start < ends) & (ends < end))
        allowed &= ~((start < starts) & (starts < end) & (end < ends))
        zones[start, end] = True

    plain, gapped = _group_starts(*options.spans.T), _group_starts(rules.starts, rules.patterns)
    count = 2 + len(options.spans)
    bounds = np.concatenate([[JOIN, CLOSE], 2 + plain, count + gapped, [count + len(rules.starts)]])
    uses = np.zeros((len(plain), 7), np.int64)
    uses[:, :2], uses[:, 2] = options.spans[plain], 2 + np.arange(len(plain))
    more = _uses(rules.starts[gapped], rules.patterns[gapped], 2 + len(plain), allowed, sentence.zones)
    uses = np.concatenate([uses[allowed[uses[:, 0], uses[:, 1]]], more])
    keys = uses[:, 0] * size + uses[:, 1]
    offsets = np.append(0, np.cumsum(np.bincount(keys, minlength=size * size)))

    fixed = np.zeros((2, LONGEST_PHRASE), np.int64)
    fixed[JOIN, :2], fixed[CLOSE, 0] = (-1, -2), -1
    return Grammar(
        np.concatenate([fixed, options.tokens, rules.tokens]),
        np.concatenate([np.zeros((2, f.COUNT), np.float32), options.features, rules.features]),
        np.concatenate([np.zeros((2, 6), np.float32), options.orientations, rules.orientations]),
        np.concatenate([np.full((count, 4), f.MONOTONE, np.int32), rules.gap_orientations]),
        np.stack([bounds[:-1], bounds[1:]], 1),
        uses[np.argsort(keys, kind="stable")],
        np.stack([offsets[:-1], offsets[1:]], 1).reshape(size, size, 2),
        allowed,
        zones,
        np.append(0, np.cumsum(sentence.ordered)),
    )
