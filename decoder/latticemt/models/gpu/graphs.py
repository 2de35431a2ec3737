"""CUDA graphs: a pass is recorded once for each bucket, checked against the eager path, and replayed."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import torch
from torch import Tensor

from latticemt.models.backend import Array, BlockTable, Ints
from latticemt.models.gpu.buckets import Bucket
from latticemt.models.gpu.slow_paths import check_agreement
from latticemt.models.network import Network
from latticemt.models.runner import Runner
from latticemt.models.torch_backend import TorchBackend

type Pass = Callable[[], list[Tensor]]

_GRAPHS = "CUDA graphs"

# The KV cache takes this share of the free memory, since other workers and models need theirs. The fewest
# slots hold the longest sentence at a usual beam, and the most hold `limits.MAX_HELD_ROWS`.
_MEMORY_SHARE = 1 / 16
_FEWEST_SLOTS, _MOST_SLOTS = 1 << 13, 1 << 16


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Freeing a dead model's graphs in the middle of a recording would spoil it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Recorder:
    """A recorder of CUDA graphs that share their scratch memory, and so must run one at a time."""

    def __init__(self, device: torch.device) -> None:
        self._stream, self._memory = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def __call__(self, run: Pass) -> Pass:
        graph = torch.cuda.CUDAGraph()
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream), _no_garbage_collection():
            run()  # cuBLAS makes its workspace for this stream, which must outlive any graph
            self._stream.synchronize()
            graph.capture_begin(self._memory, capture_error_mode="thread_local")
            try:
                outputs = run()
            except BaseException:
                with suppress(RuntimeError):  # it only says that an earlier call failed
                    graph.capture_end()
                raise
            graph.capture_end()

        def replay() -> list[Tensor]:
            graph.replay()
            return outputs

        return replay


class _Recording(NamedTuple):
    """A bucket's pass, and the buffer from which it reads its inputs."""

    inputs: Tensor
    run: Pass


class GraphRunner(Runner):
    """A `Runner` with a fixed KV cache, whose pass is one copy to the device and one CUDA graph.

    On a CPU, and once a graph has failed, the same padded passes run eagerly.
    """

    _backend: TorchBackend

    def __init__(self, networks: Sequence[Network], max_tokens: int) -> None:
        super().__init__(networks)
        self._max_tokens, device = max_tokens, self._backend.device
        self._record: Callable[[Pass], Pass] = Recorder(device) if device.type == "cuda" else lambda run: run

    def reset(self) -> None:
        self._recordings: dict[Bucket, _Recording] = {}
        self._drop_kv_caches()
        values = sum(len(each.decoder.layers) * each.kv_width for each in self._networks)
        affordable = int(_MEMORY_SHARE * self._backend.free_bytes()) // (
            values * self._backend.kv_dtype.itemsize
        )
        slots = min(max(affordable, _FEWEST_SLOTS), _MOST_SLOTS)
        super().grow(slots + 1)  # padding writes to the last one
        self.slots = self.kept_slots = self.first_slots = slots

    def grow(self, slots: int) -> None:
        raise MemoryError

    def encode(self, tokens: Ints, slots: Ints, blocks: BlockTable) -> None:
        self._run(self._encode, tokens, slots, blocks)

    def decode(
        self, tokens: Ints, slots: Ints, prefix: BlockTable, source: BlockTable, outputs: int
    ) -> list[Array]:
        return [states[:outputs] for states in self._run(self._decode, tokens, slots, prefix, source)]

    def _run(
        self, forward: Callable[..., list[Tensor]], tokens: Ints, slots: Ints, *tables: BlockTable
    ) -> list[Tensor]:
        bucket = Bucket.holding(tables, self._max_tokens)
        packed = bucket.pack(tokens, slots, tables, self.slots)
        with self._backend.selected():
            if bucket not in self._recordings:
                inputs = self._backend.upload(packed)
                views = bucket.unpack(inputs)
                eager = _Recording(inputs, lambda: forward(*views))
                self._recordings[bucket] = self._checked(eager, bucket, self._backend.array(slots))
            inputs, run = self._recordings[bucket]
            self._backend.upload(packed, inputs)
            return run()

    def _checked(self, eager: _Recording, bucket: Bucket, slots: Tensor) -> _Recording:
        """A graph of `eager` if it gives the same states and writes the same to `slots`; else `eager`."""
        if _GRAPHS in self._backend.slow_paths:
            return eager
        kv_caches = [kv_cache for own in self._kv_caches for kv_cache in own]

        def results(run: Pass) -> list[Tensor]:
            for kv_cache in kv_caches:
                kv_cache.index_fill_(0, slots, 0)
            return [
                *(states[: len(slots)] for states in run()),
                torch.cat([each[slots] for each in kv_caches], 1),
            ]

        expected, inputs = results(eager.run), eager.inputs.clone()
        try:
            # It is recorded on other inputs, so that a value fixed at that time shows.
            self._backend.upload(bucket.padding(self.slots), eager.inputs)
            replay = self._record(eager.run)
            eager.inputs.copy_(inputs)
            check_agreement(results(replay), expected)
        except Exception as error:  # torch raises several kinds
            self._backend.slow_paths.give_up(_GRAPHS, error)
            self._recordings.clear()
            return eager
        return _Recording(eager.inputs, replay)
