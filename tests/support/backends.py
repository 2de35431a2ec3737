"""A model on each backend: the CPU's kernels, torch on the CPU, and torch on CUDA."""

import pytest
import torch

from latticemt import Translator
from latticemt.models import loading
from latticemt.models.torch_backend import TorchBackend

CUDA = pytest.param(
    "cuda",
    marks=[pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")],
)
BACKENDS = ["kernels", "torch", CUDA]


def open_on(backend, folder, dtype):
    translator = Translator(folder, "en", "de", dtype=dtype, device="cuda" if backend == "cuda" else "cpu")
    if backend == "torch":
        translator.model = loading.build(folder, TorchBackend(dtype, "cpu"), dtype, "cpu")
    return translator
