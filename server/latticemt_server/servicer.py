"""The four calls."""

import asyncio
import itertools
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import Any

import grpc
from grpc import StatusCode

from latticemt_client.items import Item
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_server.calls import Call, Context, RequestError, Shedder, observed
from latticemt_server.config import Config
from latticemt_server.dispatch import Dispatcher, Task
from latticemt_server.messages import RequestOptions, Run
from latticemt_server.metrics import Metrics
from latticemt_server.registry import ModelRegistry, dialect_of

_RETRY_MS = 250
_IDLE_SECONDS = 1.0
"""While the server drains, a stream with nothing to do for this long is sent away."""
_LEAST_WINDOW = 256


class Servicer:
    def __init__(self, config: Config, dispatcher: Dispatcher, metrics: Metrics) -> None:
        self._config, self._dispatcher, self._metrics = config, dispatcher, metrics
        self._keys, self._shedder = itertools.count(), Shedder(metrics)
        self.registry: ModelRegistry | None = None
        """None until the models are warm."""
        self.draining = False
        self.streams = 0

    @property
    def busy(self) -> bool:
        return bool(self.streams or self._dispatcher.waiting or self._dispatcher.running)

    def handlers(self) -> dict[str, Any]:
        def handler(kind: Callable[..., Any], name: str, method: Callable[..., Any]) -> Any:
            request, response = (getattr(pb, name + part) for part in ("Request", "Response"))
            return kind(method, request.FromString, response.SerializeToString)

        batches = {
            name: handler(grpc.stream_unary_rpc_method_handler, name, self._guarded(name))
            for name in ("Translate", "Score")
        }
        return batches | {
            "TranslateStream": handler(
                grpc.stream_stream_rpc_method_handler, "TranslateStream", self.TranslateStream
            ),
            "Info": handler(grpc.unary_unary_rpc_method_handler, "Info", self.Info),
        }

    def _guarded(self, name: str) -> Callable[[object, Context], Awaitable[Any]]:
        """Takes a batch as a stream of one message, so that a full queue can refuse it unread."""

        async def handle(_: object, context: Context) -> Any:
            if not self._dispatcher.fits(1, 0):
                return self._shedder.refuse(name, context, _FULL)
            async with observed(name, context, self._metrics) as call:
                if (request := await context.read()) is grpc.aio.EOF:
                    raise RequestError(StatusCode.INVALID_ARGUMENT, "the call has no message; send one")
                return await getattr(self, name)(request, call)

        return handle

    async def Translate(self, request: pb.TranslateRequest, call: Call) -> pb.TranslateResponse:
        order = self._order(call, request.options)
        return pb.TranslateResponse(results=await self._batch(call, order, request.items))

    async def Score(self, request: pb.ScoreRequest, call: Call) -> pb.ScoreResponse:
        order = self._ready().order(request.options, scoring=True)
        return pb.ScoreResponse(results=await self._batch(call, order, request.items))

    async def Info(self, request: pb.InfoRequest, context: Context) -> pb.InfoResponse:
        async with observed("Info", context, self._metrics):
            return self._ready().info

    async def TranslateStream(
        self, requests: AsyncIterator[pb.TranslateStreamRequest], context: Context
    ) -> None:
        async with observed("TranslateStream", context, self._metrics) as call:
            self._ready()
            if self.streams >= self._config.max_streams:
                raise _overloaded(f"{self.streams} streams are open")
            stream = _Stream(max(_LEAST_WINDOW, 2 * sum(handle.most for handle in self._dispatcher.handles)))
            reading = asyncio.create_task(self._read(call, requests, stream))
            reading.add_done_callback(lambda _: stream.added.set())
            self.streams += 1
            try:
                while stream.tasks or not reading.done():
                    if stream.tasks:
                        await self._write(call, context, stream)
                    elif not await stream.wait_for_an_item() and self.draining:
                        raise RequestError(StatusCode.UNAVAILABLE, "the server is stopping; try again", 0)
                await reading
            finally:
                self.streams -= 1
                reading.cancel()
                self._dispatcher.cancel(*stream.tasks)

    def _ready(self) -> ModelRegistry:
        if self.registry is None:
            raise RequestError(
                StatusCode.UNAVAILABLE, "the server is loading its models; try again", _RETRY_MS
            )
        return self.registry

    def _order(self, call: Call, options: pb.Options) -> RequestOptions:
        order = self._ready().order(options)
        call.model, call.dialect = order.model, dialect_of(options.dialect)
        call.glossary = options.glossary.SerializeToString()
        return order

    async def _batch(
        self, call: Call, order: RequestOptions, items: Sequence[pb.Item] | Sequence[pb.ScoreItem]
    ) -> list[pb.Result]:
        if len(items) > self._config.max_batch:
            raise RequestError(
                StatusCode.INVALID_ARGUMENT,
                f"the call has {len(items):,} items, and the limit is {self._config.max_batch:,}; "
                "split it, or use TranslateStream",
            )
        call.model, call.items = order.model, len(items)
        if not self._dispatcher.fits(len(items), 0):
            raise _overloaded("its queue is full")
        tasks = [self._task(call, order, item) for item in items]
        if not self._dispatcher.fits(len(tasks), sum(task.size for task in tasks)):
            raise _overloaded("its queue is full")
        try:
            for task in tasks:
                self._dispatcher.submit(task)
            results = [await task.result for task in tasks]
        finally:
            self._dispatcher.cancel(*tasks)
        call.failed = sum(result.HasField("error") for result in results)
        return results

    async def _read(
        self, call: Call, requests: AsyncIterator[pb.TranslateStreamRequest], stream: _Stream
    ) -> None:
        order = None
        async for request in requests:
            if order is None or request.HasField("options"):
                order = self._order(call, request.options)
            if request.HasField("item"):
                task = self._task(call, order, request.item)
                await stream.wait_for_room()
                await self._dispatcher.room_for_a_stream(task.size)
                self._dispatcher.submit(task)
                stream.add(task)

    async def _write(self, call: Call, context: Context, stream: _Stream) -> None:
        result = await stream.tasks[0].result
        stream.pop()
        call.items += 1
        call.failed += result.HasField("error")
        await context.write(pb.TranslateStreamResponse(result=result))

    def _task(self, call: Call, order: RequestOptions, item: pb.Item | pb.ScoreItem) -> Task:
        domain = self._ready().domains[order.domain.name] if order.domain else None
        order = order._replace(domain=domain.ref) if domain else order  # a long stream takes up a new version
        plain = Item(item.source)
        if isinstance(item, pb.Item):
            form = item.form if item.HasField("form") else None
            plain = Item(item.source, None, item.context, form, tuple(item.references))
        run = partial(Run, next(self._keys), call.number, order, plain)
        dialect, size = None, sum(map(len, (plain.source, plain.context, *plain.references)))
        if isinstance(item, pb.ScoreItem):
            message, data = run("score", texts=list(item.texts)), b""
        elif item.HasField("file"):
            message, data = run("file", item.file.first_line or 1), item.file.data
            dialect = dialect_of(item.file.dialect) if item.file.HasField("dialect") else call.dialect
            size += 0 if dialect is call.counted else len(dialect.weights) + len(dialect.symbols)
            call.counted = dialect
        elif item.HasField("lattice"):
            message, data = run("lattice"), item.lattice.SerializeToString()
        else:
            message, data = run("free"), b""
            size += 0 if call.glossary is call.counted else len(call.glossary)
            call.counted = call.glossary or call.counted
        size += len(data) + sum(map(len, message.texts))
        return Task(message, data, size, call.request_id, dialect, domain, call.glossary)


def _overloaded(why: str) -> RequestError:
    return RequestError(
        StatusCode.RESOURCE_EXHAUSTED, f"the server is overloaded: {why}; try again", _RETRY_MS
    )


_FULL = _overloaded("its queue is full")


class _Stream:
    """The items of a stream whose results are yet to be written, in order. At most `window` of them."""

    def __init__(self, window: int) -> None:
        self.tasks: deque[Task] = deque()
        self.added, self._written = asyncio.Event(), asyncio.Event()
        self._window = window

    def add(self, task: Task) -> None:
        self.tasks.append(task)
        self.added.set()

    def pop(self) -> None:
        self.tasks.popleft()
        self._written.set()

    async def wait_for_room(self) -> None:
        while len(self.tasks) >= self._window:
            self._written.clear()
            await self._written.wait()

    async def wait_for_an_item(self) -> bool:
        """Or for the end of the input. False if neither comes soon."""
        self.added.clear()
        try:
            async with asyncio.timeout(_IDLE_SECONDS):
                return await self.added.wait()
        except TimeoutError:
            return False
