"""From a translation's features to its confidence, with the default weights and a domain's calibration."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson

from latticemt.domains.calibration.consensus import with_text
from latticemt.domains.calibration.features import Features, Floats, by_word
from latticemt.domains.calibration.regression import Regression, fit_linear, sigmoid
from latticemt.domains.calibration.stored import GOOD_CHRF

DEFAULTS = Path(__file__).with_name("defaults.json")
"""`python -m benchmarks confidence fit` writes it."""
_SOFTNESS = 3.0
"""In points of chrF. A text near the limit counts as partly good, which makes fewer examples do."""
_HIDDEN = 24
_PENALTIES = np.array([4.0, 40.0])
_LEAST_SLOPE = -0.7


class Example(NamedTuple):
    """A translation's features, with its reference and its chrF against that."""

    features: Features
    reference: str
    chrf: float


def _targets(chrfs: Sequence[float]) -> Any:
    return sigmoid((np.array(chrfs) - GOOD_CHRF) / _SOFTNESS)


def _word_inputs(features: Features) -> Floats:
    return np.hstack([features.of_words, features.of_text[None].repeat(len(features.words), 0)])


def _text_inputs(words: Regression, features: Features) -> Floats:
    """The share of the text that is expected to stay, its spread, and how many spreads it has to spare."""
    chances, shares = sigmoid(words(_word_inputs(features))), features.lengths
    shares /= shares.sum()
    mean, spread = chances @ shares, math.sqrt((chances * (1 - chances)) @ shares**2)
    return np.concatenate([[mean, spread, (mean - GOOD_CHRF / 100) / (spread + 0.05)], features.of_text])


class Estimator(NamedTuple):
    """Two regressions: whether a reviewer keeps each word, and from that whether they change little."""

    words: Regression
    text: Regression

    def logit(self, features: Features) -> float:
        return float(self.text(_text_inputs(self.words, features)))

    @classmethod
    def fitted(cls, examples: Sequence[Example]) -> Estimator:
        kept = [
            by_word(own.words, [with_text("".join(own.words), reference).characters])[0]
            for own, reference, _ in examples
        ]
        inputs = np.vstack([_word_inputs(each.features) for each in examples])
        lengths = np.concatenate([each.features.lengths for each in examples])
        words = Regression.fitted(inputs, np.concatenate(kept), _HIDDEN, lengths)
        inputs = np.array([_text_inputs(words, each.features) for each in examples])
        return cls(words, Regression.fitted(inputs, _targets([each.chrf for each in examples])))


class Defaults(NamedTuple):
    """The estimators that come with latticemt: with a domain, a supplied lattice, and the model alone."""

    domain: Estimator
    lattice: Estimator
    model: Estimator
    version: str = ""

    def text(self) -> str:
        def line(regression: Regression) -> str:
            return orjson.dumps([each.round(4).tolist() for each in regression]).decode()

        rows = (f'"{name}": [\n{",\n".join(map(line, getattr(self, name)))}\n]' for name in self._fields[:3])
        return f"{{\n{',\n'.join(rows)}\n}}\n"


@cache
def defaults() -> Defaults:
    stored = orjson.loads(data := DEFAULTS.read_bytes())
    estimators = {
        name: Estimator(*(Regression(*map(np.array, each)) for each in stored[name]))
        for name in Defaults._fields[:3]
    }
    return Defaults(**estimators, version=hashlib.sha256(data).hexdigest()[:12])


class Calibration(NamedTuple):
    """What a domain adds to the default logit: a constant, and a multiple of that logit."""

    offset: float = 0.0
    slope: float = 0.0

    def __call__(self, logit: float) -> float:
        return logit + self.offset + self.slope * logit

    @classmethod
    def fitted(cls, estimator: Estimator, examples: Sequence[Example]) -> Calibration:
        logits = np.array([estimator.logit(each.features) for each in examples])
        return cls.of_logits(logits, [each.chrf for each in examples])

    @classmethod
    def of_logits(cls, logits: Floats, chrfs: Sequence[float]) -> Calibration:
        """The fewer the texts, the nearer it stays to the default."""
        inputs = np.column_stack([np.ones(len(logits)), logits])
        offset, slope = fit_linear(inputs, _targets(chrfs), _PENALTIES, logits).round(4).tolist()
        return cls(offset, max(slope, _LEAST_SLOPE))

    def stored(self) -> dict[str, Any]:
        """Its part of a manifest's `design`."""
        return {"calibration": {**self._asdict(), "defaults": defaults().version}}

    @classmethod
    def of(cls, design: Mapping[str, Any]) -> Calibration:
        """A domain's own, unless it has none, or one for the defaults of another release."""
        own = design.get("calibration", {})
        return cls(own["offset"], own["slope"]) if own.get("defaults") == defaults().version else cls()
