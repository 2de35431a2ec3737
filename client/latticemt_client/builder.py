"""Lattices made in code, or from several systems' translations."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Self

from latticemt_client.items import Lattice

type Alternative = str | LatticeBuilder | tuple[str | LatticeBuilder, float]
"""Words or a part of a lattice, alone or with a natural-log probability."""


class LatticeBuilder:
    """A builder of a lattice from left to right: `LatticeBuilder("Die").choose("Datei", "Akte").build()`."""

    def __init__(self, words: str = "") -> None:
        self._arcs: list[tuple[int, int, str, float]] = []
        self._end, self._states = 0, 1
        if words:
            self.add(words)

    def add(self, words: str) -> Self:
        return self.choose(words)

    def optional(self, alternative: Alternative) -> Self:
        return self.choose(alternative, "")

    def choose(self, *alternatives: Alternative) -> Self:
        """Go on with any one of `alternatives`."""
        if not alternatives:
            raise ValueError("give at least one alternative; the empty string stands for no words")
        arcs, end, states = [], self._states, self._states + 1
        for each in alternatives:
            part, score = each if isinstance(each, tuple) else (each, 0.0)
            if isinstance(part, str):
                arcs.append((self._end, end, part, score))
            elif isinstance(part, LatticeBuilder):
                arcs += [(self._end, states, "", score), (states + part._end, end, "", 0.0)]
                arcs += [(states + source, states + target, *rest) for source, target, *rest in part._arcs]  # type: ignore[misc]
                states += part._states
            else:
                raise TypeError(f"an alternative is a string or a LatticeBuilder, not {type(part).__name__}")
        self._arcs += arcs
        self._end, self._states = end, states
        return self

    def build(self, *, verbatim: bool = False) -> Lattice:
        """The lattice. With `verbatim`, its words are finished text: no rule of spacing or case applies."""
        return replace(Lattice.from_arcs(self._arcs, [self._end]), verbatim=verbatim)


def combine_outputs(texts: Sequence[str], scores: Sequence[float] = (), *, mix: bool = True) -> Lattice:
    """A lattice of finished translations of one sentence, each with its natural-log probability if given.

    With `mix`, a path may change from one text to another at the words that all of them share. A text's
    score is then divided evenly among the stretches where they differ.
    """
    if isinstance(texts, str) or not texts or len(scores) not in (0, len(texts)):
        raise ValueError("give a list of one or more texts, and either no scores or one for each")
    words = [text.split() for text in texts]
    places = [_matches(words[0], each) for each in words]
    shared = [at for at in places[0] if all(at in each for each in places)] if mix else []
    bounds = [
        [0, *(place[at] + side for at in shared for side in (0, 1)), len(each)]
        for each, place in zip(words, places, strict=True)
    ]
    rows = [
        [" ".join(each[start:end]) for start, end in pairwise(cuts)]
        for each, cuts in zip(words, bounds, strict=True)
    ]
    stretches = list(zip(*rows, strict=True))
    scored = {at for at, stretch in enumerate(stretches) if len(set(stretch)) > 1} or {0}
    builder = LatticeBuilder()
    for at, stretch in enumerate(stretches):
        shares = [score / len(scored) for score in scores] if scores and at in scored else [0.0] * len(texts)
        best = dict(sorted(zip(stretch, shares, strict=True), key=lambda pair: pair[1]))
        if best != {"": 0}:
            builder.choose(*best.items())
    return builder.build(verbatim=True)


def _matches(first: list[str], other: list[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, first, other).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}
