"""Bucketed shapes: a pass is padded to one of a few sizes, and its inputs lie in one buffer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.models.backend import Array, BlockTable, Ints

FEWEST_ROWS = 16
_FEWEST_KEYS = 64


def _rounded_up(count: int, size: int, factor: int) -> int:
    while size < count:
        size *= factor
    return size


class Bucket(NamedTuple):
    """The shape of a padded pass: its rows, the keys of each, and the number of its block tables."""

    rows: int
    keys: int
    tables: int

    @classmethod
    def holding(cls, tables: Sequence[BlockTable], max_tokens: int) -> Bucket:
        """The smallest bucket for a pass. Spare keys cost less than spare rows, so their steps are wider."""
        keys = _rounded_up(max(table.keys.shape[1] for table in tables), _FEWEST_KEYS, 4)
        return cls(_rounded_up(len(tables[0].keys), FEWEST_ROWS, 2), min(keys, max_tokens), len(tables))

    def unpack(self, buffer: Array) -> tuple[Array, Array, *tuple[BlockTable, ...]]:
        """The tokens, slots and block tables, as views of a buffer on the host or on a device."""
        rows, start = self.rows, 2 * self.rows
        tables = [
            BlockTable(part[start:].reshape(rows, self.keys), part[:rows], part[rows:start])
            for part in buffer[start:].reshape(self.tables, -1)
        ]
        return buffer[:rows], buffer[rows:start], *tables

    def padding(self, spare_slot: int) -> NDArray[np.int64]:
        """A buffer whose rows each read one key, and write to `spare_slot`."""
        buffer = np.zeros(self.rows * (2 + self.tables * (2 + self.keys)), np.int64)
        _, slots, *tables = self.unpack(buffer)
        slots[:] = spare_slot
        for table in tables:
            table.counts[:] = 1
        return buffer

    def pack(
        self, tokens: Ints, slots: Ints, tables: Sequence[BlockTable], spare_slot: int
    ) -> NDArray[np.int64]:
        """A buffer with a pass's rows, and `padding` after them."""
        buffer, rows = self.padding(spare_slot), len(tokens)
        own_tokens, own_slots, *own_tables = self.unpack(buffer)
        own_tokens[:rows], own_slots[:rows] = tokens, slots
        for own, (keys, counts, positions) in zip(own_tables, tables, strict=True):
            own.keys[:rows, : keys.shape[1]], own.counts[:rows], own.positions[:rows] = (
                keys,
                counts,
                positions,
            )
        return buffer
