"""A lattice's own best paths, with no model and no spacing rules."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from latticemt.lattice.arrays import Acceptor

type _Trail = tuple[int, _Trail] | None


class Path(NamedTuple):
    """A complete path of a lattice, with its text and score."""

    text: str
    """The lattice's own words, divided by spaces."""
    score: float
    arcs: list[int]


def best_paths(lattice: Acceptor, most: int) -> Iterator[Path]:
    """The best path of each of the `most` best sequences of words, best first."""
    serial = count(0, -1)  # among equals the newest comes first, and so a path is finished before the next
    heap: list[tuple[float, int, int, int, _Trail]] = [(0.0, 0, 0, 0, None)]
    seen: set[tuple[int, int]] = set()
    while heap and most:
        loss, _, state, words, trail = heapq.heappop(heap)
        if (state, words) in seen:
            continue
        seen.add((state, words))
        if state < 0:
            arcs = []
            while trail:
                arc, trail = trail
                arcs.append(arc)
            arcs.reverse()
            text = " ".join(word for arc in arcs for word in lattice.words(arc))
            yield Path(text, lattice.best_score - loss, arcs)
            most -= 1
            continue
        if (ending := lattice.final_losses.item(state)) < float("inf"):
            heapq.heappush(heap, (loss + ending, next(serial), -1, words, trail))
        for arc in range(lattice.offsets.item(state), lattice.offsets.item(state + 1)):
            longer = words
            for word in lattice.words(arc):
                longer = hash((longer, word))
            more = loss + lattice.losses.item(arc)
            heapq.heappush(heap, (more, next(serial), lattice.targets.item(arc), longer, (arc, trail)))


def tree_of_best(lattice: Acceptor, most: int, like: Acceptor | None = None) -> Acceptor:
    """A lattice of just those paths. Its words come from `like`, if given, which has the same arcs."""
    like = like or lattice
    states: dict[tuple[int, int], int] = {}
    ends: dict[int, float] = {}
    for path in best_paths(lattice, most):
        state = 0
        for arc in path.arcs:
            state = states.setdefault((state, arc), len(states) + 1)
        ends[state] = lattice.finals[lattice.targets[path.arcs[-1]] if path.arcs else 0]
    sources, arcs = np.array(list(states), np.int64).reshape(-1, 2).T.copy()
    columns = sources, np.arange(1, len(arcs) + 1), lattice.scores[arcs], like.text, like.spans[arcs]
    return lattice.with_arcs(*columns, np.array(list(ends)), np.array(list(ends.values())))
