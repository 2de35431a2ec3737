"""A loaded model: everything that a search needs of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from latticemt.errors import LimitError
from latticemt.models.description import NO_DESCRIPTION, NO_MODEL, Description
from latticemt.models.languages import Direction
from latticemt.models.rows import Row, Scorer, Source
from latticemt.models.vocabulary import Vocabulary


@dataclass(frozen=True)
class Model:
    description: Description
    scorer: Scorer
    source_vocabulary: Vocabulary
    target_vocabulary: Vocabulary

    @property
    def is_neural(self) -> bool:
        return self.description.family != NO_MODEL

    def source(self, sentence: str, direction: Direction) -> Source:
        """`sentence` as the encoder takes it."""
        tokens = (
            *direction.before,
            *self.source_vocabulary.encode(direction.prompt + sentence),
            *direction.after,
        )
        if len(tokens) > self.description.max_tokens:
            raise LimitError(
                f"the source sentence has {len(tokens)} tokens, and the model takes at most "
                f"{self.description.max_tokens}; split it"
            )
        return Source(tokens)


class _IndifferentScorer:
    """Gives every token probability 1."""

    spare_rows = slots_in_use = 0
    batch_rows = 16

    def device_bytes(self) -> int:
        return 0

    def run(self, rows: Sequence[Row]) -> None:
        for row in rows:
            row.slot, row.scores = 0, [0.0] * len(row.candidates)

    def release(self, slots: Sequence[int]) -> None:
        """It keeps no state."""


def no_model() -> Model:
    """The model `none`, with which the search follows the lattice's own scores. A token is a run of text."""
    words = Vocabulary(lambda text: [abs(hash(text))], {}, set(), end=-1, unknown=-2)
    return Model(NO_DESCRIPTION, _IndifferentScorer(), words, words)
