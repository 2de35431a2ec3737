"""The client for asyncio. Its calls mean what those of `Client` do."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable, Sequence
from contextlib import suppress
from typing import Any, Self, Unpack, cast

import grpc

from latticemt_client.backlog import Backlog, serialize
from latticemt_client.connection import Connection
from latticemt_client.corrections import Learnt
from latticemt_client.files import UNSETTLED, Dialect, StrPath, read_pairs
from latticemt_client.learning import LearnCalls
from latticemt_client.messages import from_message
from latticemt_client.requests import ItemLike, LatticeLike, Options, score_request, translate_request
from latticemt_client.results import Hypothesis, Result
from latticemt_client.retries import Retries
from latticemt_client.v1 import translator_pb2 as pb


class AsyncClient(Connection[grpc.aio.Channel]):
    """The asyncio client of a server. Create it inside the event loop that will use it."""

    _api = grpc.aio

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.channel.close()

    async def translate(
        self,
        source: str,
        lattice: LatticeLike | None = None,
        *,
        timeout: float | None = None,
        **options: Unpack[Options],
    ) -> Result:
        return (await self.translate_batch([(source, lattice)], timeout=timeout, **options))[0].checked()

    async def translate_batch(
        self, items: Iterable[ItemLike], *, timeout: float | None = None, **options: Unpack[Options]
    ) -> list[Result]:
        response = await self.call(self._translate, translate_request(items, options), timeout)
        return list(map(from_message, response.results))

    def translate_many(
        self,
        items: Iterable[ItemLike] | AsyncIterable[ItemLike],
        *,
        timeout: float | None = None,
        **options: Unpack[Options],
    ) -> AsyncGenerator[Result]:
        """Stream items, as `Client` does. A plain iterable is read on another thread, so it may block."""
        source = items if isinstance(items, AsyncIterable) else _off_the_loop(items)
        return self._resuming(source, Backlog(options), timeout)

    def translate_files(
        self,
        source: StrPath,
        lattices: StrPath | None = None,
        dialect: Dialect = UNSETTLED,
        *,
        timeout: float | None = None,
        **options: Unpack[Options],
    ) -> AsyncGenerator[Result]:
        return self.translate_many(read_pairs(source, lattices, dialect), timeout=timeout, **options)

    async def score(
        self, source: str, texts: Sequence[str], *, timeout: float | None = None, **options: Unpack[Options]
    ) -> list[Hypothesis]:
        response = await self.call(self._score, score_request([(source, texts)], options), timeout)
        return cast(Result, from_message(response.results[0])).checked().hypotheses

    async def learn(
        self, pairs: Iterable[tuple[Any, ...]], *, domain: str, timeout: float | None = None
    ) -> Learnt:
        return await self._teach(LearnCalls(pairs, domain, forget=False), timeout)

    async def forget(
        self, pairs: Iterable[tuple[Any, ...]], *, domain: str, timeout: float | None = None
    ) -> Learnt:
        return await self._teach(LearnCalls(pairs, domain, forget=True), timeout)

    async def info(self, *, timeout: float | None = None) -> pb.InfoResponse:
        return cast(pb.InfoResponse, await self.call(self._info, pb.InfoRequest(), timeout))

    async def call(self, method: Any, request: object, timeout: float | None) -> Any:
        """Call a unary `method` of `channel`, with this client's key, retries and errors."""
        return await self._call(method, request, self._retries(timeout))

    async def _teach(self, calls: LearnCalls, timeout: float | None) -> Learnt:
        retries = self._retries(timeout)
        with calls.telling_progress():
            for request in calls.requests():
                calls.add(await self._call(self._learn, request, retries))
                retries.progressed()
        return calls.result()

    async def _call(self, method: Any, request: object, retries: Retries) -> Any:
        while True:
            try:
                response = await method(request, timeout=retries.time_left(), metadata=self._metadata)
            except grpc.RpcError as failure:
                await asyncio.sleep(retries.wait_after(failure))
            else:
                self._reached = True
                return response

    async def _resuming(
        self, items: AsyncIterable[ItemLike], backlog: Backlog, timeout: float | None
    ) -> AsyncGenerator[Result]:
        retries, added, answered = self._retries(timeout), asyncio.Event(), asyncio.Event()
        filling = asyncio.create_task(_fill(items, backlog, added, answered))
        try:
            while True:
                call = self._stream(timeout=retries.time_left(), metadata=self._metadata)
                sending = asyncio.create_task(_send(call, backlog, added))
                try:
                    async for response in call:
                        self._reached = True
                        retries.progressed()
                        answered.set()
                        yield backlog.answer(response)
                    break
                except grpc.RpcError as failure:
                    await asyncio.sleep(retries.wait_after(failure))
                finally:
                    sending.cancel()
                    call.cancel()
        finally:
            filling.cancel()
        backlog.check_finished(self.address)


async def _off_the_loop(items: Iterable[ItemLike]) -> AsyncIterator[ItemLike]:
    iterator = iter(items)
    while (item := await asyncio.to_thread(next, iterator, StopIteration)) is not StopIteration:
        yield cast(ItemLike, item)


async def _fill(
    items: AsyncIterable[ItemLike], backlog: Backlog, added: asyncio.Event, answered: asyncio.Event
) -> None:
    try:
        async for item in items:
            backlog.add(serialize(item))
            added.set()
            while not backlog.has_room:
                answered.clear()
                await answered.wait()
    except Exception as error:
        backlog.error = error
    backlog.complete = True
    added.set()


async def _send(call: Any, backlog: Backlog, added: asyncio.Event) -> None:
    number = backlog.answered
    with suppress(grpc.RpcError, asyncio.InvalidStateError):  # the reading side learns why
        await call.write(backlog.opening())
        while number < backlog.added or not backlog.complete:
            if number < backlog.added:
                for message in backlog.messages(number):
                    await call.write(message)
                number += 1
            else:
                added.clear()
                await added.wait()
        await call.done_writing()
