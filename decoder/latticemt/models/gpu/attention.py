"""Attention in torch: the plain form, and the Triton kernel once it has agreed with that."""

import torch
from torch import Tensor

from latticemt.models.backend import BlockTable, Heads
from latticemt.models.gpu.slow_paths import SlowPaths, check_agreement

_KERNEL = "the Triton attention kernel"

# The plain form gathers each row's keys and values. This bounds the elements gathered at a time.
_GATHER = 1 << 25


def soft_cap(x: Tensor, cap: float) -> Tensor:
    """`cap * tanh(x / cap)`; with no cap, `x`."""
    return (x / cap).tanh() * cap if cap else x


def gathered_attention(
    x: Tensor, kv_cache: Tensor, blocks: BlockTable, heads: Heads, bias: Tensor | None
) -> Tensor:
    """`Backend.attend` in plain torch."""
    inner, longest = heads.queries * heads.size, blocks.keys.shape[1]
    places = torch.arange(longest, device=x.device)
    chunk = max(1, _GATHER // (2 * inner * longest))
    parts = []
    for rows, keys, counts, positions in zip(*(each.split(chunk) for each in (x, *blocks)), strict=True):
        gathered = kv_cache[:, -2 * heads.kv * heads.size :][keys].float()
        key, value = gathered.view(len(rows), longest, 2, heads.kv, 1, heads.size).unbind(2)
        scores = (rows[:, :inner].reshape(len(rows), 1, heads.kv, -1, heads.size) * key).sum(4).flatten(2)
        if bias is not None:
            scores += bias[len(bias) // 2 + places - positions[:, None]]
        back = counts[:, None] - places
        unseen = (back <= 0) | (back > (heads.window or longest))
        weights = soft_cap(scores, heads.cap).masked_fill(unseen[..., None], -torch.inf).softmax(1)
        parts.append((weights.view(*key.shape[:3], -1, 1) * value).sum(1).flatten(1))
    return torch.cat(parts)


class CheckedAttention:
    """`Backend.attend` by the Triton kernel, whose first call in each form is checked against plain torch."""

    def __init__(self, slow_paths: SlowPaths) -> None:
        self._slow_paths = slow_paths
        self._checked: set[tuple[object, ...]] = set()

    def __call__(
        self, x: Tensor, kv_cache: Tensor, blocks: BlockTable, heads: Heads, bias: Tensor | None
    ) -> Tensor:
        arguments, form = (x, kv_cache, blocks, heads, bias), (kv_cache.dtype, heads, bias is None)
        if _KERNEL not in self._slow_paths:
            try:
                from latticemt.models.gpu.paged_attention import attend

                mixed = attend(*arguments)
                if form not in self._checked:
                    check_agreement([mixed], [gathered_attention(*arguments)])
                    self._checked.add(form)
                return mixed
            except torch.OutOfMemoryError:
                raise
            except Exception as error:  # Triton may be absent, or lack a C compiler or a folder for its cache
                self._slow_paths.give_up(_KERNEL, error)
        return gathered_attention(*arguments)
