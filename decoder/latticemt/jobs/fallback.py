"""A supplied lattice, or else the model alone if it finds the lattice's best text far worse than its own."""

from contextlib import suppress
from dataclasses import replace

from latticemt.engine import Job
from latticemt.errors import GuaranteeError, LimitError
from latticemt.guarantees.needs import Rules
from latticemt.jobs.free import translate_freely
from latticemt.jobs.lattice import translate_lattice
from latticemt.lattice.arrays import Lattice
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.results import Hypothesis, Result
from latticemt.search.defaults import in_place_of_a_lattice
from latticemt.settings import FALLBACK_GAP, Settings


def _mean(result: Result) -> float:
    best = result.hypotheses[0]
    assert best.model_score is not None and best.tokens
    return best.model_score / best.tokens


def translate_with_fallback(
    model: Model, direction: Direction, settings: Settings, source: str, lattice: Lattice, result: Result
) -> Job:
    scored = replace(settings, text_only=False)
    with model.encoding_once() as once:
        free = result = yield from translate_lattice(once, direction, scored, source, lattice, result)
        if _mean(result) < -FALLBACK_GAP:
            with suppress(LimitError, GuaranteeError):
                free = yield from translate_freely(
                    once, direction, in_place_of_a_lattice(scored), source, Rules(*direction[:2])
                )
    if _mean(free) > _mean(result) + FALLBACK_GAP:
        result = replace(
            result, hypotheses=free.hypotheses, stacks=free.stacks, origin="model", lattice_weight=None
        )
    if settings.text_only:
        result = replace(result, hypotheses=[Hypothesis(each.text) for each in result.hypotheses], stacks=[])
    return result
