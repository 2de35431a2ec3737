"""A process that the front starts: the handle on it, and its first steps."""

import asyncio
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, NoReturn

from latticemt.caches import NOTICES
from latticemt.machine import end_with_parent
from latticemt_server import messages, spawning
from latticemt_server.logs import where


class Process:
    """A worker process, and the socket to it."""

    def __init__(
        self, child: subprocess.Popen[bytes], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._child, self._reader, self._writer = child, reader, writer
        self.pid = child.pid

    def send(self, message: object, attachment: bytes = b"") -> None:
        if not self._writer.is_closing():
            self._writer.write(messages.frame(message, attachment))
        if attachment and not self._writer.is_closing():
            self._writer.write(memoryview(attachment))

    async def receive(self, timeout: float | None = None) -> Any:
        """The worker's next message. Raises `TimeoutError` if it is silent, `EOFError` if it is gone."""
        while True:
            try:
                async with asyncio.timeout(timeout):
                    message = await messages.receive(self._reader)
            except ConnectionError:
                raise EOFError from None
            if not isinstance(message, messages.Notice):
                return message
            NOTICES.info("%s", message.text)

    async def kill(self) -> int:
        """End the process, if it has not ended, and return its exit status."""
        self._writer.transport.abort()
        self._child.kill()
        while self._child.poll() is None:
            await asyncio.sleep(0.005)
        return self._child.returncode


@asynccontextmanager
async def started(command: Sequence[str]) -> AsyncIterator[Process]:
    """A child process, which is killed at the end."""
    child, connection = spawning.spawn(command)
    reader, writer = await asyncio.open_connection(sock=connection)
    process = Process(child, reader, writer)
    try:
        yield process
    finally:
        await process.kill()


def become_child() -> None:
    """Within a process that `started` made: end with the front, and leave the signals to it."""
    end_with_parent()  # even if it is too stuck to notice that the socket has closed
    # A service manager may signal every process at once, but draining and reloading are the front's.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    # It starts no process by `multiprocessing`. Under any other method, the locks that numba and tqdm
    # make bring a tracker process, which reports them as leaked when the worker is ended.
    multiprocessing.set_start_method("fork")


def run_as_child(serve: Callable[[socket.socket], None]) -> NoReturn:
    """Serve the socket whose descriptor is the last argument. The process ends with its parent."""
    become_child()
    try:
        serve(socket.socket(fileno=int(sys.argv[-1])))
    except ConnectionError:
        pass
    except Exception as error:
        print(f'{{"level": "error", "event": "worker fault", "fault": "{where(error)}"}}', file=sys.stderr)
    os._exit(1)
