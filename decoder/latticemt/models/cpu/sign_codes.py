"""An int8 output layer with a code of one bit a weight, from which every logit is cheaply estimated.

The weights are whitened and rotated, and the code keeps their signs, as in RaBitQ (Gao and Long, 2024).
An estimate is unbiased, and its error is Gaussian with a known deviation. The mean of the weights and
their first principal components would make that error large, and so are kept exactly.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.models.backend import Floats
from latticemt.models.cpu.code_tiles import RUN_INPUTS, TOKENS
from latticemt.models.cpu.simd import FAST_INT8, PANEL
from latticemt.models.cpu.weights import BIAS, SCALE, Packed, Packer

BLOCK = 8 * TOKENS
"""The tokens that are estimated at a time. The vocabulary is padded to whole blocks."""
COMPONENTS = 4
SIZE, OFFSET = COMPONENTS, COMPONENTS + 1
"""The rows of `CodedHead.factors` after the components: what a sign counts for, and the bias."""
_LEAST_OUTPUTS = 8192
"""A smaller output layer is computed in full."""
_AT_ONCE = 16 * BLOCK
_FLATTEST = 0.01
"""No direction is whitened as if it had less than this share of the median variance."""


class CodedHead(NamedTuple):
    """An output layer's weights, token by token, with their sign codes."""

    weights: NDArray[np.int8]
    columns: Floats
    """As in `Packed`."""
    inputs: int
    directions: Floats
    """The principal components, and then the mean."""
    rotation: Packed
    """Takes a state to the space of the signs."""
    codes: NDArray[np.uint8]
    """For each `TOKENS` tokens and each eight signs, a byte a token."""
    factors: Floats
    """For each block, rows with a number for each token."""


def is_worth_coding(head: Packed) -> bool:
    is_large = head.outputs >= _LEAST_OUTPUTS and head.inputs >= RUN_INPUTS
    return FAST_INT8 and head.panels.dtype == np.int8 and is_large


def _by_token(head: Packed, depth: int) -> NDArray[np.int8]:
    rows = head.panels.reshape(len(head.panels), -1, PANEL, 4).swapaxes(1, 2)
    rows = rows.reshape(len(head.panels) * PANEL, -1)[: head.outputs]
    return np.pad(rows, ((0, 0), (0, depth - rows.shape[1])))


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Read-only, as when it is mapped, so that kernels compile once."""
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array


def coded_head(head: Packed) -> CodedHead:
    """The same weights as `head` has, with codes."""
    depth, padded = -(-head.inputs // RUN_INPUTS) * RUN_INPUTS, -(-head.outputs // BLOCK) * BLOCK
    weights, scales = _by_token(head, depth), head.columns[SCALE]

    def parts(mean: Any = 0) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, head.outputs, _AT_ONCE):
            part = slice(start, min(start + _AT_ONCE, head.outputs))
            yield part, weights[part, : head.inputs] * scales[part, None] - mean

    mean = sum(each.sum(0) for _, each in parts()) / np.float32(head.outputs)
    variances, axes = np.linalg.eigh(sum((each.T @ each).astype(float) for _, each in parts(mean)))
    variances = np.maximum(variances / head.outputs, 1e-30)
    components, others = axes[:, -COMPONENTS:].astype(np.float32), axes[:, :-COMPONENTS]
    deviations = np.sqrt(np.maximum(variances[:-COMPONENTS], _FLATTEST * np.median(variances)))
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((depth, len(deviations))))[0].T
    whitening = (others / deviations @ turn).astype(np.float32)

    codes, factors = np.zeros((padded, depth // 8), np.uint8), np.zeros((padded, OFFSET + 1), np.float32)
    for part, centred in parts(mean):
        white = centred @ whitening
        codes[part] = np.packbits(white > 0, axis=1, bitorder="little")
        factors[part, :COMPONENTS] = centred @ components
        factors[part, SIZE] = np.square(white).sum(1) / np.maximum(abs(white).sum(1), 1e-30)
    factors[:, OFFSET] = np.pad(head.columns[BIAS], (0, padded - head.outputs), constant_values=-1e30)

    def widened(rows: Any) -> Floats:
        return np.pad(rows, ((0, 0), (0, depth - head.inputs))).astype(np.float32)

    return CodedHead(
        _frozen(weights),
        head.columns,
        head.inputs,
        _frozen(widened(np.vstack([components.T, mean]))),
        Packer("int8").pack(widened((others * deviations @ turn).T), None),
        _frozen(codes.reshape(-1, TOKENS, depth // 8).swapaxes(1, 2).reshape(padded // TOKENS, -1)),
        _frozen(factors.reshape(-1, BLOCK, OFFSET + 1).swapaxes(1, 2)),
    )
