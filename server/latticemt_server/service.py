"""The translation service, which knows no transport: admission, limits, the queue, the log and metrics."""

import asyncio
import itertools
import logging
import time
from collections import deque
from collections.abc import AsyncIterable, Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from latticemt.settings import NO_ADAPTER
from latticemt_client.corrections import Correction, Learnt
from latticemt_client.errors import DomainError, InvalidRequestError, UnknownModelError
from latticemt_client.files import FileError, Payload
from latticemt_client.items import Item
from latticemt_client.results import Result
from latticemt_server import spawning
from latticemt_server.access import ApiKeys
from latticemt_server.admission import Admission
from latticemt_server.calls import (
    RETRY_MS,
    Call,
    RequestError,
    RequestOptions,
    Serialized,
    Status,
    overloaded,
)
from latticemt_server.config import Config
from latticemt_server.dispatch import Dispatcher, Task
from latticemt_server.domains import Domains
from latticemt_server.learning import Learning, open_learner
from latticemt_server.logs import log, where
from latticemt_server.messages import Follow, Run
from latticemt_server.metrics import Metrics
from latticemt_server.placement import place_here
from latticemt_server.pool import WorkerPool
from latticemt_server.registry import ModelRegistry
from latticemt_server.snapshots import Snapshot

_IDLE_SECONDS = 1.0
"""While the server drains, a stream with nothing to do for this long is ended."""
_LEAST_WINDOW = 256
_DEADLINE_SLACK = 0.05
"""A client cancels when its own clock says so, which is a little before ours does."""
_NO_KEY = "the API key is missing or wrong; send it with --api-key, or as `authorization: Bearer KEY`"


