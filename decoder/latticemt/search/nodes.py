"""The hypotheses of a search."""

from typing import NamedTuple

from latticemt.models.rows import Row, Source
from latticemt.search.constraint import Choice, Expansion


class Node(Row):
    """A hypothesis: a token prefix, and the constraint's state for it."""

    __slots__ = ("ahead", "expansion", "floored", "loss", "model_score", "uses")
    parent: Node | None

    def __init__(
        self, source: Source, parent: Node | None, token: int, loss: float, expansion: Expansion
    ) -> None:
        super().__init__(source, parent, token)
        self.loss, self.expansion = loss, expansion
        self.model_score = 0.0
        self.floored = 0.0
        """The model score that ranks, with the floor under unknown tokens."""
        self.ahead: dict[int, Node] = {}
        """Children that were run ahead of need, by token."""
        self.uses = 1
        """One while the search may yet go on from here, and one for each child."""
        if parent is not None:
            parent.uses += 1


class Candidate(NamedTuple):
    """A hypothesis with one more token, which competes for a place in the next stack."""

    rank: float
    floored: float
    model_score: float
    parent: Node
    choice: Choice
