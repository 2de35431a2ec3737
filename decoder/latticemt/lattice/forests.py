"""Expanding a forest to a lattice, its best derivations first.

A state is a sequence of symbols (nodes and phrases) that some derivation starts with, and every path
to it spells a text of that sequence. An edge leads from the sequence that ends in its parts to the one
that ends in its node. So derivations share what they start with, and a forest that is a lattice already
gives one arc for each edge.
"""

import heapq
from typing import NamedTuple

import numpy as np

from latticemt.jit import exact
from latticemt.lattice.arrays import Acceptor, assemble
from latticemt.lattice.graph import Indices, Scores, as_array, line_spans
from latticemt.limits import FOREST_ARCS, MAX_ARCS
from latticemt_client.errors import LatticeError, TooLargeError


class Forest(NamedTuple):
    """A hypergraph of derivations. Nodes come after those that they use, and the last is the goal."""

    edges: Indices
    """Node `n` has the edges from `edges[n]` up to `edges[n + 1]`."""
    starts: Indices
    """Likewise, each edge's `parts`."""
    parts: Indices
    """A node, or `-1 - n` for phrase `n`."""
    scores: Scores


@exact
def _inside(forest: Forest) -> tuple[Scores, Indices, float]:
    """Each edge's loss against its node's best, each node's best edge, and the best derivation's size."""
    edges, starts, parts, scores = forest
    best, sizes = np.full(len(edges) - 1, -np.inf), np.zeros(len(edges) - 1)
    losses, choices = scores.copy(), np.full(len(edges) - 1, -1)
    for node in range(len(best)):
        for edge in range(edges[node], edges[node + 1]):
            size = 1.0
            for part in parts[starts[edge] : starts[edge + 1]]:
                losses[edge] += best[part] if part >= 0 else 0
                size += sizes[part] if part >= 0 else 1
            if losses[edge] > best[node]:
                best[node], choices[node], sizes[node] = losses[edge], edge, size
        for edge in range(edges[node], edges[node + 1]):
            losses[edge] = best[node] - losses[edge]
    return losses, choices, sizes[-1]


@exact
def _expand(forest: Forest, losses: Scores, choices: Indices, most: int, threshold: float) -> Indices:
    edges, starts, parts, _ = forest
    states = {(0, len(choices) - 1): 1}
    arcs, count = [(0, 0, 0, 0)][:0], 2
    new = [(0.0, 0, 1, len(choices) - 1)]  # nodes whose best edge is yet to be followed
    others = [(0.0, 0, 0, 0)][:0]
    while new or (others and len(arcs) < most):
        if new:
            loss, state, end, node = new.pop()
            edge = choices[node]
            for other in range(edges[node], edges[node + 1]):
                if len(others) > 16 * most:
                    break
                if other != edge and loss + losses[other] < threshold:
                    heapq.heappush(others, (loss + losses[other], state, end, other))
        else:
            loss, state, end, edge = heapq.heappop(others)
        phrase = -1
        for place in range(starts[edge], starts[edge + 1]):
            part = parts[place]
            if part >= 0:
                after = states.setdefault((state, part), count)
                if after == count:
                    new.append((loss, state, after, part))
            elif place == starts[edge + 1] - 1:
                phrase = -1 - part
                break
            else:
                after = count
                arcs.append((state, after, -1 - part, -1))
            state, count = after, count + (after == count)
        arcs.append((state, end, phrase, edge))
        if len(arcs) > most + 2 * FOREST_ARCS:  # one derivation is too large to finish
            break
    return np.array(arcs)


def arcs_of(forest: Forest, most: int, threshold: float = np.inf) -> Indices:
    """The arcs, about `most` at most, of the derivations within `threshold` of the best: from state 0 to 1.

    Each has a source, a target, a phrase and an edge. Either of the last two may be -1.
    """
    losses, choices, size = _inside(forest)
    if choices[-1] < 0:
        raise LatticeError("the last node, which is the goal, has no derivation")
    if not size <= 2 * most:
        raise TooLargeError(
            f"the forest's best derivation alone has more than {2 * most:,} parts, which is the limit; "
            "look for nodes that use one node several times"
        )
    return _expand(forest, losses, choices, most, threshold)


def expand(forest: Forest, phrases: bytes) -> Acceptor:
    """A forest's lattice, of about `FOREST_ARCS` arcs at most or one an edge. `phrases` has one a line."""
    most = min(max(FOREST_ARCS, len(forest.scores)), MAX_ARCS - 2 * FOREST_ARCS)
    sources, targets, words, edges = arcs_of(forest, most).T
    spans = line_spans(as_array(phrases + b"\n"))[words]
    scores = np.append(forest.scores, 0.0)[edges]
    return assemble(sources, targets, scores, phrases, spans, np.array([1]), np.zeros(1), 0)
