"""CUDA graphs: launches that are recorded once, and then replayed as one."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import torch
from torch import Tensor

type Launches = Callable[[], list[Tensor]]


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

    def __call__(self, run: Launches) -> Launches:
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
