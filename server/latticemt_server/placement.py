"""How many workers there are, and on which devices."""

import ctypes
import subprocess
import sys
from typing import NamedTuple

from latticemt.machine import usable_cores
from latticemt_server.config import Config

_MOST_WORKERS = 4
"""By default, since each holds a copy of every model."""
_MOST_THREADS = 4


class Placement(NamedTuple):
    device: str
    threads: int


def count_gpus() -> int:
    """The GPUs that torch can use. It is asked in another process, and only where there is a driver."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    question = [sys.executable, "-P", "-c", "import torch; print(torch.cuda.device_count())"]
    return int(subprocess.run(question, capture_output=True, check=False).stdout.strip() or 0)


def place(config: Config, cores: int, gpus: int) -> list[Placement]:
    """A device that is named but absent is kept, for the worker to report."""
    if config.device in ("auto", "cuda") and gpus:
        devices = [f"cuda:{index}" for index in range(gpus)]
    else:
        devices = ["cpu" if config.device == "auto" else config.device]
    usual = min(max(1, cores // (config.threads or 1)), _MOST_WORKERS) if devices == ["cpu"] else len(devices)
    workers = config.workers or usual
    threads = config.threads or max(1, min(cores // workers, _MOST_THREADS))
    return [Placement(devices[index % len(devices)], threads) for index in range(workers)]


def place_here(config: Config) -> list[Placement]:
    return place(config, usable_cores(), count_gpus() if config.device in ("auto", "cuda") else 0)
