"""A supplied lattice, or else the model alone if it finds the lattice's best text far worse than its own."""

from contextlib import suppress
from dataclasses import replace

from latticemt.constraints.sentence import SegmentConstraints
from latticemt.lattice.arrays import Acceptor
from latticemt.pipeline.engine import Job
from latticemt.pipeline.lattice import search_lattice
from latticemt.pipeline.setup import Setup
from latticemt.pipeline.unconstrained import translate_alone
from latticemt.settings import FALLBACK_GAP
from latticemt_client.errors import GuaranteeError, TooLargeError
from latticemt_client.results import Hypothesis, Result


def _mean(result: Result) -> float:
    best = result.hypotheses[0]
    assert best.model_score is not None and best.tokens
    return best.model_score / best.tokens


def search_with_fallback(setup: Setup, source: str, lattice: Acceptor) -> Job:
    with setup.model.encoding_once() as model:
        scored = replace(setup, model=model).with_settings(text_only=False)
        alone = result = yield from search_lattice(scored, source, lattice)
        if _mean(result) < -FALLBACK_GAP:
            with suppress(TooLargeError, GuaranteeError):
                rules = SegmentConstraints(*setup.direction[:2])
                alone = yield from translate_alone(scored.without_lattice(), source, rules)
    if _mean(alone) > _mean(result) + FALLBACK_GAP:
        result = replace(alone, settings=result.settings)
    if setup.settings.text_only:
        result = replace(result, hypotheses=[Hypothesis(each.text) for each in result.hypotheses], stacks=[])
    return result
