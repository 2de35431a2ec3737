"""The Transformer, once for every family and backend. Rows are tokens, with no padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from latticemt.models.backend import Activation, Array, Backend, BlockTable, Heads, Matrix, Norm, Rotary


class Adapted(NamedTuple):
    """A linear layer with a low-rank adapter: `base(x) + up(down(x))`. It can stand for any of a layer's."""

    base: Matrix
    down: Matrix
    up: Matrix


@dataclass(frozen=True)
class Attention:
    """The weights of an attention sublayer."""

    heads: Heads
    norm: Norm
    project: Matrix
    """Queries, and in self-attention the keys and values after them."""
    output: Matrix
    project_source: Matrix | None = None
    """In cross-attention, the keys and values."""
    rotary: Rotary | None = None
    output_norm: Norm | None = None
    """Applied to the output before it is added; likewise in a `Layer`."""
    query_scale: float = 1.0
    """The factor by which `project` differs from the checkpoint's queries."""


@dataclass(frozen=True)
class Layer:
    """The weights of a Transformer layer: attention, then a feed-forward network."""

    attention: Attention
    cross_attention: Attention | None
    norm: Norm
    expand: Matrix
    gate: Matrix | None
    contract: Matrix
    output_norm: Norm | None = None


@dataclass(frozen=True)
class LayerStack:
    """An encoder or a decoder."""

    embeddings: Matrix
    embedding_scale: float
    positions: Array | None
    embedding_norm: Norm | None
    relative_bias: Array | None
    layers: Sequence[Layer]
    final_norm: Norm | None


@dataclass(frozen=True)
class Network:
    """A Transformer's weights and forward passes, over a paged KV cache. It may be a decoder alone.

    Each source or target token has one slot in `kv_caches`, which has an array for each decoder layer.
    A row's `BlockTable` lists the slots that it reads, so a prefix is stored once for all its continuations.
    """

    backend: Backend
    encoder: LayerStack | None
    decoder: LayerStack
    head: Matrix
    activation: Activation
    norm_first: bool
    logit_cap: float = 0.0

    @property
    def kv_width(self) -> int:
        """The values that a token has in one layer's KV cache."""
        heads = self.decoder.layers[0].attention.heads
        return 2 * heads.kv * heads.size

    def encode(self, tokens: Array, blocks: BlockTable, slots: Array, kv_caches: Sequence[Array]) -> None:
        """Encode source tokens into `slots`. The keys of `blocks` are indices into `tokens`."""
        ops, stack = self.backend, self.encoder
        assert stack is not None
        x = self._embed(stack, tokens, blocks.positions)
        for layer in stack.layers:
            projected = self._linear(self._before(x, layer.attention.norm), layer.attention.project)
            x = self._attend(x, layer.attention, projected, projected, blocks, stack.relative_bias)
            x = self._feed_forward(x, layer)
        x = self._optional_norm(x, stack.final_norm)
        for layer, kv_cache in zip(self.decoder.layers, kv_caches, strict=True):
            assert layer.cross_attention is not None
            ops.store(kv_cache, slots, self._linear(x, layer.cross_attention.project_source))

    def decode(
        self,
        tokens: Array,
        prefix: BlockTable,
        source: BlockTable | None,
        slots: Array,
        kv_caches: Sequence[Array],
        outputs: int,
    ) -> Array:
        """Run target tokens into `slots`, and return the final states of the first `outputs` of them.

        A row's prefix may include other rows of the same pass. With no encoder it includes the prompt, and
        there is no `source`.
        """
        ops, stack = self.backend, self.decoder
        x = self._embed(stack, tokens, prefix.positions)
        for layer, kv_cache in zip(stack.layers, kv_caches, strict=True):
            projected = self._linear(self._before(x, layer.attention.norm), layer.attention.project)
            if layer.attention.rotary is not None:
                ops.rotate(projected, prefix.positions, layer.attention.heads, layer.attention.rotary)
            ops.store(kv_cache, slots, projected)
            if layer is stack.layers[-1]:  # the other rows were only needed for their keys and values
                x, projected = x[:outputs], projected[:outputs]
                prefix, source = prefix.first(outputs), source and source.first(outputs)
            x = self._attend(x, layer.attention, projected, kv_cache, prefix, stack.relative_bias)
            if (cross := layer.cross_attention) is not None:
                assert source is not None
                queries = self._linear(self._before(x, cross.norm), cross.project)
                x = self._attend(x, cross, queries, kv_cache, source, None)
            x = self._feed_forward(x, layer)
        return self._optional_norm(x, stack.final_norm)

    def _linear(
        self, x: Array, matrix: Matrix, activation: Activation = Activation.NONE, onto: Array | None = None
    ) -> Array:
        linear = self.backend.linear
        if isinstance(matrix, Adapted):
            return linear(linear(x, matrix.down), matrix.up, activation, linear(x, matrix.base, onto=onto))
        return linear(x, matrix, activation, onto)

    def _embed(self, stack: LayerStack, tokens: Array, positions: Array) -> Array:
        x = self.backend.embed(stack.embeddings, tokens) * stack.embedding_scale
        if stack.positions is not None:
            x += stack.positions[positions]
        return self._optional_norm(x, stack.embedding_norm)

    def _attend(
        self,
        x: Array,
        part: Attention,
        queries: Array,
        kv_cache: Array,
        blocks: BlockTable,
        bias: Array | None,
    ) -> Array:
        mixed = self.backend.attend(queries, kv_cache, blocks, part.heads, bias)
        return self._after(self._added(x, mixed, part.output, part.output_norm), part.norm)

    def _feed_forward(self, x: Array, layer: Layer) -> Array:
        normed = self._before(x, layer.norm)
        hidden = self._linear(normed, layer.expand, self.activation)
        if layer.gate is not None:
            hidden *= self._linear(normed, layer.gate)
        return self._after(self._added(x, hidden, layer.contract, layer.output_norm), layer.norm)

    def _added(self, x: Array, hidden: Array, output: Matrix, norm: Norm | None) -> Array:
        if norm is None:
            return self._linear(hidden, output, onto=x)
        return x + self.backend.norm(self._linear(hidden, output), norm)

    def _before(self, x: Array, norm: Norm) -> Array:
        return self.backend.norm(x, norm) if self.norm_first else x

    def _after(self, x: Array, norm: Norm) -> Array:
        return x if self.norm_first else self.backend.norm(x, norm)

    def _optional_norm(self, x: Array, norm: Norm | None) -> Array:
        return x if norm is None else self.backend.norm(x, norm)
