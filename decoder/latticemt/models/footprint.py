"""The memory that loading a model takes, which is checked before any weight is downloaded or read."""

from collections.abc import Sequence

from latticemt_client.errors import ModelError

_BYTES = {"int8": 1, "bfloat16": 2, "float32": 4}


def size_text(count: float) -> str:
    return f"{count / 2**30:.1f} GiB" if count >= 2**30 else f"{count / 2**20:.0f} MiB"


def check_memory(
    name: str, sizes: Sequence[int], dtype: str, is_streamed: bool, free: int, on_gpu: bool
) -> None:
    """Raise unless `free` bytes hold weights of these `sizes`, and what is read in float32 at a time."""
    reading = 4 * (max(sizes) if is_streamed or on_gpu else sum(sizes))
    if (needed := _BYTES[dtype] * sum(sizes) + reading) <= free:
        return
    smaller = [each for each, size in _BYTES.items() if size * sum(sizes) + reading <= free]
    remedy = f"use --dtype {smaller[-1]}" if smaller else "free some, or name a smaller model with --model"
    raise ModelError(
        f"the model {name!r} needs {size_text(needed)} of {'GPU ' * on_gpu}memory to load in {dtype}, "
        f"and {size_text(max(0, free))} is free; {remedy}"
    )
