"""Aligning the model's own translation of a sentence, so that phrases can be taken from it."""

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.smt.alignment import both_ways, symmetrize
from latticemt.smt.corpus import Encoded, Tokens, stem_of
from latticemt.smt.hashing import Ids, Keys, Table, find, mix
from latticemt.smt.index import Aligned, aligned
from latticemt.text.tokenizer import bare

_EMPTY = Aligned(*np.zeros((3, 0), np.int32))
NO_DRAFT = _EMPTY, _EMPTY
_SAME_SOUND = str.maketrans("kzyäöüéè", "cciaouee")


@exact
def _links(
    table: Table, sources: Keys, targets: Keys, resemblance: NDArray[np.float64], copies: Ids
) -> NDArray[np.bool_]:
    """The less often two stems were seen, the likelier it is that they go together without having done so."""
    length, width = len(targets), len(sources)
    odds = np.empty((2, length, width), np.float32)
    alone = np.empty(length + width, np.float32)
    totals = np.empty(length + width)
    for at in range(length + width):
        entry = table[
            find(
                table, mix(mix(0, -1), targets[at]) if at < length else mix(mix(0, sources[at - length]), -1)
            )
        ]
        totals[at], alone[at] = entry["first"], 0.02 * (entry["second"] + 0.1) / (entry["first"] + 1)
    for j in range(length):
        for i in range(width):
            count = table[find(table, mix(mix(0, sources[i]), targets[j]))]["first"]
            unseen = 0.03 / ((1 + totals[j]) * (1 + totals[length + i])) ** 0.3 + resemblance[j, i]
            odds[0, j, i], odds[1, j, i] = (
                count / (totals[length + i] + 1) + unseen,
                count / (totals[j] + 1) + unseen,
            )
    return symmetrize(*both_ways(odds, alone, copies, True))


def _trigrams(token: str) -> set[str]:
    text = f"^{bare(token).lower().translate(_SAME_SOUND)}$"
    return {text[start : start + 3] for start in range(len(text) - 2)}


def align_draft(
    stem_links: Table, source: Tokens, target: Tokens, encoded: Encoded
) -> tuple[Aligned, Aligned]:
    """The pair as a corpus of one sentence."""
    copies, grams = np.full(len(target), -1, np.int32), list(map(_trigrams, source))
    for old, new in encoded.copies:
        copies[new] = old
    shared = np.array([[len(own & other) / len(own) for own in grams] for other in map(_trigrams, target)])
    sources, targets = (np.array(list(map(stem_of, side)), np.int64) for side in (source, target))
    news, olds = np.nonzero(_links(stem_links, sources, targets, 0.5 * shared**3, copies))
    ids = (np.array([0, *side, 0], np.int32) for side in (encoded.source, encoded.target))
    return aligned(*ids, (olds + 1, news + 1), np.pad(copies + 1, 1))  # type: ignore[arg-type, call-arg]
