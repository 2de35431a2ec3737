"""The constraint that a text be a path of a lattice. It determinizes the lattice lazily, over tokens."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any

import numba
import numpy as np

from latticemt.lattice.arrays import EMPTY
from latticemt.search import determinization
from latticemt.search.automaton import ENTRY, new_automaton, with_room
from latticemt.search.constraint import Expansion, Reading, State
from latticemt.search.tables import TableFullError, new_hash_map, rehash
from latticemt.search.units import UnitGraph


@cache
def _compiled_expand() -> Callable[..., tuple[int, int, int]]:
    """`determinization.expand` without the check of argument types, which costs as much as a usual call."""
    examples = new_automaton(EMPTY, 0.0), np.frombuffer(b"", ENTRY), 0, 0.0, 0, 0
    rehash(new_hash_map(1), new_hash_map(1))  # so that warming up with a small lattice compiles it too
    kernel: Any = determinization.expand
    compiled: Callable[..., tuple[int, int, int]] = kernel.compile(tuple(map(numba.typeof, examples)))
    return compiled


class LatticePaths:
    """The constraint that accepts the paths of a lattice.

    A state stands for a token prefix's entries: every position of the lattice that spells it. Entries
    that lose more than `slack` against their state's best are dropped. Each position keeps `nbest` texts.
    """

    def __init__(
        self,
        graph: UnitGraph,
        end: int,
        slack: float,
        nbest: int,
        tokenized: bool,
        accepts: Callable[[str], bool] | None = None,
    ) -> None:
        self._graph, self._end, self._slack, self._nbest = graph, end, slack, nbest
        self._tokenized, self._accepts, self._expand = tokenized, accepts, _compiled_expand()
        self.start: State = 0.0, b"", 0, None, 0
        """A state is a loss, a packed table of entries, its first one, its future, and its most tokens."""

    def expand(self, state: State) -> Expansion:
        best, packed, first, _, _ = state
        graph, limit = self._graph, best + self._slack + 1e-9 * (1 + best)
        arguments = np.frombuffer(packed, ENTRY), first, limit, self._nbest, self._end
        while True:
            try:
                requests, choices, entries = self._expand(graph.automaton, *arguments)
            except TableFullError:
                graph.automaton = with_room(graph.automaton)
                continue
            if not requests:
                break
            graph.answer_requests(requests)
        packed = graph.automaton.entries[: entries + 1].tobytes()
        return Expansion(
            [
                (token, loss, (loss, packed, first, future, most))
                for loss, token, first, _, future, most in graph.automaton.choices[1 : choices + 1].tolist()
            ]
        )

    def readings(self, state: State, tokens: Sequence[int]) -> Sequence[Reading]:
        entries, number = np.frombuffer(state[1], ENTRY), state[2]
        readings = []
        while number:
            loss, _, before, unit, *_, number = entries.item(number)
            readings.append(Reading(self._text(before, unit), loss))
        return [each for each in readings if self._accepts is None or self._accepts(each.text)]

    def tokens_to_come(self, state: State) -> int:
        return int(state[4])

    def future(self, state: State) -> Hashable:
        future: Hashable = state[3]
        return future

    def _text(self, before: int, unit: int) -> str:
        parts: list[str] = []
        while unit:
            parts.append(self._graph.text(unit, self._tokenized))
            before, unit = self._graph.automaton.paths.item(before)
        return " ".join(reversed(parts))
