"""Putting a model on a GPU, with its KV cache and its graphs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import torch

from latticemt.machine import release_freed_memory
from latticemt.models.assembly import Checkpoint, assemble
from latticemt.models.devices import reason_of
from latticemt.models.gpu.graph_runner import GraphRunner
from latticemt.models.gpu.steps import StepScorer
from latticemt.models.gpu.warming import warm_buckets, warm_prompt_buckets
from latticemt.models.loading import read_checkpoint
from latticemt.models.model import Model
from latticemt.models.scorer import EnsembleMember
from latticemt.models.torch_backend import TorchBackend
from latticemt.models.wording import Wording
from latticemt_client.errors import ModelError


class Built(NamedTuple):
    """A model on a GPU, and the parts from which other processes are served."""

    model: Model
    runner: GraphRunner
    checkpoints: dict[str, Checkpoint]


def build(
    name: str, backend: TorchBackend, dtype: str, device: str, shares: int = 1, wording: Wording | None = None
) -> Built:
    """A model or an ensemble on `backend`, with a KV cache for `shares` scorers."""
    checkpoints, runners = dict[str, Checkpoint](), list[GraphRunner]()

    def read(member: str) -> Checkpoint:
        checkpoints[member] = read_checkpoint(member, backend, dtype, bool(wording))
        return checkpoints[member]

    def scorer(members: Sequence[EnsembleMember], max_tokens: int) -> StepScorer:
        runners.append(GraphRunner(members, max_tokens, backend, shares))
        return StepScorer(members, runners[0])

    return Built(assemble(name, read, dtype, device, scorer, wording), runners[0], checkpoints)


def build_warm(
    name: str, backend: TorchBackend, dtype: str, device: str, shares: int = 1, wording: Wording | None = None
) -> Built:
    """`build`, with every CUDA graph recorded and checked."""
    try:
        built = build(name, backend, dtype, device, shares, wording)
        warm = warm_prompt_buckets if built.model.prompter else warm_buckets
        warm(built.model.scorer, built.model.description.max_tokens)
    except (MemoryError, torch.OutOfMemoryError, torch.AcceleratorError) as error:
        raise ModelError(
            f"cannot load the model {name!r} onto {device} ({reason_of(error)}); "
            "if memory ran out, use fewer --workers or a smaller --dtype"
        ) from error
    with suppress(RuntimeError):  # torch may refuse after a recording that failed
        torch.cuda.empty_cache()  # the checks' scratch memory
    description = replace(built.model.description, slow_paths=(*backend.slow_paths.values(),))
    return built._replace(model=replace(built.model, description=description))


def load_on_gpu(name: str, dtype: str, device: str, shares: int = 1, wording: Wording | None = None) -> Built:
    if dtype == "auto":
        dtype = "bfloat16" if torch.cuda.get_device_capability(device)[0] >= 8 else "float32"
    built = build_warm(name, TorchBackend(dtype, device), dtype, device, shares, wording)
    release_freed_memory()
    return built
