"""A lattice seen as a graph of *units*, built only where the search goes.

A unit is the run of words between two spaces, such as `(Haus).` from four lattice words. Tokens can
span the words of a unit but never a space, so a text's tokens are those of its units, in order.
"""

import heapq
import math
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

from latticemt.lattice import graph
from latticemt.lattice.arrays import Acceptor
from latticemt.text.casing import Recaser
from latticemt.text.escapes import unescape
from latticemt.text.spacing import GLUE, START, Spacer, Spacing
from latticemt_client.errors import TooLargeError

MAX_JOINED_WORDS = 2048
"""The most words in one unit."""

_JOINS = 2 * MAX_JOINED_WORDS
"""Words that join can spell exponentially many units. Each place tries this many joins, the best first."""

type Words = tuple[str, ...]

type _Place = tuple[Words, int, Spacing]
type _Move = tuple[float, str, str, _Place]
"""Reading one word: its loss, the word as written and as in the lattice, and the place after it."""


class Position:
    """A point between two words: the rest of an arc's words, the state after them, and the spacing."""

    __slots__ = ("end_loss", "joins", "loss", "most_tokens", "order", "starts", "units")

    def __init__(self, order: tuple[int, int], end_loss: float, most_tokens: int) -> None:
        self.order = order
        """Rises along every path."""
        self.end_loss = end_loss
        self.loss = end_loss
        """The least loss from here to the end, if no word joins the text so far."""
        self.most_tokens = most_tokens
        self.starts: list[_Move] = []
        self.joins: list[_Move] = []
        self.units: list[Unit] | None = None


class Unit(NamedTuple):
    """An arc of a `UnitGraph`: the text between two spaces, its tokens, and the position after it."""

    future_cost: float
    """`loss`, and the least loss after it."""
    loss: float
    tokens: tuple[int, ...]
    text: str
    words: Words
    place: Position


class UnitGraph:
    """A lattice as a lazy graph of units, less the arcs over `slack` below their state's best path."""

    def __init__(
        self,
        lattice: Acceptor,
        spacer: Spacer,
        encode: Callable[[str], tuple[int, ...]],
        slack: float,
        recaser: Recaser | None = None,
        encode_first: Callable[[str], tuple[int, ...]] | None = None,
    ) -> None:
        """`encode_first` is for the unit that opens a text, if its tokens are others."""
        self._recaser, self._encode_first = recaser, encode_first or encode
        self._lattice, self._spacer, self._encode, self._slack = lattice, spacer, encode, slack
        self._longest = graph.longest(lattice.offsets, lattice.targets, lattice.spans)
        self._places: dict[_Place, Position] = {}
        self._phrases: dict[int, tuple[list[tuple[float, Words, int]], float]] = {}
        self._spelt: dict[tuple[str, Spacing], Sequence[tuple[bool, str, Spacing]]] = {}
        self.start = self._place((), 0, START)

    def units(self, place: Position) -> list[Unit]:
        """The units that can start at `place`, the least future cost first."""
        if place.units is not None:
            return place.units
        # Among equal losses the newest comes first, so that the best unit is reached within the budget.
        heap: list[tuple[float, int, str, Words, _Place]] = [
            (loss, i, text, (word,), at) for i, (loss, text, word, at) in enumerate(place.starts)
        ]
        seen: set[tuple[str, Position]] = set()
        units: list[Unit] = []
        pushed, encode = 0, self._encode_first if place is self.start else self._encode
        for _ in range(len(heap) + _JOINS):
            if not heap:
                break
            loss, _, text, words, at = heapq.heappop(heap)
            after = self._places.get(at) or self._place(*at)
            if (text, after) in seen:
                continue
            seen.add((text, after))
            if after.loss < math.inf:
                units.append(Unit(loss + after.loss, loss, encode(text), text, words, after))
            if after.joins and len(words) >= MAX_JOINED_WORDS:
                raise TooLargeError(
                    f"a path joins more than {MAX_JOINED_WORDS} words with no space, which is the limit"
                )
            for more, more_text, word, at in after.joins:
                pushed -= 1
                heapq.heappush(heap, (loss + more, pushed, text + more_text, (*words, word), at))
        place.units = sorted(units, key=itemgetter(0))
        return place.units

    def _place(self, rest: Words, state: int, spacing: Spacing) -> Position:
        phrases, end_loss = ([(0.0, rest, state)], math.inf) if rest else self._leaving(state)
        most_tokens = self._longest.item(state) + sum(map(len, rest)) + len(rest) + 1
        place = self._places[rest, state, spacing] = Position((state, -len(rest)), end_loss, most_tokens)
        for loss, words, target in phrases:
            if (spellings := self._spelt.get(key := (words[0], spacing))) is None:
                spellings = self._spelt[key] = self._spellings(*key)
            for joined, text, after in spellings:
                moves = place.joins if joined else place.starts
                moves.append((loss, text, words[0], (words[1:], target, after)))
        if place.starts:
            place.loss = min(end_loss, place.starts[0][0])
        return place

    def _spellings(self, word: str, spacing: Spacing) -> Sequence[tuple[bool, str, Spacing]]:
        if self._lattice.escaped:
            word = unescape(word)
        if self._lattice.verbatim:
            glued = self._lattice.glued and word[0] == GLUE
            return ((glued, word[glued:], spacing),)
        if self._recaser is None:
            return (self._spacer.step(spacing, word),)
        return [self._spacer.step(spacing, each) for each in self._recaser.spellings(word, spacing == START)]

    def _leaving(self, first: int) -> tuple[list[tuple[float, Words, int]], float]:
        """The phrases that can follow a state and its epsilon arcs, best first, and the loss of ending."""
        if first in self._phrases:
            return self._phrases[first]
        lattice = self._lattice
        phrases: list[tuple[float, Words, int]] = []
        end_loss, reached, waiting = math.inf, {first: 0.0}, [first]
        while waiting:
            state = heapq.heappop(waiting)
            end_loss = min(end_loss, reached[state] + lattice.final_losses.item(state))
            start, end = lattice.offsets.item(state), lattice.offsets.item(state + 1)
            for arc, loss in enumerate(lattice.losses[start:end].tolist(), start):
                loss += reached[state]
                if loss > self._slack:
                    continue
                words, target = lattice.words(arc), lattice.targets.item(arc)
                if words:
                    phrases.append((loss, words, target))
                    continue
                if target not in reached:
                    heapq.heappush(waiting, target)
                reached[target] = min(loss, reached.get(target, math.inf))
        self._phrases[first] = sorted(phrases, key=itemgetter(0)), end_loss
        return self._phrases[first]
