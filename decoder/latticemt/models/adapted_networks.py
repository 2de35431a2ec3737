"""Networks with a low-rank adapter (Hu et al., 2021) beside their weights, which all adapters share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from safetensors.numpy import load

from latticemt.models.adapters import Adapter
from latticemt.models.backend import Backend, Floats, Matrix
from latticemt.models.families import FAMILIES
from latticemt.models.network import Adapted, Attention, Layer, LayerStack, Network

_DOWN, _UP = ".lora_A.weight", ".lora_B.weight"
_stacks = WeakKeyDictionary[Adapter, dict[int, tuple[LayerStack, dict[str, Any]]]]()
"""By the id of a decoder: that decoder, which keeps the id its own, and the network's adapted stacks."""


def with_adapter(network: Network, adapter: Adapter) -> Network:
    """`network` with `adapter`. Its matrices are made once, and last as long as it does."""
    made = _stacks.setdefault(adapter, {})
    if id(network.decoder) not in made:
        builder = _Builder(adapter.family, load(bytes(adapter.data)), network.backend)
        sides = {side: own for side in ("encoder", "decoder") if (own := getattr(network, side))}
        made[id(network.decoder)] = (
            network.decoder,
            {side: builder.stack(side, own) for side, own in sides.items()},
        )
    return replace(network, **made[id(network.decoder)][1])


class _Builder:
    """A builder of adapted layers, which finds each one's tensors by its family's names."""

    def __init__(self, family: str, tensors: Mapping[str, Floats], backend: Backend) -> None:
        self._family, self._tensors, self._backend = FAMILIES[family], tensors, backend
        self._modules = [name.removesuffix(_DOWN) for name in tensors if name.endswith(_DOWN)]

    def stack(self, side: str, stack: LayerStack) -> LayerStack:
        path = f"{'' if self._family.is_decoder_only else side}.{self._family.layers}"
        return replace(
            stack, layers=[self._layer(f"{path}.{at}", own) for at, own in enumerate(stack.layers)]
        )

    def _layer(self, path: str, layer: Layer) -> Layer:
        family, cross = self._family, layer.cross_attention
        expand, gate, contract, _ = family.feed_forward

        def adapted(base: Matrix, *names: str) -> Matrix:
            return self._matrix(base, [f"{path}.{each.format(1 + bool(cross))}" for each in names])

        return replace(
            layer,
            attention=self._attention(f"{path}.{family.self_attention[0]}", layer.attention),
            cross_attention=self._attention(f"{path}.{family.cross_attention[0]}", cross)
            if cross and family.cross_attention
            else None,
            expand=adapted(layer.expand, *expand),
            gate=layer.gate and adapted(layer.gate, gate),
            contract=adapted(layer.contract, contract),
        )

    def _attention(self, path: str, own: Attention) -> Attention:
        query, key, value, output = (f"{path}.{each}" for each in self._family.projections)
        projected = [query] if own.project_source else [query, key, value]
        return replace(
            own,
            project=self._matrix(own.project, projected, own.query_scale),
            output=self._matrix(own.output, [output]),
            project_source=own.project_source and self._matrix(own.project_source, [key, value]),
        )

    def _matrix(self, base: Matrix, paths: list[str], scale_first: float = 1.0) -> Adapted:
        """`base`, which has the outputs of those modules at `paths` that exist, side by side."""
        names = [name for path in paths for name in self._modules if name.endswith(path)]
        downs, ups = (
            [self._tensors[name + end].astype(np.float32) for name in names] for end in (_DOWN, _UP)
        )
        ups[0] *= scale_first
        rows = ([own if other is own else np.zeros_like(own) for other in ups] for own in ups)
        down, up = np.concatenate(downs), np.block(list(rows))
        matrix = self._backend.matrix
        return Adapted(base, matrix(down, None, self._family.is_decoder_only), matrix(up, None))
