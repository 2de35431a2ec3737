"""The confidence stage: the chance that a reviewer changes little of a finished text."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from latticemt.domains.calibration.estimator import Calibration, defaults
from latticemt.domains.calibration.features import Observation, features_of
from latticemt.domains.calibration.regression import sigmoid
from latticemt.lattice.arrays import Acceptor
from latticemt.pipeline.engine import Job
from latticemt.pipeline.lattice import LatticeJob
from latticemt.pipeline.setup import Setup
from latticemt_client.results import Result

if TYPE_CHECKING:
    from latticemt.smt.sentence import SmtSentence

SURE = 0.99
"""Of a text with nothing to translate. No other is surer, and none is less sure than 1 less this."""
_DOUBT = 1.5
"""What a stored text's logit loses if it is for another context, and if it breaks the glossary."""
_FEW_SENTENCES, _FAR_MATCH = 200, 0.5
"""That so small a domain has no closer match says nothing against the model's own text."""
_WITH_DRAFT = 0.5
"""A domain is calibrated with no model, and only so much of that holds where the model gave phrases."""
_WITHOUT_DOMAIN = 0.6
"""With no team's wording to go by, estimates above this proved too high, and count half."""
_PROBABILITY_SCALE = 4.0
"""Log-probabilities differ by about so many times as much as a tuned decoder's scores."""


def _confidence(logit: float) -> float:
    return round(min(max(float(sigmoid(logit)), 1 - SURE), SURE), 3)


def logit_of(confidence: float) -> float:
    return math.log(confidence / (1 - confidence))


def _says_nothing(sentence: SmtSentence) -> bool:
    return len(sentence.system.index.starts) < _FEW_SENTENCES and sentence.best_match_score < _FAR_MATCH


def estimated(setup: Setup, seen: Observation) -> float:
    if seen.sentence and not seen.lattice and _says_nothing(seen.sentence):
        seen = seen._replace(sentence=None, draft="")
    features = features_of(seen)
    if setup.domain and seen.sentence:
        logit = defaults().domain.logit(features)
        if setup.has_domains_adapter and (record := setup.domain.manifest.adapter):
            return _confidence(Calibration.of(record.design)(logit))
        change = Calibration.of(setup.domain.manifest.design)(logit) - logit
        return _confidence(logit + change * (_WITH_DRAFT if seen.draft else 1))
    own = _confidence((defaults().lattice if seen.lattice else defaults().model).logit(features))
    return round(min(own, (own + _WITHOUT_DOMAIN) / 2), 3)


def of_stored(confidence: float, doubts: int = 0) -> float:
    return _confidence(logit_of(min(max(confidence, 1 - SURE), SURE)) - _DOUBT * doubts)


def of_parts(parts: Iterable[Result]) -> float | None:
    """A segment's: the mean of its parts' logits, by length, as chrF counts characters.

    A part with warnings sets a ceiling, so that a long segment does not hide it.
    """
    known = [(each.confidence, each) for each in parts if each.confidence is not None]
    if not known:
        return None
    total = sum(logit_of(own) * (len(each.text) + 1) for own, each in known)
    mean = _confidence(total / sum(len(each.text) + 1 for _, each in known))
    return min([mean, *(own for own, each in known if each.warnings)])


def with_confidence(job: LatticeJob, setup: Setup, source: str, lattice: Acceptor) -> Job:
    """`job` on a supplied lattice. If it falls back on the model, that gives the confidence."""
    result = yield from job(setup, source, lattice)
    if result.confidence is not None:
        return result
    scale = 1.0 if lattice.tuned else _PROBABILITY_SCALE
    seen = Observation(source, result.text, setup.model.is_neural, lattice=lattice, scale=scale)
    return replace(result, confidence=estimated(setup, seen))
