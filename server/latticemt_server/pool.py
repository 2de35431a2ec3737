"""The supervision of worker processes: each that ends or hangs is replaced."""

import asyncio
import logging
import signal
from collections.abc import Callable, Sequence
from functools import partial

from latticemt.models.description import Description
from latticemt.settings_file import read_settings
from latticemt_client.errors import ModelError
from latticemt_server import process
from latticemt_server.config import Config
from latticemt_server.dispatch import Dispatcher, WorkerHandle
from latticemt_server.domains import Domains
from latticemt_server.logs import log
from latticemt_server.messages import Load, Loaded, WorkerReport
from latticemt_server.metrics import Metrics
from latticemt_server.placement import Placement

_LOAD_ATTEMPTS = 5


class WorkerPool:
    """The supervisor of the worker processes."""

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
        self.models: dict[str, Description] = {}

    @property
    def is_warm(self) -> bool:
        """Whether every worker has loaded the models once."""
        return not self._never_ready

    async def run(self) -> None:
        """Run the workers until cancelled. Raises `ModelError` if the models cannot be loaded."""
        supervisors = [asyncio.create_task(self._supervise(each)) for each in range(len(self._places))]
        try:
            await asyncio.gather(*supervisors)
        finally:
            for supervisor in supervisors:
                supervisor.cancel()
            await asyncio.wait(supervisors)

    async def _supervise(self, index: int) -> None:
        place, failures = self._places[index], 0
        load = partial(
            Load, self._config.settled_models(), place.device, place.threads, self._config.hang_seconds
        )
        while True:
            async with process.started(self._command) as worker:
                held = list(self._domains.current.values())
                worker.send(load([each.ref for each in held], self._defaults, self._config.learn))
                try:
                    answer = await worker.receive()
                except EOFError:
                    status = await worker.kill()
                    advice = "; if memory ran out, use fewer --workers" if status == -signal.SIGKILL else ""
                    answer = ModelError(
                        f"a worker ended with status {status} while it loaded the models{advice}"
                    )
                held.clear()
                if isinstance(answer, Loaded):
                    failures = 0
                    await self._work(index, worker, answer)
                    continue
            failures += 1
            if index in self._never_ready or (failures >= _LOAD_ATTEMPTS and not self._dispatcher.handles):
                raise answer
            log("worker did not start", logging.ERROR, worker=index, reason=str(answer))
            await asyncio.sleep(min(2 ** (failures - 1) - 1, 30))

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
            while True:
                self._take(index, handle, await worker.receive(self._config.hang_seconds))
        except (EOFError, TimeoutError) as error:
            hung = isinstance(error, TimeoutError)
        finally:
            self._dispatcher.handles.remove(handle)
        status = await worker.kill()
        reason = "hung" if hung else "killed" if status == -signal.SIGKILL else "crashed"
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
