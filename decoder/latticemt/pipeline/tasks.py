"""Work of a job that needs no model, and so can run on another thread while the engine's passes go on."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future
from typing import Any


class Task[T]:
    """A function that a job waits for. It may outlive its job, so it changes nothing of other jobs."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._future: Future[T] | None = None

    def submit(self, executor: Executor) -> Future[T]:
        self._future = executor.submit(self._work)
        return self._future

    def result(self) -> T:
        """What the function returns or raises. If no executor has run it, it runs now."""
        return self._future.result() if self._future else self._work()


def computed[T](work: Callable[[], T]) -> Generator[Sequence[Task[Any]], None, T]:
    """The result of `work`, from the engine's executor if it has one."""
    yield [task := Task(work)]
    return task.result()
