"""The server while its workers are killed, when it is killed as it learns, and at five times its capacity."""

import asyncio
import gc
import itertools
import os
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.common import fresh_server, lines, pairs, report, timed
from benchmarks.memory import megabytes, processes
from latticemt import train
from latticemt_client import Client
from latticemt_client.requests import translate_request
from latticemt_client.wire import SERVICE
from support import T5
from support.kills import learn_until_killed
from support.memory import write
from support.servers import Served

_PAUSE = 3
_CALLERS = 128
"""The peak is the rate of so many callers, each waiting for its answer: full batches, and no refusal."""


def kills(sentences: int = 10_000, clients: int = 32) -> None:
    """A worker is killed three seconds after each time that all are ready."""
    items, rng = list(pairs("software/test")), random.Random(0)
    with (
        fresh_server(T5, "float32", "--workers", 2) as (server, quiet),
        ThreadPoolExecutor(clients) as threads,
    ):
        expected = [each.checked().text for each in quiet.translate_many(items)]
        before, todo, started = server.metric("sentences_total"), iter(range(sentences)), time.monotonic()

        def call_on() -> list[tuple[int, str]]:
            with Client(server.address) as client:
                return [(n, client.translate_batch([items[n % len(items)]])[0].text) for n in todo]

        running = [threads.submit(call_on) for _ in range(clients)]
        while wait(running, 0.2).not_done:
            if server.metric("workers_ready") == 2 and wait(running, _PAUSE).not_done:
                rng.choice(server.workers()).kill()
        answers = [each for future in running for each in future.result()]
        report(
            f"{sentences} sentences",
            seconds=time.monotonic() - started,
            kills=int(server.metric("worker_restarts_total")),
            answered=len(dict(answers)),
            answers_counted_by_the_server=int(server.metric("sentences_total") - before),
            other_text=sum(text != expected[number % len(items)] for number, text in answers),
        )


def learning_kills(lives: int = 100) -> None:
    """Two replicas learn into one folder. Each gets SIGKILL amid four callers' calls, and starts again."""
    with tempfile.TemporaryDirectory() as place, ThreadPoolExecutor(2) as replicas:
        train(folder := Path(place, "live"), "en", "de", parallel=[write(Path(place))])
        outcomes = list(replicas.map(partial(learn_until_killed, folder), range(lives)))
        sources, targets = zip(*(pair for own, _ in outcomes for pair in own), strict=True)
        with fresh_server("none", "auto", "--workers", 1, "--domain", folder) as (_, client):
            found = [each.text for each in client.translate_many(sources, domain="live")]
    report(
        f"{lives} kills",
        calls_cut_off=sum(cut for _, cut in outcomes),
        acknowledged=len(targets),
        missing=sum(text != target for text, target in zip(found, targets, strict=True)),
    )


def folding() -> None:
    """Single calls on the software domain: at rest, of `Learn`, and until a fold of 1,100 is in service."""
    sources, taught = (
        lines("software/dev"),
        list(zip(*(lines("software/train", side) for side in ("en", "de")), strict=True)),
    )
    corrections = [(f"{source} ({n})", f"{target} ({n})") for n, (source, target) in enumerate(taught[:1100])]

    def show(label: str, seconds: list[float]) -> None:
        report(label, calls=len(seconds), ms_median=1000 * np.median(seconds), ms_most=1000 * max(seconds))

    with tempfile.TemporaryDirectory() as place:
        train(folder := Path(place, "live"), "en", "de", parallel=[write(Path(place), taught)])
        with fresh_server(T5, "int8", "--workers", 1, "--domain", folder, "--learn", "live") as (_, client):
            translate = partial(client.translate_batch, domain="live")
            learn = partial(client.learn, domain="live")
            show("translate", [timed(partial(translate, [each]))[0] for each in sources[:40]])
            show("learn", [timed(partial(learn, [each]))[0] for each in corrections[:100]])
            version, seconds = learn(corrections[100:]).domain_version, []
            translate(sources[:1])
            for source in itertools.cycle(sources[:40]):
                took, (result,) = timed(partial(translate, [source]))
                seconds.append(took)
                if result.domain_version != version:
                    break
            show("translate while folding", seconds)


async def _offer(server: Served, requests: list[bytes], rate: float, seconds: float) -> dict[str, Any]:
    """Calls arrive at `rate`, and are never tried again. The first third of the time is not counted."""
    served, refusals, checks, memory, watched = [], [], [], [], processes(server)
    gc.disable()  # our own pauses are not the server's
    async with grpc.aio.insecure_channel(server.address) as channel:
        translate, health = channel.unary_unary(f"/{SERVICE}/Translate"), health_pb2_grpc.HealthStub(channel)

        async def call(request: bytes) -> None:
            sent = time.monotonic()
            try:
                await translate(request)
                served.append(time.monotonic())
            except grpc.aio.AioRpcError as error:
                assert error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED, error
                refusals.append(time.monotonic() - sent)

        async def probe() -> None:
            sent = time.monotonic()
            answer = await health.Check(health_pb2.HealthCheckRequest(), timeout=1)
            assert answer.status == answer.SERVING
            checks.append(time.monotonic() - sent)
            memory.append(megabytes(watched))

        start = time.monotonic()
        async with asyncio.TaskGroup() as calls:
            for number, request in zip(range(int(rate * seconds)), itertools.cycle(requests)):
                await asyncio.sleep(max(0, start + number / rate - time.monotonic()))
                calls.create_task(probe() if number % int(rate) == 0 else call(request))
    counted = [each for each in served if seconds / 3 < each - start < seconds]
    return {
        "served_a_second": len(counted) / (seconds * 2 / 3),
        "refused": len(refusals),
        "refusal_ms_median": 1000 * np.median(refusals),
        "refusal_ms_99th": 1000 * np.percentile(refusals, 99),
        "slowest_health_check_ms": 1000 * max(checks),
        "MB_after_a_third": memory[len(memory) // 3],
        "MB_at_the_end": memory[-1],
    }


def overload() -> None:
    """The load comes from a core of its own, as it would from other machines. The server has the rest."""
    items, (own, *others) = list(pairs("software/test")), sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others)
    try:
        with fresh_server() as (server, client):
            for thread in os.listdir("/proc/self/task"):
                os.sched_setaffinity(int(thread), [own])
            with ThreadPoolExecutor(_CALLERS) as threads:
                calls = partial(threads.map, lambda item: client.translate(*item), items * 2)
                peak = max(2 * len(items) / timed(lambda: list(calls()))[0] for _ in range(2))
            requests = [translate_request([item], {}).SerializeToString() for item in items]
            figures = asyncio.run(_offer(server, requests, 5 * peak, 60))
    finally:
        os.sched_setaffinity(0, [own, *others])
    report("5 x", peak_a_second=peak, share_of_peak=figures["served_a_second"] / peak, **figures)


CASES = {"kills": kills, "learning-kills": learning_kills, "folding": folding, "overload": overload}
