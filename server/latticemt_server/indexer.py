"""A process that builds a domain's index again, to fold or to forget, so that the front and workers go on."""

import os
import socket
import sys
from collections.abc import Sequence
from typing import Any, cast

from latticemt.domains.corrections.learner import FOLD_AT
from latticemt_client.corrections import Correction, Learnt
from latticemt_client.errors import DomainError
from latticemt_server import messages, process
from latticemt_server.domains import complain
from latticemt_server.logs import where

_COMMAND = (sys.executable, "-P", "-m", "latticemt_server.indexer")
_FOLDING_NICENESS = 10


async def fold(name: str, folder: str) -> bool:
    """False if there was nothing to do, or if another process is at it."""
    return bool(await _run(name, folder, None, ""))


async def forget(name: str, folder: str, pairs: Sequence[Correction], key: str) -> Learnt:
    return cast(Learnt, await _run(name, folder, list(pairs), key))


async def _run(name: str, *job: Any) -> Any:
    """If this is cancelled, the process is killed, which leaves the domain whole."""
    async with process.started(_COMMAND) as child:
        child.send(job)
        try:
            outcome, complaints = await child.receive()
        except EOFError:
            raise DomainError(
                f"indexing the domain {name} ended with status {await child.kill()}; "
                "check that the server has memory to spare, and try again"
            ) from None
    for complaint in complaints:
        complain(name, complaint)
    if isinstance(outcome, DomainError):
        raise outcome
    return outcome


def _do(folder: str, pairs: list[Correction] | None, key: str, complaints: list[str]) -> object:
    try:
        if pairs is None:
            os.nice(_FOLDING_NICENESS)
            from latticemt.domains import folding

            return folding.fold(folder, complaints.append, FOLD_AT)
        from latticemt.domains import forgetting

        return forgetting.forget(folder, pairs, key, complaints.append)
    except DomainError as error:
        return DomainError(str(error))
    except Exception as error:  # its text may quote a pair
        return DomainError(f"indexing the domain failed with {where(error)}")


def main() -> None:
    """Do the one job that comes over the socket whose descriptor is the first argument."""
    process.become_child()
    with socket.socket(fileno=int(sys.argv[1])) as connection, connection.makefile("rb") as file:
        try:
            (folder, pairs, key), _ = messages.read(file)
            complaints: list[str] = []
            connection.sendall(messages.frame((_do(folder, pairs, key, complaints), complaints)))
        except EOFError, ConnectionError:
            pass


if __name__ == "__main__":
    main()
