"""Resident memory: at rest, with a huge graph, and over many requests."""

import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.common import fresh_server, lines, pairs, report, timed
from support import DATA, T5
from support.servers import Served


def processes(server: Served) -> list[psutil.Process]:
    return [psutil.Process(server.process.pid), *server.workers()]


def megabytes(watched: Sequence[psutil.Process]) -> float:
    return sum(each.memory_info().rss for each in watched) / 1e6


def with_peak(watched: Sequence[psutil.Process], work: Callable[[], object]) -> tuple[float, float]:
    """The seconds that `work` takes, and the most megabytes that it adds."""
    samples, done = [megabytes(watched)], threading.Event()

    def sample() -> None:
        while not done.wait(0.01):
            samples.append(megabytes(watched))

    threading.Thread(target=sample).start()
    try:
        seconds, _ = timed(work)
    finally:
        done.set()
    return seconds, max(samples) - samples[0]


def resting() -> None:
    for model, dtype in ((T5, "int8"), (T5, "bfloat16"), (T5, "float32"), ("google-t5/t5-base", "int8")):
        with fresh_server(model, dtype) as (server, _):
            front, worker, *_ = processes(server)
            report(f"{model} {dtype}", worker_MB=megabytes([worker]), front_MB=megabytes([front]))


def large() -> None:
    """Client, front and workers together."""
    files = DATA / "formats/moses/large.en", DATA / "formats/moses/large.graph.gz"
    with fresh_server() as (server, client):
        watched = [psutil.Process(), *processes(server)]
        resting = megabytes(watched)
        seconds, peak = with_peak(
            watched, lambda: [each.checked() for each in client.translate_files(*files)]
        )
        report(
            files[1].name, seconds=seconds, MB_over_resting=peak, MB_left_after=megabytes(watched) - resting
        )


def flat(requests: int = 20_000, parts: int = 5) -> None:
    """Single calls from 32 threads. The graphs repeat, but every source is new."""
    sources, graphs = (
        iter(lines("software/train")),
        itertools.cycle([graph for _, graph in pairs("software/test")]),
    )
    items = zip(sources, graphs, strict=False)
    with fresh_server() as (server, client), ThreadPoolExecutor(32) as threads:
        for part in range(1, parts + 1):
            list(
                threads.map(
                    lambda item: len(client.translate_batch([item])),
                    itertools.islice(items, requests // parts),
                )
            )
            report(f"after {part * requests // parts}", server_MB=megabytes(processes(server)))


CASES = {"resting": resting, "large": large, "flat": flat}
