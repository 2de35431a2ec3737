"""Getting a model by name, without importing torch for the model `none`."""

import os

from latticemt.models.model import NO_MODEL, Model, no_model


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def open_model(name: str, dtype: str, device: str, threads: int) -> Model:
    if name == NO_MODEL:
        return no_model()
    from latticemt.models.loading import load

    return load(name, dtype, device, threads)
