"""Running a model's code once, so that no request waits for it to be compiled."""

from latticemt.engine import Engine
from latticemt.jobs.request import prepare
from latticemt.models.model import Model
from latticemt.settings import Settings

_GRAPH = b"".join(
    b"0 hyp=%d back=0 transition=0 forward=-1 out=%s\n" % arc
    for arc in ((1, b"a b"), (2, b"c d"), (3, b"c e"))
)


def warm(model: Model) -> None:
    engine: Engine[int] = Engine(model.scorer)
    direction = model.description.languages.any_direction()
    engine.add(0, prepare(model, direction, Settings(prune=1), "a", _GRAPH))
    while engine:
        for outcome in engine.step().values():
            if isinstance(outcome, Exception):
                raise outcome
