"""A low-rank adapter as plain data, which can cross processes."""

from collections.abc import Buffer
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False, repr=False)
class Adapter:
    """The `data` of a safetensors file as peft writes it, with a scaling of 1. `key` is its digest."""

    key: str
    family: str
    data: Buffer

    def __reduce__(self) -> tuple[Any, ...]:
        return Adapter, (self.key, self.family, bytes(self.data))  # it may be mapped
