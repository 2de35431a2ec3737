"""Finding a sentence's best paths through its lattice."""

import math
from collections.abc import Callable
from dataclasses import replace

from latticemt.engine import Job
from latticemt.jobs.recasing import recaser_for
from latticemt.lattice.arrays import Lattice
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.results import Hypothesis, LatticeSize, Result
from latticemt.search import defaults
from latticemt.search.paths import LatticePaths
from latticemt.search.stacks import Found, Search
from latticemt.search.units import UnitGraph
from latticemt.settings import Settings
from latticemt.text.spacing import Spacer

type LatticeJob = Callable[[Model, Direction, Settings, str, Lattice, Result], Job]


_UNNARROWED = Settings(prune=math.inf, fallback=False)


def sized(lattice: Lattice, prune: float | None) -> tuple[Lattice, Result]:
    """The pruned lattice, and the start of its result."""
    pruned = lattice if prune is None or prune == math.inf else lattice.pruned(prune)
    before, after = (LatticeSize(each.state_count, each.arc_count) for each in (lattice, pruned))
    return pruned, Result(origin="lattice", size_before=before, size_after=after)


def translate_lattice(
    model: Model,
    direction: Direction,
    settings: Settings,
    source: str,
    lattice: Lattice,
    result: Result,
    scouts: int = 0,
    accepts: Callable[[str], bool] | None = None,
) -> Job:
    """Complete `result` with the translations of `source`.

    With `scouts`, a search with that beam goes first, and the next drops what cannot beat its text.
    No hypothesis ends in a text that `accepts` refuses, and so there may be none.
    """
    vocabulary = model.target_vocabulary
    if model.is_neural:
        recaser = recaser_for(lattice, source, direction.target, settings.recase)
        policy = defaults.for_lattice(settings, lattice, recased=bool(recaser and recaser.every_word))
    else:
        recaser, policy = None, defaults.for_lattice_alone(settings, lattice)
    spacer = Spacer(direction.target, source)
    for slack in defaults.slacks(policy, model.is_neural):
        graph = UnitGraph(lattice, spacer, vocabulary.encode_unit, slack, recaser)
        paths = LatticePaths(graph, vocabulary.end, slack, policy.nbest, settings.tokenized, accepts)
        passes = (
            [replace(policy, beam=beam, exact=True) for beam in (scouts, policy.beam)] if scouts else [policy]
        )
        found: list[Found] = []
        for each in passes:
            search = Search(model, model.source(source, direction), direction.start, paths, each)
            search.found = found
            yield [search]
            found = search.results()
        full = len(search.found) == policy.nbest
        if slack == math.inf or (full and (model.is_neural or search.found[-1].loss <= slack + 1e-9)):
            break

    def hypothesis(found: Found) -> Hypothesis:
        if settings.text_only:
            return Hypothesis(found.text)
        model_score, tokens = (found.model_score, len(found.tokens)) if model.is_neural else (None, None)
        return Hypothesis(found.text, found.score, model_score, lattice.best_score - found.loss, tokens)

    result.hypotheses = [hypothesis(found) for found in search.found]
    result.stacks, result.lattice_weight = search.stacks, policy.lattice_weight
    used = {name: getattr(policy, name) for name in ("lattice_weight", "length_bonus", "beam", "margin")}
    result.settings = replace(settings, **used).over(_UNNARROWED).tuned()
    return result
