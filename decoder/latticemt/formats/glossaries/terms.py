"""A glossary's entries, and what makes them unusable."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from latticemt_client.items import Term as Term

EXACT, KEEP, FORBIDDEN = "exact", "keep", "forbidden"
KINDS = ("", EXACT, KEEP, FORBIDDEN)
MAX_TERMS = 1_000_000
MAX_TERM_CHARACTERS = 200


class Conflict(NamedTuple):
    """A fault of a glossary: two terms that contradict each other, or one that is unusable."""

    places: tuple[int, ...]
    """The positions of two terms that contradict each other, or of one that is wrong in itself."""
    message: str
    """The cause and the remedy."""


def _fault(source: str, target: str, kind: str) -> str:
    if len(source) > MAX_TERM_CHARACTERS or len(target) > MAX_TERM_CHARACTERS:
        return f"a term has more than {MAX_TERM_CHARACTERS} characters, the limit; shorten it"
    if kind not in KINDS:
        return f"{kind[:40]!r} is no kind of term; use exact, keep, forbidden or none"
    if kind == KEEP and source != target:
        return f"{source!r} is not to be translated, but has the target {target!r}; change one of the two"
    if not target.strip():
        return f"{source!r} has no target; give the {'forbidden ' * (kind == FORBIDDEN)}translation"
    if not source.strip() and kind != FORBIDDEN:
        return f"{target!r} has no source; give one, or mark it as forbidden"
    return ""


def conflicts(terms: Sequence[Term]) -> Iterator[Conflict]:
    """The faults of `terms`. Case tells terms apart: `Windows` may be kept while `windows` is translated."""
    marked = {term: at for at, term in enumerate(terms) if term.kind}
    targets = {term.target for term in marked}
    forbidden = {term.target for term in marked if term.kind == FORBIDDEN}
    kept = {term.source: at for term, at in marked.items() if term.kind == KEEP}
    for at, (source, target, kind) in enumerate(terms):
        if fault := _fault(source, target, kind):
            yield Conflict((at,), fault)
        elif kind != FORBIDDEN and (target in (forbidden if kind else targets) or source in kept):
            exact = None if kind else marked.get(Term(source, target, EXACT))
            keep = None if source == target else kept.get(source)
            others = {
                "both required and forbidden": marked.get(Term(source, target, FORBIDDEN)),
                "required, but forbidden everywhere": marked.get(Term("", target, FORBIDDEN)),
                "both exact and free to be inflected": exact,
                "listed, but the term is not to be translated": keep,
            }
            for why, other in others.items():
                if other is not None:
                    message = f"{target!r} for {source!r} is {why}; remove one of the two entries"
                    yield Conflict((min(at, other), max(at, other)), message)
