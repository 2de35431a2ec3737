"""A server's life: bind, load, serve and drain."""

import asyncio
import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from itertools import combinations
from typing import TYPE_CHECKING

from prometheus_client import start_http_server

from latticemt_client.errors import SettingsError
from latticemt_client.wire import stays_on_this_machine
from latticemt_server import spawning
from latticemt_server.config import Config
from latticemt_server.grpc_front.front import GrpcFront
from latticemt_server.logs import log
from latticemt_server.service import Service

if TYPE_CHECKING:
    from latticemt_server.http_front.front import HttpFront


def _check_port(host: str, port: int, flag: str) -> None:
    """Check that a port is free. gRPC gives no reason, and is content with one of a name's addresses."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise SettingsError(
            f"cannot listen on {host}:{port} ({reason}); choose another {flag} or --host"
        ) from None


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Server:
    """A service and its listeners, for one event loop. With `unix_socket`, it takes no port."""

    def __init__(
        self, config: Config, unix_socket: str = "", worker: Sequence[str] = spawning.COMMAND
    ) -> None:
        self._config, self.service = config, Service(config, worker)
        self.address = f"unix:{unix_socket}" if unix_socket else ""
        self.metrics_port: int | None = None
        self.http_address = ""
        self._http: HttpFront | None = None

    def stop(self) -> None:
        """Begin to drain."""
        self.service.stopping = True
        self.service.changed.set()

    async def run(self, on_ready: Callable[[], object]) -> None:
        """Serve until `stop`, or until cancelled, which does not drain."""
        service, front, announced = self.service, GrpcFront(self.service, self._config), False
        async with AsyncExitStack() as cleanup:
            await self._listen(front, cleanup)
            workers = asyncio.create_task(service.run())
            workers.add_done_callback(lambda _: service.changed.set())
            cleanup.push_async_callback(asyncio.wait, [workers])
            cleanup.callback(workers.cancel)
            while not service.stopping:
                await service.changed.wait()
                service.changed.clear()
                if workers.done():
                    await workers
                if service.is_ready and not (announced or self.address.startswith("unix:")):
                    for domain in service.domains.current.values():  # a command's own call says so itself
                        service.domains.check(domain)
                await front.report_readiness()
                if service.is_ready and not announced:
                    announced, count = True, len(service.places)
                    ports = {"metrics_port": self.metrics_port, "http_address": self.http_address or None}
                    log("ready", logging.INFO, address=self.address, **ports, workers=count)
                    self._warn_if_open()
                    on_ready()
            await self._drain(front)

    def _warn_if_open(self) -> None:
        config = self._config
        is_guarded = config.tls_client_ca or not self.service.keys.may_teach("")
        addresses = filter(None, (self.address, self.http_address))
        if config.learn and not is_guarded and not all(map(stays_on_this_machine, addresses)):
            log("anyone may teach", logging.WARNING, remedy="set learn-key or api-key")

    async def _listen(self, front: GrpcFront, cleanup: AsyncExitStack) -> None:
        config = self._config
        host = config.host.strip("[]")
        ports = {
            "--port": config.port,
            "--metrics-port": config.metrics_port,
            "--http-port": config.http_port,
        }
        for (_, port), (flag, other) in combinations(ports.items(), 2):
            if port and port == other:
                raise SettingsError(f"the port {port} is given twice; choose another {flag}")
        if not self.address:
            _check_port(host, config.port, "--port")
        if config.metrics_port is not None:
            metrics_host = config.metrics_host.strip("[]") or host
            _check_port(metrics_host, config.metrics_port, "--metrics-port")
            endpoint, _ = start_http_server(config.metrics_port, metrics_host, self.service.metrics.registry)
            self.metrics_port = endpoint.server_port
            cleanup.callback(endpoint.server_close)
            cleanup.callback(endpoint.shutdown)
        if config.http_port is not None:
            from latticemt_server.http_front.front import HttpFront  # most servers need no HTTP stack

            http_host = config.http_host.strip("[]") or host
            _check_port(http_host, config.http_port, "--http-port")
            self._http = HttpFront(self.service, config)
            self.http_address = _address(http_host, await self._http.listen(http_host, config.http_port))
            cleanup.push_async_callback(self._http.stop, 0)
        port = await front.listen(self.address or _address(host, config.port))
        self.address = self.address or _address(host, port)
        cleanup.push_async_callback(front.server.stop, None)

    async def _drain(self, front: GrpcFront) -> None:
        service = self.service
        log("draining", items=service.unanswered)
        await asyncio.sleep(self._config.drain_delay)
        service.draining = True
        closing = asyncio.create_task(front.server.stop(self._config.drain_seconds))
        if self._http:
            await self._http.stop(self._config.drain_seconds)
        # A watcher of our health would keep gRPC waiting to the end of the grace.
        while not closing.done() and (service.streams or service.unanswered):
            await asyncio.wait([closing], timeout=0.05)
        await asyncio.wait([closing], timeout=1)
        left = service.unanswered
        await front.server.stop(None)
        await closing
        log("stopped", logging.WARNING if left else logging.INFO, items_dropped=left)
