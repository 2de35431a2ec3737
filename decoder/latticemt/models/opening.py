"""Getting a model by name. Only a GPU needs torch."""

import sys
from functools import partial

from latticemt.machine import check_device, check_dtype, has_cuda_driver
from latticemt.models.description import NO_MODEL
from latticemt.models.model import Model, no_model
from latticemt.models.wording import Wording


def open_model(name: str, dtype: str, device: str, threads: int, wording: Wording | None = None) -> Model:
    if name == NO_MODEL:
        return no_model()
    device = _chosen_device(device)
    check_dtype(dtype)
    if device == "cpu":
        return _open_on_cpu(name, dtype, threads, wording)
    from latticemt.models.gpu.building import load_on_gpu

    return load_on_gpu(name, dtype, device, wording=wording).model


def _chosen_device(device: str) -> str:
    check_device(device)
    if device == "cpu" or (device == "auto" and "torch" not in sys.modules and not has_cuda_driver()):
        return "cpu"
    from latticemt.models.devices import choose_device

    return choose_device(device)


def _open_on_cpu(name: str, dtype: str, threads: int, wording: Wording | None) -> Model:
    from latticemt.models.assembly import assemble
    from latticemt.models.cpu.backend import USUAL_DTYPE, CpuBackend
    from latticemt.models.packing import packed_checkpoint

    dtype = USUAL_DTYPE if dtype == "auto" else dtype
    read = partial(
        packed_checkpoint, dtype=dtype, backend=CpuBackend(dtype, threads), has_wording=bool(wording)
    )
    return assemble(name, read, dtype, "cpu", wording=wording)
