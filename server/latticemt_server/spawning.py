"""Starting the front's child processes. It imports little, so that workers can start early."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

COMMAND = (sys.executable, "-P", "-m", "latticemt_server.worker")
BRIEF = "--brief"
BRIEF_COMMAND = (*COMMAND, BRIEF)
"""A worker for one command, which loads dictionaries only if a sentence needs them."""

# The worker's own kernels choose their threads. Idle pools of other libraries would spin on its cores.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
_SECRETS = ("LATTICEMT_API_KEY", "LATTICEMT_LEARN_KEY")


class Child(NamedTuple):
    """A child process, and this end of the socket to it."""

    process: subprocess.Popen[bytes]
    connection: socket.socket


_waiting: dict[Child, tuple[tuple[str, ...], int]] = {}
"""The children that were started ahead, each with its command and threads."""


def _start(command: Sequence[str], threads: int) -> Child:
    """A fresh interpreter, since neither gRPC nor CUDA survives a fork. Ctrl-C misses it."""
    variables = _ENVIRONMENT | {"OMP_NUM_THREADS": str(threads)} | os.environ
    ours, theirs = socket.socketpair()
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 << 20)
    with theirs:
        process = subprocess.Popen(
            [*command, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env={name: value for name, value in variables.items() if name not in _SECRETS},
            start_new_session=True,
        )
    return Child(process, ours)


def spawn(command: Sequence[str], threads: int) -> Child:
    """A child that was started ahead, or else a new one."""
    for child, kind in list(_waiting.items()):
        if kind == (tuple(command), threads) and _waiting.pop(child, None):
            return child
    return _start(command, threads)


@contextmanager
def started_ahead(command: Sequence[str], threads: Sequence[int]) -> Iterator[None]:
    """Start a child for each count of `threads`. Those that `spawn` has not taken by the end are killed."""
    children = {_start(command, count): (tuple(command), count) for count in threads}
    _waiting.update(children)
    try:
        yield
    finally:
        for child in children:
            if _waiting.pop(child, None):
                child.process.kill()
                child.process.wait()
                child.connection.close()
