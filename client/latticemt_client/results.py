"""The result of a translation, for the library and the client alike. The schema has the same fields."""

from dataclasses import dataclass, field
from typing import Any, Self

from latticemt_client.errors import LatticeMTError
from latticemt_client.items import Term


@dataclass(frozen=True)
class Hypothesis:
    """One translation with its scores, which are None with `text_only`, or where they do not apply."""

    text: str = ""
    score: float | None = None
    """What the search ranks by."""
    model_score: float | None = None
    """The model's natural-log probability of the text, end token included, with no bonus or floor."""
    lattice_score: float | None = None
    """The score of the best path that spells the text."""
    tokens: int | None = None
    """The number of the model's tokens, end token included."""


@dataclass(frozen=True)
class Stack:
    """The statistics of one stack of the search: its unfinished hypotheses of one length."""

    offered: int = 0
    kept: int = 0
    pruned: int = 0
    best_score: float = 0.0


@dataclass(frozen=True)
class LatticeSize:
    """The number of a lattice's states and arcs."""

    states: int = 0
    arcs: int = 0


@dataclass(frozen=True)
class StoredPair:
    """A source in a domain's memory, and its translation."""

    source: str = ""
    target: str = ""


@dataclass(frozen=True)
class Arc:
    """An arc of a `LatticeExcerpt`, from the state `source` to the state `target`."""

    source: int = 0
    target: int = 0
    words: str = ""
    """Empty for an epsilon arc."""
    score: float = 0.0
    chosen: bool = False
    """It is on the path that the search chose. None is where the model's own translation was taken."""
    best: bool = False
    """It is on the path with the best lattice score."""


@dataclass(frozen=True)
class LatticeExcerpt:
    """A readable part of a sentence's lattice: the chosen path, its own best, and the next best that fit."""

    source: str = ""
    arcs: list[Arc] = field(default_factory=list)
    """In the order of the states that they leave. Every path leads from state 0 to the highest."""
    total_arcs: int = 0
    """The arcs of the whole lattice."""


@dataclass(frozen=True)
class Result:
    """The answer for one item: its translations and how they were found, or its error."""

    hypotheses: list[Hypothesis] = field(default_factory=list)
    """Best first, with distinct texts. Empty only with `error`."""
    origin: str = ""
    """`memory`, `lattice`, `mixed` or `model`; empty where none of them wrote the text."""
    stacks: list[Stack] = field(default_factory=list, repr=False)
    size_before: LatticeSize | None = None
    size_after: LatticeSize | None = None
    """The lattice's size before and after pruning."""
    lattice_weight: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """What the search along a lattice used, of the settings that `tune` chooses."""
    rows: int = 0
    """The decoder rows that were run."""
    queue_seconds: float = 0.0
    read_seconds: float = 0.0
    search_seconds: float = 0.0
    match: int | None = None
    """With a domain, how alike its closest source is, in percent. Only the very same is 100."""
    domain_version: str = ""
    terms: list[Term] = field(default_factory=list)
    """The glossary's entries that the best text uses."""
    broken_terms: list[Term] = field(default_factory=list)
    """The entries that a stored translation breaks."""
    warnings: list[str] = field(default_factory=list)
    """What the best text may have lost or made up, where no other passed the checks. Each names the words."""
    error: LatticeMTError | None = None
    confidence: float | None = None
    """The chance, from 0 to 1, that a reviewer changes little: a chrF of 80 or more against their text."""
    closest: StoredPair | None = None
    """With a domain, the stored pair whose source is most like this one. `match` says how alike it is."""
    excerpts: list[LatticeExcerpt] = field(default_factory=list, repr=False)
    """With `excerpt_arcs`, one for each sentence whose lattice was searched."""

    @property
    def text(self) -> str:
        """The best translation; empty with `error`."""
        return self.hypotheses[0].text if self.hypotheses else ""

    def checked(self) -> Self:
        """This result, unless it has an error, which is raised."""
        if self.error is not None:
            raise self.error
        return self
