"""Finding a sentence's best paths through its lattice."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.excerpts import excerpt_of
from latticemt.pipeline.engine import Job, Plan
from latticemt.pipeline.recasing import recaser_for
from latticemt.pipeline.setup import Setup
from latticemt.search import defaults
from latticemt.search.paths import LatticePaths
from latticemt.search.stacks import FinishedHypothesis, Search
from latticemt.search.units import UnitGraph
from latticemt.settings import Settings
from latticemt.text.escapes import unescape
from latticemt.text.spacing import Spacer
from latticemt_client.results import Hypothesis, LatticeSize, Result

type LatticeJob = Callable[[Setup, str, Acceptor], Job]
"""A way to choose among the paths of a source's lattice."""


def with_pruning(
    job: LatticeJob, setup: Setup, source: str, lattice: Acceptor, started: float | None = None
) -> Plan:
    """Prune `lattice` now, and return the plan that runs `job` on it. Its reading began at `started`."""
    prune = setup.settings.prune
    pruned = lattice if prune is None or prune == math.inf else lattice.pruned(prune)
    before, after = (LatticeSize(each.state_count, each.arc_count) for each in (lattice, pruned))
    seconds = 0.0 if started is None else time.perf_counter() - started

    def plan() -> Job:
        result = yield from job(setup, source, pruned)
        if most := setup.settings.excerpt_arcs:
            text = unescape(result.text) if setup.settings.tokenized else result.text
            result = replace(result, excerpts=[excerpt_of(pruned, source, text, most)])
        return replace(result, size_before=before, size_after=after, read_seconds=seconds)

    return plan


def search_lattice(
    setup: Setup,
    source: str,
    lattice: Acceptor,
    first_beam: int = 0,
    accepts: Callable[[str], bool] | None = None,
) -> Job:
    """The search stage: the best translations of `source` among the paths of `lattice`.

    With `first_beam`, a search that narrow goes first, and the next drops what cannot beat its text.
    No hypothesis ends in a text that `accepts` refuses, and so there may be none.
    """
    model, direction, settings = setup.model, setup.direction, setup.settings
    vocabulary = model.target_vocabulary
    if model.is_neural:
        recaser = recaser_for(lattice, source, direction.target, settings.recase)
        policy = defaults.for_lattice(settings, lattice, recased=bool(recaser and recaser.every_word))
    else:
        recaser, policy = None, defaults.for_lattice_alone(settings, lattice)
    spacer = Spacer(direction.target, source)
    for slack in defaults.slacks(policy, model.is_neural):
        graph = UnitGraph(lattice, spacer, vocabulary.encode_unit, slack, recaser, vocabulary.encode_first)
        paths = LatticePaths(graph, vocabulary.end, slack, policy.nbest, settings.tokenized, accepts)
        passes = (
            [replace(policy, beam=beam, exact=True) for beam in (first_beam, policy.beam)]
            if first_beam
            else [policy]
        )
        found: list[FinishedHypothesis] = []
        for each in passes:
            search = Search(model, model.source(source, direction), direction.start, paths, each)
            search.found = found
            yield [search]
            found = search.results()
        full = len(search.found) == policy.nbest
        if slack == math.inf or (full and (model.is_neural or search.found[-1].loss <= slack + 1e-9)):
            break

    def hypothesis(found: FinishedHypothesis) -> Hypothesis:
        if settings.text_only:
            return Hypothesis(found.text)
        model_score, tokens = (found.model_score, len(found.tokens)) if model.is_neural else (None, None)
        return Hypothesis(found.text, found.score, model_score, lattice.best_score - found.loss, tokens)

    used: dict[str, Any] = {"prune": math.inf, "fallback": False} | settings.tuned()
    used |= {name: getattr(policy, name) for name in ("lattice_weight", "length_bonus", "beam", "margin")}
    hypotheses, used = list(map(hypothesis, search.found)), Settings(**used).tuned()
    return Result(hypotheses, "lattice", search.stacks, lattice_weight=policy.lattice_weight, settings=used)
