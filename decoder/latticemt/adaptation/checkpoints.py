"""The state of an unfinished run, kept in the domain's folder so that the next run goes on from there."""

import json
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from latticemt.adaptation.schedule import Schedule
from latticemt.saving import write_file

type Tensors = dict[str, torch.Tensor]


class Checkpoints:
    """The checkpoint at `path`, of the run whose data and model have this `key`."""

    def __init__(self, path: Path, key: str) -> None:
        self._path, self._key = path, key

    def write(self, schedule: Schedule, tensors: Tensors) -> None:
        write_file([save(tensors, {"key": self._key, "schedule": json.dumps(vars(schedule))})], self._path)

    def read(self) -> tuple[Schedule, Tensors] | None:
        """None if there is none, or it is damaged, or it is another run's."""
        with suppress(OSError, SafetensorError, ValueError, TypeError), safe_open(self._path, "pt") as file:
            if (metadata := file.metadata() or {}).get("key") == self._key:
                tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118 (no dict)
                return Schedule(**json.loads(metadata["schedule"])), tensors
        return None

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
