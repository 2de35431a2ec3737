"""The bounded queue, and the choice of a worker for each item. Items outlive the workers that run them."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from latticemt_client.errors import ServerError
from latticemt_client.files import Dialect
from latticemt_client.files.tables import KEPT_TABLES
from latticemt_client.results import Result
from latticemt_server.calls import Serialized
from latticemt_server.fair_queue import FairQueue
from latticemt_server.messages import CacheTable, Cancel, Run
from latticemt_server.process import Process
from latticemt_server.snapshots import Snapshot

# An item's fault score rises when a worker ends under it. Then it runs in isolation, and at last it
# fails. A kill from outside counts least, since it says least about the items.
_KILLED, _CRASHED = 1, 3
_ISOLATE, _FAIL = 2, 5

_WORKER_BYTES = 64 << 20
"""A worker gets no further item while it has this many bytes of them."""


@dataclass(eq=False)
class Task:
    """An admitted item, from the queue until its result."""

    run: Run
    attachment: bytes
    size: int
    request_id: str
    dialect: Dialect | None = None
    domains: Sequence[Snapshot | None] = ()
    """Held, so that the versions that the item started with stay."""
    glossary: Serialized | None = None
    result: asyncio.Future[Result] = field(default_factory=asyncio.Future)
    queued: float = field(default_factory=time.perf_counter)
    fault_score: int = 0
    handle: WorkerHandle | None = None


class WorkerHandle:
    """A ready worker, and the items that it has."""

    def __init__(self, process: Process, batch_rows: int) -> None:
        self.process = process
        self.tasks: dict[int, Task] = {}
        self.calls: Counter[int] = Counter()
        self.bytes = 0
        self._cached: dict[Dialect | Serialized, int] = {}
        self.most_of_a_call = max(8, batch_rows // 2)
        self.most = self.most_of_a_call * 5 // 4  # so that no one call takes every place

    @property
    def has_room(self) -> bool:
        alone = len(self.tasks) == 1 and next(iter(self.tasks.values())).fault_score >= _ISOLATE
        return len(self.tasks) < self.most and self.bytes < _WORKER_BYTES and not alone

    def takes(self, call: int) -> bool:
        return self.calls[call] < self.most_of_a_call

    def give(self, task: Task) -> None:
        task.handle, self.tasks[task.run.key] = self, task
        self.calls[task.run.call] += 1
        self.bytes += task.size
        run = task.run if task.dialect is None else task.run._replace(dialect=self._slot(task.dialect))
        run = run._replace(glossary=self._slot(task.glossary)) if task.glossary else run
        self.process.send(run, task.attachment)

    def _slot(self, table: Dialect | Serialized) -> int:
        """The slot of the worker's cache that holds `table`. A new one evicts the least recently used."""
        if (slot := self._cached.pop(table, None)) is None:
            slot = len(self._cached)
            if slot == KEPT_TABLES:
                slot = self._cached.pop(next(iter(self._cached)))
            self.process.send(CacheTable(slot, table))
        self._cached[table] = slot
        return slot

    def release(self, task: Task) -> None:
        task.handle = None
        del self.tasks[task.run.key]
        self.calls[task.run.call] -= 1
        if not self.calls[task.run.call]:
            del self.calls[task.run.call]
        self.bytes -= task.size


class Dispatcher:
    """The bounded queue, which hands its items to the least busy workers."""

    def __init__(self, most_items: int, most_bytes: int, on_result: Callable[[Run, Result], None]) -> None:
        self._most_items, self._most_bytes, self._on_result = most_items, most_bytes, on_result
        self._waiting: FairQueue[Task] = FairQueue()
        self._isolated: FairQueue[Task] = FairQueue()
        self._blocked: list[asyncio.Future[None]] = []
        self.handles: list[WorkerHandle] = []
        self.bytes = 0
        """Of the items that wait or run: all are kept until they are answered."""

    @property
    def waiting(self) -> int:
        return len(self._waiting) + len(self._isolated)

    @property
    def running(self) -> int:
        return sum(len(handle.tasks) for handle in self.handles)

    def fits(self, items: int, size: int, share: float = 1.0) -> bool:
        """Whether the queue takes so much more. When empty it takes anything, which would never fit else."""
        fits_items = not self.waiting or self.waiting + items <= share * self._most_items
        return fits_items and (not self.bytes or self.bytes + size <= share * self._most_bytes)

    async def room_for_a_stream(self, size: int) -> None:
        """Wait until the queue is under half full. The other half is for the calls that cannot wait."""
        while not self.fits(1, size, 0.5):
            self._blocked.append(asyncio.Future())
            await self._blocked[-1]

    def submit(self, task: Task) -> None:
        self.bytes += task.size
        self._waiting.put(task.run.call, task.run.key, task)
        self._dispatch()

    def cancel(self, *tasks: Task) -> None:
        """Drop those of `tasks` that have no result yet."""
        for task in tasks:
            key, handle = task.run.key, task.handle
            if handle is not None:
                handle.release(task)
                handle.process.send(Cancel(key))
            if handle or self._waiting.remove(key) or self._isolated.remove(key):
                self.bytes -= task.size
                task.result.cancel()
        self._dispatch()

    def join(self, handle: WorkerHandle) -> None:
        self.handles.append(handle)
        self._dispatch()

    def answer(self, handle: WorkerHandle, results: list[tuple[int, Result]]) -> None:
        for key, result in results:
            if (task := handle.tasks.get(key)) is not None:
                handle.release(task)
                self._finish(task, result)
        self._dispatch()

    def leave(self, handle: WorkerHandle, killed: bool) -> None:
        """Requeue the items of a worker that has ended: `killed` from outside, or by a crash or a hang."""
        for task in reversed(list(handle.tasks.values())):
            handle.release(task)
            task.fault_score += _KILLED if killed else _CRASHED
            if task.fault_score >= _FAIL:
                error = ServerError("this item stops every worker that runs it; leave it out")
                self._finish(task, Result(error=error))
            else:
                queue = self._isolated if task.fault_score >= _ISOLATE else self._waiting
                queue.put(task.run.call, task.run.key, task, first=True)
        self._dispatch()

    def _finish(self, task: Task, result: Result) -> None:
        self.bytes -= task.size
        task.attachment = b""
        waited = time.perf_counter() - task.queued - result.read_seconds - result.search_seconds
        result = replace(result, queue_seconds=max(0.0, waited))
        self._on_result(task.run, result)
        if not task.result.done():
            task.result.set_result(result)

    def _dispatch(self) -> None:
        handles = list(self.handles)
        if handles and self._isolated:  # the first worker runs empty for them, and the others go on
            first = handles.pop(0)
            if not first.tasks and (task := self._isolated.take()):
                first.give(task)
        while handles and self._waiting:
            handle = min(handles, key=lambda each: len(each.tasks))
            if handle.has_room and (task := self._waiting.take(handle.takes)):
                handle.give(task)
            else:
                handles.remove(handle)
        if self._blocked and self.fits(1, 0, 0.5):
            blocked, self._blocked = self._blocked, []
            for stream in blocked:
                if not stream.done():
                    stream.set_result(None)
