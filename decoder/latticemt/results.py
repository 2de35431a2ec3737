"""What a translation returns."""

from dataclasses import dataclass, field
from typing import Any

from latticemt.errors import LatticeMTError
from latticemt_client.items import Term


@dataclass(frozen=True)
class Hypothesis:
    """Scores are None if only the text was asked for, or if they do not apply."""

    text: str
    score: float | None = None
    """What the search ranks by."""
    model_score: float | None = None
    """The model's natural-log probability of the text, end token included, with no bonus or floor."""
    lattice_score: float | None = None
    """The score of the best path that spells the text."""
    tokens: int | None = None
    """The number of the model's tokens, end token included."""


@dataclass(frozen=True, slots=True)
class Stack:
    """The unfinished hypotheses of one length."""

    offered: int
    kept: int
    pruned: int
    best_score: float


@dataclass(frozen=True)
class LatticeSize:
    states: int
    arcs: int


@dataclass
class Result:
    hypotheses: list[Hypothesis] = field(default_factory=list)
    """Best first, with distinct texts. Empty only with `error`."""
    origin: str = ""
    """`memory`, `lattice`, `mixed` or `model`; empty for an empty source."""
    stacks: list[Stack] = field(default_factory=list)
    size_before: LatticeSize | None = None
    size_after: LatticeSize | None = None
    """The lattice's size before and after pruning."""
    lattice_weight: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """What the search along a lattice used, of those that `tune` chooses."""
    rows: int = 0
    """The decoder rows that were run."""
    read_seconds: float = 0.0
    search_seconds: float = 0.0
    match: int | None = None
    """With a domain, how alike its closest source is, in percent. Only the very same is 100."""
    domain_version: str = ""
    terms: list[Term] = field(default_factory=list)
    """The glossary's entries that the best text uses."""
    broken_terms: list[Term] = field(default_factory=list)
    """The entries that a stored translation breaks."""
    error: LatticeMTError | None = None

    @property
    def text(self) -> str:
        """The best translation; empty with `error`."""
        return self.hypotheses[0].text if self.hypotheses else ""
