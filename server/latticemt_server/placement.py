"""How many workers there are, and on which devices."""

import json
import logging
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from latticemt.machine import CPU_FALLBACK, has_cuda_driver, usable_cores
from latticemt_server.config import Config
from latticemt_server.logs import log

_MOST_WORKERS = 4
"""By default, on the CPU, since each has its own interpreter."""
_MOST_THREADS = 4

# A GPU waits while a worker searches in Python, so many share one. Cores are left to the front and to each
# GPU's model process, and each worker needs memory for its share of the KV caches.
_MOST_GPU_WORKERS = 12
_BYTES_A_GPU_WORKER = 4 << 30


class Placement(NamedTuple):
    """A placement is the device that one worker process runs on, and its number of threads."""

    device: str
    threads: int


class _Gpu(NamedTuple):
    """A GPU's fault, empty if it works, and its free memory."""

    fault: str
    free_bytes: int


@cache
def _gpus() -> dict[str, _Gpu]:
    """The GPUs that torch counts. Another process tries them, so that this one needs no torch."""
    if not has_cuda_driver():
        return {}
    probe = subprocess.run(
        [sys.executable, "-Pm", "latticemt.models.devices"], capture_output=True, check=False
    )
    if probe.returncode:
        return {"cuda": _Gpu(f"torch's test of the GPUs ended with status {probe.returncode}", 0)}
    return {name: _Gpu(*each) for name, each in json.loads(probe.stdout.splitlines()[-1]).items()}


def cpu_fallback(device: str) -> str:
    """The line that says why `auto` takes the CPU although there are GPUs; otherwise empty."""
    faults = [gpu.fault for gpu in _gpus().values()] if device == "auto" else []
    return CPU_FALLBACK.format(faults[0]) if faults and all(faults) else ""


def _usual_workers(config: Config, cores: int, devices: list[str], free_bytes: Mapping[str, int]) -> int:
    if devices == ["cpu"]:
        return min(max(1, cores // (config.threads or 1)), _MOST_WORKERS)
    by_memory = min(free_bytes.get(device, 0) for device in devices) // _BYTES_A_GPU_WORKER
    by_cores = (cores - 1) // len(devices) - 1
    return len(devices) * max(1, min(by_memory, by_cores, _MOST_GPU_WORKERS))


def place(
    config: Config, cores: int, gpus: list[str], free_bytes: Mapping[str, int] | None = None
) -> list[Placement]:
    """Each worker's placement. A named device that does not work is kept, for the worker to report."""
    devices = ["cpu" if config.device == "auto" else config.device]
    if config.device in ("auto", "cuda") and gpus:
        devices = gpus
    workers = config.workers or _usual_workers(config, cores, devices, free_bytes or {})
    threads = config.threads or max(1, min(cores // workers, _MOST_THREADS))
    return [Placement(devices[index % len(devices)], threads) for index in range(workers)]


def place_here(config: Config) -> list[Placement]:
    is_named = config.device not in ("auto", "cuda")
    gpus = {} if config.device == "cpu" or (is_named and config.workers) else _gpus()
    if not is_named and (faults := [gpu.fault for gpu in gpus.values() if gpu.fault]):
        log("gpu unusable", logging.WARNING, reason=cpu_fallback(config.device) or "; ".join(faults))
    free_bytes = {name: gpu.free_bytes for name, gpu in gpus.items() if not gpu.fault}
    return place(config, usable_cores(), list(free_bytes), free_bytes)
