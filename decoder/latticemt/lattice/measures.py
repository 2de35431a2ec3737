"""How large and how rich a lattice is."""

from typing import NamedTuple

import numpy as np

from latticemt.jit import exact
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.graph import Indices, Scores
from latticemt.lattice.phrases import lines


class Measures(NamedTuple):
    """The statistics of one lattice."""

    states: int
    arcs: int
    epsilon_arcs: int
    words: int
    """On all arcs."""
    best_path_words: int
    log10_paths: float
    best_score: float


@exact
def _log_paths(offsets: Indices, targets: Indices, finals: Scores) -> float:
    logs = np.full(len(finals), -np.inf)
    for state in range(len(finals) - 1, -1, -1):
        logs[state] = 0.0 if finals[state] > -np.inf else -np.inf
        for target in targets[offsets[state] : offsets[state + 1]]:
            logs[state] = np.logaddexp(logs[state], logs[target])
    return float(logs[0] / np.log(10))


def measure(lattice: Acceptor) -> Measures:
    text = lines(lattice)
    empty = text.split(b"\n")[:-1].count(b"")
    return Measures(
        lattice.state_count,
        lattice.arc_count,
        empty,
        text.count(b" ") + lattice.arc_count - empty,
        len(lattice.best_words()),
        _log_paths(lattice.offsets, lattice.targets, lattice.finals),
        lattice.best_score,
    )
