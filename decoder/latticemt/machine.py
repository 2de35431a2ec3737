"""The processors that this process may use, and what else it asks of the operating system."""

import ctypes
import gc
import math
import os
import re
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

from latticemt_client.errors import SettingsError, quote

DTYPES = ("auto", "float32", "bfloat16", "int8")
CPU_FALLBACK = "running on the CPU, because {}; check the driver and torch's build, or use --device cpu"

_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = ("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
"""Those of cgroup v2, and of v1."""
_MEMORY_FILES = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)
"""Likewise: the limit, and the file and line that count the bytes which cannot be reclaimed."""
_PR_SET_PDEATHSIG = 1


def usable_cores() -> int:
    """The cores left by affinity and by a container's quota."""
    cores = os.process_cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # no quota is `max` or -1
            quota, period = map(int, " ".join((_CGROUP / name).read_text() for name in names).split())
            if quota > 0 < period:
                return min(cores, math.ceil(quota / period))
    return cores


def free_memory() -> int:
    """The bytes that this process can still take, within a container's limit and its own."""
    import psutil

    free = [psutil.virtual_memory().available + psutil.swap_memory().free]
    for limit, counts, key in _MEMORY_FILES:
        with suppress(OSError, ValueError, KeyError):  # no limit is `max`
            used = dict(map(str.split, (_CGROUP / counts).read_text().splitlines()))[key]
            free.append(int((_CGROUP / limit).read_text()) - int(used))
    if (most := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        free.append(most - psutil.Process().memory_info().vms)
    return int(min(free))


def has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def end_with_parent() -> None:
    """Have this process killed when the thread that started it ends."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def release_freed_memory() -> None:
    """Give the system back what glibc would keep, such as a checkpoint's float32 weights."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def check_dtype(dtype: str) -> None:
    if dtype not in DTYPES:
        raise SettingsError(f"the dtype {quote(dtype)} is unknown; use one of: {', '.join(DTYPES)}")


def check_device(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,4})?", device):
        raise SettingsError(f"the device {quote(device)} is unknown; use auto, cpu, cuda or cuda:N")
