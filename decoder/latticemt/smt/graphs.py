"""What a decoder gives: a graph of options, and the lattice that spells it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.lattice.arrays import Acceptor, assemble
from latticemt.smt.hashing import Keys
from latticemt.text.spacing import GLUE
from latticemt.text.tokenizer import MARKS, RIGHT, spell

_SPACED, _GLUED, _FIRST = range(3)


class Graph(NamedTuple):
    """A decoder's search graph, from state 0 to the last arc's target. An arc follows all that lead to it."""

    sources: Keys
    targets: Keys
    options: Keys
    scores: NDArray[np.float64]
    features: NDArray[np.float32]
    """What each arc adds to the first features of its option."""


class Decoded(NamedTuple):
    """A search graph, with the translation options that its arcs name."""

    graph: Graph
    tokens: Keys
    """Each option's, padded with 0. An option may have none."""
    features: NDArray[np.float32]

    def pruned(self, threshold: float, scale: float = 1.0) -> Acceptor:
        """A lattice with no text: an arc's span holds its option."""
        graph = self.graph
        return assemble(
            *graph[:2], graph.scores * scale, b"", graph.options[:, None], graph.targets[-1:], np.zeros(1), 0
        ).pruned(threshold)


def with_texts(lattice: Acceptor, texts: Sequence[str], choices: Keys) -> Acceptor:
    """`choices` has the number of each arc's text."""
    encoded = list(map(str.encode, texts))
    bounds = np.cumsum([0, *map(len, encoded)])
    return replace(lattice, text=b"".join(encoded), spans=np.stack([bounds[choices], bounds[choices + 1]], 1))


@exact
def _starts(sources: Keys, targets: Keys, endings: Keys) -> Keys:
    """How each arc's text starts. `endings` says how it ends, and is negative if there is none."""
    states = np.full(targets.max() + 1, _FIRST)
    for arc in range(len(sources)):
        states[targets[arc]] = endings[arc] if endings[arc] >= 0 else states[sources[arc]]
    return states[sources]


def worded(
    lattice: Acceptor,
    phrase: Callable[[int], list[str]],
    opening: Callable[[Sequence[str]], list[str]],
    write: Callable[[Sequence[str], bool], str],
) -> Acceptor:
    """Give words to what `Decoded.pruned` returns. `write` is told whether no space may stand before them."""
    options, inverse = np.unique(lattice.spans[:, 0], return_inverse=True)
    phrases = list(map(phrase, options.tolist()))
    endings = np.array([each[-1].endswith(RIGHT) if each else -1 for each in phrases], np.int64)
    codes = 3 * inverse + _starts(lattice.sources, lattice.targets, endings[inverse])
    used, choices = np.unique(codes, return_inverse=True)
    texts = [
        write(opening(phrases[at]) if start == _FIRST else phrases[at], start == _GLUED)
        if phrases[at]
        else ""
        for at, start in (divmod(code, 3) for code in used.tolist())
    ]
    return replace(with_texts(lattice, texts, choices), tuned=True)


def _finished(phrase: Sequence[str], glued: bool) -> str:
    text = spell(phrase).strip(MARKS)
    return GLUE + text.lstrip() if glued or text[0] != " " else text


def spelled(
    lattice: Acceptor, phrase: Callable[[int], list[str]], opening: Callable[[Sequence[str]], list[str]]
) -> Acceptor:
    """Give finished text to what `Decoded.pruned` returns."""
    return replace(worded(lattice, phrase, opening, _finished), verbatim=True, glued=True)
