"""Starting, stopping and coming back."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import latticemt_client as lc
from support import T5
from support.servers import (
    LATTICEMT,
    STORED_DOMAIN,
    answer,
    eventually,
    free_port,
    item,
    listens,
    running,
    serve,
)

NONE = ("--model", "none", "--workers", 1)


def health(address, service):
    with grpc.insecure_channel(address) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service), timeout=10
        )
    return reply.ServingStatus.Name(reply.status)


def gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_it_is_alive_but_not_ready_until_the_model_is_warm(tiny_folder):
    port = free_port()
    address = f"127.0.0.1:{port}"
    with running([*LATTICEMT, "serve", "--model", tiny_folder("marian"), "--port", port, "--workers", 1]):
        eventually(lambda: listens(port))
        names = ("liveness", "", "latticemt.v1.Translator")
        assert [health(address, name) for name in names] == ["SERVING", "NOT_SERVING", "NOT_SERVING"]
        with lc.Client(address) as client:
            assert client.translate(*item(1)).text == answer(1)
        assert [health(address, name) for name in names] == ["SERVING"] * 3


def test_sigterm_drains(tmp_path):
    with (
        serve(tmp_path, *NONE, "--drain-delay", 1) as server,
        lc.Client(server.address, retry_seconds=0) as client,
    ):
        (worker,) = server.workers()
        with ThreadPoolExecutor() as threads:
            call = threads.submit(client.translate_batch, [item(number, 500) for number in range(200)])
            eventually(lambda: server.metric("queue_items"))
            for process in (server.process, worker):
                process.send_signal(signal.SIGTERM)
            eventually(lambda: health(server.address, "") == "NOT_SERVING")
            assert health(server.address, "liveness") == "SERVING"
            assert [each.text for each in call.result()] == [answer(number, 500) for number in range(200)]
        assert server.process.wait(20) == 0
    assert gone(worker)
    assert server.events("stopped")[0]["items_dropped"] == 0


def test_an_idle_stream_and_a_health_watcher_do_not_hold_up_the_stop(tmp_path):
    finished = threading.Event()

    def idle():
        yield item(0)
        finished.wait()

    with (
        serve(tmp_path, *NONE, "--drain-seconds", 600) as server,
        lc.Client(server.address, retry_seconds=0) as client,
    ):
        results = client.translate_many(idle())
        watcher = health_pb2_grpc.HealthStub(client.channel).Watch(health_pb2.HealthCheckRequest())
        assert (next(results).text, next(watcher).status) == (
            answer(0),
            health_pb2.HealthCheckResponse.SERVING,
        )
        server.process.terminate()
        assert next(watcher).status == health_pb2.HealthCheckResponse.NOT_SERVING
        with pytest.raises(lc.UnavailableError, match="stopping"):
            next(results)
        finished.set()
        assert server.process.wait(30) == 0


def test_workers_never_outlive_the_server(tmp_path):
    with serve(tmp_path, "--model", "none", "--workers", 2) as server:
        workers = server.workers()
        workers[0].suspend()
    assert len(workers) == 2
    eventually(lambda: all(map(gone, workers)))


def read_blocking(address, items, texts):
    with lc.Client(address) as client:
        for result in client.translate_many(items):
            texts.append(result.text)


def read_async(address, items, texts):
    async def main():
        async with lc.AsyncClient(address) as client:
            async for result in client.translate_many(items):
                texts.append(result.text)

    asyncio.run(main())


@pytest.mark.parametrize("read", [read_blocking, read_async])
def test_a_stream_resumes_on_the_next_server(tmp_path, read):
    flags, texts, count = (*NONE, "--port", free_port(), "--drain-seconds", 0), [], 3000
    with ThreadPoolExecutor() as threads:
        with serve(tmp_path, *flags) as server:
            reading = threads.submit(
                read, server.address, (item(number, 20) for number in range(count)), texts
            )
            eventually(lambda: len(texts) > 200 or reading.done())
        with serve(tmp_path, *flags) as server:
            eventually(lambda: server.metric("sentences_total") > 200 or reading.done())
            server.process.terminate()
            server.process.wait(20)
        assert len(texts) < count
        with serve(tmp_path, *flags):
            reading.result()
    assert texts == [answer(number, 20) for number in range(count)]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--model none --port {busy}", "Address already in use); choose another --port"),
        ("--model none --port 0 --metrics-port {busy}", "choose another --metrics-port"),
        ("--model /absent --port 0", "cannot load the model '/absent'"),
        (f"--model {T5} --port 0 --workers 1 --target-lang cs", "lacks the target language 'cs'"),
        ("--model none --workers 0", "workers is 0, but must be from 1 to 256"),
        ("--model none --model none", "two models are called 'none'"),
        ("--port 0", "name a model with --model"),
    ],
)
def test_a_server_that_cannot_start_says_why_in_one_line(flags, message):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as busy:
        command = [*LATTICEMT, "serve", *flags.format(busy=busy.getsockname()[1]).split()]
        done = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"LATTICEMT_LOG_LEVEL": "error"}
        )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert message in done.stderr


HANGING_UP = """
import os, runpy, signal, sys

def hang_up(event, arguments):
    if moment and event == moment[0] and moment[1] in str(arguments[0]):
        moment.clear()
        os.kill(os.getpid(), signal.SIGHUP)

moment = [sys.argv.pop(1), sys.argv.pop(1)]
sys.addaudithook(hang_up)
runpy.run_module("latticemt_cli", run_name="__main__")
"""


@pytest.mark.parametrize(
    "moment",
    [("import", "typer"), ("import", "grpc"), ("open", ".arrays"), ("subprocess.Popen", "python")],
    ids=" ".join,
)
def test_sighup_during_the_start_is_kept_until_the_server_is_ready(tmp_path, moment):
    command = [sys.executable, "-c", HANGING_UP, *moment]
    with serve(tmp_path, *NONE, "--device", "cpu", "--domain", STORED_DOMAIN, command=command) as server:
        (loaded,) = eventually(lambda: server.events("domain loaded"))
        assert loaded["time"] >= server.events("ready")[0]["time"]
        assert health(server.address, "") == "SERVING"
