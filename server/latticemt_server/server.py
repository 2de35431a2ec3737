"""A server's life: bind, load, serve and drain."""

import asyncio
import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from latticemt_client.errors import SettingsError
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_client.wire import COMMON_OPTIONS, LIVENESS, SERVICE
from latticemt_server import access, process
from latticemt_server.config import Config
from latticemt_server.dispatch import Dispatcher, Task
from latticemt_server.domains import Domains
from latticemt_server.logs import log
from latticemt_server.metrics import Metrics
from latticemt_server.placement import place_here
from latticemt_server.pool import WorkerPool
from latticemt_server.registry import ModelRegistry
from latticemt_server.servicer import Servicer

_OPTIONS = (*COMMON_OPTIONS, ("grpc.so_reuseport", 0))
_READINESS = ("", SERVICE)
_SERVING, _NOT_SERVING = health_pb2.HealthCheckResponse.SERVING, health_pb2.HealthCheckResponse.NOT_SERVING


def _check_port(host: str, port: int, flag: str) -> None:
    """gRPC does not say why it cannot bind, and is content with one of a name's addresses."""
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


class Server:
    """Create and run it in one event loop. With `unix_socket`, it listens there and on no port."""

    def __init__(
        self, config: Config, unix_socket: str = "", worker: Sequence[str] = process.COMMAND
    ) -> None:
        self._config, self._places = config, place_here(config)
        self.address = f"unix:{unix_socket}" if unix_socket else ""
        self.metrics_port: int | None = None
        self.metrics = Metrics(config, len(self._places))
        self._dispatcher = Dispatcher(config.max_queue_items, config.max_queue_bytes, self._count)
        self._servicer = Servicer(config, self._dispatcher, self.metrics)
        self._changed, self._stopping = asyncio.Event(), False
        self._domains = Domains(config.domains)
        self._pool = WorkerPool(
            config, self._places, self._dispatcher, self.metrics, self._changed.set, worker, self._domains
        )
        self._health = health.aio.HealthServicer()
        self._watch()

    def stop(self) -> None:
        """Begin to drain."""
        self._stopping = True
        self._changed.set()

    async def reload(self) -> None:
        """Take up retrained domains."""
        await self._domains.reload(self.metrics.count_reload)

    async def run(self, on_ready: Callable[[], None] = lambda: None) -> None:
        """Serve until `stop`, or until cancelled, which does not drain."""
        async with AsyncExitStack() as cleanup:
            server = await self._listen(cleanup)
            workers = asyncio.create_task(self._pool.run())
            workers.add_done_callback(lambda _: self._changed.set())
            cleanup.push_async_callback(asyncio.wait, [workers])
            cleanup.callback(workers.cancel)
            while not self._stopping:
                await self._changed.wait()
                self._changed.clear()
                if workers.done():
                    await workers
                await self._update(on_ready)
            await self._drain(server)

    async def _listen(self, cleanup: AsyncExitStack) -> grpc.aio.Server:
        config = self._config
        keys, credentials = access.api_keys(config), access.credentials(config)
        checks = [access.KeyCheck(keys, self.metrics)] if keys else []
        server = grpc.aio.server(interceptors=checks, options=_OPTIONS)
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(SERVICE, self._servicer.handlers())]
        )
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        reflection.enable_server_reflection([SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        await self._health.set(LIVENESS, _SERVING)
        await self._set_ready(False)

        host = config.host.strip("[]")
        if not self.address:
            _check_port(host, config.port, "--port")
        if config.metrics_port is not None:
            metrics_host = config.metrics_host.strip("[]") or host
            _check_port(metrics_host, config.metrics_port, "--metrics-port")
            if config.metrics_port == config.port != 0:
                raise SettingsError(f"the port {config.port} is given twice; choose another --metrics-port")
            endpoint, _ = start_http_server(config.metrics_port, metrics_host, self.metrics.registry)
            self.metrics_port = endpoint.server_port
            cleanup.callback(endpoint.server_close)
            cleanup.callback(endpoint.shutdown)
        named = f"[{host}]" if ":" in host else host
        wanted = self.address or f"{named}:{config.port}"
        port = (
            server.add_secure_port(wanted, credentials) if credentials else server.add_insecure_port(wanted)
        )
        self.address = self.address or f"{named}:{port}"
        await server.start()
        cleanup.push_async_callback(server.stop, None)
        return server

    async def _update(self, on_ready: Callable[[], None]) -> None:
        first = self._pool.is_warm and self._servicer.registry is None
        if first:
            devices = [place.device for place in self._places]
            self._servicer.registry = ModelRegistry(self._config, self._pool.models, devices, self._domains)
        await self._set_ready(self._is_ready())
        if first:
            log("ready", address=self.address, metrics_port=self.metrics_port, workers=len(self._places))
            on_ready()

    def _is_ready(self) -> bool:
        return self._servicer.registry is not None and bool(self._dispatcher.handles) and not self._stopping

    async def _set_ready(self, ready: bool) -> None:
        for name in _READINESS:
            await self._health.set(name, _SERVING if ready else _NOT_SERVING)

    async def _drain(self, server: grpc.aio.Server) -> None:
        log("draining", items=self._dispatcher.waiting + self._dispatcher.running)
        await asyncio.sleep(self._config.drain_delay)
        self._servicer.draining = True
        closing = asyncio.create_task(server.stop(self._config.drain_seconds))
        # A watcher of our health would keep gRPC waiting to the end of the grace.
        while not closing.done() and self._servicer.busy:
            await asyncio.wait([closing], timeout=0.05)
        await asyncio.wait([closing], timeout=1)
        left = self._dispatcher.waiting + self._dispatcher.running
        await server.stop(None)
        await closing
        log("stopped", logging.WARNING if left else logging.INFO, items_dropped=left)

    def _count(self, task: Task, result: pb.Result) -> None:
        self.metrics.count_result(task.run.order.model, result)

    def _watch(self) -> None:
        watch, dispatcher = self.metrics.watch, self._dispatcher
        watch("queue_items", "Items that wait for a worker.", lambda: dispatcher.waiting)
        watch("queue_bytes", "Bytes of the items that wait or run.", lambda: dispatcher.bytes)
        watch("running_items", "Items that workers have.", lambda: dispatcher.running)
        watch("streams", "Open streams.", lambda: self._servicer.streams)
        watch("workers_ready", "Workers that take items.", lambda: len(dispatcher.handles))
        watch("ready", "1 if the server reports that it is ready.", self._is_ready)
