"""Translating with a domain: from its memory, along its lattice, or by the model where the domain is weak."""

import heapq
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from latticemt.domains.domain import Domain
from latticemt.engine import Job
from latticemt.errors import LimitError
from latticemt.jobs.free import translate_freely
from latticemt.jobs.lattice import LatticeJob, sized
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.phrases.copies import keeps_copies
from latticemt.phrases.tokens import bare, tokenize
from latticemt.results import Hypothesis, Result
from latticemt.search.defaults import in_place_of_a_lattice
from latticemt.settings import Settings
from latticemt.text.sentences import split_sentences

_CLOSE_MATCH = 0.65
"""With a match this alike and no unknown word, a draft of the model's adds nothing."""
_FOREIGN, _UNFAMILIAR = 0.8, 1.1
"""Below the first familiarity, the model translates alone. Below the second, its draft gets a full beam."""
_FOREIGN_TRUST = 3.0
_WHOLE_CHARACTERS = 350
"""A longer segment, or one of several lines, is translated sentence by sentence."""


def translate_in_domain(
    model: Model, direction: Direction, settings: Settings, segment: str, domain: Domain, job: LatticeJob
) -> Job:
    manifest = domain.manifest
    parts, gaps = [segment.strip()], [segment[: -len(segment.lstrip())], segment[len(segment.rstrip()) :]]
    is_raw = domain.plain(segment) == segment
    is_long = is_raw and ("\n" in parts[0] or len(parts[0]) > _WHOLE_CHARACTERS)
    if is_long and (settings.preset or domain.memory.translation(segment) is None):
        parts, gaps = split_sentences(segment, direction.source)
    gaps = gaps if is_raw else ["", ""]
    results = []
    for part in parts:
        with model.encoding_once() as once:
            results.append((yield from _sentence(once, direction, settings, part, domain, job)))
    return replace(_combined(results, gaps, settings.nbest), domain_version=manifest.version)


def _sentence(
    model: Model, direction: Direction, settings: Settings, given: str, domain: Domain, job: LatticeJob
) -> Job:
    source = domain.plain(given)
    if not settings.preset and (stored := domain.memory.translation(source)) is not None:
        return Result([Hypothesis(stored)], "memory", match=100)
    if not tokenize(source):
        return Result([Hypothesis(source)], "lattice", match=0)
    started = time.perf_counter()
    problem = domain.problem(given)
    match, seconds = min(99, int(100 * problem.match)), time.perf_counter() - started
    draft, trust = "", 1.0
    wanted = model.is_neural and settings.fallback is not False
    if wanted and problem.has_words and not (problem.knows_all and problem.best_likeness > _CLOSE_MATCH):
        is_foreign = problem.familiarity < _FOREIGN
        own = Settings(beam=None if problem.familiarity < _UNFAMILIAR else 1, text_only=True)
        if is_foreign:
            own, trust = in_place_of_a_lattice(settings), _FOREIGN_TRUST
        try:
            free = yield from translate_freely(model, direction, own, source)
        except LimitError:  # it ran on and on; the lattice cannot
            free = Result()
        if is_foreign and free.text and keeps_copies(problem.tokens, free.text):
            kept = [each for each in free.hypotheses if keeps_copies(problem.tokens, each.text)]
            return replace(free, hypotheses=kept, match=match)
        draft = free.text

    started = time.perf_counter()
    lattice, drafted = problem.lattice(draft, trust)
    lattice, result = sized(lattice, settings.prune)
    result.match, result.read_seconds = match, seconds + time.perf_counter() - started
    own = Settings(
        fallback=True,
        **{name: getattr(domain.manifest, name) for name in ("lattice_weight", "length_bonus", "margin")},
    )
    yield from job(model, direction, replace(settings.over(own), tokenized=False), source, lattice, result)
    if drafted.intersection(bare(token).lower() for token in tokenize(result.text)):
        result.origin = "model" if result.text == draft else "mixed"
    return result


def _joined(first: Hypothesis, second: Hypothesis, gap: str) -> Hypothesis:
    scores = zip(list(vars(first).values())[1:], list(vars(second).values())[1:], strict=True)
    return Hypothesis(
        first.text + gap + second.text, *(None if None in pair else sum(pair) for pair in scores)
    )


def _combined(results: Sequence[Result], gaps: Sequence[str], nbest: int) -> Result:
    """Scores of several sentences add up, where all have them. Their n-best lists are combined by rank."""
    best = list(enumerate(results[0].hypotheses))
    for result, gap in zip(results[1:], gaps[1:], strict=False):
        pairs = heapq.nsmallest(
            nbest, product(best, enumerate(result.hypotheses)), key=lambda pair: pair[0][0] + pair[1][0]
        )
        best = [(rank + more, _joined(first, second, gap or " ")) for (rank, first), (more, second) in pairs]
    hypotheses = [replace(each, text=gaps[0] + each.text + gaps[-1]) for _, each in best]
    if len(results) == 1:
        return replace(results[0], hypotheses=hypotheses)
    origins = {each.origin for each in results}
    return Result(
        hypotheses,
        origins.pop() if len(origins) == 1 else "lattice" if origins == {"memory", "lattice"} else "mixed",
        [stack for each in results for stack in each.stacks],
        lattice_weight=next(
            (each.lattice_weight for each in results if each.lattice_weight is not None), None
        ),
        read_seconds=sum(each.read_seconds for each in results),
        match=min(99, sum(each.match or 0 for each in results) // len(results)),
    )
