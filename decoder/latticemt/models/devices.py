"""The choice of a device. Run as a program, it prints each GPU's fault, empty if it works, as JSON."""

import json
import logging
import warnings

import torch

from latticemt.machine import CPU_FALLBACK, check_device
from latticemt_client.errors import SettingsError


def _fault(device: str) -> str:
    """Why a GPU cannot compute; empty if it can. torch also counts those that its build cannot run."""
    try:
        with warnings.catch_warnings(action="ignore"):  # they tell the same cause, in many lines
            ones = torch.ones(8, 8, device=device)
            (ones @ ones).sum().item()
    except Exception as error:  # torch raises several kinds
        reason = str(error).strip().partition("\n")[0][:200]
        return f"{device} cannot be used ({reason})"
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
    print(json.dumps({gpu: _fault(gpu) for gpu in _gpus()}))
