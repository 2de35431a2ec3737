"""The input of a translation, for the library and the client alike: segments, lattices and terms."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self


@dataclass(frozen=True, kw_only=True)
class Lattice:
    """An acyclic graph of candidate translations, as parallel lists with one entry for each arc.

    It has the fields of the schema's message of this name, which says what each means.
    """

    sources: Sequence[int] = ()
    targets: Sequence[int] = ()
    words: Sequence[str] = ()
    scores: Sequence[float] = ()
    start: int = 0
    finals: Sequence[int] = ()
    final_scores: Sequence[float] = ()
    verbatim: bool = False
    tuned: bool = False
    escaped: bool = False
    numbered: bool = False
    plain: bool = False

    @classmethod
    def from_arcs(
        cls,
        arcs: Iterable[tuple[int, int, str, float]],
        finals: Iterable[int] | Mapping[int, float],
        start: int = 0,
    ) -> Self:
        """A lattice from `(source, target, words, score)` arcs. `finals` may map final states to scores."""
        names = "sources", "targets", "words", "scores"
        columns: dict[str, Any] = dict(zip(names, zip(*arcs, strict=True), strict=False))
        final_scores = list(finals.values()) if isinstance(finals, Mapping) else []
        return cls(**columns, finals=list(finals), final_scores=final_scores, start=start)


class Item(NamedTuple):
    """A segment to translate, with its lattice and context. Calls also take a string or a plain tuple."""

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
    """A glossary entry. Terms with one source are alternatives, and the first is preferred."""

    source: str
    """Empty if the target is forbidden everywhere."""
    target: str
    kind: str = ""
    """Empty if the target may be inflected; or `exact`, `keep` (the target is the source) or `forbidden`."""

    def __str__(self) -> str:
        return f"not {self.target}" if self.kind == "forbidden" else f"{self.source} = {self.target}"
