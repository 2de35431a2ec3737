"""Constraints: what a search may write. A lattice is one; "any token" and a list of texts are others."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

type State = Any
"""A constraint's own record of a token prefix. It is never changed, so siblings can share it."""

type Choice = tuple[int, float, State]
"""A next token, the loss of the best complete text through it, and the state after it.

A loss is how far a text's lattice score lies below the best one.
"""

_AGREEMENT = 5
"""The tokens within which most words agree with each other."""


class Expansion(NamedTuple):
    """The tokens that a constraint allows after a state."""

    choices: Sequence[Choice]
    """With distinct tokens. The end token is among them where the text may end."""
    unconstrained: Callable[[int], Choice | None] | None = None
    """If the model's own likeliest tokens may follow too, the choice that each one is."""


class Reading(NamedTuple):
    """A finished text. Several can share one token sequence, when the vocabulary cannot tell them apart."""

    text: str
    loss: float


class Constraint(Protocol):
    """A lazy automaton over the model's tokens, which accepts the texts that a search may write."""

    start: State

    def expand(self, state: State) -> Expansion: ...

    def readings(self, state: State, tokens: Sequence[int]) -> Sequence[Reading]:
        """The distinct texts, best first, for the state after an end token. `tokens` are those before it."""

    def tokens_to_come(self, state: State) -> int:
        """The most tokens that can still follow; where there is no most, how many to allow for."""

    def future(self, state: State) -> Hashable:
        """A value that is equal for states with the same best continuations, or None if that is not known."""


class AnyToken:
    """The constraint that allows any text, which makes the search a plain beam search."""

    start = None

    def __init__(self, decode: Callable[[Sequence[int]], str], end: int, banned: int | None = None) -> None:
        self._decode, self._end, self._banned = decode, end, banned

    def expand(self, state: State) -> Expansion:
        banned = (self._banned, self._end if state is self.start else None)
        return Expansion((), lambda token: None if token in banned else (token, 0.0, True))

    def readings(self, state: State, tokens: Sequence[int]) -> Sequence[Reading]:
        text = self._decode(tokens)
        return [Reading(text, 0.0)] if text else []

    def tokens_to_come(self, state: State) -> int:
        return 1

    def future(self, state: State) -> Hashable:
        return None


class Texts:
    """A prefix tree of given texts, each with its tokens. A state is a depth and the texts there."""

    def __init__(self, tokens: Mapping[str, Sequence[int]], end: int) -> None:
        self._tokens = {text: (*ids, end) for text, ids in tokens.items()}
        self.start = 0, list(tokens)

    def expand(self, state: State) -> Expansion:
        depth, texts = state
        groups: dict[int, list[str]] = {}
        for text in texts:
            groups.setdefault(self._tokens[text][depth], []).append(text)
        return Expansion([(token, 0.0, (depth + 1, group)) for token, group in groups.items()])

    def readings(self, state: State, tokens: Sequence[int]) -> Sequence[Reading]:
        return [Reading(text, 0.0) for text in state[1]]

    def tokens_to_come(self, state: State) -> int:
        return max(len(self._tokens[text]) for text in state[1]) - int(state[0])

    def future(self, state: State) -> Hashable:
        """Texts that end alike count as one only well past their difference, with which a word may agree."""
        depth, texts = state
        return self._tokens[texts[0]][max(0, depth - _AGREEMENT) :] if len(texts) == 1 else None
