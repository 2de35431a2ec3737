"""A worker process: it reads and builds lattices, and runs the step loop."""

import gc
import math
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import NamedTuple

if __name__ == "__main__":
    gc.disable()  # until the models are loaded

from latticemt.caches import forward_notices
from latticemt.constraints.terms.matching import Glossary
from latticemt.machine import release_freed_memory
from latticemt.models.description import NO_MODEL
from latticemt.models.model import Model, no_model
from latticemt.models.opening import open_model
from latticemt.pipeline.engine import Engine, Plan
from latticemt.pipeline.request import prepare, prepare_scoring
from latticemt.pipeline.setup import Setup
from latticemt.pipeline.warming import warm, warm_dictionaries
from latticemt.settings import UNSET, SettingsFiles
from latticemt_client.errors import ClientError, LatticeMTError, ModelError, ServerError
from latticemt_client.files import UNSETTLED, Dialect, Payload, is_gzipped
from latticemt_client.results import Result
from latticemt_server import messages, process
from latticemt_server.calls import Serialized
from latticemt_server.fair_queue import FairQueue
from latticemt_server.logs import where
from latticemt_server.mapped_domains import MappedDomains
from latticemt_server.messages import CacheTable, Cancel, Follow, Load, Loaded, Notice, Run, WorkerReport
from latticemt_server.model_link import ModelLink
from latticemt_server.spawning import BRIEF

_READ_ASIDE = 1 << 20
"""A lattice of more bytes, or with tables, is read on another thread, so that live sentences do not wait."""
_HEARTBEAT = 0.5
_REST_SECONDS = 2.0
"""A worker that has had nothing to do for this long gives back the memory that its work took."""


class _Read(NamedTuple):
    """An item, and the call that gives its plan or raises its error."""

    run: Run
    plan: Callable[[], Plan]


def _has_lattice(run: Run) -> bool:
    return run.parse is not None or run.dialect >= 0


def _evaluated[T](read: Callable[[], T]) -> Callable[[], T]:
    """A function that gives what `read`, which is called now, returns or raises."""
    try:
        value = read()
    except Exception as error:
        failure = error

        def fail() -> T:
            raise failure.with_traceback(None)

        return fail
    return lambda: value


