"""Fitting the lattice weight and the length bonus to n-best lists, with no model."""

import math
from typing import Any, NamedTuple

import numpy as np

from latticemt.evaluation.running import Pass
from latticemt.evaluation.scoring import SentenceBleu, bleu_of, difference

_ROUND = (1, 1.25, 1.6, 2, 2.5, 3.15, 4, 5, 6.3, 8)
"""Renard's numbers: ten even steps to each power of ten."""
_REACH, _BLUR = 10, 2.0
"""In such steps."""
_BONUSES = np.arange(0, 5.5, 0.5)
_SPREAD = 3.3
"""At a good weight, the tenth best text lies about so many nats below the best."""
SURE = 1.28
"""A difference of so many standard errors is measurable: one time in ten, it is chance."""


def stepped(weight: float, steps: int = 0) -> float:
    """The round number that is `steps` above the one nearest to `weight`."""
    power, place = divmod(min(60, round(10 * math.log10(weight)) + steps), 10)
    return float(f"{_ROUND[place]}e{power}")


def weight_for_scale(lists: Pass) -> float | None:
    """A first guess at the weight, from the spread of 10-best lists. None if all scores are equal."""
    scores = [[each.lattice_score or 0 for each in result.hypotheses] for result in lists.results]
    gaps = [max(own) - min(own) for own in scores if own and max(own) - min(own) > 1e-9 * abs(max(own))]
    return stepped(_SPREAD / float(np.median(gaps))) if gaps else None


class Fit(NamedTuple):
    """A lattice weight and a length bonus."""

    lattice_weight: float
    length_bonus: float


def fit(lists: Pass, judge: SentenceBleu, start: Fit) -> Fit:
    """The best fit to `lists`, which were searched with `start`. The bonus moves only for a sure gain."""
    width = max(1, *(len(result.hypotheses) for result in lists.results))
    features = np.zeros((len(lists.results), width, 3))
    features[:, 1:, 0] = -np.inf
    counts = judge.counts(lists.texts)[:, None].repeat(width, 1)
    for index, result in enumerate(lists.results):
        if result.origin != "model" and all(each.lattice_score is not None for each in result.hypotheses):
            for rank, each in enumerate(result.hypotheses):
                features[index, rank] = each.score or 0, each.lattice_score or 0, each.tokens or 0
                counts[index, rank] = judge.counts_of(index, lists.line(result, each.text))

    def chosen(weight: float, bonus: float) -> Any:
        change = np.array([1, weight - start.lattice_weight, bonus - start.length_bonus])
        return counts[np.arange(len(counts)), (features @ change).argmax(1)]

    steps = np.arange(-_REACH, _REACH + 1)
    weights = [stepped(start.lattice_weight, step) for step in steps.tolist()]
    blur = np.exp(-0.5 * ((steps[:, None] - steps) / _BLUR) ** 2)

    def best(bonus: float) -> tuple[float, Fit]:
        """BLEU is jagged, so each weight is judged with its neighbours. Among equals, the nearest wins."""
        smooth = blur @ bleu_of(np.array([chosen(each, bonus).sum(0) for each in weights])) / blur.sum(1)
        smooth -= 1e-6 * (abs(steps) + abs(bonus - start.length_bonus))
        return float(smooth.max()), Fit(weights[smooth.argmax()], bonus)

    kept, moved = best(start.length_bonus)[1], max(map(best, _BONUSES.tolist()))[1]
    gain, error = difference(chosen(*moved), chosen(*kept))
    return moved if gain > 2 * SURE * error else kept  # twice, as it is the best of many
