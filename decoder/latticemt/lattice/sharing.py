"""The smallest lattice of some scored texts: they share what they start with, and what they end with."""

from collections.abc import Mapping

import numpy as np

from latticemt.jit import exact
from latticemt.lattice.arrays import Acceptor, assemble, check_size
from latticemt.lattice.graph import NEWLINE, SPACE, Bytes, Indices, Scores, as_array, hash_of


@exact
def _mix(first: np.uint64, second: np.uint64) -> np.uint64:
    value = (first ^ second) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ value >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(32)


@exact
def _tree(text: Bytes, scores: Scores, most: int) -> tuple[Indices, Indices, Scores]:
    """The prefix tree of sorted lines, in which a space ends each word. Each state has the arc into it."""
    parents, spans, finals = np.zeros(most, np.int64), np.zeros((most, 2), np.int64), np.full(most, -np.inf)
    path, count, i, previous = np.zeros(most, np.int64), 1, 0, -1
    for score in scores:
        line = word = i
        depth, shared = 0, previous >= 0
        while text[i] != NEWLINE:
            shared = shared and text[i] == text[previous + i - line]
            if text[i] == SPACE:
                depth += 1
                if not shared:
                    parents[count], spans[count, 0], spans[count, 1] = path[depth - 1], word, i
                    path[depth], count = count, count + 1
                word = i + 1
            i += 1
        finals[path[depth]], previous, i = score, line, i + 1
    return parents[:count], spans[:count], finals[:count]


@exact
def _merge(text: Bytes, parents: Indices, spans: Indices, finals: Scores) -> tuple[Indices, Scores]:
    """For each state, the one that stands for all with the same suffixes, and its best text's score."""
    best = finals.copy()
    for state in range(len(best) - 1, 0, -1):
        best[parents[state]] = max(best[parents[state]], best[state])
    signatures, gains = (finals - best).view(np.uint64), np.empty_like(best)
    for state in range(len(best)):
        signatures[state] = _mix(signatures[state], np.uint64(1))
        gains[state] = best[state] - best[parents[state]]
    same, known = np.zeros(len(best), np.int64), {np.uint64(0): 0}
    for state in range(len(best) - 1, 0, -1):
        same[state] = known.setdefault(signatures[state], state)
        word = hash_of(text, spans[state, 0], spans[state, 1])
        arc = _mix(word, np.uint64(same[state]) << np.uint64(32))
        signatures[parents[state]] += _mix(arc, gains.view(np.uint64)[state])
    return same, best


def from_texts(scores: Mapping[bytes, float]) -> Acceptor:
    """The minimal lattice of one or more scored texts, in which every word is followed by one space."""
    texts = sorted(scores)
    text = b"\n".join(texts) + b"\n"
    words, array = text.count(b" "), as_array(text)
    check_size(words)
    parents, spans, finals = _tree(array, np.array([scores[each] for each in texts]), words + 1)
    same, best = _merge(array, parents, spans, finals)
    best[0] = 0
    stays = same == np.arange(len(same))
    arcs, ends = np.flatnonzero(stays[parents])[1:], np.flatnonzero(stays & (finals > -np.inf))
    gains = best[arcs] - best[parents[arcs]]
    return assemble(parents[arcs], same[arcs], gains, text, spans[arcs], ends, finals[ends] - best[ends], 0)
