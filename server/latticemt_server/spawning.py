"""Starting the front's child processes. It imports little, so that workers can start early."""

import os
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

COMMAND = (sys.executable, "-P", "-m", "latticemt_server.worker")
MODEL_COMMAND = (sys.executable, "-P", "-m", "latticemt_server.model_process")
BRIEF = "--brief"
BRIEF_COMMAND = (*COMMAND, BRIEF)
"""A worker for one command, which loads dictionaries only if a sentence needs them."""

# The worker's own kernels choose their threads. Idle pools of other libraries would spin on its cores.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
_SECRETS = ("LATTICEMT_API_KEY", "LATTICEMT_LEARN_KEY", "LATTICEMT_WEBHOOK_SECRET")


class Child(NamedTuple):
    """A child process, and this end of the socket to it."""

    process: subprocess.Popen[bytes]
    connection: socket.socket


_waiting = defaultdict[tuple[str, ...], list[Child]](list)
"""For each command, the children that were started ahead."""


def _start(command: Sequence[str]) -> Child:
    """A fresh interpreter, since neither gRPC nor CUDA survives a fork. Ctrl-C misses it."""
    variables = _ENVIRONMENT | os.environ
    ours, theirs = socket.socketpair()
    ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 << 20)
    with theirs:
        process = subprocess.Popen(
            [*command, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            env={name: value for name, value in variables.items() if name not in _SECRETS},
            process_group=0,  # in a session of its own, Linux would give it a full share however nice it is
        )
    return Child(process, ours)


def spawn(command: Sequence[str]) -> Child:
    """A child that was started ahead, or else a new one."""
    waiting = _waiting[tuple(command)]
    return waiting.pop(0) if waiting else _start(command)


@contextmanager
def started_ahead(command: Sequence[str], count: int) -> Iterator[None]:
    """Have `count` children waiting. Those that `spawn` has not taken by the end are killed."""
    waiting = _waiting[tuple(command)]
    try:
        while len(waiting) < count:
            waiting.append(_start(command))
        yield
    finally:
        while waiting:
            process, connection = waiting.pop()
            process.kill()
            process.wait()
            connection.close()
