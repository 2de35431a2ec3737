"""The network's operations in torch: the backend for CUDA, and the plain path that tests compare with."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from latticemt.models.backend import (
    Activation,
    BlockTable,
    Floats,
    Heads,
    Ints,
    Norm,
    OutputQuery,
    OutputScores,
    Rotary,
    spread_parts,
)
from latticemt.models.gpu.attention import CheckedAttention, gathered_attention, soft_cap
from latticemt.models.gpu.slow_paths import SlowPaths

_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    Activation.NONE: lambda x: x,
    Activation.RELU: functional.relu,
    Activation.SILU: functional.silu,
    Activation.GELU: functional.gelu,
    Activation.GELU_TANH: partial(functional.gelu, approximate="tanh"),
}

# CUDA's int8 product needs more than 16 rows, and other sizes in multiples of 8.
_INT8_ROWS, _INT8_MULTIPLE = 32, 8


class Linear(NamedTuple):
    """A linear layer's weights; for int8, padded, with a scale for each output."""

    weight: Tensor
    scale: Tensor | None
    bias: Tensor | None
    inputs: int
    outputs: int
    hadamard: Tensor | None = None
    """The orthogonal transform that its inputs go through first."""


def _quantize(x: Tensor, row_multiple: int) -> tuple[Tensor, Tensor]:
    """`x` as padded int8, and a scale for each row."""
    scale = x.abs().amax(1, keepdim=True).clamp_min(1e-30) / 127
    padding = (0, -x.shape[1] % _INT8_MULTIPLE, 0, -len(x) % row_multiple)
    return functional.pad((x / scale).round().to(torch.int8), padding), scale


def _hadamard(size: int) -> Floats:
    matrix: NDArray[Any] = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.kron(matrix, [[1, 1], [1, -1]])
    return np.asarray(matrix / np.sqrt(size), np.float32)


def _spread(x: Tensor, hadamard: Tensor | None) -> Tensor:
    return x if hadamard is None else (hadamard @ x.reshape(len(x), len(hadamard), -1)).flatten(1)


