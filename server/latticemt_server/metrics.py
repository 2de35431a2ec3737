"""The Prometheus metrics. They live in the front process: workers only report numbers."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import get_args

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from latticemt import __version__
from latticemt.models.description import NO_MODEL
from latticemt_client.errors import GuaranteeError, LatticeError, TooLargeError
from latticemt_client.results import Result
from latticemt_server.calls import METHODS, Status
from latticemt_server.config import Config
from latticemt_server.messages import Run, WorkerReport

_CODES = ("OK", "CANCELLED", "DEADLINE_EXCEEDED", *get_args(Status.__value__))
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)
_SHARES = [tenths / 10 for tenths in range(11)]
_OUTCOMES = ("learnt", "forgotten", "refused", "failed")
_ORIGINS = ("memory", "lattice", "mixed", "model", "other")
_FAILURES = {"lattice": LatticeError, "limit": TooLargeError, "guarantee": GuaranteeError, "internal": object}


def _resident_bytes(pid: int) -> float:
    with suppress(psutil.Error):
        return psutil.Process(pid).memory_info().rss
    return 0


class Metrics:
    """One server's metrics, in a registry of their own."""

    def __init__(self, config: Config, workers: int) -> None:
        self.registry = CollectorRegistry()
        counter = partial(Counter, namespace="latticemt", registry=self.registry)
        gauge = partial(Gauge, namespace="latticemt", registry=self.registry)
        histogram = partial(Histogram, namespace="latticemt", registry=self.registry)
        self._gauge = gauge
        ProcessCollector(registry=self.registry)
        Info("latticemt_build", "The version.", registry=self.registry).info({"version": __version__})

        self._requests = counter("requests", "Calls that have ended.", ["method", "code"])
        self._duration = histogram("request_duration_seconds", "A call's time.", ["method"], buckets=_SECONDS)
        self._sentences = counter("sentences", "Items that succeeded.", ["model", "origin"])
        self._warned = counter("sentences_with_warnings", "Items that succeeded with warnings.", ["model"])
        self._failures = counter("sentence_failures", "Items that failed.", ["model", "kind"])
        self._queue = histogram("queue_duration_seconds", "An item's wait.", buckets=_SECONDS)
        self._read = histogram("read_duration_seconds", "Reading and pruning a lattice.", buckets=_SECONDS)
        self._search = histogram("search_duration_seconds", "An item's time in the batch.", buckets=_SECONDS)
        self._arcs = histogram("lattice_arcs", "Arcs, as read.", buckets=[4**power for power in range(1, 12)])
        self._rows = counter("rows", "Decoder rows run.")
        self._batch = histogram("batch_rows", "Rows in a pass.", buckets=[2**power for power in range(13)])
        self._restarts = counter("worker_restarts", "Workers that were replaced.", ["reason"])
        self._reloads = counter("domain_reloads", "Domains that SIGHUP took up, or refused.", ["result"])
        self._confidence = histogram("confidence", "An item's confidence.", ["domain"], buckets=_SHARES)
        self._corrections = counter("corrections", "Pairs of Learn calls.", ["domain", "result"])
        self._change = histogram("draft_change_ratio", "1 less a draft's chrF.", ["domain"], buckets=_SHARES)
        self._folds = counter("domain_folds", "Runs that index corrections.", ["domain", "result"])
        self._memory = gauge("worker_memory_bytes", "A worker's memory.", ["worker", "kind"])
        self._held = gauge("held_tokens", "Tokens whose attention state is held.", ["worker"])
        self.watch("queue_capacity_items", "The most items that may wait.", lambda: config.max_queue_items)
        self.watch("queue_capacity_bytes", "The most bytes that may be held.", lambda: config.max_queue_bytes)
        self.watch("workers", "Workers that there should be.", lambda: workers)
        self._start_at_zero({NO_MODEL, *(model.name for model in config.settled_models())}, workers)
        self._start_domains_at_zero(config)

    def watch(self, name: str, meaning: str, value: Callable[[], float]) -> None:
        self._gauge(name, meaning).set_function(value)

    def count_call(self, method: str, code: str, seconds: float | None = None) -> None:
        self._requests.labels(method, code).inc()
        if seconds is not None:
            self._duration.labels(method).observe(seconds)

    def count_result(self, run: Run, result: Result) -> None:
        model = run.model
        if result.error is not None:
            kind = next(kind for kind, error in _FAILURES.items() if isinstance(result.error, error))
            self._failures.labels(model, kind).inc()
            return
        self._sentences.labels(model, result.origin or "other").inc()
        self._warned.labels(model).inc(bool(result.warnings))
        if result.confidence is not None:
            self._confidence.labels(run.domain.name if run.domain else "").observe(result.confidence)
        self._queue.observe(result.queue_seconds)
        self._search.observe(result.search_seconds)
        if result.size_before:
            self._read.observe(result.read_seconds)
            self._arcs.observe(result.size_before.arcs)

    def count_report(self, worker: int, report: WorkerReport) -> None:
        self._rows.inc(sum(report.passes))
        for rows in report.passes:
            self._batch.observe(rows)
        self._held.labels(worker).set(report.held_tokens)
        self._memory.labels(worker, "gpu").set(report.gpu_bytes)

    def count_reload(self, result: str) -> None:
        self._reloads.labels(result).inc()

    def count_corrections(self, domain: str, **pairs: int) -> None:
        for outcome, count in pairs.items():
            self._corrections.labels(domain, outcome).inc(count)

    def count_changes(self, domain: str, changes: Iterable[float]) -> None:
        for change in changes:
            self._change.labels(domain).observe(change)

    def count_fold(self, domain: str, result: str) -> None:
        self._folds.labels(domain, result).inc()

    def watch_worker(self, worker: int, pid: int) -> None:
        self._memory.labels(worker, "cpu").set_function(partial(_resident_bytes, pid))

    def lost_worker(self, worker: int, reason: str) -> None:
        self._restarts.labels(reason).inc()
        self.count_report(worker, WorkerReport([], [], [], 0, 0))

    def _start_at_zero(self, models: set[str], workers: int) -> None:
        for method in METHODS:
            self._duration.labels(method)
            for code in _CODES:
                self._requests.labels(method, code)
        for model in models:
            self._warned.labels(model)
            for origin in _ORIGINS:
                self._sentences.labels(model, origin)
            for kind in _FAILURES:
                self._failures.labels(model, kind)
        for result in ("loaded", "refused"):
            self._reloads.labels(result)
        for reason in ("crashed", "hung", "killed"):
            self._restarts.labels(reason)
        for worker in range(workers):
            self._memory.labels(worker, "cpu")
            self.count_report(worker, WorkerReport([], [], [], 0, 0))

    def _start_domains_at_zero(self, config: Config) -> None:
        for domain in ("", *config.domains):
            self._confidence.labels(domain)
        for domain in config.learn:
            self._change.labels(domain)
            for outcome in _OUTCOMES:
                self._corrections.labels(domain, outcome)
            for result in ("done", "failed"):
                self._folds.labels(domain, result)
