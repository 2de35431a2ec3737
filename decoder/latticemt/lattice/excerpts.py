"""The part of a lattice that is worth showing: the chosen path, its own best, and the next best that fit."""

import heapq
import math
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from latticemt.lattice import shapes
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.ranking import best_paths
from latticemt.text.spacing import GLUE
from latticemt_client.results import Arc, LatticeExcerpt

_MOST_TEXTS = 15
_LONGEST_PATH = 1000


class Selection(NamedTuple):
    """The arcs of a lattice to show, and those of them that lie on its two marked paths."""

    best_text: str
    best: set[int]
    chosen: set[int]
    shown: set[int]


def _letters(words: Sequence[str]) -> str:
    bare = (word[1] if len(word) == 3 and word[::2] == "@@" else word for word in words)
    return "".join("".join(bare).replace(GLUE, "").split())


def _path_of(lattice: Acceptor, text: str, fold: Callable[[str], str]) -> list[int]:
    """The arcs of the best path that spells `text`, spaces aside, once `fold` has been applied to both."""
    wanted = fold(_letters(text.split()))
    heap: list[tuple[float, int, int, tuple[int, ...]]] = [(0.0, 0, 0, ())]
    seen: set[tuple[int, int]] = set()
    while heap:
        loss, state, place, arcs = heapq.heappop(heap)
        if state < 0:
            return list(arcs)
        if (state, place) in seen:
            continue
        seen.add((state, place))
        if place == len(wanted) and lattice.finals[state] > -math.inf:
            heapq.heappush(heap, (loss + lattice.final_losses[state], -1, place, arcs))
        for arc in range(lattice.offsets[state], lattice.offsets[state + 1]):
            if wanted.startswith(letters := fold(_letters(lattice.words(arc))), place):
                more = loss + lattice.losses[arc]
                heapq.heappush(heap, (more, lattice.targets[arc], place + len(letters), (*arcs, arc)))
    return []


def path_of(lattice: Acceptor, text: str) -> list[int]:
    """The arcs of the best path that spells `text`, spaces aside, and if need be case too; or else none."""
    lattice = shapes.unescaped(lattice)
    return _path_of(lattice, text, str) or _path_of(lattice, text, str.upper)


def select_arcs(lattice: Acceptor, translation: str, most: int) -> Selection:
    """Past `most` arcs, only the best path, that of `translation`, and the next best texts that fit."""
    paths = best_paths(lattice, max(_MOST_TEXTS, most // 3))
    first = next(paths)
    best = set(first.arcs[:_LONGEST_PATH])
    chosen = set(path_of(lattice, translation)[:_LONGEST_PATH] if translation else ())
    shown = set(range(lattice.arc_count)) if lattice.arc_count <= most else best | chosen
    for path in islice(paths, 0 if len(shown) >= min(most, lattice.arc_count) else None):
        if len(wider := shown.union(path.arcs)) <= most:
            shown = wider
    return Selection(first.text, best, chosen, shown)


def _readable(words: Sequence[str]) -> str:
    return " ".join(words).replace(f" {GLUE}", "").replace(GLUE, "")


def excerpt_of(lattice: Acceptor, source: str, translation: str, most: int) -> LatticeExcerpt:
    """What `select_arcs` shows of the lattice of `source`, with one final state, and states in a row."""
    whole = shapes.with_one_end(shapes.unescaped(lattice))
    _, best, chosen, shown = select_arcs(whole, translation, most)
    ends = {arc: (whole.sources.item(arc), whole.targets.item(arc)) for arc in sorted(shown)}
    states = sorted({state for pair in ends.values() for state in pair})
    number = {state: at for at, state in enumerate(states)}
    arcs = [
        Arc(
            number[start],
            number[end],
            _readable(whole.words(arc)),
            whole.scores.item(arc),
            chosen=arc in chosen,
            best=arc in best,
        )
        for arc, (start, end) in ends.items()
    ]
    return LatticeExcerpt(source, arcs, whole.arc_count)
