"""Keeping a result's lattice excerpts true to its source and text, through rewritings and retries."""

from collections.abc import Iterable
from dataclasses import replace

from latticemt.constraints.rewriting import Rewriting
from latticemt_client.results import Result


def with_restored_excerpts(result: Result, source: str, rewriting: Rewriting) -> Result:
    """`result`, which translates a `rewriting` of `source`, with the caller's own text in its excerpts."""
    if not result.excerpts:
        return result
    excerpts = [
        replace(
            each,
            source=source.strip()
            if each.source == rewriting.text.strip()
            else rewriting.restore(each.source),
            arcs=[replace(arc, words=rewriting.restore(arc.words)) for arc in each.arcs],
        )
        for each in result.excerpts
    ]
    return replace(result, excerpts=excerpts)


def with_rejected_excerpts(result: Result, attempts: Iterable[Result]) -> Result:
    """`result`, and if no lattice gave it, the excerpts of the first attempt that had one, with no choice."""
    if result.excerpts or not (rejected := next((each.excerpts for each in attempts if each.excerpts), None)):
        return result
    excerpts = [replace(each, arcs=[replace(arc, chosen=False) for arc in each.arcs]) for each in rejected]
    return replace(result, excerpts=excerpts)
