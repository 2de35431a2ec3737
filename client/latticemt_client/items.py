"""One segment to translate, for the client and the library alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Item(NamedTuple):
    """Calls also take a source alone, or a tuple of the first of these."""

    source: str
    lattice: Any = None
    context: str = ""
    """Such as a PO file's `msgctxt`. A domain's stored translation with the same one wins."""
    form: int | None = None
    """For a plural message, which of the target language's forms is wanted."""
    references: Sequence[str] = ()
    """If there are any, the answer is the oracle: the lattice's path that comes closest to them."""

    @classmethod
    def of(cls, item: str | tuple[Any, ...]) -> "Item":
        return cls(item) if isinstance(item, str) else cls(*item)
