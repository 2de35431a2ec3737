"""The constraint that a text be a path of a lattice. It determinizes the lattice lazily, over tokens."""

import heapq
import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import itemgetter

from latticemt.search.constraint import Expansion, Reading, State
from latticemt.search.units import Position, Unit, UnitGraph

type _Path = tuple[float, int, _Path | None, Unit | None]
"""A path to a place: its loss, a hash of its text, the path before its last unit, and that unit."""

type _Entry = tuple[tuple[int, ...], Position, list[_Path]]
"""The tokens still to be read before a place, that place, and the best paths there with distinct texts."""


class LatticePaths:
    """The constraint that accepts the paths of a lattice.

    A state is a token prefix's loss and its entries: every position of the lattice that spells it. Entries
    that lose more than `slack` against their state's best are dropped. Each keeps `nbest` texts.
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
        self._tokenized, self._accepts = tokenized, accepts
        self.start: State = 0.0, [((), graph.start, [(0.0, 0, None, None)])]

    def expand(self, state: State) -> Expansion:
        best, entries = state
        limit = best + self._slack + 1e-9 * (1 + best)
        following: dict[int, list[_Entry]] = {}
        losses: dict[int, float] = {}
        arrived: dict[Position, list[_Path]] = {}
        waiting: list[tuple[tuple[int, int], int, Position]] = []
        endings: list[_Path] = []

        def offer(tokens: tuple[int, ...], place: Position, paths: list[_Path]) -> None:
            if tokens:
                token, loss = tokens[0], paths[0][0] + place.loss
                if token not in following:
                    following[token], losses[token] = [], loss
                elif loss < losses[token]:
                    losses[token] = loss
                following[token].append((tokens[1:], place, paths))
            elif place in arrived:
                arrived[place] = self._best(arrived[place] + paths)
            else:
                arrived[place] = paths
                heapq.heappush(waiting, (place.order, len(arrived), place))

        for entry in self._merged(entries):
            offer(*entry)
        # In order of place, because a unit with no tokens leads straight to a later place.
        while waiting:
            place = heapq.heappop(waiting)[2]
            paths = arrived[place]
            room = limit - paths[0][0]
            if place.end_loss <= room and place.end_loss < math.inf:
                endings += [(loss + place.end_loss, *rest) for loss, *rest in paths]  # type: ignore[misc]
            for unit in self._graph.units(place):
                if unit.future_cost > room:
                    break
                longer: list[_Path] = [(p[0] + unit.loss, hash((p[1], unit.text)), p, unit) for p in paths]
                offer(unit.tokens, unit.place, longer)
        choices: list[tuple[int, float, State]] = [
            (token, loss, (loss, following[token])) for token, loss in losses.items()
        ]
        if endings:
            endings = self._best(endings)
            choices.append((self._end, endings[0][0], endings))
        return Expansion(choices)

    def readings(self, state: State, tokens: Sequence[int]) -> Sequence[Reading]:
        readings = (Reading(self._text(path), path[0]) for path in state)
        return [each for each in readings if self._accepts is None or self._accepts(each.text)]

    def tokens_to_come(self, state: State) -> int:
        return int(max(len(tokens) + place.most_tokens for tokens, place, _ in state[1]))

    def future(self, state: State) -> Hashable:
        entries: list[_Entry] = state[1]
        return min(entries, key=lambda entry: entry[2][0][0] + entry[1].loss)[:2]

    def _merged(self, entries: list[_Entry]) -> Iterable[_Entry]:
        if len(entries) == 1:
            return entries
        merged: dict[tuple[tuple[int, ...], Position], list[_Path]] = {}
        for tokens, place, paths in entries:
            merged.setdefault((tokens, place), []).extend(paths)
        return [(tokens, place, self._best(paths)) for (tokens, place), paths in merged.items()]

    def _best(self, paths: list[_Path]) -> list[_Path]:
        if len(paths) == 1:
            return paths
        if self._nbest == 1:
            return [min(paths, key=itemgetter(0))]
        distinct: dict[int, _Path] = {}
        for path in sorted(paths, key=itemgetter(0)):
            distinct.setdefault(path[1], path)
        return list(distinct.values())[: self._nbest]

    def _text(self, path: _Path) -> str:
        parts: list[str] = []
        _, _, before, unit = path
        while before is not None and unit is not None:
            parts.append(" ".join(unit.words) if self._tokenized else unit.text)
            _, _, before, unit = before
        return " ".join(reversed(parts))
