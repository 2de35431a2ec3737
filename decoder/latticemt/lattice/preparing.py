"""OpenFST's operations. They cannot be interrupted, so they run in a process that can be ended."""

import importlib.util
import socket
import subprocess
import sys
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.formats import fst
from latticemt.limits import MAX_NBEST
from latticemt_client.errors import SettingsError, TooLargeError
from latticemt_client.files import Dialect

SECONDS = 30.0
_SPARE_STATES, _GROWTH = 100_000, 10
_REMEDY = "prune it first, with --prune"


@dataclass(frozen=True, kw_only=True)
class Steps:
    """The OpenFST operations to run, in this order. Each brings those that it needs."""

    remove_epsilons: bool = False
    shortest: int | None = None
    """Keep the best paths of this many distinct sequences of words."""
    determinize: bool = False
    minimize: bool = False
    sort: bool = False
    """States in topological order, and each one's arcs by label."""

    def __post_init__(self) -> None:
        if self.shortest is not None and not 1 <= self.shortest <= 100 * MAX_NBEST:
            raise SettingsError(f"shortest is {self.shortest}, but must be from 1 to {100 * MAX_NBEST:,}")


class Preparer:
    """A context manager that runs `Steps` in a child process. Scores come back as OpenFST's float32."""

    def __init__(self, steps: Steps, seconds: float = SECONDS) -> None:
        if steps != Steps() and not importlib.util.find_spec("pywrapfst"):
            raise SettingsError("OpenFST's operations need pynini; install it from conda-forge")
        self._steps, self._seconds = steps, seconds
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._child:
            process, connection = self._child
            process.kill()
            process.wait()
            connection.close()
        self._child = None

    def prepare(self, lattice: Acceptor) -> Acceptor:
        if self._steps == Steps():
            return lattice
        most = _SPARE_STATES + _GROWTH * lattice.arc_count
        answer = self._ask((b"".join(fst.write(lattice, 0)), vars(self._steps), most))
        if answer is None:
            raise TooLargeError(
                f"determinizing the lattice takes more than {most:,} states, the limit; {_REMEDY}"
            )
        prepared = fst.read(answer, Dialect(bars="text"))
        return replace(prepared, tuned=lattice.tuned, verbatim=lattice.verbatim, plain=True)

    def _ask(self, question: object) -> bytes | None:
        if self._child is None:
            ours, theirs = socket.socketpair()
            with theirs:
                command = [sys.executable, "-P", str(Path(__file__).with_name("openfst_process.py"))]
                process = subprocess.Popen(command, stdin=theirs.fileno(), stderr=subprocess.DEVNULL)
            self._child = process, Connection(ours.detach())
        connection = self._child[1]
        try:
            connection.send(question)
            if connection.poll(self._seconds):
                answer: bytes | None = connection.recv()
                return answer
            problem = f"took more than {self._seconds:g} s"
        except EOFError, ConnectionError:
            problem = "ran out of memory"
        self.__exit__()
        raise TooLargeError(f"preparing the lattice {problem}, and was stopped; {_REMEDY}")
