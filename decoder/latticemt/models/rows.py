"""The seam between a search and a model: a tree of token prefixes, and what is asked of each."""

from collections.abc import Sequence
from typing import Protocol


class Source:
    """A source sentence. The scorer encodes it when a row first needs it."""

    __slots__ = ("kept", "slots", "tokens")

    def __init__(self, tokens: Sequence[int]) -> None:
        self.tokens = tokens
        self.slots: list[int] = []
        self.kept = False
        """Whether it stays encoded when its search ends, for another one."""


class Row:
    """A token prefix: its last token, and the row of the tokens before it.

    The search sets the questions (`candidates`, `normalized`, `top`), and the scorer the answers
    (`slot`, `scores`, `likeliest`). A row with no question is run only so that its descendants
    can attend to it.
    """

    __slots__ = (
        "candidates",
        "likeliest",
        "normalized",
        "parent",
        "position",
        "scores",
        "slot",
        "source",
        "token",
        "top",
    )

    def __init__(self, source: Source, parent: Row | None, token: int) -> None:
        self.source = source
        self.parent = parent
        self.token = token
        self.position: int = 0 if parent is None else parent.position + 1
        self.candidates: Sequence[int] = ()
        """Next tokens to price."""
        self.normalized = False
        """If false, `scores` may all be off by one constant, which spares the whole output layer."""
        self.top = 0
        """How many of the likeliest next tokens to find. Needs `normalized`."""
        self.slot = -1
        """Where the scorer keeps this row's attention state; negative until the row is run."""
        self.scores: Sequence[float] = ()
        """Natural-log probabilities of `candidates`."""
        self.likeliest: Sequence[tuple[int, float]] = ()
        """The `top` tokens, with their natural-log probabilities."""


class Scorer(Protocol):
    """Runs rows of any number of sentences together."""

    spare_rows: int
    """How many rows a pass can hold at almost the cost of one."""
    batch_rows: int
    """How many rows make a pass efficient."""

    @property
    def slots_in_use(self) -> int:
        """The tokens whose attention state is held."""

    def device_bytes(self) -> int:
        """The GPU memory that this process holds."""

    def run(self, rows: Sequence[Row]) -> None:
        """Answer `rows` in one pass. Each row's parent has been run, or stands before it.

        After a `MemoryError` the rows' searches must be closed, and the scorer stays usable.
        """

    def release(self, slots: Sequence[int]) -> None:
        """Forget the state in `slots`, of rows or of a source."""