class Service:
    """Translation by a pool of workers, for any front to offer. Create and use it in one event loop.

    It answers while `run()` runs. A front makes each call within `handling`.
    """

    def __init__(self, config: Config, worker: Sequence[str] = spawning.COMMAND) -> None:
        self._config, self.places, self.keys = config, place_here(config), ApiKeys(config)
        self.metrics = metrics = Metrics(config, len(self.places))
        self._queue = queue = Dispatcher(config.max_queue_items, config.max_queue_bytes, self._count)
        learners = {name: open_learner(config.domains[name]) for name in config.learn}
        self.domains = Domains(config.domains, config.learn, metrics.count_reload, self._announce)
        self._learning = {
            name: Learning(name, each, self.domains, metrics) for name, each in learners.items()
        }
        self.admission = Admission(config, self.keys)
        self.pool = WorkerPool(config, self.places, queue, metrics, self._update, worker, self.domains)
        self._registry: ModelRegistry | None = None
        self._loaded = asyncio.Event()
        self._task_keys, self._unlogged, self.streams = itertools.count(), 0, 0
        self.changed = asyncio.Event()
        """Set when `is_ready` may have changed."""
        self.stopping = self.draining = False
        """The first ends readiness, and the second idle streams."""
        metrics.watch("queue_items", "Items that wait for a worker.", lambda: queue.waiting)
        metrics.watch("queue_bytes", "Bytes of the items that wait or run.", lambda: queue.bytes)
        metrics.watch("running_items", "Items that workers have.", lambda: queue.running)
        metrics.watch("streams", "Open streams.", lambda: self.streams)
        metrics.watch("workers_ready", "Workers that take items.", lambda: len(queue.handles))
        metrics.watch("ready", "1 if the server reports that it is ready.", lambda: self.is_ready)

    @property
    def is_ready(self) -> bool:
        return self._registry is not None and bool(self._queue.handles) and not self.stopping

    @property
    def unanswered(self) -> int:
        return self._queue.waiting + self._queue.running + self.admission.calls

    async def run(self) -> None:
        """Run the workers, and look after the domains that learn, until cancelled. Raises `ModelError`."""
        tasks = [asyncio.create_task(each.run()) for each in self._learning.values()]
        try:
            await self.pool.run()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def shed(self, method: str) -> RequestError | None:
        """The error with which to refuse a batch unread, if the queue is full. One log line a second."""
        if self._queue.fits(1, 0):
            return None
        self.metrics.count_call(method, "RESOURCE_EXHAUSTED")
        if not self._unlogged:
            asyncio.get_running_loop().call_later(1, self._log_overload)
        self._unlogged += 1
        return overloaded()

    @contextmanager
    def handling(self, call: Call) -> Iterator[None]:
        """Check a call's key, log and count it, and turn whatever fails it into a `RequestError`."""
        started, code = time.perf_counter(), "OK"
        try:
            if not (call.is_open or self.keys.accepts(call.key)):
                raise RequestError("UNAUTHENTICATED", _NO_KEY)
            yield
        except asyncio.CancelledError:
            left = call.time_left()
            code = "DEADLINE_EXCEEDED" if left is not None and left < _DEADLINE_SLACK else "CANCELLED"
            raise
        except Exception as error:
            failure = _request_error(error, call.request_id)
            code = failure.status
            raise failure from None
        finally:
            seconds = time.perf_counter() - started
            self.metrics.count_call(call.method, code, seconds)
            told: dict[str, Any] = {"request_id": call.request_id, "method": call.method, "code": code}
            told |= {"seconds": round(seconds, 4), "model": call.model, "protocol": call.protocol}
            log("call", **told, items=call.items, failed=call.failed)

    async def models(self) -> ModelRegistry:
        """The models, once they are loaded."""
        await self._loaded.wait()
        return self._models()

    def info(self) -> dict[str, Any]:
        """The version, models, domains, devices and limits, under the names of the schema."""
        return self._models().info() | {"devices": [place.device for place in self.places]}

    async def translate(
        self, call: Call, options: RequestOptions, items: Sequence[Any], read: Callable[[Any], Item] = Item.of
    ) -> list[Result]:
        """Translate a batch. `read` makes an `Item` of each of `items`, once their number is admitted."""
        if call.waits:
            await self.models()
        task = self._task_maker(call, options)
        await self.domains.follow(options.domain)
        return await self._batch(call, len(items), map(task, map(read, items)))

    async def score(
        self, call: Call, options: RequestOptions, items: Sequence[Any], read: Callable[[Any], Any] = tuple
    ) -> list[Result]:
        """Score a batch. `read` makes a source and its texts of each of `items`."""
        task = self._task_maker(call, options._replace(glossary=()), scoring=True)
        tasks = (task(Item(source), list(texts)) for source, texts in map(read, items))
        return await self._batch(call, len(items), tasks)

    async def learn(
        self,
        call: Call,
        domain: str,
        pairs: Sequence[Any],
        read: Callable[[Any], Correction] = Correction.of,
        *,
        forget: bool = False,
        key: str = "",
    ) -> Learnt:
        """Store pairs in a domain, or take them out. A call with a recent `key` changes nothing."""
        with self.admission.admitted(call, domain, key, pairs, read) as made:
            done = await self._learning[domain].change(made, forget, key)
        call.failed = len(done.refused)
        return done

    async def stream(
        self,
        call: Call,
        requests: AsyncIterable[RequestOptions | Item],
        write: Callable[[Result], Awaitable[object]],
    ) -> None:
        """Translate any number of items, and `write` the results in order. Options hold for later items."""
        self._models()
        if self.streams >= self._config.max_streams:
            raise overloaded(f"{self.streams} streams are open")
        window = asyncio.Semaphore(max(_LEAST_WINDOW, 2 * sum(each.most for each in self._queue.handles)))
        unwritten: deque[Task] = deque()
        added = asyncio.Event()

        async def read() -> None:
            make, domain = None, ""
            async for request in requests:
                if isinstance(request, RequestOptions):
                    make, domain = self._task_maker(call, request), request.domain
                    continue
                make = make or self._task_maker(call, RequestOptions())
                await window.acquire()
                await self.domains.follow(domain)
                task = make(request)
                await self._queue.room_for_a_stream(task.size)
                self._queue.submit(task)
                unwritten.append(task)
                added.set()

        reading = asyncio.create_task(read())
        reading.add_done_callback(lambda _: added.set())
        self.streams += 1
        try:
            while unwritten or not reading.done():
                if unwritten:
                    result = await unwritten[0].result
                    unwritten.popleft()
                    window.release()
                    call.items += 1
                    call.failed += result.error is not None
                    await write(result)
                    continue
                added.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(added.wait(), _IDLE_SECONDS)
                if self.draining and not added.is_set():
                    raise RequestError("UNAVAILABLE", "the server is stopping; try again", 0)
            await reading
        finally:
            self.streams -= 1
            reading.cancel()
            self._queue.cancel(*unwritten)

    def _update(self) -> None:
        if self.pool.is_warm and self._registry is None:
            self._registry = ModelRegistry(self._config, self.pool.models, self.domains.current)
            self.domains.check = self._registry.check_served
            self._loaded.set()
        self.changed.set()

    def _announce(self, snapshot: Snapshot) -> None:
        for handle in self._queue.handles:
            handle.process.send(Follow(snapshot.ref))

    def _count(self, run: Run, result: Result) -> None:
        self.metrics.count_result(run, result)
        if run.domain and result.text and (learning := self._learning.get(run.domain.name)):
            learning.note(run.item, result)

    def _models(self) -> ModelRegistry:
        if self._registry is None:
            raise RequestError("UNAVAILABLE", "the server is loading its models; try again", RETRY_MS)
        return self._registry

    def _log_overload(self) -> None:
        log("overloaded", logging.WARNING, refused=self._unlogged)
        self._unlogged = 0

    async def _batch(self, call: Call, count: int, unmade: Iterator[Task]) -> list[Result]:
        if count > self._config.max_batch:
            raise InvalidRequestError(
                f"the call has {count:,} items, and the limit is {self._config.max_batch:,}; "
                "split it, or use TranslateStream"
            )
        call.items = count
        if not (call.waits or self._queue.fits(count, 0)):
            raise overloaded()
        tasks = list(unmade)
        if not (call.waits or self._queue.fits(count, sum(task.size for task in tasks))):
            raise overloaded()
        try:
            for task in tasks:
                if call.waits:
                    await self._queue.room_for_a_stream(task.size)
                self._queue.submit(task)
            results = [await task.result for task in tasks]
        finally:
            self._queue.cancel(*tasks)
        call.failed = sum(result.error is not None for result in results)
        return results

    def _task_maker(self, call: Call, options: RequestOptions, scoring: bool = False) -> Callable[..., Task]:
        """The function that makes a task of each item under `options`, which are checked once."""
        call.model, direction, settings = self._models().resolve(options, scoring)
        glossary = Serialized.of(options.glossary) if options.glossary else None

        def make(item: Item, texts: Sequence[str] | None = None) -> Task:
            # A long stream takes up a new version of its domain.
            domain = None if scoring or not options.domain else self.domains.current[options.domain]
            ref, bare = domain.ref if domain else None, item._replace(lattice=None)
            run = Run(next(self._task_keys), call.number, call.model, direction, settings, ref, bare, texts)
            lender = None if options.adapter == NO_ADAPTER else self.domains.current.get(options.adapter)
            run = run._replace(adapter=lender.ref if lender else None, adapts=not options.adapter)
            lattice = Payload(item.lattice) if isinstance(item.lattice, bytes) else item.lattice
            data, dialect, size = b"", None, 0
            if isinstance(lattice, Payload):
                data, dialect = lattice.data, lattice.dialect
                run = run._replace(first_line=lattice.first_line)
                if dialect is not call.counted:
                    call.counted, size = dialect, len(dialect.weights) + len(dialect.symbols)
            elif lattice is not None:
                data, parse = Serialized.of(lattice)
                run = run._replace(parse=parse)
            elif glossary and glossary is not call.counted:
                call.counted, size = glossary, len(glossary.data)
            size += sum(map(len, (data, item.source, item.context, *item.references, *(texts or ()))))
            return Task(run, data, size, call.request_id, dialect, (domain, lender), glossary)

        return make


def _request_error(error: Exception, request_id: str) -> RequestError:
    """What the caller is told of `error`. A bug's text may quote a request, so only its place is logged."""
    if isinstance(error, RequestError):
        return error
    if isinstance(error, InvalidRequestError | FileError):
        status: Status = "NOT_FOUND" if isinstance(error, UnknownModelError) else "INVALID_ARGUMENT"
        return RequestError(status, str(error))
    if isinstance(error, DomainError):
        return RequestError("FAILED_PRECONDITION", str(error))
    log("call fault", logging.ERROR, request_id=request_id, fault=where(error))
    return RequestError("INTERNAL", f"the server failed; its log says where, under the id {request_id}")
