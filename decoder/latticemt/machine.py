"""The processors that this process may use."""

import re

from latticemt_client.errors import SettingsError, quote

DTYPES = ("auto", "float32", "bfloat16", "int8")
CPU_FALLBACK = "running on the CPU, because {}; check the driver and torch's build, or use --device cpu"


def usable_cores() -> int:
    """The cores left by affinity and by a container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def check_dtype(dtype: str) -> None:
    if dtype not in DTYPES:
        raise SettingsError(f"the dtype {quote(dtype)} is unknown; use one of: {', '.join(DTYPES)}")


def check_device(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,4})?", device):
        raise SettingsError(f"the device {quote(device)} is unknown; use auto, cpu, cuda or cuda:N")
