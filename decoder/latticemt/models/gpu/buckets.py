"""Bucketed shapes: a pass is padded to one of a few sizes, and its inputs lie in one buffer."""

from typing import NamedTuple

import numpy as np

from latticemt.models.backend import Array, BlockTable, Ints, OutputQuery
from latticemt.models.gpu.steps import Pass

FEWEST_ROWS = 16
_FEWEST_KEYS = 64
_USUAL_TOP = 16
_SPARE_PICKS, _PICKS_A_ROW = 2048, 16


def _rounded_up(count: int, size: int, factor: int) -> int:
    while size < count:
        size *= factor
    return size


def _usual_picks(rows: int) -> int:
    return _SPARE_PICKS + _PICKS_A_ROW * rows


class Bucket(NamedTuple):
    """The shape of a padded pass: its rows, the keys of each, and the number of its block tables."""

    rows: int
    keys: int
    tables: int
    picks: int = 0
    """In the decoder, the pairs of a row and a token that are scored."""
    top: int = 0
    """In the decoder, the likeliest tokens that are found for each row."""

    @classmethod
    def holding(cls, inputs: Pass, query: OutputQuery | None, max_tokens: int) -> Bucket:
        """The smallest bucket for a pass. Spare keys cost less than spare rows, so their steps are wider."""
        keys = _rounded_up(max(table.keys.shape[1] for table in inputs.tables), _FEWEST_KEYS, 4)
        rows = _rounded_up(len(inputs.tokens), FEWEST_ROWS, 2)
        bucket = cls(rows, min(keys, max_tokens), len(inputs.tables))
        if query is None:
            return bucket
        return bucket._replace(picks=max(len(query.rows), _usual_picks(rows)), top=max(query.top, _USUAL_TOP))

    @property
    def is_usual(self) -> bool:
        """Whether it is one of the few shapes that are worth a graph."""
        return self.picks <= _usual_picks(self.rows) and self.top <= _USUAL_TOP

    def unpack(self, buffer: Array) -> tuple[Pass, Array]:
        """The pass, and the picks' rows and tokens, as views of a buffer on the host or on a device."""
        rows, start, end = self.rows, 2 * self.rows, len(buffer) - 2 * self.picks
        tables = tuple(
            BlockTable(part[start:].reshape(rows, self.keys), part[:rows], part[rows:start])
            for part in buffer[start:end].reshape(self.tables, -1)
        )
        return Pass(buffer[:rows], buffer[rows:start], tables), buffer[end:].reshape(2, self.picks)

    def padding(self, spare_slot: int) -> Ints:
        """A buffer whose rows each read one key, and write to `spare_slot`."""
        buffer = np.zeros(self.rows * (2 + self.tables * (2 + self.keys)) + 2 * self.picks, np.int32)
        own, _ = self.unpack(buffer)
        own.slots[:] = spare_slot
        for table in own.tables:
            table.counts[:] = 1
        return buffer

    def pack(self, inputs: Pass, query: OutputQuery | None, spare_slot: int) -> Ints:
        """A buffer with a pass's rows, and `padding` after them."""
        buffer, rows = self.padding(spare_slot), len(inputs.tokens)
        own, picks = self.unpack(buffer)
        own.tokens[:rows], own.slots[:rows] = inputs.tokens, inputs.slots
        for table, (keys, counts, positions) in zip(own.tables, inputs.tables, strict=True):
            table.keys[:rows, : keys.shape[1]] = keys
            table.counts[:rows], table.positions[:rows] = counts, positions
        if query is not None:
            picks[:, : len(query.rows)] = query.rows, query.tokens
        return buffer
