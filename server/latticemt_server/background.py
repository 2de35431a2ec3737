"""A server on a thread of the calling process."""

import asyncio
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from latticemt_server import spawning
from latticemt_server.config import Config
from latticemt_server.server import Server


@contextmanager
def serving(
    config: Config, unix_socket: str = "", worker: Sequence[str] = spawning.COMMAND
) -> Iterator[Server]:
    """A server that is ready. At the end it stops without draining."""
    ready: Future[Server] = Future()
    cancel: Future[Callable[[], object]] = Future()

    async def run() -> None:
        task = asyncio.current_task()
        assert task is not None
        cancel.set_result(partial(asyncio.get_running_loop().call_soon_threadsafe, task.cancel))
        try:
            server = Server(config, unix_socket, worker)
            with suppress(asyncio.CancelledError):
                await server.run(partial(ready.set_result, server))
        except Exception as error:
            if ready.done():
                raise
            ready.set_exception(error)

    thread = threading.Thread(target=asyncio.run, args=[run()], name="latticemt server", daemon=True)
    thread.start()
    try:
        yield ready.result()
    finally:
        with suppress(RuntimeError):  # it has stopped already
            cancel.result()()
        thread.join()


@contextmanager
def private_server(config: Config, worker: Sequence[str] = spawning.COMMAND) -> Iterator[str]:
    """The address of a server that only this user can reach, and that takes no port."""
    # Not in TMPDIR, whose name may be too long for a socket's.
    with (
        tempfile.TemporaryDirectory(prefix="latticemt-", dir="/tmp") as folder,
        serving(config, str(Path(folder, "socket")), worker) as server,
    ):
        yield server.address
