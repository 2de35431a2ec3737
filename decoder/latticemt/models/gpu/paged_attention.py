"""Paged attention in Triton: each row reads its own keys and values where they lie in the KV cache."""

import triton
import triton.language as tl
from torch import Tensor

from latticemt.models.backend import BlockTable, Heads

_KEYS_AT_A_TIME = 32


@triton.jit(do_not_specialize=["keys_stride", "middle"])  # type: ignore[untyped-decorator]
def _attend(
    out: tl.tensor,
    x: tl.tensor,
    kv_cache: tl.tensor,
    keys: tl.tensor,
    counts: tl.tensor,
    positions: tl.tensor,
    bias: tl.tensor,
    x_stride: tl.tensor,
    kv_stride: tl.tensor,
    keys_stride: tl.tensor,
    middle: tl.tensor,
    heads: tl.constexpr,
    kv_heads: tl.constexpr,
    size: tl.constexpr,
    window: tl.constexpr,
    cap: tl.constexpr,
    padded_size: tl.constexpr,
    block: tl.constexpr,
) -> None:
    """One head of one row, with the softmax kept up to date from block to block of keys."""
    row, head = tl.program_id(0), tl.program_id(1)
    in_head = tl.arange(0, padded_size) < size
    columns = head * size + tl.arange(0, padded_size)
    query = tl.load(x + row * x_stride + columns, in_head, 0.0)
    count = tl.load(counts + row)
    peak, total = tl.full([1], -1e30, tl.float32), tl.zeros([1], tl.float32)
    mixed = tl.zeros([padded_size], tl.float32)
    shared = head // (heads // kv_heads) * size + tl.arange(0, padded_size)
    start = count * 0
    if window:
        start = tl.maximum(count - window, 0)
    while start < count:
        places = start + tl.arange(0, block)
        seen = places < count
        slots = tl.load(keys + row * keys_stride + places, seen, 0)
        cells, wanted = (
            kv_cache + slots[:, None] * kv_stride + shared[None, :],
            seen[:, None] & in_head[None, :],
        )
        key = tl.load(cells, wanted, 0.0).to(tl.float32)
        value = tl.load(cells + kv_heads * size, wanted, 0.0).to(tl.float32)
        scores = tl.sum(key * query[None, :], 1)
        if bias is not None:
            scores += tl.load(bias + (middle + places - tl.load(positions + row)) * heads + head, seen, 0.0)
        if cap:
            scores = cap - 2 * cap / (1 + tl.exp(tl.minimum(scores * (2 / cap), 80.0)))
        scores = tl.where(seen, scores, -1e30)
        higher = tl.maximum(peak, tl.max(scores, 0))
        weights, decay = tl.exp(scores - higher), tl.exp(peak - higher)
        total = total * decay + tl.sum(weights, 0)
        mixed = mixed * decay + tl.sum(weights[:, None] * value, 0)
        peak = higher
        start += block
    tl.store(out + row * (heads * size) + columns, mixed / total, in_head)


def attend(x: Tensor, kv_cache: Tensor, blocks: BlockTable, heads: Heads, bias: Tensor | None) -> Tensor:
    """`Backend.attend` in one launch. Each array's rows must be contiguous, and all of `bias`."""
    out = x.new_empty(len(x), heads.queries * heads.size)
    arrays = out, x, kv_cache[:, -2 * heads.kv * heads.size :], *blocks, bias
    strides = x.stride(0), kv_cache.stride(0), blocks.keys.stride(0)
    middle = 0 if bias is None else len(bias) // 2
    shape = *heads, 1 << (heads.size - 1).bit_length(), _KEYS_AT_A_TIME
    _attend[len(x), heads.queries](*arrays, *strides, middle, *shape, num_warps=2, enable_fp_fusion=True)
    return out
