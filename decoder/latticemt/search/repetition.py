"""Repetition blocking: keeps unconstrained search out of loops such as `schnappschnappschnapp`."""

from collections.abc import Hashable, Sequence

from latticemt.search.constraint import Choice, Constraint, Expansion, Reading, State

_LONGEST = 8
_TIMES = (0, 6, *[3] * (_LONGEST - 1))
"""For each length of a run of tokens, how often in a row makes a loop."""


def _closing(tokens: Sequence[int]) -> set[int]:
    """The tokens that would complete a loop after these."""
    return {
        tokens[-size]
        for size in range(1, _LONGEST + 1)
        if len(tokens) >= (span := size * _TIMES[size] - 1)
        and tokens[-1] == tokens[-1 - size]
        and tokens[-span:-size] == tokens[size - span :]
    }


def has_loop(tokens: Sequence[int]) -> bool:
    reach = 3 * _LONGEST
    return any(tokens[end] in _closing(tokens[max(0, end - reach) : end]) for end in range(len(tokens)))


class RepetitionBlocking:
    """A constraint, less the model's own choices that complete a loop. A state also has its last tokens."""

    def __init__(self, inner: Constraint) -> None:
        self._inner = inner
        self.start: State = (), inner.start

    def expand(self, state: State) -> Expansion:
        last, inner = state
        (choices, unconstrained), banned = self._inner.expand(inner), _closing(last)

        def extended(choice: Choice) -> Choice:
            return choice[0], choice[1], ((*last[-3 * _LONGEST :], choice[0]), choice[2])

        def unless_looping(token: int) -> Choice | None:
            choice = None if token in banned or unconstrained is None else unconstrained(token)
            return choice and extended(choice)

        return Expansion(list(map(extended, choices)), unless_looping if unconstrained else None)

    def readings(self, state: State, tokens: Sequence[int]) -> Sequence[Reading]:
        return self._inner.readings(state[1], tokens)

    def tokens_to_come(self, state: State) -> int:
        return self._inner.tokens_to_come(state[1])

    def future(self, state: State) -> Hashable:
        return None
