"""The blocking client."""

import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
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


class Client(Connection[grpc.Channel]):
    """The blocking client of a server, which any number of threads may share.

    A call's `timeout` is in seconds, for the whole call with its retries.
    """

    _api = grpc

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.channel.close()

    def translate(
        self,
        source: str,
        lattice: LatticeLike | None = None,
        *,
        timeout: float | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Translate one segment, along its lattice if it has one. A failure is raised."""
        return self.translate_batch([(source, lattice)], timeout=timeout, **options)[0].checked()

    def translate_batch(
        self, items: Iterable[ItemLike], *, timeout: float | None = None, **options: Unpack[Options]
    ) -> list[Result]:
        """Translate sources, or pairs of source and lattice, in one message. Failed items have `error`."""
        response = self.call(self._translate, translate_request(items, options), timeout)
        return list(map(from_message, response.results))

    def translate_many(
        self, items: Iterable[ItemLike], *, timeout: float | None = None, **options: Unpack[Options]
    ) -> Generator[Result]:
        """Stream any number of items, in order and in bounded memory. A broken stream is resumed.

        `items` is read ahead, on another thread.
        """
        return self._resuming(_Feed(items, Backlog(options)), timeout)

    def translate_files(
        self,
        source: StrPath,
        lattices: StrPath | None = None,
        dialect: Dialect = UNSETTLED,
        *,
        timeout: float | None = None,
        **options: Unpack[Options],
    ) -> Generator[Result]:
        """`translate_many` for a file of one sentence a line, and a file or folder of lattices."""
        return self.translate_many(read_pairs(source, lattices, dialect), timeout=timeout, **options)

    def score(
        self, source: str, texts: Sequence[str], *, timeout: float | None = None, **options: Unpack[Options]
    ) -> list[Hypothesis]:
        """The model's score for each of `texts` as a translation of `source`."""
        response = self.call(self._score, score_request([(source, texts)], options), timeout)
        return cast(Result, from_message(response.results[0])).checked().hypotheses

    def learn(self, pairs: Iterable[tuple[Any, ...]], *, domain: str, timeout: float | None = None) -> Learnt:
        """Store any number of `(source, target)` pairs or `Correction`s, oldest first. Each is refused alone.

        On return they are on disk, and every later call uses them.
        """
        return self._teach(LearnCalls(pairs, domain, forget=False), timeout)

    def forget(
        self, pairs: Iterable[tuple[Any, ...]], *, domain: str, timeout: float | None = None
    ) -> Learnt:
        """Take pairs out of a domain. An empty target stands for every translation of its source."""
        return self._teach(LearnCalls(pairs, domain, forget=True), timeout)

    def info(self, *, timeout: float | None = None) -> pb.InfoResponse:
        """The server's models and limits."""
        return cast(pb.InfoResponse, self.call(self._info, pb.InfoRequest(), timeout))

    def call(self, method: Any, request: object, timeout: float | None) -> Any:
        """Call a unary `method` of `channel`, with this client's key, retries and errors."""
        return self._call(method, request, self._retries(timeout))

    def _teach(self, calls: LearnCalls, timeout: float | None) -> Learnt:
        retries = self._retries(timeout)
        with calls.telling_progress():
            for request in calls.requests():
                calls.add(self._call(self._learn, request, retries))
                retries.progressed()
        return calls.result()

    def _call(self, method: Any, request: object, retries: Retries) -> Any:
        while True:
            try:
                response = method(request, timeout=retries.time_left(), metadata=self._metadata)
            except grpc.RpcError as failure:
                time.sleep(retries.wait_after(failure))
            else:
                self._reached = True
                return response

    def _resuming(self, feed: _Feed, timeout: float | None) -> Generator[Result]:
        retries = self._retries(timeout)
        threading.Thread(target=feed.fill, name="latticemt input", daemon=True).start()
        try:
            while True:
                call = self._stream(feed.attempt(), timeout=retries.time_left(), metadata=self._metadata)
                try:
                    for response in call:
                        self._reached = True
                        retries.progressed()
                        yield feed.answer(response)
                    break
                except grpc.RpcError as failure:
                    time.sleep(retries.wait_after(failure))
                finally:
                    call.cancel()
        finally:
            feed.close()
        feed.backlog.check_finished(self.address)


class _Feed:
    """A backlog between three threads: one reads the input, gRPC's sends, and the caller's takes results."""

    def __init__(self, items: Iterable[ItemLike], backlog: Backlog) -> None:
        self._items, self.backlog = items, backlog
        self._changed = threading.Condition()
        self._attempt: object | None = object()

    def fill(self) -> None:
        try:
            for entry in map(serialize, self._items):
                with self._changed:
                    self.backlog.add(entry)
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self.backlog.has_room or self._attempt is None)
                    if self._attempt is None:
                        return
        except Exception as error:
            self.backlog.error = error
        finally:
            with self._changed:
                self.backlog.complete = True
                self._changed.notify_all()

    def attempt(self) -> Iterator[bytes]:
        """The messages for a new call, from the first unanswered one. Those for earlier calls stop."""
        with self._changed:
            self._attempt = object()
            self._changed.notify_all()
            return self._messages(self._attempt, self.backlog.opening(), self.backlog.answered)

    def answer(self, response: pb.TranslateStreamResponse) -> Result:
        with self._changed:
            self._changed.notify_all()
            return self.backlog.answer(response)

    def close(self) -> None:
        with self._changed:
            self._attempt = None
            self._changed.notify_all()

    def _messages(self, attempt: object, opening: bytes, number: int) -> Iterator[bytes]:
        backlog = self.backlog
        yield opening
        while True:
            with self._changed:
                while number == backlog.added and not backlog.complete and self._attempt is attempt:
                    self._changed.wait()
                if number == backlog.added or self._attempt is not attempt:
                    return
                messages = backlog.messages(number)
            yield from messages
            number += 1
