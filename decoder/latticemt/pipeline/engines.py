"""One engine for a few items, or one on each thread for many.

Threads that share each matrix product leave all the rest to one core. Engines side by side also overlap their
lattices, attention and much of their Python, as kernels run without the interpreter's lock.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from latticemt.models.model import Model
from latticemt.pipeline.engine import Engine, Plan
from latticemt_client.results import Result

type Starter = Callable[[Model], Plan]
type Outcomes = dict[int, Result | Exception]

_ITEMS_A_THREAD = 12
"""With fewer, an engine's passes would mostly wait for the weights to come from memory."""


class Engines:
    """The engines of one call. `lock` guards the model's own scorer, which other calls share."""

    def __init__(self, model: Model, lock: AbstractContextManager[object]) -> None:
        self._model, self._lock, self._threads = model, lock, model.scorer.threads
        self._waiting: deque[tuple[int, Starter]] = deque()
        self._engines: dict[Engine[int], Model] = {}
        self._pool: ThreadPoolExecutor | None = None
        self._executor = (
            None if model.description.device == "cpu" else ThreadPoolExecutor(1, "latticemt task")
        )
        """A GPU's passes leave a core idle, on which the jobs' tasks run."""
        self._steps: dict[Future[Outcomes], Engine[int]] = {}

    @property
    def has_room(self) -> bool:
        """Whether to `add` another item before the next step."""
        return len(self._waiting) < max(_ITEMS_A_THREAD * self._threads, self._model.scorer.batch_rows // 4)

    def add(self, key: int, starter: Starter) -> None:
        self._waiting.append((key, starter))

    def step(self) -> Outcomes:
        """Go on until an engine has run a pass. Returns the items that have ended."""
        if not self._engines:
            self._start()
        if not self._pool:
            with self._lock:
                return self._step(next(iter(self._engines)), len(self._waiting))
        share = -(-len(self._waiting) // self._threads)
        for engine in self._engines.keys() - self._steps.values():
            if len(engine) or self._waiting:
                self._steps[self._pool.submit(self._step, engine, share)] = engine
        outcomes: Outcomes = {}
        for step in wait(self._steps, return_when=FIRST_COMPLETED).done:
            del self._steps[step]
            outcomes |= step.result()
        return outcomes

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        with self._lock:
            for engine in self._engines:
                for key in list(engine):
                    engine.cancel(key)
        if self._executor:
            self._executor.shutdown()

    def _start(self) -> None:
        models = [self._model]
        if self._threads > 1 and len(self._waiting) >= _ITEMS_A_THREAD * self._threads:
            self._pool = ThreadPoolExecutor(self._threads, "latticemt engine")
            models = [replace(self._model, scorer=each) for each in self._model.scorer.for_each_thread()]
        self._engines = {Engine(each.scorer, self._executor): each for each in models}

    def _step(self, engine: Engine[int], most: int) -> Outcomes:
        """Start up to `most` of the waiting items, and run one pass."""
        failed: Outcomes = {}
        with suppress(IndexError):  # another thread has taken the last
            while most and engine.has_room:
                (key, starter), most = self._waiting.popleft(), most - 1
                try:
                    engine.add(key, starter(self._engines[engine]))
                except Exception as error:
                    failed[key] = error
        return failed | engine.step()
