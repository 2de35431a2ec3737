"""The step loop: the rows of all live searches go through the model together, and jobs join at any step."""

import time
from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeAlias, TypeVar

from latticemt.models.rows import Row, Scorer
from latticemt.results import Result
from latticemt.search.stacks import Search

Job: TypeAlias = Generator[Sequence[Search], None, Result]
"""Yields searches, is resumed once they are over, and returns its result."""

Key = TypeVar("Key", bound=Hashable)


@dataclass
class _Running:
    job: Job
    searches: Sequence[Search] = ()
    rows: int = 0
    started: float = field(default_factory=time.perf_counter)

    def close_searches(self) -> None:
        for search in self.searches:
            self.rows += search.rows_run
            search.close()
        self.searches = ()

    def advance(self) -> Result | None:
        """Go on until the model is needed, or return the result."""
        while True:
            for search in self.searches:
                search.advance()
            if any(search.width for search in self.searches):
                return None
            self.close_searches()
            try:
                self.searches = next(self.job)
            except StopIteration as stop:
                result: Result = stop.value
                result.rows, result.search_seconds = self.rows, time.perf_counter() - self.started
                return result


class Engine(Generic[Key]):
    """Runs jobs on one scorer, from one thread."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._running: dict[Key, _Running] = {}
        self._joined = 0
        self.last_rows = 0
        """The number of rows in the latest pass."""

    def __len__(self) -> int:
        return len(self._running)

    @property
    def has_room(self) -> bool:
        """Whether another job would make the next pass more efficient, and not just longer."""
        return self.last_rows + 4 * self._joined < 32 * self._scorer.spare_rows or not self._running

    def add(self, key: Key, job: Job) -> None:
        self._running[key] = _Running(job)
        self._joined += 1

    def cancel(self, key: Key) -> None:
        if (running := self._running.pop(key, None)) is not None:
            running.close_searches()

    def step(self) -> list[tuple[Key, Result | Exception]]:
        """Run one pass of the model, unless a job has ended. Returns those, each with its result or its error."""
        ended: list[tuple[Key, Result | Exception]] = []
        for key, running in self._running.items():
            try:
                if (result := running.advance()) is not None:
                    ended.append((key, result))
            except Exception as error:
                ended.append((key, error))
        if not ended:
            self._run_pass(ended)
        for key, _ in ended:
            self.cancel(key)
        return ended

    def _run_pass(self, failed: list[tuple[Key, Result | Exception]]) -> None:
        widths = [search.width for running in self._running.values() for search in running.searches]
        spare = max(0, self._scorer.spare_rows - sum(widths)) // max(1, len(widths))
        rows: list[Row] = []
        for key, running in self._running.items():
            try:
                rows += [row for search in running.searches for row in search.rows(spare)]
            except Exception as error:
                failed.append((key, error))
        self._joined, self.last_rows = 0, len(rows)
        self._scorer.run(rows)
