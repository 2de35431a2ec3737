"""How many workers there are, and on which devices."""

import ctypes
import json
import logging
import subprocess
import sys
from functools import cache
from typing import NamedTuple

from latticemt.machine import CPU_FALLBACK, usable_cores
from latticemt_server.config import Config
from latticemt_server.logs import log

_MOST_WORKERS = 4
"""By default, since each holds a copy of every model."""
_MOST_THREADS = 4


class Placement(NamedTuple):
    """One worker's device and threads."""

    device: str
    threads: int


@cache
def _gpu_faults() -> dict[str, str]:
    """Each GPU's fault, empty if it works. Another process tries them, so that this one needs no torch."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return {}
    probe = subprocess.run(
        [sys.executable, "-Pm", "latticemt.models.devices"], capture_output=True, check=False
    )
    if probe.returncode:
        return {"cuda": f"torch's test of the GPUs ended with status {probe.returncode}"}
    return dict(json.loads(probe.stdout.splitlines()[-1]))


def cpu_fallback(device: str) -> str:
    """The line that says why `auto` takes the CPU although there are GPUs; otherwise empty."""
    faults = list(_gpu_faults().values()) if device == "auto" else []
    return CPU_FALLBACK.format(faults[0]) if faults and all(faults) else ""


def place(config: Config, cores: int, gpus: list[str]) -> list[Placement]:
    """Each worker's placement. A named device that does not work is kept, for the worker to report."""
    devices = ["cpu" if config.device == "auto" else config.device]
    if config.device in ("auto", "cuda") and gpus:
        devices = gpus
    usual = min(max(1, cores // (config.threads or 1)), _MOST_WORKERS) if devices == ["cpu"] else len(devices)
    workers = config.workers or usual
    threads = config.threads or max(1, min(cores // workers, _MOST_THREADS))
    return [Placement(devices[index % len(devices)], threads) for index in range(workers)]


def place_here(config: Config) -> list[Placement]:
    faults = _gpu_faults() if config.device in ("auto", "cuda") else {}
    if any(faults.values()):
        reason = cpu_fallback(config.device) or "; ".join(filter(None, faults.values()))
        log("gpu unusable", logging.WARNING, reason=reason)
    return place(config, usable_cores(), [gpu for gpu, fault in faults.items() if not fault])
