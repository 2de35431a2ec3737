"""The step loop: the rows of all live searches go through the model together, and jobs join at any step."""

import time
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from typing import Any

from latticemt.models.rows import Row, Scorer
from latticemt.pipeline.tasks import Task
from latticemt.search.stacks import Search
from latticemt_client.errors import TooLargeError
from latticemt_client.results import Result

type Steps[T] = Generator[Sequence[Search | Task[Any]], None, T]
"""A computation that needs the model: it yields searches or tasks, and is resumed once they are over."""

type Job = Steps[Result]

type Plan = Callable[[], Job]
"""Starts a job. It can do so again, if the job has to make way."""

_TASK_LOAD = 2
"""The rows to allow for the search that follows a task."""


def _parted(awaited: Sequence[Search | Task[Any]]) -> tuple[list[Search], list[Task[Any]]]:
    searches = [each for each in awaited if isinstance(each, Search)]
    return searches, [each for each in awaited if isinstance(each, Task)]


def together[T](jobs: Sequence[Steps[T]]) -> Steps[list[T]]:
    """The results of `jobs`, whose searches share the model's passes."""
    results: dict[Steps[T], T] = {}
    with ExitStack() as stack:
        for job in jobs:
            stack.enter_context(closing(job))
        while len(results) < len(jobs):
            searches: list[Search] = []
            ready = [each for each in jobs if each not in results]
            while ready:  # tasks go first, so that the searches after them join this round
                tasks: dict[Steps[T], list[Task[Any]]] = {}
                for job in ready:
                    try:
                        own, tasks[job] = _parted(next(job))
                        searches += own
                    except StopIteration as stop:
                        results[job] = stop.value
                if ready := [job for job in tasks if tasks[job]]:
                    yield list(chain(*tasks.values()))
            yield searches
    return [results[job] for job in jobs]


class _Running:
    """A job that has started, and the searches and tasks that it waits for."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._job = plan, plan()
        self.tasks: list[Future[Any]] = []
        self.searches: Sequence[Search] = ()
        self.load = 0
        self._rows, self._started = 0, time.perf_counter()

    def close_searches(self) -> None:
        for search in self.searches:
            self._rows += search.rows_run
            search.close()
        self.searches = ()

    def close(self) -> None:
        self.close_searches()
        for task in self.tasks:
            task.cancel()
        self._job.close()

    def advance(self, executor: Executor | None) -> Result | None:
        """Go on until the model or a task is waited for, or return the result."""
        while True:
            for search in self.searches:
                search.advance()
            self.tasks = [each for each in self.tasks if not each.done()]
            self.load = sum(search.load for search in self.searches) + _TASK_LOAD * len(self.tasks)
            if self.load:
                return None
            self.close_searches()
            try:
                self.searches, tasks = _parted(next(self._job))
            except StopIteration as stop:
                result: Result = stop.value
                return replace(result, rows=self._rows, search_seconds=time.perf_counter() - self._started)
            self.tasks = [each.submit(executor) for each in tasks] if executor else []


class Engine[Key: Hashable]:
    """Runs jobs on one scorer, from one thread. Their tasks run on `executor`, or else between passes."""

    def __init__(self, scorer: Scorer, executor: Executor | None = None) -> None:
        self._scorer, self._executor = scorer, executor
        self._running: dict[Key, _Running] = {}
        self._put_off: dict[Key, Plan] = {}
        self._ended: dict[Key, Result | Exception] = {}
        self._load = 0
        self._most_load = scorer.batch_rows
        self.last_rows = 0
        """The number of rows in the latest step."""

    def __len__(self) -> int:
        return len(self._running) + len(self._put_off) + len(self._ended)

    def __iter__(self) -> Iterator[Key]:
        return chain(self._running, self._put_off, self._ended)

    @property
    def has_room(self) -> bool:
        """Whether another job would make the next pass more efficient, and not just longer."""
        return not self._put_off and self._load + len(self._ended) < self._most_load

    @property
    def can_squeeze(self) -> bool:
        """Whether a job that should not wait can join all the same."""
        return not self._put_off and self._load + len(self._ended) < 2 * self._most_load

    def add(self, key: Key, plan: Plan) -> None:
        self._running[key] = _Running(plan)
        self._advance(key)

    def cancel(self, key: Key) -> None:
        self._put_off.pop(key, None)
        self._ended.pop(key, None)
        if (running := self._running.pop(key, None)) is not None:
            self._load -= running.load
            running.close()

    def step(self) -> dict[Key, Result | Exception]:
        """Run one pass of the model. Returns the jobs that have ended, each with its result or its error."""
        while self._put_off and self._load < self._most_load:
            key = next(iter(self._put_off))
            self.add(key, self._put_off.pop(key))
        try:
            self._run_pass()
        except MemoryError:
            self._make_way()
        for key in list(self._running):
            self._advance(key)
        ended, self._ended = self._ended, {}
        if ended and not self._put_off:
            self._most_load = min(self._most_load + 1, self._scorer.batch_rows)
        return ended

    def _advance(self, key: Key) -> None:
        running = self._running[key]
        self._load -= running.load
        executor = self._executor if len(self._running) > 1 else None  # a lone job holds up no other
        try:
            outcome: Result | Exception | None = running.advance(executor)
        except Exception as error:
            outcome = error
        self._load += running.load
        if outcome is not None:
            self._end(key, outcome)

    def _end(self, key: Key, outcome: Result | Exception) -> None:
        self.cancel(key)
        self._ended[key] = outcome

    def _run_pass(self) -> None:
        widths = [search.width for running in self._running.values() for search in running.searches]
        spare = max(0, self._scorer.spare_rows - sum(widths)) // max(1, len(widths))
        rows: list[Row] = []
        for key, running in list(self._running.items()):
            try:
                rows += [row for search in running.searches for row in search.rows(spare)]
            except TooLargeError as error:
                self._end(key, error)
        self.last_rows = len(rows)
        self._scorer.run(rows)
        if not (rows or self._ended):
            tasks = [task for running in self._running.values() for task in running.tasks]
            wait(tasks, return_when=FIRST_COMPLETED)

    def _make_way(self) -> None:
        """Memory ran out within a pass: start its jobs again, half as many at a time."""
        plans = {key: running.plan for key, running in self._running.items()}
        load = min(self._load, self._most_load)
        for key in plans:
            self.cancel(key)
        if len(plans) == 1:
            self._end(
                next(iter(plans)),
                TooLargeError("the search needs more memory than there is; narrow the beam"),
            )
        else:
            self._put_off = plans | self._put_off
            self._most_load = max(1, load // 2)


def run_alone(scorer: Scorer, plans: Sequence[Plan]) -> None:
    """Run `plans` to their ends on an engine of their own. The first error is raised."""
    engine: Engine[int] = Engine(scorer)
    for key, plan in enumerate(plans):
        engine.add(key, plan)
    while engine:
        for outcome in engine.step().values():
            if isinstance(outcome, Exception):
                raise outcome
