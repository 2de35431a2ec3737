"""One HTTP call from its request to its response: origin, key, body, the log, and the shape of errors."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote as percent_encoded

import orjson
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from latticemt_client.wire import REQUEST_ID
from latticemt_server.access import key_in
from latticemt_server.calls import Call, RequestError, Status, overloaded
from latticemt_server.http_front import limits
from latticemt_server.http_front.errors import CODES, HttpError, too_large
from latticemt_server.http_front.fields import Fields, Upload
from latticemt_server.http_front.origins import check_host, check_origin
from latticemt_server.http_front.state import State
from latticemt_server.registry import check_domain


@dataclass
class Exchange:
    """An admitted request."""

    request: Request
    state: State
    call: Call
    domain: str
    """The one that the path names; empty if it names none."""
    body: bytes = b""
    fields: Fields = field(default_factory=lambda: Fields({}))


type Handler = Callable[[Exchange], Awaitable[object]]
"""It returns a `Response`, or a value to send as JSON."""


def json_response(value: object, code: int = 200) -> Response:
    return Response(orjson.dumps(value), code, media_type="application/json")


def attachment(file: Upload) -> Response:
    """A download. A browser never shows it as a page of ours."""
    disposition = f"attachment; filename*=UTF-8''{percent_encoded(file.name, safe='')}"
    return Response(file.data, 200, {"content-disposition": disposition}, "application/octet-stream")


def _check_domain(exchange: Exchange) -> None:
    """Only a caller with a key is told the names of the others."""
    service = exchange.state.service
    if service.keys.accepts(exchange.call.key):
        check_domain(exchange.domain, service.domains.current)
    elif exchange.domain not in service.domains.current:
        raise RequestError("NOT_FOUND", "the server has no such domain; check the name after /d/")


@contextmanager
def _until_the_caller_leaves(request: Request) -> Iterator[None]:
    """Cancel the work, and raise `ClientDisconnect`, when the connection closes. The body must be read."""
    task, watcher = asyncio.current_task(), asyncio.ensure_future(request.receive())
    assert task is not None

    def cancel(_: object) -> None:
        if not watcher.cancelled() and is_running:
            task.cancel()

    is_running = True
    watcher.add_done_callback(cancel)
    try:
        yield
    except asyncio.CancelledError:
        if watcher.done() and not task.uncancel():
            raise ClientDisconnect from None
        raise
    finally:
        is_running = False
        watcher.cancel()


class Protocol:
    """A family of paths, with its own field for the key and its own shape of errors."""

    def __init__(
        self,
        name: str,
        shape: Callable[[RequestError], object],
        key_field: str = "",
        codes: dict[Status, int] | None = None,
    ) -> None:
        self._name, self._shape, self._key_field, self._codes = name, shape, key_field, CODES | (codes or {})
        self.routes: list[Route] = []

    def refusal(self, error: RequestError) -> Response:
        code = error.code if isinstance(error, HttpError) else self._codes[error.status]
        if error.status == "UNAUTHENTICATED":
            places = "`authorization: Bearer KEY`" + f", or as {self._key_field}" * bool(self._key_field)
            error = RequestError(error.status, f"the API key is missing or wrong; send it as {places}")
        response = json_response(self._shape(error), code)
        if error.retry_ms is not None:
            response.headers["retry-after"] = "1"
        if code == 401:
            response.headers["www-authenticate"] = "Bearer"
        return response

    def route(
        self,
        verbs: str,
        paths: str,
        method: str,
        most: int = limits.MAX_TEXT_BYTES,
        access: Literal["key", "open", "signature"] = "key",
    ) -> Callable[[Handler], Handler]:
        """Register a handler. `method` names it in the log and metrics, and `most` bounds its body."""

        def register(handler: Handler) -> Handler:
            async def endpoint(request: Request) -> Response:
                key = key_in(request.headers.get("authorization", ""), "deepl-auth-key")
                call = Call(method, request.headers.get(REQUEST_ID, ""), key)
                call.protocol, call.waits, call.is_open = self._name, True, access != "key"
                exchange = Exchange(request, request.app.state.own, call, request.scope["domain"])
                try:
                    value = await self._answer(exchange, handler, most)
                    response = value if isinstance(value, Response) else json_response(value)
                except RequestError as error:
                    response = self.refusal(error)
                except ClientDisconnect:
                    response = Response(status_code=400)
                response.headers[REQUEST_ID] = call.request_id
                return response

            self.routes += [Route(path, endpoint, methods=verbs.split()) for path in paths.split()]
            return handler

        return register

    async def _answer(self, exchange: Exchange, handler: Handler, most: int) -> Any:
        request, state, call = exchange.request, exchange.state, exchange.call
        failure: RequestError | None = None
        try:
            try:
                check_host(request.headers, state.names)
                check_origin(request.headers, call.method == "Translate" and request.method != "POST")
                if call.is_open or state.service.keys.accepts(call.key) or (self._key_field and not call.key):
                    await self._read(exchange, most)
            except RequestError as error:  # raised below, to be logged and counted, and not for want of a key
                failure, call.is_open = error, True
            with (
                nullcontext() if failure else _until_the_caller_leaves(request),
                state.service.handling(call),
            ):
                if failure:
                    raise failure
                if exchange.domain:
                    _check_domain(exchange)
                return await handler(exchange)
        finally:
            state.held_bytes -= len(exchange.body)

    async def _read(self, exchange: Exchange, most: int) -> None:
        request, state = exchange.request, exchange.state
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large("the body", most)
        if request.headers.get("content-encoding", "identity") != "identity":
            raise HttpError(415, "the body is compressed; send it as it is")
        body = bytearray()
        try:
            async with asyncio.timeout(limits.BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    state.held_bytes += len(chunk)
                    if len(body) > most:
                        raise too_large("the body", most)
                    if state.held_bytes > limits.MAX_HELD_BYTES and len(body) > limits.MAX_HEAD_BYTES:
                        raise overloaded("too many large requests are under way")
        except TimeoutError:
            raise HttpError(
                408, f"the body took over {limits.BODY_SECONDS:.0f} s to come; try again"
            ) from None
        finally:
            exchange.body = bytes(body)
        if self._key_field:
            exchange.fields = await Fields.read(request.scope["query_string"], request.headers, exchange.body)
            exchange.call.key = exchange.call.key or exchange.fields.text(self._key_field, "")
