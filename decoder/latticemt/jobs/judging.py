"""What a search is compared with: rescoring a lattice's best texts, and its oracle."""

import math
from collections.abc import Sequence
from dataclasses import replace

from latticemt.engine import Job
from latticemt.jobs.lattice import translate_lattice
from latticemt.lattice.arrays import Lattice
from latticemt.lattice.oracle import finisher, oracle
from latticemt.lattice.ranking import tree_of_best
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.results import Hypothesis, Result
from latticemt.settings import Settings

_SCOUTS = 4


def rescore(
    model: Model, direction: Direction, settings: Settings, source: str, lattice: Lattice, result: Result
) -> Job:
    """The best by the model's score alone. A narrow search goes first, and spares all that is below it."""
    plain = replace(settings, preset="paper", lattice_weight=0.0, length_bonus=0.0, margin=math.inf)
    tree = tree_of_best(lattice, settings.rescore)
    scouts = _SCOUTS if settings.rescore > _SCOUTS and settings.nbest == 1 else 0
    return translate_lattice(
        model, direction, replace(plain, beam=settings.rescore), source, tree, result, scouts
    )


def find_oracle(
    references: Sequence[str],
    model: Model,
    direction: Direction,
    settings: Settings,
    source: str,
    lattice: Lattice,
    result: Result,
) -> Job:
    yield ()
    finish = finisher(lattice, direction.target, source, settings.tokenized)
    result.hypotheses = [Hypothesis(oracle(lattice, references, finish))]
    return result
