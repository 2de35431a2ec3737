"""A server as a process's whole job."""

import asyncio
import gc
import signal
from contextlib import suppress
from functools import partial

from latticemt_server.config import Config
from latticemt_server.logs import log_to_stderr
from latticemt_server.server import Server


def serve_until_signalled(config: Config) -> None:
    """Serve until SIGTERM or Ctrl-C. A SIGHUP that the caller has blocked arrives once it is ready."""
    log_to_stderr(config.log_level)
    gc.freeze()  # so that no call waits while the imports are searched for garbage
    gc.set_threshold(20_000)
    asyncio.run(_run(config))


async def _run(config: Config) -> None:
    server, loop = Server(config), asyncio.get_running_loop()
    unblock = partial(signal.pthread_sigmask, signal.SIG_UNBLOCK, [signal.SIGHUP])
    running = asyncio.create_task(server.run(on_ready=unblock))

    def drain() -> None:
        server.stop()
        loop.add_signal_handler(signal.SIGINT, running.cancel)  # Ctrl-C again does not wait

    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, drain)
    reloads: set[asyncio.Task[None]] = set()

    def reload() -> None:
        reloads.add(task := asyncio.create_task(server.service.domains.reload()))
        task.add_done_callback(reloads.discard)

    loop.add_signal_handler(signal.SIGHUP, reload)
    with suppress(asyncio.CancelledError):
        await running
