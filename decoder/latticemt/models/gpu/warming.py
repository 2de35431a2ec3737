"""Running a pass of every bucket, so that its CUDA graph is recorded and checked before any request."""

import random
from itertools import product

from latticemt.models.gpu.buckets import FEWEST_ROWS
from latticemt.models.rows import Row, Scorer, Source
from latticemt.models.runner import PASS_ROWS

_TOKENS = 8
"""Every vocabulary that loads has this many."""
_USUAL_CONTEXT = 1024


def _halving(size: int) -> list[int]:
    """`size`, and the powers of two below it, down to the smallest bucket."""
    return [size, *(1 << bit for bit in reversed(range((size - 1).bit_length())) if 1 << bit >= FEWEST_ROWS)]


def warm_prompt_buckets(scorer: Scorer, max_tokens: int) -> None:
    """`warm_buckets` for a decoder-only model. A longer context has its graphs recorded at first need."""
    tokens = random.Random(0).choices(range(_TOKENS), k=max(PASS_ROWS, _USUAL_CONTEXT))
    for length in _halving(min(max_tokens, _USUAL_CONTEXT)):
        scorer.run([root := Row(Source(tokens[: length - 1], is_prompt=True), None, 0)])
        for count in _halving(PASS_ROWS):
            rows = [Row(root.source, root, token) for token in tokens[: count - 1]]
            rows[-1].candidates, rows[-1].normalized, rows[-1].top = tokens[:2], True, 2
            scorer.run(rows)
            scorer.release([row.slot for row in rows])
        scorer.release([root.slot, *root.source.slots])


def warm_buckets(scorer: Scorer, max_tokens: int) -> None:
    """Run random sentences of each size. The largest go first, so that the rest fit their scratch memory."""
    tokens = random.Random(0).choices(range(_TOKENS), k=max(PASS_ROWS, max_tokens))
    for count, length in product(_halving(PASS_ROWS), _halving(max_tokens)):
        rows: list[Row] = []
        for start in range(0, count, length):
            source, parent = Source(tokens[start : start + length - 1]), None
            for token in tokens[start : min(count, start + length) - 1]:
                rows.append(parent := Row(source, parent, token))
        rows[-1].candidates, rows[-1].normalized, rows[-1].top = tokens[:2], True, 2
        scorer.run(rows)
        sources = {row.source for row in rows}
        scorer.release([*(row.slot for row in rows), *(slot for each in sources for slot in each.slots)])
