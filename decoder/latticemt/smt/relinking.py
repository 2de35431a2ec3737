"""Linking the words that an alignment leaves alone, though they nearly always have a counterpart.

Such a word has gone into a neighbour's translation, as `not` has in `not writable → schreibgeschützt`.
Without a link there, `writable → schreibgeschützt` and `is not → ist` would be phrase pairs.
"""

import numpy as np
from numpy.typing import NDArray

from latticemt.smt.index import Index
from latticemt.text.tokenizer import FIRST_WORD


def relinked(index: Index, is_invariable: NDArray[np.bool_]) -> Index:
    """`index` with each unlinked source word whose id `is_invariable` linked like its rarer neighbour."""
    places = np.flatnonzero(is_invariable[index.source] & (index.source_last < 0))
    sides = places[:, None] + np.array([1, -1])
    is_usable = (index.source[sides] >= FIRST_WORD) & (index.source_last[sides] >= 0)
    is_usable &= index.target[index.source_last[sides]] >= FIRST_WORD
    rarity = np.where(is_usable, index.rarity[index.source[sides]], -1)
    neighbours = sides[np.arange(len(places)), rarity.argmax(1)][is_usable.any(1)]
    places = places[is_usable.any(1)].astype(np.int32)
    names = "source_first", "source_last", "target_first", "target_last"
    first, last, target_first, target_last = links = [getattr(index, name).copy() for name in names]
    first[places] = last[places] = last[neighbours]
    np.minimum.at(target_first, last[places], places)
    np.maximum.at(target_last, last[places], places)
    return index._replace(**dict(zip(names, links, strict=True)))
