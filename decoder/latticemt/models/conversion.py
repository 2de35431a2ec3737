"""Turning a transformers model into a `Network` on a backend."""

import math
from typing import Any

import numpy as np
import torch

from latticemt.models.backend import Activation, Array, Backend, Floats, Matrix, Norm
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


def _tie_embeddings(model: Any) -> None:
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
    """A builder of the `Network` for one transformers model."""

    def __init__(self, model: Any, backend: Backend, max_tokens: int) -> None:
        self._model, self._backend, self._max_tokens = model, backend, max_tokens
        self._config = model.config
        self._family = FAMILIES[model.config.model_type]
        self._tables: dict[int, Matrix] = {}

    def network(self) -> Network:
        activation = getattr(self._config, self._family.activation)
        if activation not in _ACTIVATIONS:
            raise ModelError(f"the activation {activation!r} is not one of: {', '.join(_ACTIVATIONS)}")
        _tie_embeddings(self._model)
        # First, so that embeddings tied to it share its matrix, bias and all.
        head = self._table(self._model.lm_head.weight, _find(self._model, "final_logits_bias"))
        stacks = self._stack("encoder"), self._stack("decoder")
        return Network(self._backend, *stacks, head, _ACTIVATIONS[activation], self._family.norm_first)

    def _table(self, weight: torch.Tensor, bias: torch.Tensor | None = None) -> Matrix:
        if weight.data_ptr() not in self._tables:
            flat_bias = None if bias is None else _floats(bias).ravel()
            self._tables[weight.data_ptr()] = self._backend.matrix(_floats(weight), flat_bias)
        return self._tables[weight.data_ptr()]

    def _stack(self, side: str) -> LayerStack:
        family, config = self._family, self._config
        module = getattr(self._model, f"get_{side}")()
        layers = _find(module, family.layers)
        first_attention = _find(layers[0], family.self_attention[0])
        heads = getattr(config, family.heads.format(side))
        size = _find(first_attention, family.projections[0]).out_features // heads
        query_scale = size**-0.5 if family.scales_attention else 1.0
        scales_output = side == "decoder" and getattr(config, "scale_decoder_outputs", False)
        positions = _find(module, "embed_positions.weight", "embed_positions.weights")
        if positions is not None:
            positions = self._backend.array(_floats(positions)[family.first_position :])
        embedding_norm, final_norm = _find(module, "layernorm_embedding"), _find(module, family.final_norm)
        return LayerStack(
            embeddings=self._table(module.embed_tokens.weight),
            embedding_scale=math.sqrt(config.d_model) if getattr(config, "scale_embedding", False) else 1.0,
            positions=positions,
            embedding_norm=embedding_norm and self._norm(embedding_norm),
            relative_bias=self._relative_bias(first_attention) if family.relative_bias else None,
            heads=heads,
            head_size=size,
            layers=[self._layer(layer, side == "decoder", query_scale) for layer in layers],
            final_norm=final_norm and self._norm(final_norm, config.d_model**-0.5 if scales_output else 1.0),
        )

    def _layer(self, module: Any, in_decoder: bool, query_scale: float) -> Layer:
        family = self._family
        expand, *others = family.feed_forward
        gate, contract, norm = (_find(module, name.format(1 + in_decoder)) for name in others)

        def attention(names: tuple[str, str], cross: bool) -> Attention:
            query, key, value, output = (_find(module, f"{names[0]}.{name}") for name in family.projections)
            return Attention(
                norm=self._norm(_find(module, names[1])),
                project=self._linear(*([query] if cross else [query, key, value]), scale_first=query_scale),
                output=self._linear(output),
                project_source=self._linear(key, value) if cross else None,
            )

        return Layer(
            attention=attention(family.self_attention, cross=False),
            cross_attention=attention(family.cross_attention, cross=True) if in_decoder else None,
            norm=self._norm(norm),
            expand=self._linear(_find(module, *(name.format(1 + in_decoder) for name in expand))),
            gate=gate and self._linear(gate),
            contract=self._linear(contract),
        )

    def _linear(self, *modules: Any, scale_first: float = 1.0) -> Matrix:
        """One matrix that gives the outputs of all `modules`, side by side."""

        def joined(name: str) -> Floats:
            values = np.concatenate([_floats(getattr(module, name)) for module in modules])
            values[: modules[0].out_features] *= scale_first
            return values

        return self._backend.matrix(joined("weight"), None if modules[0].bias is None else joined("bias"))

    def _norm(self, module: Any, scale: float = 1.0) -> Norm:
        bias = _find(module, "bias")
        return Norm(
            self._backend.array(_floats(module.weight) * scale),
            None if bias is None else self._backend.array(_floats(bias) * scale),
            float(_find(module, "eps", "variance_epsilon")),
        )

    def _relative_bias(self, attention: Any) -> Array:
        """The bias for every distance from `-max_tokens` to `max_tokens`."""
        span = self._max_tokens + 1
        before = attention.compute_bias(span, 1)[0, :, :, 0].flip(1)
        after = attention.compute_bias(1, span)[0, :, 0, 1:]
        return self._backend.array(_floats(torch.cat([before, after], 1).T))
