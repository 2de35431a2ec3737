"""The model runner, which takes a pass's arrays to the backend and holds the KV cache."""

from collections.abc import Sequence
from typing import Protocol

from latticemt.models.adapted_networks import with_adapter
from latticemt.models.adapters import Adapter
from latticemt.models.backend import Array, BlockTable, Ints
from latticemt.models.network import Network

PASS_ROWS = 1024
"""A pass holds at most this many rows, which bounds its scratch memory however wide a beam is."""

_FIRST_SLOTS = 1024


class KvCache(Protocol):
    """A KV cache as a scorer sees it: its size, and the encoder that fills it. `Runner` has the details."""

    slots: int
    kept_slots: int
    first_slots: int

    def reset(self) -> None: ...

    def grow(self, slots: int) -> None: ...

    def select(self, adapter: Adapter | None) -> None: ...

    def encode(self, tokens: Ints, slots: Ints, blocks: BlockTable) -> None: ...


class Runner:
    """A runner of the passes of an ensemble's networks, whose KV cache grows with need."""

    kept_slots = 16 * _FIRST_SLOTS
    """A larger KV cache is `reset` when it runs empty."""
    first_slots = _FIRST_SLOTS
    """The size that `reset` gives it."""

    def __init__(self, networks: Sequence[Network]) -> None:
        self._bases, self._networks, self._backend = networks, networks, networks[0].backend
        self.reset()

    def reset(self) -> None:
        """Start with an empty KV cache."""
        self._kv_caches: list[list[Array]] = [[] for _ in self._networks]
        self.slots = 0
        self.grow(_FIRST_SLOTS)

    def grow(self, slots: int) -> None:
        """Enlarge the KV cache to `slots` tokens, or raise `MemoryError`."""
        for network, kv_caches in zip(self._networks, self._kv_caches, strict=True):
            for layer in range(len(network.decoder.layers)):
                kv_cache = self._backend.new_kv_cache(slots, network.kv_width)
                if self.slots:
                    kv_cache[: self.slots] = kv_caches[layer][: self.slots]
                kv_caches[layer : layer + 1] = [kv_cache]
        self.slots = slots

    def select(self, adapter: Adapter | None) -> None:
        """Run the passes from now on with `adapter`."""
        self._networks = [with_adapter(each, adapter) for each in self._bases] if adapter else self._bases

    def encode(self, tokens: Ints, slots: Ints, blocks: BlockTable) -> None:
        """`Network.encode` for every network, from arrays on the host."""
        tokens, slots = map(self._backend.array, (tokens, slots))
        blocks = self._on_device(blocks)
        for network, kv_caches in zip(self._networks, self._kv_caches, strict=True):
            network.encode(tokens, blocks, slots, kv_caches)

    def decode(
        self, tokens: Ints, slots: Ints, prefix: BlockTable, source: BlockTable | None, outputs: int
    ) -> list[Array]:
        """`Network.decode` for every network, from arrays on the host."""
        tokens, slots = map(self._backend.array, (tokens, slots))
        prefix, source = self._on_device(prefix), source and self._on_device(source)
        return [
            network.decode(tokens, prefix, source, slots, kv_caches, outputs)
            for network, kv_caches in zip(self._networks, self._kv_caches, strict=True)
        ]

    def _on_device(self, blocks: BlockTable) -> BlockTable:
        return BlockTable(*map(self._backend.array, blocks))
