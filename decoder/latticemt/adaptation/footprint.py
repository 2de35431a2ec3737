"""The memory that training on a CPU takes, which limits how many batches run at a time."""

from torch import nn

from latticemt.adaptation.batches import BATCH_TOKENS
from latticemt.machine import free_memory, usable_cores
from latticemt.models.cpu.simd import FAST_INT8
from latticemt.models.footprint import size_text
from latticemt.models.loading import without_weights
from latticemt_client.errors import ModelError

_MOST_THREADS = 8
_FLOAT = 4
_OVERHEAD = 2
"""A batch takes about so many times the inputs and outputs of the linear layers."""
_COPIES_OF_LOGITS = 3
"""Themselves, their softmax and their gradient."""


def training_threads(name: str) -> int:
    """How many batches of the model `name` there are cores and memory for. With none, it raises."""
    model = without_weights(name)
    layers = [each for each in model.modules() if isinstance(each, nn.Linear) and each is not model.lm_head]
    weights = _FLOAT * sum(each.numel() for each in model.parameters())
    if FAST_INT8 and not model.config.is_encoder_decoder:  # it is mapped, and has two bytes for each weight
        weights -= (_FLOAT - 2) * sum(each.weight.numel() for each in layers)
    floats = _OVERHEAD * sum(each.in_features + each.out_features for each in layers)
    floats += 0 if FAST_INT8 else _COPIES_OF_LOGITS * model.lm_head.out_features
    batch, free = _FLOAT * BATCH_TOKENS * floats, free_memory()
    if weights + batch > free:
        raise ModelError(
            f"adapting the model {name!r} needs {size_text(weights + batch)} of memory, and "
            f"{size_text(max(0, free))} is free; free some, or name a smaller model with --model"
        )
    return min(usable_cores(), _MOST_THREADS, (free - weights) // batch)
