"""Training on a CPU through frozen int8 weights, whose products are twice as fast as torch's in float32."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from latticemt.models.backend import FEW_TOP, OutputQuery
from latticemt.models.cpu.backend import CpuBackend
from latticemt.models.network import Network

_SAMPLED = 1024


class _Frozen:
    """A frozen linear layer and its transpose. Gradients have outliers, so they are spread."""

    def __init__(self, backend: CpuBackend, layer: Any, has_outliers: bool) -> None:
        weight = layer.weight.detach().float().numpy()
        bias = None if layer.bias is None else layer.bias.detach().float().numpy()
        self._backend = backend
        self._matrices = backend.matrix(weight, bias, has_outliers), backend.matrix(weight.T, None, True)

    def __call__(self, x: Tensor, is_backward: bool) -> Tensor:
        return torch.from_numpy(self._backend.linear(x.detach().numpy(), self._matrices[is_backward]))


class _LoraProduct(torch.autograd.Function):
    """`frozen(x) + x @ down.T @ up.T`, with no array in between that is as large as the result."""

    @staticmethod
    def forward(context: Any, x: Tensor, down: Tensor, up: Tensor, frozen: _Frozen) -> Tensor:
        low = x @ down.T
        context.frozen = frozen
        context.save_for_backward(x, low, down, up)
        return frozen(x, False).addmm_(low, up.T)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (x, low, down, up), gradient = context.saved_tensors, gradients[0].contiguous()
        of_low = gradient @ up
        of_x = context.frozen(gradient, True).addmm_(of_low, down) if context.needs_input_grad[0] else None
        return of_x, of_low.T @ x, (low.T @ gradient).T, None


def _forward(down: Tensor, up: Tensor, frozen: _Frozen, x: Tensor) -> Tensor:
    out: Tensor = _LoraProduct.apply(x.reshape(-1, x.shape[-1]).contiguous(), down, up, frozen)
    return out.view(*x.shape[:-1], -1)


def freeze_in_int8(layer: Any, backend: CpuBackend, has_outliers: bool) -> None:
    """Give one of peft's layers, whose scaling is 1, int8 weights in place of its base layer's."""
    frozen = _Frozen(backend, layer.base_layer, has_outliers)
    layer.forward = partial(_forward, layer.lora_A.default.weight, layer.lora_B.default.weight, frozen)
    layer.base_layer.weight.data = torch.empty(0)


def sampled_vocabulary(network: Network, states: Tensor, targets: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """The tokens for a batch's sampled softmax, in order, and the log of how many each stands for.

    It has the targets, each state's likeliest tokens, and a uniform sample of the rest. Without those,
    training would move probability to the tokens that it never sees.
    """
    none, rows = np.zeros(0, np.int32), len(states)
    query, is_other = OutputQuery(none, none, rows, rows, FEW_TOP), np.ones(size, np.bool_)
    scores = network.backend.output_layer(states.detach().numpy(), network.head, is_other, query)
    is_other[scores.top_tokens] = is_other[targets.numpy()] = False
    others, weights = np.flatnonzero(is_other), np.float32(1) - is_other
    sample = np.random.default_rng(targets.tolist()).permutation(others)[:_SAMPLED]
    weights[sample] = len(others) / max(1, len(sample))
    tokens = np.flatnonzero(weights)
    return torch.from_numpy(tokens), torch.from_numpy(np.log(weights[tokens]))
