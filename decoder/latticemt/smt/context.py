"""The features of words in context: the language model's, and n-grams of close matches and of a draft."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt import features as f
from latticemt.smt.hashing import ENTRY, Ids, Table, find, mix
from latticemt.smt.index import ID_MASK, Index
from latticemt.smt.ngrams import ORDER, UNKNOWN

HISTORY = ORDER - 1
NO_WORD = -2
"""In a history, in place of the words that can no longer matter."""


class Factors(NamedTuple):
    """The two factors of target words, with a language model each. With one factor, the ids are empty."""

    first_factors: Ids
    second_factors: Ids
    """For each target id."""
    second_ngrams: Table


ONE_FACTOR = Factors(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(1, ENTRY))


class Context(NamedTuple):
    """The tables that score a word after others. `ngrams` and `match_ngrams` are over first factors."""

    ngrams: Table
    match_ngrams: Table
    factors: Factors


@exact
def _insertions(stored: Ids, ids: Ids, is_invariable: NDArray[np.bool_]) -> Ids:
    """For each token of a stored source, before how many of those up to it `ids` has a word of its own.

    Only a word that `is_invariable` counts, such as `not`.
    """
    counts = np.zeros(len(stored), np.int32)
    for place in range(1, len(ids) - 1):
        if ids[place] > 0 and is_invariable[ids[place]] and ids[place] not in stored:
            for at in range(1, len(stored)):
                if stored[at - 1] == ids[place - 1] and stored[at] == ids[place + 1]:
                    counts[at:] += 1
    return counts


@exact
def match_ngrams_of(
    index: Index,
    ids: Ids,
    is_invariable: NDArray[np.bool_],
    matches: Ids,
    match_scores: NDArray[np.float32],
    draft: Ids,
) -> Table:
    """For each n-gram, how alike the best match that has it is, and whether the draft has it.

    What a match says for words that the sentence `ids` lacks is not favoured, nor is an n-gram
    across a place where the sentence has a word more.
    """
    bounds = np.empty((len(matches), 2), np.int64)
    for at, sentence in enumerate(matches):  # boundaries are linked
        bounds[at, 0] = index.source_first[index.starts[sentence] - 1]
        bounds[at, 1] = index.source_first[index.starts[sentence + 1] - 1] + 1
    table = np.zeros(8 * (len(draft) + (bounds[:, 1] - bounds[:, 0]).sum() + 1), ENTRY)
    for at in range(len(matches) + 1):
        words = index.target[bounds[at, 0] : bounds[at, 1]].copy() if at < len(matches) else draft
        usable = stretch = 0
        start = index.starts[matches[at]] if at < len(matches) else 0
        stored = index.source[start : index.starts[matches[at] + 1] if at < len(matches) else 0]
        insertions = _insertions(stored.copy(), ids, is_invariable)
        for end in range(len(words)):
            key, usable = 0, usable + 1
            if at < len(matches) and words[end] and index.target_last[bounds[at, 0] + end] >= 0:
                for source in (
                    index.target_first[bounds[at, 0] + end],
                    index.target_last[bounds[at, 0] + end],
                ):
                    usable *= index.source[source] in ids
                if insertions[source - start] != stretch:
                    usable, stretch = min(usable, 1), insertions[source - start]
            for back in range(min(HISTORY, usable)):
                key = mix(key, words[end - back])
                entry = table[find(table, key)]
                entry["key"] = key
                if at < len(matches):
                    entry["first"] = max(entry["first"], match_scores[at] ** 2)
                else:
                    entry["second"] = 1
    return table


@leaf
def advance(
    ngrams: Table,
    match_ngrams: Table,
    word: int,
    history: Ids,
    backoffs: NDArray[np.float32],
    out: NDArray[np.float32],
    column: int,
) -> None:
    """Add the features of `word` to `out`. `history`, newest first, and its backoff weights move on.

    The log-probability goes to `column`. Only the model of words has further features.
    """
    word &= ID_MASK
    key, newer, backoff = 0, word, np.float32(0)
    chance, penalty = 0.0, 0.0
    in_model, in_matches = True, column == f.LANGUAGE_MODEL
    for order in range(ORDER):
        older = history[order] if order < HISTORY else NO_WORD
        context_backoff, backoff = backoff, backoffs[order] if order < HISTORY else np.float32(0)
        key, weight = mix(key, newer), np.float32(0)
        if in_model:
            entry = ngrams[find(ngrams, key)]
            in_model = newer != NO_WORD and entry["key"] != 0
            if in_model:
                chance, weight = entry["first"], entry["second"]
            elif not order:
                chance = ngrams[find(ngrams, mix(0, UNKNOWN))]["first"]
                out[f.UNKNOWN_WORDS] += in_matches
        penalty += 0 if in_model else float(context_backoff)
        if order < HISTORY:
            if in_matches:
                entry = match_ngrams[find(match_ngrams, key)]
                in_matches = entry["key"] != 0
                out[f.MATCH + order] += entry["first"]
                out[f.DRAFT + order] += entry["second"]
            matters = weight != 0 or (in_matches and order < HISTORY - 1)
            history[order], backoffs[order] = newer if matters else NO_WORD, weight
        newer = older
    out[column] += chance + penalty


@leaf
def history_size(context: Context) -> int:
    return HISTORY * (2 if len(context.factors.first_factors) else 1)


@leaf
def follow(
    context: Context, token: int, history: Ids, backoffs: NDArray[np.float32], out: NDArray[np.float32]
) -> None:
    """`advance` for each factor. Their histories stand side by side."""
    (ngrams, match_ngrams, factors), word = context, token & ID_MASK
    if len(factors.first_factors):
        tag = word
        if word < len(factors.first_factors):
            word, tag = int64(factors.first_factors[word]), int64(factors.second_factors[word])
        tags = factors.second_ngrams
        advance(tags, match_ngrams, tag, history[HISTORY:], backoffs[HISTORY:], out, int64(f.TAG_MODEL))
    advance(ngrams, match_ngrams, word, history, backoffs, out, int64(f.LANGUAGE_MODEL))
