"""One segment to translate, and a glossary's entry, for the client and the library alike."""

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
    def of(cls, item: str | tuple[Any, ...]) -> Item:
        return cls(item) if isinstance(item, str) else cls(*item)


class Term(NamedTuple):
    """Terms with one source are alternatives, and the first is preferred."""

    source: str
    """Empty if the target is forbidden everywhere."""
    target: str
    kind: str = ""
    """Empty if the target may be inflected; or `exact`, `keep` (the target is the source) or `forbidden`."""

    def __str__(self) -> str:
        return f"not {self.target}" if self.kind == "forbidden" else f"{self.source} = {self.target}"
