"""The operations that the network is written in. `cpu` and `torch_backend` each provide them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Ints = NDArray[np.int32]

type Array = Any
"""A backend's own array. All support slicing, indexing by their own integer arrays, `+` and `*`."""

type Matrix = Any
"""A backend's own form of a linear layer."""

FEW_TOP = 8
"""The most tokens that a beam of the usual width asks a row to rank."""


def spread_parts(inputs: int) -> int:
    """The size of the Hadamard transform for a layer. Its parts stay long enough for vector instructions."""
    return next((parts for parts in (64, 32, 16, 8, 4, 2) if inputs % parts == 0 and inputs >= 16 * parts), 1)


class Activation(IntEnum):
    """An activation function."""

    NONE = 0
    RELU = 1
    SILU = 2
    GELU = 3
    GELU_TANH = 4


@dataclass(frozen=True)
class Norm:
    """Layer normalization; with no `bias`, the root-mean-square kind."""

    weight: Array
    bias: Array | None
    epsilon: float


class Heads(NamedTuple):
    """The heads of an attention sublayer. Each group of `queries // kv` shares its keys and values."""

    queries: int
    kv: int
    size: int
    window: int = 0
    """If set, a row reads only so many of its last keys."""
    cap: float = 0.0
    """If set, a score `s` becomes `cap * tanh(s / cap)`."""


@dataclass(frozen=True)
class Rotary:
    """Rotary positions, with the root-mean-square norm that some families apply to each query and key."""

    table: Array
    """For each position, the cosines and then the sines that turn a head's two halves."""
    norm: Norm | None = None
    """Its weight has a row for each head of queries, then of keys."""
    norm_first: bool = True


class BlockTable(NamedTuple):
    """The KV cache slots that rows attend to: row `r` reads `keys[r, :counts[r]]`, in order of position."""

    keys: Array
    counts: Array
    positions: Array

    def first(self, rows: int) -> BlockTable:
        return BlockTable(self.keys[:rows], self.counts[:rows], self.positions[:rows])


class OutputQuery(NamedTuple):
    """The results wanted from the output layer. Ranked rows stand first, then other normalized ones."""

    rows: Ints
    tokens: Ints
    """With `rows`, the pairs whose logit is wanted."""
    normalized: int
    """How many leading rows need their log-sum over the vocabulary."""
    ranked: int
    top: int
    """The `ranked` leading rows need their `top` likeliest tokens."""
    exhaustive: int = 0
    """How many leading rows want more than `FEW_TOP`. Only these may need the order of unlikely tokens."""
    cap: float = 0.0
    """If set, a logit `x` becomes `cap * tanh(x / cap)`."""


class OutputScores(NamedTuple):
    """The output layer's results for an `OutputQuery`."""

    logits: Floats
    log_sums: Floats
    top_tokens: Ints
    top_logits: Floats


class Backend(Protocol):
    """The tensor operations of one device, at one precision."""

    spare_rows: int
    batch_rows: int
    out_of_memory: type[Exception]
    threads: int
    """How many cores share each product. A backend that has threads of its own counts 1."""

    def device_bytes(self) -> int: ...

    def array(self, values: NDArray[Any]) -> Array:
        """`values` on this backend's device."""

    def matrix(self, weight: Floats, bias: Floats | None, has_outliers: bool = False) -> Matrix:
        """A linear layer from its `[outputs, inputs]` weight. It keeps no reference to the arguments.

        If its input `has_outliers`, then in int8 that is spread by a Hadamard transform of `spread_parts`.
        """

    def new_kv_cache(self, slots: int, width: int) -> Array:
        """An empty KV cache of `slots` tokens, for one layer."""

    def store(self, kv_cache: Array, slots: Array, x: Array) -> None:
        """Write the last columns of `x` to `kv_cache[slots]`."""

    def embed(self, table: Matrix, tokens: Array) -> Array:
        """Rows of a matrix's weight."""

    def norm(self, x: Array, norm: Norm) -> Array: ...

    def linear(
        self, x: Array, matrix: Matrix, activation: Activation = Activation.NONE, onto: Array | None = None
    ) -> Array:
        """`activation(matrix(x))`, or `activation(onto + matrix(x))`, for which `onto` may be overwritten."""

    def rotate(self, x: Array, positions: Array, heads: Heads, rotary: Rotary) -> None:
        """Turn the queries and keys, which are the first columns of `x`, in place."""

    def attend(
        self, x: Array, kv_cache: Array, blocks: BlockTable, heads: Heads, bias: Array | None
    ) -> Array:
        """Attention. Queries are the first columns of `x`; keys, then values, the last of `kv_cache`.

        `bias[len(bias) // 2 + key position - query position, head]` is added to the scores.
        """

    def output_layer(self, x: Array, head: Matrix, allowed: Array, query: OutputQuery) -> OutputScores:
        """The output layer. Only `allowed` tokens are ranked, but all count in the log-sum."""
