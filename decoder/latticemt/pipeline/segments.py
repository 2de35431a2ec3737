"""Translating a segment part by part, and putting the results together."""

import heapq
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import product

from latticemt.constraints.layout import Layout
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.limits import MAX_SENTENCE_CHARACTERS
from latticemt.pipeline.engine import Job, Steps
from latticemt.search.stacks import Search
from latticemt_client.errors import TooLargeError
from latticemt_client.results import Hypothesis, Result

_PARTS_AT_ONCE = 16


def translate_parts(
    layout: Layout, rules: SegmentConstraints, nbest: int, translate: Callable[[SentenceConstraints], Job]
) -> Job:
    if (longest := max(len(part.text) for part in layout.parts)) > MAX_SENTENCE_CHARACTERS:
        raise TooLargeError(
            f"a sentence has {longest:,} characters, and the limit is {MAX_SENTENCE_CHARACTERS:,}; split it"
        )
    rules = replace(rules, syntax=rules.syntax + layout.syntax)
    results: list[Result] = []
    for start in range(0, len(layout.parts), _PARTS_AT_ONCE):
        parts = layout.parts[start : start + _PARTS_AT_ONCE]
        constraints = [SentenceConstraints(part.text, rules) for part in parts]
        done = yield from _together(list(map(translate, constraints)))
        for part, own, result in zip(parts, constraints, done, strict=True):
            hypotheses = [replace(each, text=part.restore(each.text)) for each in result.hypotheses]
            results.append(replace(result, hypotheses=hypotheses, terms=own.applied(result.text)))
    return _combined(results, layout.gaps, nbest)


def _together(jobs: Sequence[Job]) -> Steps[list[Result]]:
    """The results of `jobs`, whose searches share the model's passes."""
    results: dict[Job, Result] = {}
    with ExitStack() as stack:
        for job in jobs:
            stack.enter_context(closing(job))
        while len(results) < len(jobs):
            searches: list[Search] = []
            for job in (each for each in jobs if each not in results):
                try:
                    searches += next(job)
                except StopIteration as stop:
                    results[job] = stop.value
            yield searches
    return [results[job] for job in jobs]


def _joined(first: Hypothesis, second: Hypothesis, gap: str) -> Hypothesis:
    scores = zip(list(vars(first).values())[1:], list(vars(second).values())[1:], strict=True)
    return Hypothesis(
        first.text + gap + second.text, *(None if None in pair else sum(pair) for pair in scores)
    )


def _costs(result: Result) -> list[tuple[float, Hypothesis]]:
    """How far each lies below the best: by score, or else by rank."""
    best = result.hypotheses[0].score
    return [
        (rank if best is None or each.score is None else best - each.score, each)
        for rank, each in enumerate(result.hypotheses)
    ]


def _combined(results: Sequence[Result], gaps: Sequence[str], nbest: int) -> Result:
    """One result for the parts of a segment. Their scores add up, where all have them."""
    best = _costs(results[0])
    for result, gap in zip(results[1:], gaps[1:], strict=False):
        pairs = heapq.nsmallest(
            nbest, product(best, _costs(result)), key=lambda pair: pair[0][0] + pair[1][0]
        )
        best = [(cost + more, _joined(first, second, gap)) for (cost, first), (more, second) in pairs]
    hypotheses = [replace(each, text=gaps[0] + each.text + gaps[-1]) for _, each in best]
    if len(results) == 1:
        return replace(results[0], hypotheses=hypotheses)
    origins = {each.origin for each in results}
    searched = next((each for each in results if each.settings), results[0])
    matches = [each.match for each in results if each.match is not None]
    return Result(
        hypotheses,
        origins.pop() if len(origins) == 1 else "mixed",
        [stack for each in results for stack in each.stacks],
        lattice_weight=searched.lattice_weight,
        settings=searched.settings,
        read_seconds=sum(each.read_seconds for each in results),
        match=min(99, sum(matches) // len(matches)) if matches else None,
        terms=list(dict.fromkeys(term for each in results for term in each.terms)),
    )
