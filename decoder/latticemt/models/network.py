"""The encoder-decoder Transformer, once for every family and backend. Rows are tokens, with no padding."""

from collections.abc import Sequence
from dataclasses import dataclass

from latticemt.models.backend import Activation, Array, Backend, BlockTable, Matrix, Norm


@dataclass(frozen=True)
class Attention:
    """The weights of an attention sublayer."""

    norm: Norm
    project: Matrix
    """Queries, and in self-attention the keys and values after them."""
    output: Matrix
    project_source: Matrix | None = None
    """In cross-attention, the keys and values."""


@dataclass(frozen=True)
class Layer:
    """The weights of a Transformer layer: attention, then a feed-forward network."""

    attention: Attention
    cross_attention: Attention | None
    norm: Norm
    expand: Matrix
    gate: Matrix | None
    contract: Matrix


@dataclass(frozen=True)
class LayerStack:
    """An encoder or a decoder."""

    embeddings: Matrix
    embedding_scale: float
    positions: Array | None
    embedding_norm: Norm | None
    relative_bias: Array | None
    heads: int
    head_size: int
    layers: Sequence[Layer]
    final_norm: Norm | None


@dataclass(frozen=True)
class Network:
    """An encoder-decoder Transformer's weights and forward passes, over a paged KV cache.

    Each source or target token has one slot in `kv_caches`, which has an array for each decoder layer.
    A row's `BlockTable` lists the slots that it reads, so a prefix is stored once for all its continuations.
    """

    backend: Backend
    encoder: LayerStack
    decoder: LayerStack
    head: Matrix
    activation: Activation
    norm_first: bool

    @property
    def kv_width(self) -> int:
        """The values that a token has in one layer's KV cache."""
        return 2 * self.decoder.heads * self.decoder.head_size

    def encode(self, tokens: Array, blocks: BlockTable, slots: Array, kv_caches: Sequence[Array]) -> None:
        """Encode source tokens into `slots`. The keys of `blocks` are indices into `tokens`."""
        ops, stack = self.backend, self.encoder
        x = self._embed(stack, tokens, blocks.positions)
        for layer in stack.layers:
            projected = ops.linear(self._before(x, layer.attention.norm), layer.attention.project)
            x = self._attend(x, stack, layer.attention, projected, projected, blocks, stack.relative_bias)
            x = self._feed_forward(x, layer)
        x = self._optional_norm(x, stack.final_norm)
        for layer, kv_cache in zip(self.decoder.layers, kv_caches, strict=True):
            assert layer.cross_attention is not None
            ops.store(kv_cache, slots, ops.linear(x, layer.cross_attention.project_source))

    def decode(
        self,
        tokens: Array,
        prefix: BlockTable,
        source: BlockTable,
        slots: Array,
        kv_caches: Sequence[Array],
        outputs: int,
    ) -> Array:
        """Run target tokens into `slots`, and return the final states of the first `outputs` of them.

        A row's prefix may include other rows of the same pass.
        """
        ops, stack = self.backend, self.decoder
        x = self._embed(stack, tokens, prefix.positions)
        for layer, kv_cache in zip(stack.layers, kv_caches, strict=True):
            projected = ops.linear(self._before(x, layer.attention.norm), layer.attention.project)
            ops.store(kv_cache, slots, projected)
            if layer is stack.layers[-1]:  # the other rows were only needed for their keys and values
                x, projected = x[:outputs], projected[:outputs]
                prefix, source = prefix.first(outputs), source.first(outputs)
            x = self._attend(x, stack, layer.attention, projected, kv_cache, prefix, stack.relative_bias)
            cross = layer.cross_attention
            assert cross is not None
            queries = ops.linear(self._before(x, cross.norm), cross.project)
            x = self._feed_forward(self._attend(x, stack, cross, queries, kv_cache, source, None), layer)
        return self._optional_norm(x, stack.final_norm)

    def _embed(self, stack: LayerStack, tokens: Array, positions: Array) -> Array:
        x = self.backend.embed(stack.embeddings, tokens) * stack.embedding_scale
        if stack.positions is not None:
            x += stack.positions[positions]
        return self._optional_norm(x, stack.embedding_norm)

    def _attend(
        self,
        x: Array,
        stack: LayerStack,
        part: Attention,
        queries: Array,
        kv_cache: Array,
        blocks: BlockTable,
        bias: Array | None,
    ) -> Array:
        mixed = self.backend.attend(queries, kv_cache, blocks, stack.heads, stack.head_size, bias)
        return self._after(self.backend.linear(mixed, part.output, onto=x), part.norm)

    def _feed_forward(self, x: Array, layer: Layer) -> Array:
        normed = self._before(x, layer.norm)
        hidden = self.backend.linear(normed, layer.expand, self.activation)
        if layer.gate is not None:
            hidden *= self.backend.linear(normed, layer.gate)
        return self._after(self.backend.linear(hidden, layer.contract, onto=x), layer.norm)

    def _before(self, x: Array, norm: Norm) -> Array:
        return self.backend.norm(x, norm) if self.norm_first else x

    def _after(self, x: Array, norm: Norm) -> Array:
        return x if self.norm_first else self.backend.norm(x, norm)

    def _optional_norm(self, x: Array, norm: Norm | None) -> Array:
        return x if norm is None else self.backend.norm(x, norm)
