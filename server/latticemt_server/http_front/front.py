"""The HTTP server: its socket, TLS and end."""

import asyncio
import socket
import ssl
from contextlib import AbstractContextManager, nullcontext

import uvicorn

from latticemt_server.config import Config
from latticemt_server.http_front import limits
from latticemt_server.http_front.application import HEADERS, application
from latticemt_server.http_front.connections import Connection
from latticemt_server.http_front.state import State
from latticemt_server.http_front.webhook import verifier
from latticemt_server.service import Service


class _Server(uvicorn.Server):
    """uvicorn's server, which leaves signals to ours."""

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        return nullcontext()


class HttpFront:
    """An HTTP server that converts requests and statuses, and leaves translation to a `Service`."""

    def __init__(self, service: Service, config: Config) -> None:
        if config.webhook_secret is not None:
            verifier(config.webhook_secret)
        self._state = State(service, config)
        settings = uvicorn.Config(
            application(self._state),
            interface="asgi3",
            http=Connection,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,  # a query may hold a key, or a text
            server_header=False,
            headers=HEADERS,
            h11_max_incomplete_event_size=limits.MAX_HEAD_BYTES,
            timeout_keep_alive=int(limits.BODY_SECONDS),  # `Connection` has the deadlines
            ssl_certfile=config.tls_cert or None,
            ssl_keyfile=config.tls_key or None,
            ssl_ca_certs=config.tls_client_ca or None,
            ssl_cert_reqs=ssl.CERT_REQUIRED if config.tls_client_ca else ssl.CERT_NONE,
        )
        self._server = _Server(settings)
        self._serving: asyncio.Task[None] | None = None

    async def listen(self, host: str, port: int) -> int:
        """Start to take calls, and return the port."""
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        is_dual = address[0] == "::" and socket.has_dualstack_ipv6()
        bound = socket.create_server(address, family=family, dualstack_ipv6=is_dual)
        # asyncio turns Nagle's algorithm off only for a socket that names TCP as its protocol.
        listener = socket.socket(family, kind, protocol, bound.detach())
        self._server.config.load()
        self._serving = asyncio.create_task(self._server.serve([listener]))
        return int(listener.getsockname()[1])

    async def stop(self, seconds: float) -> None:
        """Take no more calls, and give those that run `seconds` to finish."""
        assert self._serving is not None
        self._server.should_exit = True
        await asyncio.wait([self._serving], timeout=seconds)
        self._state.documents.clear()
        while not self._serving.done():  # a call ends when its connection does
            for connection in list(self._server.server_state.connections):
                connection.transport.abort()
            await asyncio.wait([self._serving], timeout=0.1)
