"""Restricting a lattice to the paths on which something occurs often enough."""

import numpy as np

from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.graph import Indices
from latticemt_client.errors import LatticeError


def with_at_least(lattice: Acceptor, counts: Indices, least: int) -> Acceptor | None:
    """The paths whose arcs' `counts` add up to `least` or more, or None if there are none.

    It is the product of `lattice` and an automaton that counts to `least`.
    """
    width, seen = least + 1, np.arange(least + 1)[:, None]
    sources = width * lattice.sources + seen
    targets = width * lattice.targets + np.minimum(seen + counts, least)
    arcs, finals = np.tile(np.arange(lattice.arc_count), width), np.flatnonzero(lattice.finals > -np.inf)
    columns = sources.ravel(), targets.ravel(), lattice.scores[arcs], lattice.text, lattice.spans[arcs]
    try:
        return lattice.with_arcs(*columns, width * finals + least, lattice.finals[finals])
    except LatticeError:
        return None
