"""Training examples as tokens, and their batches."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from latticemt.models.vocabulary import Tokens

BATCH_TOKENS = 512
"""Few enough that a layer's activations stay in a processor's cache."""


class Example(NamedTuple):
    """One pair as the model reads and writes it."""

    source: Tokens
    """The encoder's input. A decoder-only model has none."""
    start: Tokens
    """The decoder's tokens that are given: its forced start, or the prompt."""
    target: Tokens
    """Those that it must predict, with the end token."""

    @property
    def lengths(self) -> tuple[int, int]:
        """Of the inputs of the encoder and of the decoder."""
        return len(self.source), len(self.start) + len(self.target) - 1


type Batch = Sequence[Example]


def batched(examples: Iterable[Example], tokens: int = BATCH_TOKENS) -> Iterator[Batch]:
    """`examples` in batches of like lengths, each of about so many `tokens` with its padding."""
    batch, longest = list[Example](), (0, 0)
    for example in sorted(
        examples, key=lambda each: (each.lengths[1].bit_length(), each.lengths[1] // 3, each.lengths)
    ):
        longest = max(longest[0], example.lengths[0]), max(longest[1], example.lengths[1])
        if batch and sum(longest) * (len(batch) + 1) > tokens:
            yield batch
            batch, longest = [], example.lengths
        batch.append(example)
    yield from [batch] if batch else []


def shuffled(examples: Sequence[Example], seed: int, tokens: int = BATCH_TOKENS) -> list[Batch]:
    """One epoch's batches."""
    chance = random.Random(seed)
    batches = list(batched(chance.sample(examples, len(examples)), tokens))
    chance.shuffle(batches)
    return batches
