"""Joining the pieces of words, across arcs."""

import numpy as np

from latticemt.jit import exact
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.graph import SPACE, Bytes, Indices, Scores, as_array, hash_of
from latticemt.limits import MAX_ARCS
from latticemt_client.errors import TooLargeError

MAX_WORD_BYTES = 4096
_SPARE_ARCS = 500_000
_FINE, _LONG_WORD, _MANY_WORDS = range(3)
_CLOSED = -1
"""In place of a hash: the word before has been written, so a space must come next."""


@exact
def _join(
    offsets: Indices, targets: Indices, finals: Scores, text: Bytes, spans: Indices, most: int
) -> tuple[int, Indices, Indices, Bytes]:
    """A node is a state and the start of a word that is not yet written. Returns the problem, the arcs
    (source, target, old arc or -1, start, end), the final nodes with their states, and the text.
    """
    breaks, goes_on = finals > -np.inf, np.zeros(len(finals), np.bool_)  # what a word can do at a state
    for state in range(len(finals) - 1, -1, -1):
        for arc in range(offsets[state], offsets[state + 1]):
            empty = spans[arc, 0] == spans[arc, 1]
            breaks[state] |= breaks[targets[arc]] if empty else text[spans[arc, 0]] == SPACE
            goes_on[state] |= goes_on[targets[arc]] if empty else text[spans[arc, 0]] != SPACE

    out, written = np.empty(2 * len(text) + 2 * MAX_WORD_BYTES, np.uint8), 0
    arcs, count = np.empty((2 * len(targets) + 2, 5), np.int64), 0
    nodes, numbers, ends = [(0, 0, 0, 0)], {(0, 0): 0}, [(0, 0)]
    node = problem = 0
    while node < len(nodes) and not problem:
        state, key, first, last = nodes[node]
        if first == last and finals[state] > -np.inf:
            ends.append((node, state))
        flushes = last > first and breaks[state]
        for arc in range(offsets[state] - flushes, offsets[state + 1]):
            if arc < offsets[state]:
                arc, target, start, cut, end, following = -1, state, first, last, last, _CLOSED
            else:
                target, piece = targets[arc], text[spans[arc, 0] : spans[arc, 1]]
                spaced = len(piece) > 0 and piece[0] == SPACE
                if (last > first and (spaced or (not len(piece) and not goes_on[target]))) or (
                    key == _CLOSED and not (spaced if len(piece) else breaks[target])
                ):
                    continue
                start, end = written, written + last - first + len(piece)
                if end > len(out):
                    out = np.concatenate((out, np.empty(end, np.uint8)))
                for i in range(start, end):
                    old = first + i - start
                    out[i] = out[old] if old < last else piece[old - last]
                cut, written, following = end, end, 0
                while goes_on[target] and cut > start and out[cut - 1] != SPACE:
                    cut -= 1
                if cut < end:
                    following = np.int64(hash_of(out, cut, end) >> np.uint64(2)) + 1  # type: ignore[assignment]
                if key == _CLOSED and not len(piece):
                    following = _CLOSED
            if end - cut > MAX_WORD_BYTES or count > most or written > 4 * len(text) + 64 * most:
                problem = _LONG_WORD if end - cut > MAX_WORD_BYTES else _MANY_WORDS
                break
            number = numbers.setdefault((target, following), len(nodes))
            if number == len(nodes):
                nodes.append((target, following, cut, end))
            if count == len(arcs):
                arcs = np.concatenate((arcs, arcs))
            arcs[count, 0], arcs[count, 1], arcs[count, 2] = node, number, arc
            arcs[count, 3], arcs[count, 4] = start, cut
            count += 1
        node += 1
    return problem, arcs[:count], np.array(ends)[1:], out[:written]


def joined(lattice: Acceptor) -> Acceptor:
    """A lattice of words, from one whose arcs spell a text with its spaces, and with none between arcs."""
    most = min(MAX_ARCS, _SPARE_ARCS + 4 * lattice.arc_count)
    graph = lattice.offsets, lattice.targets, lattice.finals
    problem, arcs, ends, out = _join(*graph, as_array(lattice.text), lattice.spans, most)
    if problem == _LONG_WORD:
        raise TooLargeError(
            f"pieces join to a word of more than {MAX_WORD_BYTES:,} bytes, which is the limit"
        )
    if problem:
        raise TooLargeError(
            f"joining the pieces of words takes more than {most:,} arcs, the limit; prune them"
        )
    sources, targets, old = arcs[:, :3].T
    scores = np.append(lattice.scores, 0.0)[old]
    endings = ends[:, 0], lattice.finals[ends[:, 1]]
    return lattice.with_arcs(sources, targets, scores, out.tobytes(), arcs[:, 3:], *endings)
