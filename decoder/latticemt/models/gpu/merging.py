"""Merging the steps of several scorers into one, each in its own share of the KV cache."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from latticemt.models.backend import BlockTable, OutputQuery, OutputScores
from latticemt.models.gpu.steps import Pass, Step, StepRunner
from latticemt.models.runner import PASS_ROWS


def move(step: Step, first_slot: int) -> None:
    """Number a step's slots from `first_slot`, in place. The encoder's keys are rows, and no slots."""
    for each in (*step.encodings, step.decoding):
        each.slots[:] += first_slot
    for table in step.decoding.tables:
        table.keys[:] += first_slot


def _starts(passes: Sequence[Pass]) -> list[int]:
    """The first row of each pass once they are joined, and then the end."""
    return list(accumulate((len(each.tokens) for each in passes), initial=0))


def _joined(passes: Sequence[Pass], keys_are_rows: bool) -> Pass:
    starts, tables = _starts(passes), []
    for own in zip(*(each.tables for each in passes), strict=True):
        parts, counts, positions = zip(*own, strict=True)
        keys = np.zeros((starts[-1], max(each.shape[1] for each in parts)), np.int32)
        for start, part in zip(starts, parts, strict=False):
            keys[start : start + len(part), : part.shape[1]] = part + start if keys_are_rows else part
        tables.append(BlockTable(keys, np.concatenate(counts), np.concatenate(positions)))
    tokens, slots, _ = zip(*passes, strict=True)
    return Pass(np.concatenate(tokens), np.concatenate(slots), tuple(tables))


def fitting(passes: Sequence[Pass]) -> int:
    """How many leading passes fit into one; at least 1."""
    return max(1, sum(end <= PASS_ROWS for end in _starts(passes)[1:]))


def _encodings(steps: Sequence[Step]) -> Iterator[Pass]:
    passes = [each for step in steps for each in step.encodings]
    while passes:
        count = fitting(passes)
        yield _joined(passes[:count], keys_are_rows=True)
        del passes[:count]


def run_merged(runner: StepRunner, steps: Sequence[Step]) -> list[OutputScores]:
    """The scores of each of `steps`, which have the same adapter, from one step of `runner`."""
    if len(steps) == 1:
        return [runner.step(steps[0])]
    decodings, queries = [each.decoding for each in steps], [each.query for each in steps]
    *starts, rows = _starts(decodings)
    query = OutputQuery(
        np.concatenate([each.rows + start for each, start in zip(queries, starts, strict=True)]),
        np.concatenate([each.tokens for each in queries]),
        normalized=rows,
        ranked=rows,
        top=max(each.top for each in queries),
    )
    decoding = _joined(decodings, keys_are_rows=False)
    scores = runner.step(Step(list(_encodings(steps)), decoding, query, steps[0].adapter))
    picks = accumulate((len(each.tokens) for each in queries), initial=0)
    return [
        OutputScores(
            scores.logits[pick : pick + len(own.tokens)],
            scores.log_sums[start : start + own.normalized],
            scores.top_tokens[start : start + own.ranked, : own.top],
            scores.top_logits[start : start + own.ranked, : own.top],
        )
        for own, start, pick in zip(queries, starts, picks, strict=False)
    ]
