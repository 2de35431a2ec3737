"""The prefix cache, by which the searches of one sentence share their rows.

A draft, a lattice's search, a retry and the scoring of a mended text mostly begin with the same tokens.
"""

from collections.abc import Iterator, Sequence

from latticemt.models.rows import Row, ScoredPrefix

_MOST_PREFIXES = 512
"""For one source. They hold their slots until its last search is over."""


def _key(row: Row) -> tuple[int, int]:
    return row.parent.slot if row.parent else -1, row.token


def _answer(row: Row, known: ScoredPrefix) -> bool:
    """Give `row` its scores from `known`, if that has them all."""
    scores = dict((*known.likeliest, *zip(known.candidates, known.scores, strict=True)))
    if row.top > len(known.likeliest) or not all(token in scores for token in row.candidates):
        return False
    row.scores, row.likeliest = [scores[token] for token in row.candidates], known.likeliest[: row.top]
    return True


def rows_to_run(rows: Sequence[Row], free_slots: Iterator[int]) -> list[Row]:
    """Those of `rows` that the cache cannot answer. Every row gets its prefix's slot, or else a free one."""
    unanswered = []
    for row in rows:
        prefixes, key = row.source.prefixes, _key(row)
        if known := prefixes.get(key):
            row.slot, row.is_cached = known.slot, True
        else:
            row.slot = next(free_slots)
            row.is_cached = row.source.kept and len(prefixes) < _MOST_PREFIXES
            if row.is_cached:
                prefixes[key] = ScoredPrefix(row.slot)
        if not (known and _answer(row, known)):
            unanswered.append(row)
    return unanswered


def keep_scores(rows: Sequence[Row]) -> None:
    """Keep the log-probabilities of `rows`, which have been run."""
    for row in rows:
        if row.is_cached and row.normalized:
            row.source.prefixes[_key(row)] = ScoredPrefix(row.slot, row.candidates, row.scores, row.likeliest)
