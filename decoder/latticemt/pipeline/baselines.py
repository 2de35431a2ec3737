"""The baselines that a search is compared with: rescoring a lattice's best texts, and its oracle."""

import math
from collections.abc import Sequence

from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.oracle import finisher, oracle
from latticemt.lattice.ranking import tree_of_best
from latticemt.pipeline.engine import Job
from latticemt.pipeline.lattice import search_lattice
from latticemt.pipeline.setup import Setup
from latticemt_client.results import Hypothesis, Result

_FIRST_BEAM = 4


def rescore(setup: Setup, source: str, lattice: Acceptor) -> Job:
    """Of the lattice's best texts, the best by the model's score alone."""
    count = setup.settings.rescore
    plain = setup.with_settings(
        preset="paper", lattice_weight=0.0, length_bonus=0.0, margin=math.inf, beam=count
    )
    first_beam = _FIRST_BEAM if count > _FIRST_BEAM and setup.settings.nbest == 1 else 0
    return search_lattice(plain, source, tree_of_best(lattice, count), first_beam)


def find_oracle(references: Sequence[str], setup: Setup, source: str, lattice: Acceptor) -> Job:
    """The path that comes closest to `references`."""
    yield ()
    finish = finisher(lattice, setup.direction.target, source, setup.settings.tokenized)
    return Result([Hypothesis(oracle(lattice, references, finish))], "lattice")
