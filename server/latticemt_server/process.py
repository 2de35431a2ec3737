"""A process that the front starts: the handle on it, and its first steps."""

import asyncio
import ctypes
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from latticemt_server import messages

COMMAND = (sys.executable, "-P", "-m", "latticemt_server.worker")

# The worker's own kernels choose their threads. Idle pools of other libraries would spin on its cores.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
_SECRETS = ("LATTICEMT_API_KEY", "LATTICEMT_LEARN_KEY")
_PR_SET_PDEATHSIG = 1


def _environment(threads: int) -> dict[str, str]:
    variables = _ENVIRONMENT | {"OMP_NUM_THREADS": str(threads)} | os.environ
    return {name: value for name, value in variables.items() if name not in _SECRETS}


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
        try:
            async with asyncio.timeout(timeout):
                return await messages.receive(self._reader)
        except ConnectionError:
            raise EOFError from None

    async def kill(self) -> int:
        """End the process, if it has not ended, and return its exit status."""
        self._writer.transport.abort()
        self._child.kill()
        while self._child.poll() is None:
            await asyncio.sleep(0.005)
        return self._child.returncode


@asynccontextmanager
async def started(command: Sequence[str], threads: int) -> AsyncIterator[Process]:
    """A worker in a fresh interpreter, since neither gRPC nor CUDA survives a fork. Ctrl-C misses it."""
    ours, theirs = socket.socketpair()
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 << 20)
    reader, writer = await asyncio.open_connection(sock=ours)
    with theirs:
        child = subprocess.Popen(
            [*command, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env=_environment(threads),
            start_new_session=True,
        )
    process = Process(child, reader, writer)
    try:
        yield process
    finally:
        await process.kill()


def become_child() -> None:
    """Within a process that `started` made: end with the front, and leave the signals to it."""
    if sys.platform == "linux":  # even if it is too stuck to notice that the socket has closed
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # A service manager may signal every process at once, but draining and reloading are the front's.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    # It starts no process. Under any other method, the locks that numba and tqdm make bring a tracker
    # process, which reports them as leaked when the worker is ended.
    multiprocessing.set_start_method("fork")
