"""A model on each backend: the CPU's kernels, torch on the CPU, and torch on CUDA."""

from functools import partial

import pytest
import torch
from torch.profiler import ProfilerActivity, profile

from latticemt import Translator
from latticemt.models.assembly import assemble
from latticemt.models.gpu import building
from latticemt.models.loading import read_checkpoint
from latticemt.models.torch_backend import TorchBackend

CUDA = pytest.param(
    "cuda",
    marks=[pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")],
)
BACKENDS = ["kernels", "torch", CUDA]

_CALLS = {
    "kernel_launches": ("cudaLaunchKernel", "cuLaunchKernel"),
    "graph_launches": ("cudaGraphLaunch",),
    "copies_to_the_device": ("Memcpy HtoD",),
    "copies_to_the_host": ("Memcpy DtoH",),
    "waits": ("cudaStreamSynchronize",),
}


def device_calls(work):
    """What `work` asks of the GPU, by torch's profiler, and the milliseconds for which the GPU is busy."""
    with profile(
        activities=[ProfilerActivity.CUDA if torch.cuda.is_available() else ProfilerActivity.CPU]
    ) as run:
        work()
    events = run.profiler.kineto_results.events()
    calls = {name: sum(each.name().startswith(starts) for each in events) for name, starts in _CALLS.items()}
    busy = sum(each.duration_ns() for each in events if each.device_type() == torch.autograd.DeviceType.CUDA)
    return calls | {"ms_on_the_GPU": busy / 1e6}


def open_on(backend, folder, dtype):
    translator = Translator(folder, "en", "de", dtype=dtype, device="cuda" if backend == "cuda" else "cpu")
    if backend == "torch":
        translator.model = building.build(folder, TorchBackend(dtype, "cpu"), dtype, "cpu").model
    elif backend == "plain torch":  # with no buckets, as the CPU's kernels are run
        read = partial(read_checkpoint, backend=TorchBackend(dtype, "cpu"), dtype=dtype)
        translator.model = assemble(folder, read, dtype, "cpu")
    return translator
