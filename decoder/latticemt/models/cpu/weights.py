"""Packing a linear layer into the panels that `tiles.tile` reads, and reading single outputs back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import vectorized
from latticemt.models.backend import Floats, Ints
from latticemt.models.cpu.simd import DEPTH_STEP, FAST_INT8, PANEL, VNNI, larger, narrow

SCALE, TOTAL, BIAS = range(3)
"""Rows of `Packed.columns`: each output's weight scale, the sum of its weights, and its bias."""

_SHORT_SUMS = FAST_INT8 and not VNNI
_STORED = {"float32": np.float32, "bfloat16": np.uint16, "int8": np.int8}
_HUGE_PAGE = 2 << 20


class Packed(NamedTuple):
    """A linear layer's weights, in panels."""

    panels: NDArray[Any]
    columns: Floats
    inputs: int
    outputs: int


class Packer:
    """A packer of matrices, side by side in large blocks, which the system can back with huge pages."""

    def __init__(self, dtype: str) -> None:
        self._dtype = np.dtype(_STORED[dtype])
        self._room = np.empty(0, np.uint8)

    def pack(self, weight: Floats, bias: Floats | None) -> Packed:
        outputs, inputs = weight.shape
        count, depth = -(-outputs // PANEL), -(-inputs // DEPTH_STEP) * DEPTH_STEP
        panels = self._allocate(count * depth * PANEL).reshape(count, depth * PANEL)
        columns = np.zeros((3, outputs), np.float32)
        columns[SCALE] = 1
        if bias is not None:
            columns[BIAS] = np.nan_to_num(bias, neginf=-1e30)
        pack = _pack_bytes if self._dtype == np.int8 else _pack_floats
        pack(np.require(weight, np.float32, ["C", "W"]), panels, columns)
        panels.flags.writeable = columns.flags.writeable = False  # as when mapped, so kernels compile once
        return Packed(panels, columns, inputs, outputs)

    def _allocate(self, count: int) -> NDArray[Any]:
        size = count * self._dtype.itemsize
        if size > len(self._room):
            block = np.zeros(max(size, 32 * _HUGE_PAGE) + _HUGE_PAGE, np.uint8)
            self._room = block[-block.ctypes.data % _HUGE_PAGE :]
        taken, self._room = self._room[:size], self._room[size:]
        return taken.view(self._dtype)


@vectorized
def _pack_floats(weight: Floats, panels: NDArray[Any], _: Floats) -> None:
    for output in range(len(weight)):
        panel = panels[output // PANEL, output % PANEL :: PANEL]
        for k in range(weight.shape[1]):
            panel[k] = narrow(weight[output, k], panels)


@vectorized
def _widest_short_sum(row: Floats) -> float:
    """The largest sum of like-signed weights that meet in one 16-bit lane of `tiles.tile`."""
    widest = np.float32(0)
    for start in range(0, len(row), DEPTH_STEP):
        for lane in (0, 2):
            total = size = np.float32(0)
            for group in range(0, DEPTH_STEP, 4):
                first, second = row[start + group + lane], row[start + group + lane + 1]
                total += first + second
                size += abs(first) + abs(second)
            widest = max(widest, size + abs(total))
    return float(widest / 2)


@vectorized
def _pack_bytes(weight: Floats, panels: NDArray[np.int8], columns: Floats) -> None:
    depth = panels.shape[1] // PANEL
    row, rounded = np.zeros(depth, np.float32), np.zeros(depth, np.float32)
    for output in range(len(weight)):
        largest = np.float32(1e-30)
        for k in range(weight.shape[1]):
            row[k] = weight[output, k]
            largest = larger(largest, abs(row[k]))
        scale = np.float32(max(largest, _widest_short_sum(row) if _SHORT_SUMS else 0) / 127)
        while True:
            for k in range(depth):
                rounded[k] = np.rint(row[k] / scale)
            if not _SHORT_SUMS or _widest_short_sum(rounded) <= 128:  # 128 * 255 fits 16 bits
                break
            scale *= np.float32(1.01)
        panel = panels[output // PANEL, output % PANEL * 4 :]
        for k in range(depth):
            panel[(k >> 2) * 4 * PANEL + (k & 3)] = np.int8(rounded[k])
        columns[SCALE, output] = scale
        columns[TOTAL, output] = scale * rounded.sum()


@vectorized
def unpack(panels: NDArray[Any], columns: Floats, outputs: Ints, inputs: int) -> Floats:
    """The weights of `outputs`, as the products use them."""
    weights = np.empty((len(outputs), inputs), np.float32)
    bits = weights.view(np.uint32)
    for i, output in enumerate(outputs):
        panel, column, scale = panels[output // PANEL], output % PANEL, columns[SCALE, output]
        for k in range(inputs):
            if panels.itemsize == 1:
                weights[i, k] = scale * panel[np.uint64(((k >> 2) * PANEL + column) * 4 + (k & 3))]
            elif panels.itemsize == 2:
                bits[i, k] = np.uint32(panel[np.uint64(k * PANEL + column)]) << 16
            else:
                weights[i, k] = panel[np.uint64(k * PANEL + column)]
    return weights
