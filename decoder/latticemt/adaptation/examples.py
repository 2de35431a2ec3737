"""A domain's pairs as a model meets them in translating: each with its prompt and its closest matches."""

import random
from collections.abc import Iterable, Sequence
from contextlib import suppress

from latticemt.adaptation.batches import Example
from latticemt.pipeline.references import with_matches
from latticemt.pipeline.setup import Setup
from latticemt.smt.rebuilding import Texts
from latticemt_client.errors import TooLargeError

_CHUNK = 2000
"""So many pairs are read at a time, and sorted into batches."""
_WITHOUT_MATCH = 0.1
"""The share of pairs that are shown no match, so that the model still translates without one."""


def example_of(setup: Setup, pair: Texts, shows_matches: bool = True) -> Example | None:
    """None if the pair is too long for the model. No pair is its own match."""
    source, target = (" ".join(each.split()) for each in pair)
    with suppress(TooLargeError):
        if shows_matches and setup.domain:
            setup = with_matches(setup, setup.domain.sentence(pair[0]), without=source)
        model, vocabulary = setup.model, setup.model.target_vocabulary
        read, written = model.source(source, setup.direction), (*vocabulary.encode(target), vocabulary.end)
        sides = ((), tuple(read.tokens)) if read.is_prompt else (tuple(read.tokens), setup.direction.start)
        if len(written) + len(setup.direction.start) <= model.room_after(read):
            return Example(*sides, written)
    return None


def examples_of(setup: Setup, pairs: Iterable[Texts]) -> list[Example]:
    return [example for pair in pairs if (example := example_of(setup, pair))]


class TrainingSet:
    """The examples of some pairs, in chunks that are made when they are asked for."""

    def __init__(self, setup: Setup, pairs: Sequence[Texts], seed: int) -> None:
        self._setup, self._pairs, self._seed = setup, pairs, seed
        self.chunks = -(-len(pairs) // _CHUNK)
        """In one epoch."""

    def __len__(self) -> int:
        return len(self._pairs)

    def chunk(self, number: int) -> list[Example]:
        """The chunk of this number, counted on through the epochs, each of which has another order."""
        epoch, part = divmod(number, self.chunks)
        order = random.Random(f"{self._seed} {epoch}").sample(self._pairs, len(self))
        chance = random.Random(f"{self._seed} {number}")
        made = (
            example_of(self._setup, each, chance.random() > _WITHOUT_MATCH)
            for each in order[part :: self.chunks]
        )
        return list(filter(None, made))