class TorchBackend:
    """A `Backend` in torch. Activations are always float32, as logits in bfloat16 are too coarse to rank."""

    spare_rows = 256
    batch_rows = 1024
    threads = 1
    out_of_memory: type[Exception] = torch.OutOfMemoryError

    def __init__(self, dtype: str, device: str) -> None:
        self._dtype: torch.dtype = getattr(torch, dtype)
        self.kv_dtype = torch.float32 if dtype == "float32" else torch.bfloat16
        self.device = torch.device(device)
        self._is_cuda = self.device.type == "cuda"
        self.slow_paths = SlowPaths()
        self._attend = CheckedAttention(self.slow_paths) if self._is_cuda else gathered_attention

    def device_bytes(self) -> int:
        return torch.cuda.memory_reserved(self.device) if self._is_cuda else 0

    def free_bytes(self) -> int:
        """The GPU memory that no process holds."""
        return torch.cuda.mem_get_info(self.device)[0] if self._is_cuda else 0

    def selected(self) -> AbstractContextManager[None]:
        """A context in which this device is the current one, which Triton and CUDA graphs work on."""
        return torch.cuda.device(self.device if self._is_cuda else -1)

    def upload(self, values: Ints, out: Tensor | None = None) -> Tensor:
        """`values` on the device, by a copy that does not wait for the work before it."""
        host = torch.empty(values.shape, dtype=torch.int32, pin_memory=self._is_cuda)
        host.numpy()[:] = values  # torch would copy on all cores, whose threads then spin on the workers'
        out = torch.empty_like(host, device=self.device) if out is None else out
        return out.copy_(host, non_blocking=True)

    def array(self, values: NDArray[Any]) -> Tensor:
        dtype = torch.int64 if values.dtype == np.int32 else None
        return torch.tensor(np.ascontiguousarray(values), dtype=dtype, device=self.device)

    def matrix(self, weight: Floats, bias: Floats | None, has_outliers: bool = False) -> Linear:
        values, scale, hadamard = self.array(weight), None, None
        outputs, inputs = weight.shape
        if self._dtype == torch.int8:
            hadamard = self.array(_hadamard(spread_parts(inputs))) if has_outliers else None
            values, scale = _quantize(_spread(values, hadamard), _INT8_MULTIPLE)
        offsets = None if bias is None else self.array(bias)
        return Linear(values.to(self._dtype), scale, offsets, inputs, outputs, hadamard)

    def new_kv_cache(self, slots: int, width: int) -> Tensor:
        # Zeros, because padding reads slot 0 with weight 0, and 0 * NaN is NaN.
        return torch.zeros(slots, width, dtype=self.kv_dtype, device=self.device)

    def store(self, kv_cache: Tensor, slots: Tensor, x: Tensor) -> None:
        kv_cache.index_copy_(0, slots, x[:, -kv_cache.shape[1] :].to(kv_cache.dtype))

    def embed(self, table: Linear, tokens: Tensor) -> Tensor:
        rows = table.weight[tokens, : table.inputs].float()
        return rows if table.scale is None else rows * table.scale[tokens]

    def norm(self, x: Tensor, norm: Norm) -> Tensor:
        if norm.bias is None:
            return functional.rms_norm(x, [x.shape[1]], norm.weight, norm.epsilon)
        return functional.layer_norm(x, [x.shape[1]], norm.weight, norm.bias, norm.epsilon)

    def linear(
        self, x: Tensor, matrix: Linear, activation: Activation = Activation.NONE, onto: Tensor | None = None
    ) -> Tensor:
        weight = matrix.weight.T
        if matrix.scale is not None:
            values, scale = _quantize(_spread(x, matrix.hadamard), _INT8_ROWS)
            out = torch._int_mm(values, weight)[: len(x), : matrix.outputs] * scale * matrix.scale.T
        elif weight.is_cuda and weight.dtype == torch.bfloat16:
            out = torch.mm(x.bfloat16(), weight, out_dtype=torch.float32)
        else:
            out = x.to(weight.dtype).float() @ weight.float()
        out = out if matrix.bias is None else out + matrix.bias
        return _ACTIVATIONS[activation](out if onto is None else onto.add_(out))

    def rotate(self, x: Tensor, positions: Tensor, heads: Heads, rotary: Rotary) -> None:
        def normed(own: Tensor, is_due: bool) -> Tensor:
            if rotary.norm is None or not is_due:
                return own
            return functional.rms_norm(own, [heads.size], eps=rotary.norm.epsilon).mul_(rotary.norm.weight)

        turning = x[:, : (heads.queries + heads.kv) * heads.size].unflatten(1, (-1, heads.size))
        cosines, sines = rotary.table[positions, None].chunk(2, 2)
        first, second = normed(turning, rotary.norm_first).chunk(2, 2)
        turned = torch.cat([first * cosines - second * sines, second * cosines + first * sines], 2)
        turning.copy_(normed(turned, not rotary.norm_first))

    def attend(
        self, x: Tensor, kv_cache: Tensor, blocks: BlockTable, heads: Heads, bias: Tensor | None
    ) -> Tensor:
        return self._attend(x, kv_cache, blocks, heads, bias)

    def output_layer(self, x: Tensor, head: Linear, allowed: Tensor, query: OutputQuery) -> OutputScores:
        """In plain torch. A GPU's steps have `gpu.output_layer`, whose shapes are fixed."""
        logits = soft_cap(self.linear(x, head), query.cap)
        top = torch.where(allowed, logits[: query.ranked], -torch.inf).topk(query.top)
        picked = logits[self.array(query.rows), self.array(query.tokens)]
        parts = picked, logits[: query.normalized].logsumexp(1), top.indices.int(), top.values
        return OutputScores(*(part.cpu().numpy() for part in parts))
