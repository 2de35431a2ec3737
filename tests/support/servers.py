"""Real servers on loopback: on a thread of the test, or as the `serve` command."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from latticemt_server.background import serving
from latticemt_server.config import Config, ModelConfig
from support.graphs import moses

LATTICEMT = [sys.executable, "-m", "latticemt_cli"]
STORED_DOMAIN = Path(__file__).parents[1] / "domains/format-2"
TROUBLED = [sys.executable, str(Path(__file__).with_name("troubled_worker.py"))]


def config(*models, **settings):
    settings = {"port": 0, "workers": 1, "source_lang": "en", "target_lang": "de", "device": "cpu"} | settings
    return Config(models=[ModelConfig.from_flag(each) for each in models or ["none"]], **settings)


def troubled(**settings):
    """A server whose workers are those of `troubled_worker`."""
    return serving(config(**settings), worker=TROUBLED)


def item(number, steps=1):
    """An item whose translation is `answer(number, steps)`."""
    return f"source {number}", moses(*[f"w{number}"] * steps)


def answer(number, steps=1):
    return " ".join([f"w{number}"] * steps)


def metric(server, name, **labels):
    labels = {key: str(value) for key, value in labels.items()}
    return server.service.metrics.registry.get_sample_value(f"latticemt_{name}", labels)


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10) as reply:
        return reply.read().decode()


def eventually(condition, seconds=30):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Served:
    """A `latticemt serve` process that is ready."""

    def __init__(self, process, log):
        self.process, self.log = process, log
        ready = eventually(lambda: self.events("ready") or process.poll() is not None, 300)
        assert process.poll() is None, log.read_text()
        self.address, self.metrics_port = ready[0]["address"], ready[0]["metrics_port"]
        self.http_address = ready[0].get("http_address")

    def events(self, name):
        lines = self.log.read_text().split("\n")[:-1]
        return [
            entry for line in lines if line.startswith("{") and (entry := json.loads(line))["event"] == name
        ]

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def metric(self, name):
        """The sum of all its series."""
        families = text_string_to_metric_families(fetch(f"http://127.0.0.1:{self.metrics_port}/metrics"))
        return sum(
            each.value for family in families for each in family.samples if each.name == f"latticemt_{name}"
        )


@contextmanager
def serve(folder, *flags, env=None, command=LATTICEMT):
    log = Path(folder, f"serve-{time.monotonic_ns()}.log")
    command = [*command, "serve", "--port", 0, "--metrics-port", 0, *flags]
    with log.open("w") as file, running(command, stderr=file, env=env) as process:
        yield Served(process, log)


def program(name):
    """The path of a program that only some tests need."""
    beside_python = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return shutil.which(name, path=beside_python) or pytest.skip(f"{name} is not installed")


def output_of(name, *arguments, **options):
    done = subprocess.run([program(name), *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
