"""A model process: it holds one GPU's models, and runs the steps of that GPU's workers together."""

import gc
import socket
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import NamedTuple
from weakref import WeakValueDictionary

from latticemt.caches import forward_notices
from latticemt.models.adapters import Adapter
from latticemt.models.backend import OutputScores
from latticemt.models.devices import choose_device
from latticemt.models.gpu.building import Built, load_on_gpu
from latticemt.models.gpu.merging import fitting, move, run_merged
from latticemt.models.gpu.steps import Step, StepRunner
from latticemt.models.wording import Wording
from latticemt_client.errors import LatticeMTError, ModelError
from latticemt_server import messages, process
from latticemt_server.messages import Heartbeat, Hold, Holding, Notice
from latticemt_server.model_link import NewAdapter, SharedModel, is_this_user

_HEARTBEAT = 0.25


class _Request(NamedTuple):
    """A worker's step for a model, and where its scores go: `None` if memory ran out."""

    model: str
    step: Step
    reply: SimpleQueue[OutputScores | None]


def _shared(built: Built, shares: int) -> SharedModel:
    checkpoints = {
        name: each._replace(network=None)  # type: ignore[arg-type]
        for name, each in built.checkpoints.items()
    }
    runner = built.runner
    return SharedModel(built.model.description, checkpoints, runner.slots, runner.device_bytes() // shares)


def _scores(runner: StepRunner, steps: Sequence[Step]) -> Sequence[OutputScores | None]:
    """If memory runs out, each step is tried alone, so that only those fail which need too much."""
    with suppress(MemoryError):
        return run_merged(runner, steps)
    return [None] if len(steps) == 1 else [_scores(runner, [each])[0] for each in steps]


class ModelHost:
    """The models of a GPU, served to as many workers at a time as their KV caches have `shares`.

    Each worker has a thread for its socket, so that one which is stuck holds up no other.
    """

    def __init__(self, models: Mapping[str, Built], shares: int) -> None:
        self._runners = {name: each.runner for name, each in models.items()}
        self._greeting = messages.frame({name: _shared(each, shares) for name, each in models.items()})
        self._free_shares = SimpleQueue[int]()
        for share in range(shares):
            self._free_shares.put(share)
        self._adapters = WeakValueDictionary[str, Adapter]()
        self._inbox = SimpleQueue[_Request]()
        self._waiting: list[_Request] = []
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind("")  # Linux chooses an abstract name, so no folder need be writable
        self._listener.listen(shares)
        self.address: bytes = self._listener.getsockname()
        threading.Thread(target=self._accept, daemon=True).start()

    def run_waiting(self, timeout: float) -> None:
        """Run the step that has waited longest, with those of its model and adapter that fit its pass."""
        with suppress(Empty):
            while True:
                self._waiting.append(self._inbox.get(not self._waiting, timeout))
        if not self._waiting:
            return
        model, adapter = self._waiting[0].model, self._waiting[0].step.adapter
        batch = [each for each in self._waiting if each.model == model and each.step.adapter is adapter]
        del batch[fitting([each.step.decoding for each in batch]) :]
        self._waiting = [each for each in self._waiting if not any(each is taken for taken in batch)]
        all_scores = _scores(self._runners[model], [each.step for each in batch])
        for request, scores in zip(batch, all_scores, strict=True):
            request.reply.put(scores)

    def _accept(self) -> None:
        while True:
            connection, _ = self._listener.accept()
            if is_this_user(connection):
                threading.Thread(target=self._attend, args=[connection], daemon=True).start()
            else:
                connection.close()

    def _attend(self, connection: socket.socket) -> None:
        """Serve one worker. Its share is free again once it has gone, and its last step has run."""
        share, reply = self._free_shares.get(), SimpleQueue[OutputScores | None]()
        adapters: dict[str, Adapter] = {}
        try:
            with connection, connection.makefile("rb") as file, suppress(OSError, EOFError):
                connection.sendall(self._greeting)
                while True:
                    if isinstance(message := messages.read(file)[0], NewAdapter):
                        new = self._adapters.setdefault(message.adapter.key, message.adapter)
                        adapters = {key: adapters[key] for key in message.kept} | {new.key: new}
                        continue
                    model, step, key = message
                    step = step._replace(adapter=adapters.get(key))
                    move(step, share * self._runners[model].slots)
                    self._inbox.put(_Request(model, step, reply))
                    connection.sendall(messages.frame(reply.get()))
        finally:
            self._free_shares.put(share)


def _load(name: str, dtype: str, device: str, shares: int, wording: Wording | None) -> Built:
    return load_on_gpu(name, dtype, choose_device(device), shares, wording)


def serve(front: socket.socket, load: Callable[[str, str, str, int, Wording | None], Built] = _load) -> None:
    with front.makefile("rb") as file:
        hold: Hold = messages.read(file)[0]
    forward_notices(lambda text: front.sendall(messages.frame(Notice(text))))
    try:
        models = {
            each.name: load(each.model, each.dtype, hold.device, hold.shares, each.wording())
            for each in hold.models
        }
    except LatticeMTError as error:
        front.sendall(messages.frame(ModelError(str(error))))
        return
    host = ModelHost(models, hold.shares)
    gc.freeze()  # a collection through torch's and transformers' objects would stall every worker
    front.sendall(messages.frame(Holding(host.address)))
    while True:
        due = time.monotonic() + _HEARTBEAT
        while (left := due - time.monotonic()) > 0:
            host.run_waiting(left)
        front.sendall(messages.frame(Heartbeat()))


if __name__ == "__main__":
    process.run_as_child(serve)
