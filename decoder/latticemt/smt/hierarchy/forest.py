"""Turning the chart's edges into a forest, and expanding that to a graph of translation options."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.lattice.arrays import assemble
from latticemt.lattice.forests import Forest, arcs_of
from latticemt.smt import features as f
from latticemt.smt.context import Context
from latticemt.smt.graphs import Decoded, Graph
from latticemt.smt.hashing import Keys
from latticemt.smt.hierarchy import chart
from latticemt.smt.hierarchy.grammar import CLOSE, grammar_of
from latticemt.smt.hierarchy.items import START
from latticemt.smt.hierarchy.rules import GapRules
from latticemt.smt.options import PhraseOptions, SentenceArrays
from latticemt.text.tokenizer import RIGHT
from latticemt_client.errors import LatticeError

_ARCS_A_POP_AND_WORD = 0.8
_THRESHOLD = 2.0


@exact
def _runs(tokens: Keys) -> tuple[Keys, Keys]:
    """The runs of words between gaps, after an empty one; and the first run of each rule."""
    runs = np.zeros((3 * len(tokens) + 1, tokens.shape[1]), np.int64)
    firsts = np.empty(len(tokens), np.int64)
    count = 1
    for rule in range(len(tokens)):
        firsts[rule], size = count, 0
        for token in tokens[rule]:
            if token > 0:
                count += not size
                runs[count - 1, size], size = token, size + 1
            else:
                size = 0
    return runs[:count], firsts


@exact
def _parts(columns: Keys, tokens: Keys, firsts: Keys) -> tuple[Keys, Keys]:
    """A forest's `starts` and `parts`."""
    starts, parts, count = np.zeros(len(columns) + 1, np.int64), np.empty(5 * len(columns), np.int64), 0
    for edge in range(len(columns)):
        rule = columns[edge, 1]
        run, previous = firsts[rule], -1
        for token in tokens[rule]:
            if not token:
                break
            if token < 0 and columns[edge, 1 - token] != START:
                parts[count], count = columns[edge, 1 - token], count + 1
            elif token > 0 > previous:
                parts[count], count, run = -1 - run, count + 1, run + 1
            previous = token
        starts[edge + 1] = count
    return starts, parts[:count]


def decoder(
    context: Context,
    options: PhraseOptions,
    rules: GapRules,
    sentence: SentenceArrays,
    word: Callable[[int], str],
) -> Callable[[NDArray[np.float32], int], Decoded]:
    """A sentence's decoder. An option is a run of a rule's words; an edge's last arc has all its features."""
    grammar = grammar_of(options, rules, sentence)
    runs, firsts = _runs(grammar.tokens)
    lasts = grammar.tokens[np.arange(len(firsts)), np.count_nonzero(grammar.tokens, 1) - 1]
    distinct, inverse = np.unique(lasts, return_inverse=True)
    glued = np.array([token > 0 and word(token).endswith(RIGHT) for token in distinct.tolist()])[inverse]

    def decode(weights: NDArray[np.float32], pops: int) -> Decoded:
        edges = chart.decode(context, grammar, glued, weights, pops)
        if CLOSE not in edges.columns[-1:, 1]:
            raise LatticeError("no rules cover the whole sentence; check that its zones do not overlap")
        order = np.argsort(edges.columns[:, 0], kind="stable")
        columns = edges.columns[order]
        bounds = np.append(0, np.cumsum(np.bincount(columns[:, 0])))
        forest = Forest(bounds, *_parts(columns, grammar.tokens, firsts), edges.scores[order])
        arcs = arcs_of(forest, int(_ARCS_A_POP_AND_WORD * pops * len(sentence.ids)), _THRESHOLD)
        scores = np.append(forest.scores, 0.0)[arcs[:, 3]]
        lattice = assemble(arcs[:, 0], arcs[:, 1], scores, b"", arcs[:, 2:], np.array([1]), np.zeros(1), 0)
        chosen, ending = lattice.spans[:, 1], np.flatnonzero(lattice.spans[:, 1] >= 0)
        features = np.zeros((len(chosen), f.COUNT), np.float32)
        features[ending] = grammar.features[columns[chosen[ending], 1]]
        features[ending, : f.CONTEXTUAL] = edges.features[order[chosen[ending]]]
        choices = np.maximum(lattice.spans[:, 0], 0)
        graph = Graph(lattice.sources, lattice.targets, choices, lattice.scores, features)
        return Decoded(graph, runs, np.zeros((len(runs), f.COUNT), np.float32))

    return decode
