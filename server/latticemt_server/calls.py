"""What surrounds every call: its id, its status, and its line in the log and the metrics."""

import asyncio
import itertools
import logging
import re
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import grpc
from grpc import StatusCode

from latticemt_client.files import UNSETTLED, Dialect
from latticemt_client.wire import REQUEST_ID, RETRY_HINT
from latticemt_server.logs import log, where
from latticemt_server.metrics import Metrics

type Context = grpc.aio.ServicerContext[Any, Any]

_PLAIN_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
_DEADLINE_SLACK = 0.05
"""A client cancels when its own clock says so, which is a little before ours does."""
_BURST, _REST = 0.004, 0.026


class RequestError(Exception):
    """Ends a call with a status. `retry_ms` tells the client when to come again."""

    def __init__(self, code: StatusCode, message: str, retry_ms: int | None = None) -> None:
        super().__init__(message)
        self.code, self.retry_ms = code, retry_ms


@dataclass
class Call:
    request_id: str
    number: int = field(default_factory=itertools.count().__next__)
    model: str = ""
    items: int = 0
    failed: int = 0
    dialect: Dialect = UNSETTLED
    """For the files that have none of their own."""
    glossary: bytes = b""
    """The schema's message, which only a worker reads."""
    counted: Dialect | bytes | None = None
    """The latest dialect or glossary that has been counted against the queue."""


def _request_id(context: Context) -> str:
    given = next((value for key, value in context.invocation_metadata() or () if key == REQUEST_ID), "")
    return given if isinstance(given, str) and _PLAIN_ID.fullmatch(given) else secrets.token_hex(8)


@asynccontextmanager
async def observed(method: str, context: Context, metrics: Metrics) -> AsyncIterator[Call]:
    call, started, code = Call(_request_id(context)), time.perf_counter(), StatusCode.OK
    trailers = [(REQUEST_ID, call.request_id)]
    context.set_trailing_metadata(tuple(trailers))
    try:
        yield call
    except RequestError as error:
        code = error.code
        if error.retry_ms is not None:
            trailers.append((RETRY_HINT, str(error.retry_ms)))
        await context.abort(code, str(error), tuple(trailers))
    except asyncio.CancelledError, grpc.aio.InternalError:  # the second: a write to a client that has left
        left = context.time_remaining()
        late = left is not None and left < _DEADLINE_SLACK
        code = StatusCode.DEADLINE_EXCEEDED if late else StatusCode.CANCELLED
        raise asyncio.CancelledError from None
    except Exception as error:
        code = StatusCode.INTERNAL
        log("call fault", logging.ERROR, request_id=call.request_id, fault=where(error))
        await context.abort(code, f"the server failed; its log says where, under the id {call.request_id}")
    finally:
        seconds = time.perf_counter() - started
        metrics.count_call(method, code, seconds)
        counts: dict[str, Any] = {"model": call.model, "items": call.items, "failed": call.failed}
        log(
            "call",
            request_id=call.request_id,
            method=method,
            code=code.name,
            seconds=round(seconds, 4),
            **counts,
        )


class Shedder:
    """Refuses calls at the least cost, which in an overload is taken from the workers.

    The log gets one line a second for all of them.
    """

    def __init__(self, metrics: Metrics) -> None:
        self._metrics, self._unlogged, self._resting, self._worked = metrics, 0, False, 0.0

    def refuse(self, method: str, context: Context, error: RequestError) -> None:
        context.set_code(error.code)
        context.set_details(str(error))
        context.set_trailing_metadata(((RETRY_HINT, str(error.retry_ms)),))
        self._metrics.count_refusal(method)
        if not self._unlogged:
            asyncio.get_running_loop().call_later(1, self._log)
        self._unlogged += 1
        if not self._resting:
            self._resting = True
            asyncio.get_running_loop().call_later(_BURST, self._rest)

    def _rest(self) -> None:
        """Let calls gather: a burst costs far less than each waking the process, with its caches cold.

        The workers have items enough. The busier the front has been, the shorter its rest.
        """
        time.sleep(max(0, _REST - 2 * (time.thread_time() - self._worked)))
        self._resting, self._worked = False, time.thread_time()

    def _log(self) -> None:
        log("overloaded", logging.WARNING, refused=self._unlogged)
        self._unlogged = 0
