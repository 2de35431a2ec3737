"""The gRPC server: its handlers, TLS, health checks and reflection."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from operator import attrgetter
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckResponse as Health
from grpc_reflection.v1alpha import reflection

from latticemt_client.connection import read_pem
from latticemt_client.errors import SettingsError
from latticemt_client.items import Item
from latticemt_client.messages import learnt_message, result_message
from latticemt_client.results import Result
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_client.wire import COMMON_OPTIONS, LIVENESS, REQUEST_ID, RETRY_HINT, SERVICE
from latticemt_server.access import key_in
from latticemt_server.calls import METHODS, Call, RequestError, RequestOptions, on_a_thread_if
from latticemt_server.config import Config
from latticemt_server.decoding import correction_of, dialect_of, item_of, options_of
from latticemt_server.service import Service

type _Rpc = grpc.aio.ServicerContext[Any, Any]

_INLINE_RESULTS = 32
"""More results than this are converted on a thread, so that other calls do not wait."""


def _credentials(config: Config) -> grpc.ServerCredentials:
    chain, key, authority = (
        read_pem(path or None) for path in (config.tls_cert, config.tls_key, config.tls_client_ca)
    )
    assert chain is not None and key is not None
    try:  # gRPC would only say that it cannot bind the port
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(config.tls_cert, config.tls_key, password="")
    except ssl.SSLError:
        raise SettingsError(
            f"{config.tls_key} is not the key of {config.tls_cert}; give the matching key, with no passphrase"
        ) from None
    return grpc.ssl_server_credentials([(key, chain)], authority, require_client_auth=authority is not None)


def _header(metadata: Any, name: str) -> str:
    return next((value for key, value in metadata or () if key == name), "")


def _key(metadata: Any) -> str:
    return key_in(_header(metadata, "authorization"))


async def _message(context: _Rpc) -> Any:
    if (request := await context.read()) is grpc.aio.EOF:
        raise RequestError("INVALID_ARGUMENT", "the call has no message; send one")
    return request


class GrpcFront(grpc.aio.ServerInterceptor):
    """A gRPC server that converts messages and statuses, and leaves every decision to a `Service`."""

    def __init__(self, service: Service, config: Config) -> None:
        self._service, self._health = service, health.aio.HealthServicer()
        self._credentials = _credentials(config) if config.tls_cert else None
        options = (*COMMON_OPTIONS, ("grpc.so_reuseport", 0))
        self.server = server = grpc.aio.server(interceptors=[self] if service.keys else [], options=options)
        methods: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
            # A batch is taken as a stream of one message, so that a full queue can refuse it unread.
            "Translate": (grpc.stream_unary_rpc_method_handler, partial(self._batch, "Translate")),
            "Score": (grpc.stream_unary_rpc_method_handler, partial(self._batch, "Score")),
            "Learn": (grpc.stream_unary_rpc_method_handler, self._learn),
            "TranslateStream": (grpc.stream_stream_rpc_method_handler, self._stream),
            "Info": (grpc.unary_unary_rpc_method_handler, self._info),
        }
        handlers = {
            name: kind(method, getattr(pb, f"{name}Request").FromString, lambda out: out.SerializeToString())
            for name, (kind, method) in methods.items()
        }
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE, handlers)])
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        reflection.enable_server_reflection([SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server)

    async def listen(self, address: str) -> int:
        """Start to take calls at `address`, and return the port."""
        await self._health.set(LIVENESS, Health.SERVING)
        await self.report_readiness()
        server, tls = self.server, self._credentials
        port = server.add_secure_port(address, tls) if tls else server.add_insecure_port(address)
        await server.start()
        return port

    async def report_readiness(self) -> None:
        for name in ("", SERVICE):
            await self._health.set(name, Health.SERVING if self._service.is_ready else Health.NOT_SERVING)

    async def intercept_service(self, continuation: Callable[[Any], Awaitable[Any]], details: Any) -> Any:
        """Refuse any call without a key, reflection too, before it is read. Health checks need none."""
        name, _, method = details.method[1:].rpartition("/")
        if name == health.SERVICE_NAME or self._service.keys.accepts(_key(details.invocation_metadata)):
            return await continuation(details)

        async def refuse(_: object, context: _Rpc) -> None:
            async with self._call(method if method in METHODS else "other", context):
                pass  # the service raises on entry

        return grpc.stream_stream_rpc_method_handler(refuse)

    @asynccontextmanager
    async def _call(self, method: str, context: _Rpc) -> AsyncIterator[Call]:
        metadata = context.invocation_metadata()
        call = Call(method, _header(metadata, REQUEST_ID), _key(metadata), context.time_remaining)
        trailers = [(REQUEST_ID, call.request_id)]
        context.set_trailing_metadata(tuple(trailers))
        try:
            with self._service.handling(call):
                try:
                    yield call
                except grpc.aio.InternalError:  # a write to a client that has left
                    raise asyncio.CancelledError from None
        except RequestError as error:
            if error.retry_ms is not None:
                trailers.append((RETRY_HINT, str(error.retry_ms)))
            await context.abort(grpc.StatusCode[error.status], str(error), tuple(trailers))

    async def _batch(self, method: str, _: object, context: _Rpc) -> Any:
        if error := self._service.shed(method):
            context.set_code(grpc.StatusCode[error.status])
            context.set_details(str(error))
            return context.set_trailing_metadata(((RETRY_HINT, str(error.retry_ms)),))
        async with self._call(method, context) as call:
            request = await _message(context)
            options, items = options_of(request.options), request.items
            if method == "Score":
                results = await self._service.score(call, options, items, attrgetter("source", "texts"))
            else:
                convert = partial(item_of, dialect_of(request.options.dialect))
                results = await self._service.translate(call, options, items, convert)
            respond = partial(getattr(pb, f"{method}Response"), results=map(result_message, results))
            return await on_a_thread_if(len(results) > _INLINE_RESULTS, respond)

    async def _learn(self, _: object, context: _Rpc) -> pb.LearnResponse:
        async with self._call("Learn", context) as call:
            self._service.admission.check_caller(call)
            request = await _message(context)
            learn = partial(self._service.learn, forget=request.forget, key=request.idempotency_key)
            return learnt_message(await learn(call, request.domain, request.pairs, correction_of))

    async def _stream(self, requests: AsyncIterator[pb.TranslateStreamRequest], context: _Rpc) -> None:
        async def read() -> AsyncIterator[RequestOptions | Item]:
            dialect = None
            async for request in requests:
                if dialect is None or request.HasField("options"):
                    yield options_of(request.options)
                    dialect = dialect_of(request.options.dialect)
                if request.HasField("item"):
                    yield item_of(dialect, request.item)

        async def write(result: Result) -> None:
            await context.write(pb.TranslateStreamResponse(result=result_message(result)))

        async with self._call("TranslateStream", context) as call:
            await self._service.stream(call, read(), write)

    async def _info(self, _: pb.InfoRequest, context: _Rpc) -> pb.InfoResponse:
        async with self._call("Info", context):
            return pb.InfoResponse(**self._service.info())
