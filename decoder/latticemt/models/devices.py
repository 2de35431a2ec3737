"""The choice of a device. Run as a program, it prints each GPU's fault, if any, and free bytes as JSON."""

import json
import logging
import warnings

import torch

from latticemt.machine import CPU_FALLBACK, check_device
from latticemt_client.errors import SettingsError


def reason_of(error: Exception) -> str:
    """The start of a library's error message, which may run to many lines."""
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def _fault(device: str) -> str:
    """Why a GPU cannot compute; empty if it can. torch also counts those that its build cannot run."""
    try:
        with warnings.catch_warnings(action="ignore"):  # they tell the same cause, in many lines
            ones = torch.ones(8, 8, device=device)
            (ones @ ones).sum().item()
    except Exception as error:  # torch raises several kinds
        return f"{device} cannot be used ({reason_of(error)})"
    return ""


def _gpus() -> list[str]:
    return [f"cuda:{index}" for index in range(torch.cuda.device_count())]


def choose_device(device: str) -> str:
    """`cpu` or a `cuda:N` that works, for one of `auto`, `cpu`, `cuda` and `cuda:N`."""
    check_device(device)
    gpus, fault = [] if device == "cpu" else _gpus(), ""
    for gpu in gpus:
        if device in ("auto", "cuda", gpu) and not (fault := _fault(gpu)):
            return gpu
    if device.startswith("cuda"):
        raise SettingsError(
            f"{fault}; install a driver and a build of torch that suit the GPU, or use --device cpu"
            if fault
            else f"the device {device!r} is not here, where torch sees {len(gpus)} GPUs; use --device auto"
        )
    if fault:
        logging.getLogger(__name__).warning(CPU_FALLBACK.format(fault))
    return "cpu"


if __name__ == "__main__":
    faults = {gpu: _fault(gpu) for gpu in _gpus()}
    print(
        json.dumps(
            {gpu: (fault, 0 if fault else torch.cuda.mem_get_info(gpu)[0]) for gpu, fault in faults.items()}
        )
    )
