"""The kernels of this package behind the `Backend` interface."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from latticemt.models.backend import (
    Activation,
    BlockTable,
    Floats,
    Heads,
    Ints,
    Norm,
    OutputQuery,
    OutputScores,
    Rotary,
    spread_parts,
)
from latticemt.models.cpu import layers, products, screening
from latticemt.models.cpu.sign_codes import CodedHead
from latticemt.models.cpu.simd import FAST_INT8, LANES, PANEL
from latticemt.models.cpu.spreading import Spread, spread
from latticemt.models.cpu.weights import SCALE, Packed, Packer, unpack

USUAL_DTYPE = "int8" if FAST_INT8 else "float32"

_NO_BIAS = np.empty(0, np.float32)
_NO_TABLE = np.empty((0, 0), np.float32)
_NO_BIAS.flags.writeable = _NO_TABLE.flags.writeable = False  # like mapped weights, so kernels compile once


class CpuBackend:
    """A `Backend` of numba kernels, whose weights and products are in `dtype`.

    Activations are always float32. The KV cache is bfloat16, except with `float32`.
    """

    # Below this, a pass waits for its weights to come from memory.
    spare_rows = 10 if LANES == 16 else 6
    batch_rows = 128
    out_of_memory: type[Exception] = MemoryError

    def __init__(self, dtype: str, threads: int) -> None:
        self._packer = Packer(dtype)
        self._values = np.uint8 if dtype == "int8" else np.float32
        self._cache_dtype = np.float32 if dtype == "float32" else np.uint16
        self.threads = min(threads, numba.config.NUMBA_NUM_THREADS)

    def device_bytes(self) -> int:
        return 0

    def array(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.array(values, order="C")

    def matrix(self, weight: Floats, bias: Floats | None, has_outliers: bool = False) -> Packed | Spread:
        if has_outliers and self._values is np.uint8:
            parts = spread_parts(weight.shape[1])
            return Spread(self._packer.pack(spread(weight, parts, 1 / parts), bias), parts)
        return self._packer.pack(weight, bias)

    def new_kv_cache(self, slots: int, width: int) -> NDArray[Any]:
        return np.empty((slots, width), self._cache_dtype)

    def store(self, kv_cache: Floats, slots: Ints, x: Floats) -> None:
        layers.store(kv_cache, slots, x)

    def embed(self, table: Packed | CodedHead, tokens: Ints) -> Floats:
        if isinstance(table, CodedHead):
            return table.weights[tokens, : table.inputs] * table.columns[SCALE, tokens, None]
        return unpack(table.panels, table.columns, tokens, table.inputs)

    def norm(self, x: Floats, norm: Norm) -> Floats:
        return layers.norm(x, norm.weight, _NO_BIAS if norm.bias is None else norm.bias, norm.epsilon)

    def linear(
        self,
        x: Floats,
        matrix: Packed | Spread,
        activation: Activation = Activation.NONE,
        onto: Floats | None = None,
    ) -> Floats:
        if isinstance(matrix, Spread):
            x, matrix = spread(x, matrix.parts, 1.0), matrix.packed
        out = np.empty((len(x), matrix.outputs), np.float32) if onto is None else onto
        arguments = (*self._operands(x, matrix), int(activation), onto is not None, out)
        self._run_kernel(products.linear, products.linear_on_threads, arguments)
        return out

    def rotate(self, x: Floats, positions: Ints, heads: Heads, rotary: Rotary) -> None:
        gains, epsilon = (rotary.norm.weight, rotary.norm.epsilon) if rotary.norm else (_NO_TABLE, 0.0)
        layers.rotate(x, positions, rotary.table, heads.queries + heads.kv, gains, epsilon, rotary.norm_first)

    def attend(
        self, x: Floats, kv_cache: Floats, blocks: BlockTable, heads: Heads, bias: Floats | None
    ) -> Floats:
        kernel = layers.attention(heads.queries, heads.kv, heads.size)
        return kernel(x, kv_cache, *blocks, _NO_TABLE if bias is None else bias, heads.window, heads.cap)

    def output_layer(
        self, x: Floats, head: Packed | CodedHead, allowed: NDArray[np.bool_], query: OutputQuery
    ) -> OutputScores:
        if isinstance(head, CodedHead):
            return self._screened(x, head, allowed, query)
        operands = self._operands(x, head)
        sums = np.empty((query.normalized, -(-head.outputs // products.BLOCK), 2), np.float32)
        shape = (query.ranked, self.threads, query.top)
        tokens, top = np.zeros(shape, np.int32), np.full(shape, products.LOWEST)
        if query.normalized:
            self._run_kernel(
                products.scan_logits,
                products.scan_logits_on_threads,
                (*operands, allowed, sums, tokens, top, query.cap),
            )
        tokens, top = (part.reshape(query.ranked, self.threads * query.top) for part in (tokens, top))
        if self.threads > 1 and query.ranked:
            order = np.argsort(-top, kind="stable")[:, : query.top]
            tokens, top = np.take_along_axis(tokens, order, 1), np.take_along_axis(top, order, 1)
        logits = products.logits(*operands, query.rows, query.tokens)
        if query.cap:
            products.soft_cap(logits, query.cap)
        return OutputScores(logits, products.log_sums(sums), tokens, top)

    def _screened(
        self, x: Floats, head: CodedHead, allowed: NDArray[np.bool_], query: OutputQuery
    ) -> OutputScores:
        values, ranges, *_ = self._operands(x, head.rotation)
        log_sums, shape = np.empty(query.normalized, np.float32), (query.ranked, query.top)
        tokens, top = np.zeros(shape, np.int32), np.full(shape, products.LOWEST)
        if query.normalized:
            rotated = self.linear(x[: query.normalized], head.rotation)
            arrays = head.weights, head.columns, head.directions, head.codes, head.factors
            arguments = (values, ranges, rotated, *arrays, allowed, query.exhaustive, log_sums, tokens, top)
            self._run_kernel(screening.scan_logits, screening.scan_logits_on_threads, arguments)
        logits = screening.logits(values, ranges, head.weights, head.columns, query.rows, query.tokens)
        # A token that the screen has missed must not be more than certain.
        ceilings = np.append(log_sums, np.full(len(x) - len(log_sums), np.inf, np.float32))
        return OutputScores(np.minimum(logits, ceilings[query.rows]), log_sums, tokens, top)

    def _operands(self, x: Floats, matrix: Packed) -> tuple[NDArray[Any], Floats, NDArray[Any], Floats]:
        values = np.empty((len(x), matrix.panels.shape[1] // PANEL), self._values)
        return values, products.quantize(x, values), matrix.panels, matrix.columns

    def _run_kernel(
        self, alone: Callable[..., None], on_threads: Callable[..., None], arguments: tuple[Any, ...]
    ) -> None:
        if self.threads == 1:
            alone(*arguments, 0, 1)
        else:
            numba.set_num_threads(self.threads)
            on_threads(arguments, self.threads)
