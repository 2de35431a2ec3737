"""The record that the stages fill for one sentence."""

from dataclasses import dataclass, field
from typing import NamedTuple

from latticemt.constraints.discrepancies import Discrepancy
from latticemt.lattice.arrays import Acceptor
from latticemt_client.results import Result


class Rival(NamedTuple):
    """A pair with a small change, and what is wrong if the model finds it likelier than ours by `margin`."""

    source: str
    text: str
    discrepancy: Discrepancy
    margin: float
    kept: tuple[str, ...] = ()
    """Our text's words that seem to translate the rival's source alone."""


@dataclass
class Evidence:
    """What the stages have found out about one sentence."""

    match: int | None = None
    """How alike the closest stored source is, in percent."""
    familiarity: float | None = None
    """How much of the sentence the domain knows, from 0 to 2."""
    draft: str = ""
    """The model's own translation, whose phrases join the lattice."""
    drafted_words: set[str] = field(default_factory=set)
    """The words of the latest lattice that only the draft gave it."""
    token_scores: list[tuple[str, float]] = field(default_factory=list)
    """The pieces of the text that the model wrote alone, each with its log-probability."""
    lattices: dict[str, tuple[Acceptor, float]] = field(default_factory=dict)
    """For each text that a search gave, the first lattice that did, and the scale of its scores."""
    read_seconds: float = 0.0
    attempts: dict[str, Result] = field(default_factory=dict)
    """What each attempt gave, in order."""
    best: Result | None = None
    """Of those that meet the sentence's constraints, the first with the least severe warnings."""
    discrepancies: list[Discrepancy] = field(default_factory=list)
    """All that the check has found in those."""
    model_scores: dict[str, float] = field(default_factory=dict)
    """The model's score for each text that has one so far."""
    confirmed: dict[Discrepancy, Rival] = field(default_factory=dict)
    """The rivals that the model has preferred. Each later text must beat them."""
    cleared: set[Discrepancy] = field(default_factory=set)
    """The doubts about single words that the model has dismissed. They are not scored again."""

    @property
    def latest_text(self) -> str:
        return next((each.text for each in reversed(self.attempts.values())), "")
