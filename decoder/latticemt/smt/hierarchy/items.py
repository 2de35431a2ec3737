"""The chart's items, and what a rule adds to the features of those in its gaps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt import features as f
from latticemt.smt.context import HISTORY, NO_WORD, Context, follow
from latticemt.smt.hashing import Ids, Keys, mix
from latticemt.smt.hierarchy.grammar import CLOSE, JOIN, Grammar
from latticemt.smt.index import ID_MASK

START = 0
"""The item that holds the start of the sentence."""


class Items(NamedTuple):
    """The chart's items, as columns. Each stands for the translations of a span that begin and end alike."""

    scores: NDArray[np.float64]
    firsts: Ids
    """The first words, which what comes before will score again. Padded with 0."""
    guesses: NDArray[np.float32]
    """The features that they have meanwhile."""
    open: NDArray[np.bool_]
    """Whether they are all its words, so that what comes before matters to what comes after."""
    histories: Ids
    backoffs: NDArray[np.float32]
    glued: NDArray[np.bool_]
    outer_rules: Keys
    """The rules whose orientation to what is before, and to what is after, is yet to be scored."""


@exact
def new_items(count: int, history_size: int) -> Items:
    return Items(
        np.empty(count),
        np.empty((count, HISTORY), np.int32),
        np.empty((count, f.WORDWISE), np.float32),
        np.empty(count, np.bool_),
        np.empty((count, history_size), np.int32),
        np.empty((count, history_size), np.float32),
        np.empty(count, np.bool_),
        np.empty((count, 2), np.int64),
    )


@leaf
def clear(items: Items, new: int) -> None:
    for i in range(items.histories.shape[1]):
        items.histories[new, i], items.backoffs[new, i] = NO_WORD, 0
    for i in range(HISTORY):
        items.firsts[new, i] = 0
    for i in range(f.WORDWISE):
        items.guesses[new, i] = 0
    items.open[new], items.glued[new], items.scores[new] = True, False, 0
    items.outer_rules[new, 0] = items.outer_rules[new, 1] = JOIN


@leaf
def add_word(
    context: Context, items: Items, new: int, token: int, size: int, out: NDArray[np.float32]
) -> int:
    """Append a token to an item. `size` counts the item's first words, and is returned anew."""
    if not items.open[new]:
        follow(context, token, items.histories[new], items.backoffs[new], out)
        return size
    follow(context, token, items.histories[new], items.backoffs[new], items.guesses[new])
    items.firsts[new, size], items.open[new] = token & ID_MASK, size + 1 < HISTORY
    return size + 1


@leaf
def combine(
    context: Context,
    grammar: Grammar,
    glued: NDArray[np.bool_],
    rule: int,
    children: tuple[int, int],
    items: Items,
    new: int,
    out: NDArray[np.float32],
) -> int:
    """Make item `new`, and put the contextual features that the rule adds in `out`. Returns its key."""
    clear(items, new)
    for i in range(f.CONTEXTUAL):
        out[i] = 0
    size, items.outer_rules[new, 0], items.outer_rules[new, 1] = int64(0), rule, rule
    for token in grammar.tokens[rule]:
        if not token:
            break
        if token > 0:
            size, items.glued[new] = add_word(context, items, new, token, size, out), glued[rule]
            continue
        gap = -1 - token
        child = children[gap]
        for side in range(2):
            orientation = grammar.gap_orientations[rule, 2 * gap + side]
            outer = items.outer_rules[child, side]
            if rule == JOIN and side == gap:
                items.outer_rules[new, side] = outer
            else:
                feature = (f.AFTER if side else f.BEFORE) + orientation
                out[feature] += grammar.orientations[outer, 3 * side + orientation]
        for word in items.firsts[child]:
            if word:
                size = add_word(context, items, new, int64(word), size, out)
        for i in range(f.WORDWISE):
            out[i] -= items.guesses[child, i]
        if not items.open[child]:
            for i in range(items.histories.shape[1]):
                items.histories[new, i] = items.histories[child, i]
                items.backoffs[new, i] = items.backoffs[child, i]
        items.open[new], items.glued[new] = items.open[new] and items.open[child], items.glued[child]
    for i in range(f.WORDWISE):
        out[i] += items.guesses[new, i]
    if rule == CLOSE:
        add_word(context, items, new, int64(0), size, out)
        return 1
    key = mix(0, int64(items.glued[new]))
    for word in items.firsts[new]:
        key = mix(key, word)
    for word in items.histories[new]:
        key = mix(key, word)
    return key  # type: ignore[no-any-return]
