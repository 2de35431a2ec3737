"""The runner of a GPU's steps: a bucket's pass is recorded, checked against the eager one, and replayed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from latticemt.models.adapted_networks import with_adapter
from latticemt.models.adapters import Adapter
from latticemt.models.backend import Ints, OutputQuery, OutputScores
from latticemt.models.gpu.buckets import Bucket
from latticemt.models.gpu.graphs import Launches, Recorder
from latticemt.models.gpu.output_layer import OutputLayer, scores_of
from latticemt.models.gpu.slow_paths import check_agreement
from latticemt.models.gpu.steps import Pass, Step
from latticemt.models.network import Network
from latticemt.models.scorer import EnsembleMember
from latticemt.models.torch_backend import TorchBackend

_GRAPHS = "CUDA graphs"

# A scorer's KV cache, and those of all scorers, take at most these parts of the free memory, since other
# models need theirs. The fewest slots hold the longest sentence at a usual beam, and the most hold
# `limits.MAX_HELD_ROWS`.
_MEMORY_OF_ONE, _MEMORY_OF_ALL = 1 / 16, 1 / 4
_FEWEST_SLOTS, _MOST_SLOTS = 1 << 13, 1 << 16


class _Recording(NamedTuple):
    """A bucket's pass, and the buffer from which it reads its inputs."""

    inputs: Tensor
    run: Launches


class _Variant(NamedTuple):
    """The networks with one adapter or with none, and their recordings."""

    networks: Sequence[Network]
    recordings: dict[Bucket, _Recording]


class GraphRunner:
    """A `StepRunner` whose pass is one copy to the device and one CUDA graph, with one copy back a step.

    Its KV cache has `shares` times `slots`. On a CPU, and once a graph has failed, the same padded passes
    run eagerly. An adapter has graphs of its own, each recorded when it is first needed.
    """

    def __init__(
        self, members: Sequence[EnsembleMember], max_tokens: int, backend: TorchBackend, shares: int
    ) -> None:
        self._networks, self._output_layer = [each.network for each in members], OutputLayer(members)
        self._max_tokens, self._backend = max_tokens, backend
        self.spare_rows, self.batch_rows = backend.spare_rows, backend.batch_rows
        self._record: Callable[[Launches], Launches] = (
            Recorder(backend.device) if backend.device.type == "cuda" else lambda run: run
        )
        self._plain = _Variant(self._networks, {})
        self._adapted = WeakKeyDictionary[Adapter, _Variant]()
        values = sum(len(each.decoder.layers) * each.kv_width for each in self._networks)
        room = int(min(_MEMORY_OF_ONE, _MEMORY_OF_ALL / shares) * backend.free_bytes())
        self.slots = min(max(room // (values * backend.kv_dtype.itemsize), _FEWEST_SLOTS), _MOST_SLOTS)
        self._spare_slot = shares * self.slots
        self._kv_caches = [
            [backend.new_kv_cache(self._spare_slot + 1, each.kv_width) for _ in each.decoder.layers]
            for each in self._networks
        ]

    def device_bytes(self) -> int:
        return self._backend.device_bytes()

    def step(self, step: Step) -> OutputScores:
        try:
            with self._backend.selected():
                variant = self._variant(step.adapter)
                for encoding in step.encodings:
                    self._run(variant, encoding, None)
                bucket, (joined,) = self._run(variant, step.decoding, step.query)
                return scores_of(joined.cpu().numpy(), bucket, step.query)
        except torch.OutOfMemoryError as error:
            raise MemoryError(str(error)) from None

    def _variant(self, adapter: Adapter | None) -> _Variant:
        if adapter and adapter not in self._adapted:
            self._adapted[adapter] = _Variant([with_adapter(each, adapter) for each in self._networks], {})
        return self._adapted[adapter] if adapter else self._plain

    def _run(self, variant: _Variant, inputs: Pass, query: OutputQuery | None) -> tuple[Bucket, list[Tensor]]:
        bucket = Bucket.holding(inputs, query, self._max_tokens)
        packed = bucket.pack(inputs, query, self._spare_slot)
        networks, recordings = variant
        if (recording := recordings.get(bucket)) is None:
            buffer = self._backend.upload(packed)
            recording = _Recording(buffer, lambda: self._forward(networks, bucket, buffer))
            if not bucket.is_usual:
                return bucket, recording.run()
            recording = recordings[bucket] = self._checked(recording, bucket, inputs.slots, query)
        self._backend.upload(packed, recording.inputs)
        return bucket, recording.run()

    def _forward(self, members: Sequence[Network], bucket: Bucket, buffer: Tensor) -> list[Tensor]:
        """The encoder's pass, which gives nothing; or the decoder's, with all its results in one array."""
        (tokens, slots, tables), picks = bucket.unpack(buffer.long())
        networks = zip(members, self._kv_caches, strict=True)
        if not bucket.top:
            for network, kv_caches in networks:
                network.encode(tokens, tables[0], slots, kv_caches)
            return []
        prefix, source = tables if len(tables) > 1 else (tables[0], None)
        states = [each.decode(tokens, prefix, source, slots, own, bucket.rows) for each, own in networks]
        return [torch.cat([part.flatten() for part in self._output_layer(states, picks, bucket.top)])]

    def _checked(
        self, eager: _Recording, bucket: Bucket, slots: Ints, query: OutputQuery | None
    ) -> _Recording:
        """A graph of `eager` if it gives the same scores and writes the same to `slots`; else `eager`."""
        if _GRAPHS in self._backend.slow_paths:
            return eager
        kv_caches = [kv_cache for own in self._kv_caches for kv_cache in own]
        written = self._backend.array(slots)

        def results(run: Launches) -> list[Tensor]:
            for kv_cache in kv_caches:
                kv_cache.index_fill_(0, written, 0)
            outputs = run()
            found = [torch.cat([each[written] for each in kv_caches], 1)]
            if query is not None:  # not the top tokens, whose order among equals is open
                picked, likeliest = outputs[0][: bucket.picks], outputs[0][bucket.picks :]
                best = likeliest.view(bucket.rows, -1)[: len(slots), 0]
                found.append(torch.cat([picked[: len(query.rows)], best]))
            return found

        expected, inputs = results(eager.run), eager.inputs.clone()
        try:
            # It is recorded on other inputs, so that a value fixed at that time shows.
            self._backend.upload(bucket.padding(self._spare_slot), eager.inputs)
            replay = self._record(eager.run)
            eager.inputs.copy_(inputs)
            check_agreement(results(replay), expected)
        except Exception as error:  # torch raises several kinds
            self._backend.slow_paths.give_up(_GRAPHS, error)
            for variant in (self._plain, *self._adapted.values()):
                variant.recordings.clear()
            return eager
        return _Recording(eager.inputs, replay)
