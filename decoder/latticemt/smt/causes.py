"""Keeping out of a lattice the words that need a cause, and have none in its source: `nicht` without `not`.

Only those tokens of the corpus are barred whose own source has a cause. Any other is a free translation,
as in `in progress → nicht beendet`, where the rest would mean the opposite without it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, leaf
from latticemt.smt.covers import Occurrences
from latticemt.smt.hashing import Ids


class Causes(NamedTuple):
    """The corpus's target tokens that have a cause, and which of them have none in one source."""

    of_tokens: NDArray[np.uint16]
    """For each target token of the corpus, the number of its word among those that need a cause, or 0."""
    are_lacking: NDArray[np.bool_]
    """For each such number."""


@exact
def caused_tokens(
    numbers: NDArray[np.uint16], sentences: Ids, causes: Ids, source: Occurrences
) -> NDArray[np.uint16]:
    """`numbers`, with 0 for each token whose sentence's `source` has none of the `causes` for that number."""
    found = np.zeros_like(numbers)
    for place in np.flatnonzero(numbers):
        for word in source.words[source.starts[sentences[place]] : source.starts[sentences[place] + 1]]:
            if word in causes[numbers[place]]:
                found[place] = numbers[place]
                break
    return found


@leaf
def is_uncaused(causes: Causes, place: int) -> bool:
    return bool(causes.are_lacking[causes.of_tokens[place]])
