"""Guiding an unconstrained search by pieces of stored translations, after Zhang et al. (2018)."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from latticemt.search.constraint import Choice, Constraint, Expansion, Reading, State

ORDER = 4
START = -1
"""In a piece, what stands before a text's first token."""
_OFFERED = 12
"""So many of the best single tokens are scored at each step, though the model may not think of them."""

type Runs = dict[tuple[int, ...], float]


class Pieces(NamedTuple):
    """What guides a search."""

    gains: Runs
    """Runs of up to `ORDER` tokens, each with the nats that a text gains by having it."""
    length: int
    """So many tokens can gain, or a text would add whatever the memory has."""


class Guidance:
    """A constraint whose texts gain by each piece, once. A state has the last tokens, and the pieces used."""

    def __init__(self, inner: Constraint, pieces: Pieces) -> None:
        self._inner, (self._pieces, length) = inner, pieces
        self._following: dict[tuple[int, ...], list[int]] = {}
        for piece in sorted(self._pieces, key=self._pieces.__getitem__, reverse=True):
            self._following.setdefault(piece[:-1], []).append(piece[-1])
        self.start: State = (START,), frozenset(), 0.0, inner.start, length

    def expand(self, state: State) -> Expansion:
        last, used, gained, inner, left = state
        choices, unconstrained = self._inner.expand(inner)

        def guided(choice: Choice) -> Choice:
            tokens = (*last, choice[0])
            runs = (tokens[start:] for start in range(len(tokens) if left > 0 else 0))
            new = [each for each in runs if each in self._pieces and each not in used]
            total = gained + sum(map(self._pieces.__getitem__, new))
            following = tokens[1 - ORDER :], used.union(new) if new else used, total, choice[2], left - 1
            return choice[0], choice[1] - total, following

        if unconstrained is None:
            return Expansion(list(map(guided, choices)))
        fresh = [each for each in self._following.get((), ()) if (each,) not in used][:_OFFERED]
        offered = {*fresh, *self._following.get(last[-1:], ())}.difference(each[0] for each in choices)
        return Expansion(
            list(map(guided, (*choices, *filter(None, map(unconstrained, sorted(offered)))))),
            lambda token: (choice := unconstrained(token)) and guided(choice),
        )

    def readings(self, state: State, tokens: Sequence[int]) -> Sequence[Reading]:
        return [Reading(text, loss - state[2]) for text, loss in self._inner.readings(state[3], tokens)]

    def tokens_to_come(self, state: State) -> int:
        return self._inner.tokens_to_come(state[3])

    def future(self, state: State) -> Hashable:
        return None
