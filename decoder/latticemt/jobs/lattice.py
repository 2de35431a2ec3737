"""Finding a sentence's best paths through its lattice."""

from latticemt.engine import Job
from latticemt.lattice.arrays import Lattice
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.results import Hypothesis, Result
from latticemt.search import defaults
from latticemt.search.paths import LatticePaths
from latticemt.search.stacks import Found, Search
from latticemt.search.units import UnitGraph
from latticemt.settings import Settings
from latticemt.text.spacing import Spacer


def translate_lattice(
    model: Model, direction: Direction, settings: Settings, source: str, lattice: Lattice, result: Result
) -> Job:
    """Complete `result` with the translations of `source`."""
    vocabulary = model.target_vocabulary
    policy = (defaults.for_lattice if model.is_neural else defaults.for_lattice_alone)(settings, lattice)
    slack = defaults.slack(policy)
    graph = UnitGraph(lattice, Spacer(direction.target, source), vocabulary.encode_unit, slack)
    paths = LatticePaths(graph, vocabulary.end, slack, policy.nbest, settings.tokenized)
    search = Search(model, model.source(source, direction), direction.start, paths, policy)
    yield [search]

    def hypothesis(found: Found) -> Hypothesis:
        if settings.text_only:
            return Hypothesis(found.text)
        model_score, tokens = (found.model_score, len(found.tokens)) if model.is_neural else (None, None)
        return Hypothesis(found.text, found.score, model_score, lattice.best_score - found.loss, tokens)

    result.hypotheses = [hypothesis(found) for found in search.found]
    result.stacks, result.lattice_weight = search.stacks, policy.lattice_weight
    return result
