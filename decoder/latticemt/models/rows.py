"""The interface between a search and a model: a tree of token prefixes, and the scorer that runs them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from latticemt.models.adapters import Adapter


class ScoredPrefix(NamedTuple):
    """An entry of the prefix cache: a row's slot, and the log-probabilities that are known after it."""

    slot: int
    candidates: Sequence[int] = ()
    scores: Sequence[float] = ()
    likeliest: Sequence[tuple[int, float]] = ()


@dataclass(slots=True, eq=False)
class Source:
    """A source sentence, or a decoder-only model's prompt. The scorer encodes it when a row first needs it.

    A row with no parent stands for a prompt's last token, whatever token it names.
    """

    tokens: Sequence[int]
    slots: list[int] = field(default_factory=list)
    kept: bool = False
    """Whether it stays encoded when its search ends, for another one."""
    prefixes: dict[tuple[int, int], ScoredPrefix] = field(default_factory=dict)
    """If it is kept, the rows that have been run, by their parent's slot and their token."""
    is_prompt: bool = False
    fixed: int = 0
    """How many of a prompt's tokens are the same for all sentences. The scorer keeps those."""
    unfilled: int = 0
    """How many of the others are still to be run. They load a pass as rows do."""
    path: Sequence[int] = ()
    """The slots of a prompt's tokens, once it has `slots` of its own. Those of its start are shared."""
    siblings: Collection[Source] = ()
    """Other prompts, which are released with this one. It shares the start of one that has been run."""
    adapter: Adapter | None = None
    """It applies to the source and to all its rows."""


@dataclass(slots=True, eq=False, repr=False)
class Row:
    """A token prefix: its last token, and the row of the tokens before it.

    The search sets `candidates`, `normalized` and `top`; the scorer fills `slot`, `scores` and `likeliest`.
    A row that needs no scores is run only so that its descendants can attend to it.
    """

    source: Source
    parent: Row | None
    token: int
    position: int = field(init=False)
    candidates: Sequence[int] = ()
    """Next tokens to score."""
    normalized: bool = False
    """If false, `scores` may all be off by one constant, which spares the whole output layer."""
    top: int = 0
    """How many of the likeliest next tokens to find. Needs `normalized`."""
    slot: int = -1
    """This row's place in the KV cache; negative until the row is run."""
    is_cached: bool = False
    """Whether the slot is among the source's `prefixes`, and so is released with the source."""
    scores: Sequence[float] = ()
    """Natural-log probabilities of `candidates`."""
    likeliest: Sequence[tuple[int, float]] = ()
    """The `top` tokens, with their natural-log probabilities."""

    def __post_init__(self) -> None:
        self.position = 0 if self.parent is None else self.parent.position + 1


class Scorer(Protocol):
    """A model that scores rows of any number of sentences in one batch."""

    spare_rows: int
    """How many rows a pass can hold at almost the cost of one."""
    batch_rows: int
    """How many rows make a pass efficient."""
    threads: int
    """How many cores share each of its passes."""

    def for_each_thread(self) -> Sequence[Scorer]:
        """As many scorers as `threads`, each on one core. They share its weights, but no KV cache."""

    @property
    def slots_in_use(self) -> int:
        """The number of tokens in the KV cache."""

    def device_bytes(self) -> int:
        """The GPU memory that this process holds."""

    def run(self, rows: Sequence[Row]) -> None:
        """Score `rows` in one pass. Each row's parent has been run, or stands before it.

        After a `MemoryError` the rows' searches must be closed, and the scorer stays usable.
        """

    def release(self, slots: Sequence[int]) -> None:
        """Free the KV cache `slots` of rows or of a source."""

    def rest(self) -> None:
        """Give back the memory by which the KV cache has grown, if it is empty."""
