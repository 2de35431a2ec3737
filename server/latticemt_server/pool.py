"""The supervision of worker and model processes: each that ends or hangs is replaced."""

import asyncio
import logging
import signal
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from latticemt.models.description import NO_MODEL, Description
from latticemt.settings_file import read_settings
from latticemt_client.errors import ModelError
from latticemt_server import process, spawning
from latticemt_server.config import Config
from latticemt_server.dispatch import Dispatcher, WorkerHandle
from latticemt_server.domains import Domains
from latticemt_server.logs import log
from latticemt_server.messages import Hold, Holding, Load, Loaded, WorkerReport
from latticemt_server.metrics import Metrics
from latticemt_server.placement import Placement

_LOAD_ATTEMPTS = 5


@dataclass
class _SharedGpu:
    """A GPU with several workers, and so a model process: its address once it is ready, and who has that."""

    shares: int
    address: asyncio.Future[bytes] = field(default_factory=asyncio.Future)
    workers: dict[int, process.Process] = field(default_factory=dict)


async def _answer(child: process.Process, role: str) -> Any:
    """A child's answer to what it should load, which is a `ModelError` if it could not."""
    try:
        return await child.receive()
    except EOFError:
        status = await child.kill()
        advice = "; if memory ran out, use fewer --workers" if status == -signal.SIGKILL else ""
        return ModelError(f"a {role} ended with status {status} while it loaded the models{advice}")


async def _watch(child: process.Process, patience: float, take: Callable[[Any], object]) -> bool:
    """Take a child's messages until it ends or falls silent. Returns whether it hangs."""
    try:
        while True:
            take(await child.receive(patience))
    except (EOFError, TimeoutError) as error:
        return isinstance(error, TimeoutError)


def _reason(hung: bool, status: int) -> str:
    return "hung" if hung else "killed" if status == -signal.SIGKILL else "crashed"


class WorkerPool:
    """The supervisor of the worker processes, and of a model process for each GPU that has several."""

    def __init__(
        self,
        config: Config,
        places: Sequence[Placement],
        dispatcher: Dispatcher,
        metrics: Metrics,
        on_change: Callable[[], None],
        command: Sequence[str],
        domains: Domains,
    ) -> None:
        self._domains, self._defaults = domains, read_settings(config.settings)
        self._config, self._places, self._command = config, places, command
        self._dispatcher, self._metrics, self._on_change = dispatcher, metrics, on_change
        self._never_ready = set(range(len(places)))
        self._neural = [each for each in config.settled_models() if each.model != NO_MODEL]
        counts = Counter(each.device for each in places if each.device != "cpu" and self._neural)
        self._gpus = {device: _SharedGpu(count) for device, count in counts.items() if count > 1}
        self.models: dict[str, Description] = {}

    @property
    def is_warm(self) -> bool:
        """Whether every worker has loaded the models once."""
        return not self._never_ready

    async def run(self) -> None:
        """Run the workers until cancelled. Raises `ModelError` if the models cannot be loaded."""
        supervisors = [
            asyncio.create_task(self._supervise(partial(self._run_model_process, each), device=each))
            for each in self._gpus
        ] + [
            asyncio.create_task(self._supervise(partial(self._run_worker, each), worker=each))
            for each in range(len(self._places))
        ]
        try:
            # Not `gather`, which would cancel them a second time, while they wait for their processes' end.
            failed, _ = await asyncio.wait(supervisors, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*failed)
        finally:
            for supervisor in supervisors:
                supervisor.cancel()
            await asyncio.wait(supervisors)

    async def _supervise(self, run: Callable[[], Awaitable[ModelError | None]], **names: Any) -> None:
        """Call `run` again whenever its process is lost, or gives the reason why it did not start."""
        failures, was_ready = 0, False
        while True:
            if (error := await run()) is None:
                failures, was_ready = 0, True
                continue
            failures += 1
            if not was_ready or (failures >= _LOAD_ATTEMPTS and not self._dispatcher.handles):
                raise error
            event = "worker did not start" if "worker" in names else "model process did not start"
            log(event, logging.ERROR, **names, reason=str(error))
            await asyncio.sleep(min(2 ** (failures - 1) - 1, 30))

    async def _run_model_process(self, device: str) -> ModelError | None:
        gpu = self._gpus[device]
        async with process.started(spawning.MODEL_COMMAND) as child:
            child.send(Hold(self._neural, device, gpu.shares))
            answer: Holding | ModelError = await _answer(child, "model process")
            if isinstance(answer, ModelError):
                return answer
            gpu.address.set_result(answer.address)
            log("model process ready", pid=child.pid, device=device)
            # Its hang must show before that of the workers who wait for it, which would blame their items.
            hung = await _watch(child, self._config.hang_seconds - 1, lambda _: None)
            gpu.address, workers, gpu.workers = asyncio.Future(), gpu.workers.values(), {}
            status, *_ = await asyncio.gather(*(each.kill() for each in (child, *workers)))
        log("model process lost", logging.ERROR, device=device, reason=_reason(hung, status), status=status)
        return None

    async def _run_worker(self, index: int) -> ModelError | None:
        config, (device, threads), address = self._config, self._places[index], b""
        async with process.started(self._command) as worker:
            if gpu := self._gpus.get(device):
                address, gpu.workers[index] = await asyncio.shield(gpu.address), worker
            held = list(self._domains.current.values())
            load = partial(Load, config.settled_models(), device, threads, config.hang_seconds)
            worker.send(load([each.ref for each in held], self._defaults, config.learn, address))
            answer: Loaded | ModelError = await _answer(worker, "worker")
            held.clear()
            if isinstance(answer, ModelError):
                return answer
            await self._work(index, worker, answer)
        return None

    async def _work(self, index: int, worker: process.Process, loaded: Loaded) -> None:
        handle = WorkerHandle(worker, loaded.batch_rows)
        self.models = loaded.models
        self._never_ready.discard(index)
        self._dispatcher.join(handle)
        self._metrics.watch_worker(index, worker.pid)
        log("worker ready", worker=index, pid=worker.pid, device=self._places[index].device)
        for name, model in loaded.models.items():
            for reason in model.slow_paths:
                log("gpu slow path", logging.WARNING, worker=index, model=name, reason=reason)
        self._on_change()
        try:
            hung = await _watch(worker, self._config.hang_seconds, partial(self._take, index, handle))
        finally:
            self._dispatcher.handles.remove(handle)
        status = await worker.kill()
        reason = _reason(hung, status)
        log("worker lost", logging.ERROR, worker=index, reason=reason, status=status, items=len(handle.tasks))
        self._metrics.lost_worker(index, reason)
        self._dispatcher.leave(handle, killed=reason == "killed")
        self._on_change()

    def _take(self, index: int, handle: WorkerHandle, report: WorkerReport) -> None:
        for key, fault in report.faults:
            if task := handle.tasks.get(key):
                log("item fault", logging.ERROR, request_id=task.request_id, fault=fault)
        self._metrics.count_report(index, report)
        self._dispatcher.answer(handle, report.results)
