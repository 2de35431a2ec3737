"""The link between a worker and its GPU's model process: the socket, its messages, and the worker's end."""

import os
import signal
import socket
import struct
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakSet

from latticemt.models.adapters import Adapter
from latticemt.models.assembly import Checkpoint, assemble
from latticemt.models.backend import OutputScores
from latticemt.models.description import Description
from latticemt.models.gpu.steps import Step, StepScorer
from latticemt.models.model import Model
from latticemt.models.wording import Wording
from latticemt_client.errors import ModelError
from latticemt_server import messages

_CREDENTIALS = struct.Struct("iII")
_SEND_BUFFER = 4 << 20


class SharedModel(NamedTuple):
    """What a worker needs of a model that another process holds."""

    description: Description
    checkpoints: Mapping[str, Checkpoint]
    """Without their networks."""
    slots: int
    gpu_bytes: int
    """These two are one worker's share."""


class NewAdapter(NamedTuple):
    """An adapter that a worker's steps will name by its key, and the keys of the others that it still has."""

    adapter: Adapter
    kept: Sequence[str]


def is_this_user(connection: socket.socket) -> bool:
    """Whether the other end is of this user. The socket is in no folder, so it has no permissions."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return bool(_CREDENTIALS.unpack(credentials)[1] == os.geteuid())


class ModelLink:
    """A worker's connection to a model process, which gives it a share of the KV caches while it lasts."""

    def __init__(self, address: bytes) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
        self._file, self._sent = self._socket.makefile("rb"), WeakSet[Adapter]()
        try:
            self._socket.connect(address)
            if not is_this_user(self._socket):
                raise PermissionError
            self._models: dict[str, SharedModel] = messages.read(self._file)[0]
        except OSError, EOFError:
            self.close()
            raise ModelError("the process that holds the models has ended") from None

    def close(self) -> None:
        self._file.close()
        self._socket.close()

    def open(self, name: str, wording: Wording | None = None) -> Model:
        """The model that the server calls `name`. Its checkpoints are given up, so call this once."""
        shared = self._models.pop(name)
        own, runner = shared.description, _RemoteRunner(self, name, shared)
        model = assemble(
            own.name,
            shared.checkpoints.__getitem__,
            own.dtype,
            own.device,
            lambda members, _: StepScorer(members, runner),
            wording,
        )
        return replace(model, description=own)

    def ask(self, name: str, step: Step) -> Any:
        try:
            if step.adapter and step.adapter not in self._sent:
                self._socket.sendall(
                    messages.frame(NewAdapter(step.adapter, [each.key for each in self._sent]))
                )
                self._sent.add(step.adapter)
            key = step.adapter.key if step.adapter else ""
            self._socket.sendall(messages.frame((name, step._replace(adapter=None), key)))
            return messages.read(self._file)[0]
        except OSError, EOFError:
            # Its KV cache is gone. The front is about to do the same, and a crash would blame the items.
            signal.raise_signal(signal.SIGKILL)


class _RemoteRunner:
    """A `StepRunner` in the model process."""

    # Smaller than a GPU's own, since a pass holds the rows of several workers.
    spare_rows, batch_rows = 64, 512

    def __init__(self, link: ModelLink, name: str, shared: SharedModel) -> None:
        self._link, self._name = link, name
        self.slots, self._gpu_bytes = shared.slots, shared.gpu_bytes

    def device_bytes(self) -> int:
        return self._gpu_bytes

    def step(self, step: Step) -> OutputScores:
        scores: OutputScores | None = self._link.ask(self._name, step)
        if scores is None:
            raise MemoryError
        return scores
