"""The constraint on a decoder-only model's own answer: one line of whole characters, after any preamble."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from latticemt.models.byte_vocabulary import ByteVocabulary, is_text
from latticemt.search.constraint import Choice, Constraint, Expansion, Reading, State
from latticemt.text.answers import AnswerReader

_LINE_BREAK = re.compile(r"[\r\n]")


class _Answer(NamedTuple):
    """An answer so far. All but `preamble` and `length` start again after a preamble."""

    inner: State
    text: str = ""
    tokens: tuple[int, ...] = ()
    preamble: str = ""
    length: int = 0


class OneLine:
    """A constraint, applied to the line of an answer that is the translation.

    A line break after it counts as the end of turn, so an explanation is never written.
    """

    def __init__(
        self, inner: Constraint, vocabulary: ByteVocabulary, reader: AnswerReader, most: int
    ) -> None:
        """The line ends after `most` tokens if it can, and so many can stand before it."""
        self._inner, self._vocabulary, self._reader, self._most = inner, vocabulary, reader, most
        self.start: State = _Answer(inner.start)
        self._first_loss = max((loss for _, loss, _ in inner.expand(inner.start).choices), default=0.0)
        """About the penalty of a text that has none of what it must have."""

    def expand(self, state: State) -> Expansion:
        vocabulary, own = self._vocabulary, self._inner.expand(state.inner)
        forced, unfinished = {each[0]: each for each in own.choices}, vocabulary.continuations(state.text)

        def choice(token: int) -> Choice | None:
            if token in vocabulary.stops:
                return None if unfinished else self._after(state, own, vocabulary.end)
            piece, *next_lines = _LINE_BREAK.split(vocabulary.piece(token))
            text = vocabulary.joined(state.text, piece)
            if not is_text(text[-len(piece) - 4 :]):
                return None
            if (
                token not in forced
                and state.length < self._most
                and self._reader.is_preamble(text, bool(next_lines))
            ):
                start = _Answer(self._inner.start, preamble=text, length=state.length + 1)
                return token, self._first_loss, start
            if not next_lines:
                return self._after(state, own, token)
            return None if vocabulary.continuations(text) else self._ended(state, piece)

        if len(state.tokens) >= self._most and (ending := choice(vocabulary.end)):
            return Expansion([ending])
        offered = dict.fromkeys((*forced, *unfinished * bool(own.unconstrained)))
        choices = (each for token in offered if (each := choice(token)) and each[0] == token)
        return Expansion(list(choices), own.unconstrained and choice)

    def readings(self, state: State, tokens: Sequence[int]) -> Sequence[Reading]:
        readings = self._inner.readings(state.inner, state.tokens[:-1])
        texts = (Reading(self._reader.translation(text, state.preamble), loss) for text, loss in readings)
        return [each for each in texts if each.text]

    def tokens_to_come(self, state: State) -> int:
        """None are allowed for. Once a text has ended, one that goes on must be ahead of it already."""
        return 0

    def future(self, state: State) -> Hashable:
        return None

    def _after(self, state: _Answer, own: Expansion, token: int) -> Choice | None:
        """The choice of `token`, if the inner constraint allows it."""
        inner = next((each for each in own.choices if each[0] == token), None)
        if not (inner := inner or (own.unconstrained(token) if own.unconstrained else None)):
            return None
        text = self._vocabulary.joined(state.text, self._vocabulary.piece(token))
        return (
            token,
            inner[1],
            _Answer(inner[2], text, (*state.tokens, token), state.preamble, state.length + 1),
        )

    def _ended(self, state: _Answer, rest: str) -> Choice | None:
        """The ending after `rest`, which one token has before its line break."""
        choice = None
        for token in (*self._vocabulary.encode_joined(rest) * bool(rest.strip()), self._vocabulary.end):
            if not (choice := self._after(state, self._inner.expand(state.inner), token)):
                break
            state = choice[2]
        return choice