class Worker:
    """The loop of a worker process: it takes messages, steps each model's batch, and reports."""

    def __init__(self, connection: socket.socket, is_brief: bool = False) -> None:
        self._connection, self._sending, self._is_brief = connection, threading.Lock(), is_brief
        self._inbox: SimpleQueue[tuple[object, bytes]] = SimpleQueue()
        self._large: SimpleQueue[_Read] = SimpleQueue()
        self._reading_since: float | None = None
        self._models: dict[str, Model] = {NO_MODEL: no_model()}
        self._engines: dict[str, Engine[int]] = {}
        self._waiting: dict[str, FairQueue[_Read]] = {}
        self._items: dict[int, Run] = {}
        self._domains = MappedDomains()
        self._early: list[_Read] = []
        """The items whose version of a domain has not been reached yet."""
        self._dialects: dict[int, Dialect] = {}
        self._glossaries: dict[int, Callable[[], Glossary]] = {}
        self._defaults = UNSET
        self._report = WorkerReport([], [], [], 0, 0)

    def serve(self) -> None:
        for work in (self._receive, self._read_aside):
            threading.Thread(target=work, daemon=True).start()
        forward_notices(lambda text: self._send(Notice(text)))
        load, _ = self._inbox.get()
        assert isinstance(load, Load)
        try:
            self._load(load)
        except LatticeMTError as error:
            self._send(ModelError(str(error)))
            return
        reported, rest_at = time.monotonic(), math.inf
        while self._reading_since is None or time.monotonic() < self._reading_since + load.hang_seconds:
            is_busy = any((*self._engines.values(), *self._waiting.values()))
            self._take_messages(wait=not (is_busy or self._domains.is_behind))
            self._catch_up(is_busy)
            for name, engine in self._engines.items():
                self._step(engine, self._waiting[name])
            if self._items or self._report.results:
                rest_at = time.monotonic() + _REST_SECONDS
            elif time.monotonic() > rest_at:
                rest_at = math.inf
                self._rest()
            if self._report.results or time.monotonic() > reported + _HEARTBEAT:
                self._send_report()
                reported = time.monotonic()

    def _load(self, load: Load) -> None:
        os.environ.setdefault("OMP_NUM_THREADS", str(load.threads))
        self._defaults = load.defaults
        link = ModelLink(load.model_process) if load.model_process else None
        for entry in load.models:
            if link and entry.model != NO_MODEL:
                model = link.open(entry.name, entry.wording())
            else:
                model = open_model(entry.model, entry.dtype, load.device, load.threads, entry.wording())
            self._models[entry.name] = model
            warm(model)
            if not self._is_brief:
                warm_dictionaries(model)
        self._domains.load(load.domains, load.learning)
        has_spare_core = not link and load.threads > 1  # a shared GPU's workers keep the cores busy
        executor = ThreadPoolExecutor(1, "latticemt task") if has_spare_core else None
        for name, model in self._models.items():
            self._engines[name], self._waiting[name] = Engine(model.scorer, executor), FairQueue()
        if not self._is_brief:
            release_freed_memory()
        # A search makes many short-lived objects and no cycles, so collections would only cost time.
        gc.freeze()
        gc.set_threshold(200_000)
        gc.enable()
        descriptions = {name: model.description for name, model in self._models.items()}
        self._send(Loaded(descriptions, max(model.scorer.batch_rows for model in self._models.values())))

    def _rest(self) -> None:
        for model in self._models.values():
            model.scorer.rest()
        release_freed_memory()

    def _receive(self) -> None:
        try:
            with self._connection.makefile("rb") as file:
                while True:
                    self._inbox.put(messages.read(file))
        finally:
            os._exit(0)

    def _read_aside(self) -> None:
        while True:
            self._read(self._large.get())

    def _read(self, item: _Read) -> None:
        if item.run.key in self._items:
            self._reading_since = time.monotonic()
            self._inbox.put((_Read(item.run, _evaluated(item.plan)), b""))
            self._reading_since = None

    def _take_messages(self, wait: bool) -> None:
        while True:
            try:
                message, data = self._inbox.get(wait, _HEARTBEAT)
            except Empty:
                return
            wait = False
            if isinstance(message, CacheTable):
                self._cache(*message)
            elif isinstance(message, Follow):
                self._domains.get(message.domain)
            elif isinstance(message, Run):
                self._items[message.key], dialect = message, self._dialects.get(message.dialect, UNSETTLED)
                glossary = self._glossaries.get(message.glossary)
                message = _Read(message, partial(self._prepare, message, data, dialect, glossary))
                unpacked = len(data) * (10 if is_gzipped(data) else 1)
                if unpacked > _READ_ASIDE or dialect.weights or dialect.symbols:
                    self._large.put(message)
                    continue
            if isinstance(message, _Read) and message.run.key in self._items:
                self._admit(message)
            elif isinstance(message, Cancel) and (run := self._items.pop(message.key, None)):
                self._waiting[run.model].remove(run.key)
                self._engines[run.model].cancel(run.key)

    def _admit(self, item: _Read) -> None:
        run = item.run
        needed = run.adapter, None if _has_lattice(run) else run.domain
        if not all(map(self._domains.get, filter(None, needed))):
            self._early.append(item)
        else:
            self._waiting[run.model].put(run.call, run.key, item)

    def _catch_up(self, is_busy: bool) -> None:
        failure = self._domains.advance(is_busy)
        early, self._early = self._early, []
        for item in early:
            if item.run.key not in self._items:
                continue
            serials = [each.serial for each in (item.run.domain, item.run.adapter) if each]
            if failure and failure[0].serial in serials:
                self._end(item.run.key, failure[1])
            else:
                self._admit(item)

    def _cache(self, slot: int, table: Dialect | Serialized) -> None:
        if isinstance(table, Dialect):
            self._dialects[slot] = table
        else:
            self._glossaries[slot] = _evaluated(lambda: Glossary(table.parse(table.data)))

    def _prepare(
        self, run: Run, data: bytes, dialect: Dialect, glossary: Callable[[], Glossary] | None
    ) -> Plan:
        model, domain = self._models[run.model], run.domain
        files = SettingsFiles(domain=domain.settings if domain else UNSET, server=self._defaults)
        file = Payload(data, dialect, run.first_line) if run.dialect >= 0 else None
        lattice = run.parse(data) if run.parse else file
        mapped = self._domains.get(domain) if domain and lattice is None else None
        if run.adapter and model.is_neural and (lender := self._domains.get(run.adapter)):
            model = replace(model, adapter=lender.base.adapter)
        terms = glossary() if glossary else None
        setup = Setup(model, run.direction, run.settings, files, mapped, terms, adapts=run.adapts)
        if run.texts is not None:
            return prepare_scoring(setup, run.item.source, run.texts)
        return prepare(setup, run.item._replace(lattice=lattice))

    def _step(self, engine: Engine[int], waiting: FairQueue[_Read]) -> None:
        # A call with nothing in the batch does not wait for a long one to leave it.
        served = {self._items[key].call for key in engine} if waiting else set()
        while item := waiting.take(
            lambda call: engine.has_room or (engine.can_squeeze and call not in served)
        ):
            served.add(item.run.call)
            try:
                engine.add(item.run.key, item.plan())
            except Exception as error:
                self._end(item.run.key, error)
        if engine:
            for key, outcome in engine.step().items():
                self._end(key, outcome)
            if engine.last_rows:
                self._report.passes.append(engine.last_rows)

    def _end(self, key: int, outcome: Result | Exception) -> None:
        del self._items[key]
        if not isinstance(outcome, Result | ClientError):  # its text stays in the server
            self._report.faults.append((key, where(outcome)))
            outcome = ServerError(
                f"the server failed on this item with {type(outcome).__name__}; its log says where"
            )
        if not isinstance(outcome, Result):  # as a shared type, so that the front need not import ours
            shared = next(each for each in type(outcome).__mro__ if each.__module__ == ClientError.__module__)
            outcome = Result(error=shared(str(outcome)))
        self._report.results.append((key, outcome))

    def _send_report(self) -> None:
        scorers = [model.scorer for model in self._models.values()]
        held, gpu = sum(each.slots_in_use for each in scorers), max(each.device_bytes() for each in scorers)
        self._send(self._report._replace(held_tokens=held, gpu_bytes=gpu))
        self._report = WorkerReport([], [], [], 0, 0)

    def _send(self, message: object) -> None:
        with self._sending:
            self._connection.sendall(messages.frame(message))


def main() -> None:
    process.run_as_child(lambda connection: Worker(connection, BRIEF in sys.argv).serve())


if __name__ == "__main__":
    main()
