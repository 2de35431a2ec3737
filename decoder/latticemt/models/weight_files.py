"""A decoder-only checkpoint's weights, read from its files one matrix at a time."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from transformers.utils.hub import cached_file

from latticemt.models.backend import Floats

_NAMES = "model.safetensors", "pytorch_model.bin"
_PREFIX = re.compile(r"^((language_)?model\.)*")
_AT_A_TIME = 1 << 23


def _files(place: str) -> list[str]:
    """The files of weights of a folder or a hub model, which are downloaded if need be."""

    def found(name: str, is_needed: bool = False) -> str:
        return cached_file(place, name, _raise_exceptions_for_missing_entries=is_needed) or ""

    for name in _NAMES:
        if whole := found(name):
            return [whole]
        if index := found(f"{name}.index.json"):
            shards = set(json.loads(Path(index).read_bytes())["weight_map"].values())
            return [found(each, is_needed=True) for each in sorted(shards)]
    raise FileNotFoundError(f"this one has no weights, such as {_NAMES[0]}")


def _unpickled(file: str) -> Any:
    return torch.load(file, "cpu", weights_only=True, mmap=True)


def _shapes(file: str) -> dict[str, list[int]]:
    if file.endswith(".bin"):
        return {key: list(tensor.shape) for key, tensor in _unpickled(file).items()}
    with safe_open(file, "pt") as tensors:
        return {key: tensors.get_slice(key).get_shape() for key in tensors.keys()}  # noqa: SIM118 (no dict)


def _rows(file: str, key: str, rows: slice) -> torch.Tensor:
    """The file is mapped for this call alone, so that the pages which were read do not add up."""
    if file.endswith(".bin"):
        return torch.as_tensor(_unpickled(file)[key][rows])
    with safe_open(file, "pt") as tensors:
        return torch.as_tensor(tensors.get_slice(key)[rows])


class WeightFiles:
    """The values for the parameters of a model that was built on torch's `meta` device."""

    def __init__(self, place: str, model: Any) -> None:
        stored = {
            _PREFIX.sub("", key): (file, key, shape)
            for file in _files(place)
            for key, shape in _shapes(file).items()
        }
        self._places: dict[int, tuple[str, str]] = {}
        self.missing: list[str] = []
        """The parameters that no file has in their shape."""
        for name, parameter in model.named_parameters():  # a tied head is not among them
            file, key, shape = stored.get(_PREFIX.sub("", name), ("", "", []))
            self._places[id(parameter)] = file, key
            self.missing += [name] * (shape != list(parameter.shape))

    def read(self, parameter: torch.Tensor) -> Floats:
        values = np.empty(parameter.shape, np.float32)
        step = max(1, _AT_A_TIME * len(values) // values.size)
        for start in range(0, len(values), step):
            rows = slice(start, min(len(values), start + step))
            torch.from_numpy(values[rows]).copy_(_rows(*self._places[id(parameter)], rows))
        return values
