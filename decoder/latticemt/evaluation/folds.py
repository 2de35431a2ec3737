"""The paper's cross-validation of its search over pruning thresholds and beams."""

from itertools import product
from typing import NamedTuple

import numpy as np

from latticemt.evaluation.scoring import bleu_of, exact_bleu
from latticemt.evaluation.trials import Trial, Trials
from latticemt_client.errors import SettingsError

BEAMS, THRESHOLDS = (1, 10, 100), (0.1, 0.25, 0.5)


class Validation(NamedTuple):
    """The outcome of a cross-validation."""

    trials: list[Trial]
    choices: list[Trial]
    """For each fold, the best on all the others."""
    texts: list[str]
    """Each sentence, as translated by its fold's choice."""
    held_out_bleu: float


def check_folds(folds: int, sentences: int) -> None:
    if not 2 <= folds <= sentences:
        raise SettingsError(f"--cross-validate is {folds}, but must be from 2 to the {sentences:,} sentences")


def cross_validate(trials: Trials, folds: int) -> Validation:
    """Cross-validate, with sentence n in fold n mod `folds`. Among equals, the narrowest search wins."""
    check_folds(folds, len(trials.everything))
    grid = product(BEAMS, THRESHOLDS)
    done = [trials.run({"preset": "paper", "prune": prune, "beam": beam}) for beam, prune in grid]
    places = np.arange(len(trials.everything)) % folds
    bleus = [[bleu_of(each.counts[places != fold].sum(0)) for each in done] for fold in range(folds)]
    choices = [done[np.argmax(row)] for row in bleus]
    texts = [choices[fold].texts[index] for index, fold in enumerate(places)]
    return Validation(done, choices, texts, exact_bleu(trials.judge.counts(texts)))
