"""Restricting a lattice of finished text to the paths that have a sentence's terms."""

from collections.abc import Mapping

import numpy as np

from latticemt.constraints.terms.forms import Alternatives, words_of
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.counting import with_at_least

_MOST_LOSS = 1.0
"""Paths that score further below the best one have few rivals left, and often have a term out of place."""
_MOST_GROWTH = 8
"""Each term that may stand in several places multiplies the arcs. Beyond this, options are narrowed."""


def _having_term(lattice: Acceptor, targets: Alternatives, least: int) -> Acceptor | None:
    """A term's words may lie on several arcs, so its first and its last word are counted apart."""
    restricted: Acceptor | None = lattice
    for at in (0, -1) if any(len(each.words) > 1 for each in targets) else (0,):
        if restricted:
            spans, inverse = np.unique(restricted.spans, axis=0, return_inverse=True)
            phrases = (words_of(lattice.text[start:end].decode()) for start, end in spans.tolist())
            counts = [
                sum(any(each.may_have(word, at) for each in targets) for word in own) for own in phrases
            ]
            restricted = with_at_least(restricted, np.array(counts, np.int64)[inverse], least)
    return restricted


def having_terms(
    lattice: Acceptor, wanted: Mapping[Alternatives, int]
) -> tuple[Acceptor, list[Alternatives]]:
    """The paths of `lattice` that have the words of the terms `wanted`, and the terms that no good path has.

    The order of a term's words is left for the text's check.
    """
    lowest, most_arcs, lacking = lattice.best_score - _MOST_LOSS, _MOST_GROWTH * lattice.arc_count, []
    for targets, least in wanted.items():
        restricted = _having_term(lattice, targets, least)
        if restricted and restricted.best_score >= lowest and restricted.arc_count <= most_arcs:
            lattice = restricted
        else:
            lacking.append(targets)
    return lattice, lacking
