"""Turning a transformers model into a `Network` on a backend."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from latticemt.models.backend import Activation, Array, Backend, Floats, Heads, Matrix, Norm, Rotary
from latticemt.models.families import FAMILIES
from latticemt.models.network import Attention, Layer, LayerStack, Network
from latticemt_client.errors import ModelError

_ACTIVATIONS = {
    "relu": Activation.RELU,
    "silu": Activation.SILU,
    "swish": Activation.SILU,
    "gelu": Activation.GELU,
    "gelu_new": Activation.GELU_TANH,
    "gelu_pytorch_tanh": Activation.GELU_TANH,
}


def _find(module: Any, *paths: str) -> Any:
    """The first of the submodules that exists, or None."""
    for path in paths:
        found = module
        for name in path.split("."):
            found = getattr(found, name, None)
        if found is not None:
            return found
    return None


def _floats(tensor: torch.Tensor) -> Floats:
    return tensor.detach().float().numpy()


def _epsilon(norm: Any) -> float:
    return float(_find(norm, "eps", "variance_epsilon"))


def tie_embeddings(model: Any) -> None:
    """Tie the embeddings and the head as the configuration says, whatever else the checkpoint holds.

    transformers keeps a stale `lm_head.weight`, and may even fill missing embeddings from it.
    """
    config, head = model.config, model.lm_head.weight
    tables = [model.get_decoder().embed_tokens]
    if getattr(config, "share_encoder_decoder_embeddings", True):
        tables.append(model.get_encoder().embed_tokens)
    trained = next((table.weight for table in tables if table.weight is not head), head)
    # Every T5 claims a tied head, but only those that scale their outputs have one.
    if getattr(config, "scale_decoder_outputs", config.tie_word_embeddings):
        tables.append(model.lm_head)
    for table in tables:
        table.weight = trained if table.weight is head else table.weight


class Converter:
    """A builder of the `Network` for one transformers model. `read` gives a parameter's values."""

    def __init__(
        self, model: Any, backend: Backend, max_tokens: int, read: Callable[[torch.Tensor], Floats] = _floats
    ) -> None:
        self._model, self._backend, self._max_tokens, self._read = model, backend, max_tokens, read
        self._config = model.config
        self._family = FAMILIES[model.config.model_type]
        self._tables: dict[int, Matrix] = {}
        self._rotations: dict[tuple[str, ...], Array] = {}

    def network(self) -> Network:
        activation = getattr(self._config, self._family.activation)
        if activation not in _ACTIVATIONS:
            raise ModelError(f"the activation {activation!r} is not one of: {', '.join(_ACTIVATIONS)}")
        if not self._family.is_decoder_only:
            tie_embeddings(self._model)
        # First, so that embeddings tied to it share its matrix, bias and all.
        head = self._table(self._model.lm_head.weight, _find(self._model, "final_logits_bias"))
        stacks = None if self._family.is_decoder_only else self._stack("encoder"), self._stack("decoder")
        cap = float(getattr(self._config, "final_logit_softcapping", None) or 0)
        return Network(self._backend, *stacks, head, _ACTIVATIONS[activation], self._family.norm_first, cap)

    def _table(self, weight: torch.Tensor, bias: torch.Tensor | None = None) -> Matrix:
        key = id(weight) if weight.is_meta else weight.data_ptr()
        if key not in self._tables:
            flat_bias = None if bias is None else _floats(bias).ravel()
            self._tables[key] = self._backend.matrix(self._read(weight), flat_bias)
        return self._tables[key]

    def _stack(self, side: str) -> LayerStack:
        family, config = self._family, self._config
        module = getattr(self._model, f"get_{side}")()
        layers = _find(module, family.layers)
        first_attention = _find(layers[0], family.self_attention[0])
        heads = getattr(config, family.heads.format(side))
        size = _find(first_attention, family.projections[0]).out_features // heads
        shape = Heads(heads, _find(first_attention, family.projections[1]).out_features // size, size)
        query_scale = (
            getattr(config, "query_pre_attn_scalar", size) ** -0.5 if family.scales_attention else 1.0
        )
        own_scale = getattr(module.embed_tokens, "scalar_embed_scale", 1.0)
        scales_output = side == "decoder" and getattr(config, "scale_decoder_outputs", False)
        positions = _find(module, "embed_positions.weight", "embed_positions.weights")
        if positions is not None:
            positions = self._backend.array(_floats(positions)[family.first_position :])
        embedding_norm, final_norm = _find(module, "layernorm_embedding"), _find(module, family.final_norm)
        return LayerStack(
            embeddings=self._table(module.embed_tokens.weight),
            embedding_scale=math.sqrt(config.d_model)
            if getattr(config, "scale_embedding", False)
            else own_scale,
            positions=positions,
            embedding_norm=embedding_norm and self._norm(embedding_norm),
            relative_bias=self._relative_bias(first_attention) if family.relative_bias else None,
            layers=[self._layer(layer, side == "decoder", shape, query_scale) for layer in layers],
            final_norm=final_norm and self._norm(final_norm, config.d_model**-0.5 if scales_output else 1.0),
        )

    def _layer(self, module: Any, in_decoder: bool, heads: Heads, query_scale: float) -> Layer:
        family = self._family
        expand, *others = family.feed_forward
        gate, contract, norm = (_find(module, name.format(1 + in_decoder)) for name in others)
        output_norms = [self._norm(_find(module, name)) for name in family.output_norms or ()]

        def attention(names: tuple[str, str], cross: bool) -> Attention:
            own = _find(module, names[0])
            query, key, value, output = (_find(own, name) for name in family.projections)
            scale = 1.0 if family.head_norms else query_scale  # a norm would undo it
            return Attention(
                heads=self._limited(heads, own),
                norm=self._norm(_find(module, names[1])),
                project=self._linear(*([query] if cross else [query, key, value]), scale_first=scale),
                output=self._linear(output),
                project_source=self._linear(key, value) if cross else None,
                rotary=self._rotary(own, heads, query_scale) if family.is_decoder_only else None,
                output_norm=output_norms[0] if output_norms else None,
                query_scale=scale,
            )

        return Layer(
            attention=attention(family.self_attention, cross=False),
            cross_attention=attention(family.cross_attention, cross=True)
            if in_decoder and family.cross_attention
            else None,
            norm=self._norm(norm),
            expand=self._linear(_find(module, *(name.format(1 + in_decoder) for name in expand))),
            gate=gate and self._linear(gate),
            contract=self._linear(contract),
            output_norm=output_norms[1] if output_norms else None,
        )

    def _limited(self, heads: Heads, attention: Any) -> Heads:
        """`heads` with a layer's sliding window and cap. Only Mistral has one window for all layers."""
        usual = self._config.sliding_window if self._config.model_type == "mistral" else None
        cap = attention.attn_logit_softcapping if self._family.caps_attention else None
        return heads._replace(window=getattr(attention, "sliding_window", usual) or 0, cap=float(cap or 0))

    def _rotary(self, attention: Any, heads: Heads, query_scale: float) -> Rotary:
        # transformers computes the angles, so every kind of scaling is its own. Gemma 3 has two kinds.
        kind = (attention.layer_type,) if self._config.model_type == "gemma3_text" else ()
        if kind not in self._rotations:
            angles = type(self._model.get_decoder().rotary_emb)(self._config)
            turns = angles(torch.zeros(1), torch.arange(self._max_tokens)[None], *kind)
            if turns[0].shape[-1] != heads.size:
                raise ModelError(
                    "the model turns only a part of each head; use one with plain rotary positions"
                )
            halves = [each[0, :, : heads.size // 2] for each in turns]
            self._rotations[kind] = self._backend.array(_floats(torch.cat(halves, 1)))
        if not self._family.head_norms:
            return Rotary(self._rotations[kind])
        query, key = (_find(attention, name) for name in self._family.head_norms)
        rows = [self._gains(query) * query_scale] * heads.queries + [self._gains(key)] * heads.kv
        norm = Norm(self._backend.array(np.stack(rows)), None, _epsilon(query))
        return Rotary(self._rotations[kind], norm, not self._family.rotates_first)

    def _linear(self, *modules: Any, scale_first: float = 1.0) -> Matrix:
        """One matrix that gives the outputs of all `modules`, side by side."""

        def joined(name: str) -> Floats:
            values = np.concatenate([self._read(getattr(module, name)) for module in modules])
            values[: modules[0].out_features] *= scale_first
            return values

        bias = None if modules[0].bias is None else joined("bias")
        return self._backend.matrix(joined("weight"), bias, has_outliers=self._family.is_decoder_only)

    def _norm(self, module: Any, scale: float = 1.0) -> Norm:
        bias = _find(module, "bias")
        return Norm(
            self._backend.array(self._gains(module) * scale),
            None if bias is None else self._backend.array(self._read(bias) * scale),
            _epsilon(module),
        )

    def _gains(self, norm: Any) -> Floats:
        return self._read(norm.weight) + np.float32(self._family.norm_offset)

    def _relative_bias(self, attention: Any) -> Array:
        """The bias for every distance from `-max_tokens` to `max_tokens`."""
        span = self._max_tokens + 1
        before = attention.compute_bias(span, 1)[0, :, :, 0].flip(1)
        after = attention.compute_bias(1, span)[0, :, 0, 1:]
        return self._backend.array(_floats(torch.cat([before, after], 1).T))
