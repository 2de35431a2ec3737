"""Tuning the mix of lattice and adapted model, and its confidence, on pairs that neither has seen."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from sacrebleu import CHRF

from latticemt.domains.calibration.estimator import Calibration
from latticemt.domains.domain import Domain
from latticemt.domains.manifest import AdapterRecord
from latticemt.evaluation.scoring import Counts, MetricSettings, SentenceBleu, difference, exact_bleu
from latticemt.evaluation.sets import Sentences
from latticemt.models.adapters import Adapter
from latticemt.pipeline.competence import is_weak
from latticemt.pipeline.confidence import logit_of
from latticemt.pipeline.engine import Job, run_alone
from latticemt.pipeline.setup import Setup
from latticemt.smt.rebuilding import Texts
from latticemt.translator import Translator
from latticemt_client.results import Result

_FAMILIAR, _UNFAMILIAR_SHARE = 0.9, 0.05
"""The adapter is for sentences so familiar, or as familiar as all but this share of those held out."""
NEVER = 3.0
"""A familiarity that no sentence has."""
_MIXES: list[dict[str, Any]] = [
    {"lattice_weight": weight, "margin": 2.0, "fallback": True} for weight in (3.0, 6.0, 1.5)
]
"""The first holds unless another is better by more than its standard error."""
_WEAK_MIXES: list[dict[str, Any]] = [{}, {"lattice_weight": 7.0}]
"""These go first for a weak model, which must show that it has learnt to write, or only to rank."""
_FEWEST_TO_CALIBRATE, _FEWEST_TO_REJECT = 50, 20
_FIRST_PORTION, _PORTION_SHARE = 24, 0.7
"""The later portions should take this share of the time that is left."""


class Mix(NamedTuple):
    """An adapter's record with the chosen settings, and the last fields of an `AdapterReport`."""

    record: AdapterRecord
    sentences: int
    bleu_before: float
    bleu_after: float
    is_used: bool


class _Trial(NamedTuple):
    """The held-out sentences, translated with one record."""

    record: AdapterRecord
    results: Sequence[Result]
    counts: Counts


def _translated(translator: Translator, domain: Domain, sources: Sequence[str], end: float) -> list[Result]:
    """The results for as many of `sources` as there is time for.

    They go in portions that should end in time. Results come in order, so a slow one holds up the rest.
    """
    translator.domain, results, size = domain, list[Result](), _FIRST_PORTION
    while (portion := sources[len(results) :][:size]) and (started := time.monotonic()) < end:
        with closing(translator.translate_many(portion, text_only=True)) as own:  # type: ignore[type-var]
            results += takewhile(lambda _: time.monotonic() < end, own)
        now = time.monotonic()
        size = 1 + int(_PORTION_SHARE * len(portion) * max(0, end - now) / (now - started))
    return results


def _has_weak_model(translator: Translator) -> bool:
    answers = []

    def ask() -> Job:
        answers.append((yield from is_weak(Setup(translator.model, translator.direction))))
        return Result()

    run_alone(translator.model.scorer, [ask])
    return answers[0]


def _calibration(trial: _Trial, pairs: Sequence[Texts]) -> dict[str, Any]:
    chrf = CHRF()
    rows = [
        (logit_of(each.confidence), chrf.sentence_score(each.text, [reference]).score)
        for each, (_, reference) in zip(trial.results, pairs, strict=False)
        if each.confidence and each.origin != "memory"
    ]
    return Calibration.of_logits(*np.array(rows).T).stored() if len(rows) >= _FEWEST_TO_CALIBRATE else {}


def tune_mix(
    translator: Translator,
    domain: Domain,
    adapter: Adapter,
    record: AdapterRecord,
    pairs: Sequence[Texts],
    deadline: float,
) -> Mix:
    """`domain` lacks `pairs`. Where time is short, fewer of them are used, and then fewer settings."""
    sources, references = map(list, zip(*pairs, strict=True))
    judge = SentenceBleu(
        MetricSettings(), domain.manifest.base_languages[1], Sentences("", sources, [references])
    )
    usual = np.quantile([domain.sentence(each).familiarity for each in sources], _UNFAMILIAR_SHARE)
    records = [
        record._replace(least_familiarity=round(min(float(usual), _FAMILIAR), 3), settings=each)
        for each in _WEAK_MIXES * _has_weak_model(translator) + _MIXES
    ]
    unused = records[0]._replace(least_familiarity=NEVER)

    def tried(own: AdapterRecord, end: float) -> _Trial:
        manifest = replace(domain.manifest, design=domain.manifest.design | {"adapter": own._asdict()})
        adapted = Domain.of(replace(domain.base, manifest=manifest, adapter=adapter))
        results = _translated(translator, adapted, sources, end)
        return _Trial(own, results, judge.counts(each.text for each in results))

    now = time.monotonic()
    best = tried(records[0], now + (deadline - now) / 3)
    del sources[len(best.results) :]
    before = tried(unused, deadline)
    if not (count := len(before.results)):
        return Mix(best.record, 0, 0.0, 0.0, True)
    for own in records[1:]:
        if len((other := tried(own, deadline)).results) == len(sources):
            gain, error = difference(other.counts, best.counts)
            best = other if gain > error else best
    gain, error = difference(best.counts[:count], before.counts)
    chosen = best.record._replace(design=_calibration(best, pairs))
    is_used = gain >= -error or count < min(len(pairs), _FEWEST_TO_REJECT)
    chosen = chosen if is_used else chosen._replace(least_familiarity=NEVER)
    return Mix(chosen, count, exact_bleu(before.counts), exact_bleu(best.counts[:count]), is_used)
