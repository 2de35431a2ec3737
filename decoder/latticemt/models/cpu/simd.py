"""Vector code that numba's loops cannot express, written as LLVM instructions.

The centre is `tile`, the innermost block of every matrix product: up to `TILE_ROWS` rows of
activations times one *panel* of weights. A panel is `PANEL` output columns, stored so that the
product reads it from start to end:

    float32, bfloat16   [depth, PANEL]
    int8                [depth / 4, PANEL, 4]

Each output is summed in one fixed order whatever the number of rows, so a row's result never
depends on its batch mates.

numba's cache does not notice changes to this file: after an edit, delete `__pycache__` beside it.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

_FEATURES = {
    name[1:] for name in (numba.config.CPU_FEATURES or get_host_cpu_features()).split(",") if "+" in name
}
VNNI = bool(_FEATURES & {"avx512vnni", "avxvnni"})
FAST_INT8 = "avx2" in _FEATURES
LANES = 16 if "avx512vnni" in _FEATURES else 8
# A tile's sums must fit the vector registers: 32 with AVX-512, else 16.
TILE_ROWS, _VECTORS = (5, 4) if LANES == 16 else (6, 2)
PANEL = _VECTORS * LANES

# Without VNNI, products of bytes are first summed in 16 bits. Widening those sums costs as much as
# the products, so it is done only once in RUN groups of four weights. `weights.py` scales each
# column so that no such sum can overflow.
RUN = 4
DEPTH_STEP = 4 * RUN

_LINE = 64
_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_F32 = ir.FloatType()
_FLOATS, _INTS = ir.VectorType(_F32, LANES), ir.VectorType(_I32, LANES)
_SHORTS, _BYTES = ir.VectorType(_I16, 2 * LANES), ir.VectorType(_I8, 4 * LANES)


class _Emitter:
    """Instructions over byte addresses."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, signature, name), arguments
        )

    def at(self, address: Any, offset: Any, times: int = 1) -> Any:
        step = _I64(offset * times) if isinstance(offset, int) else self.builder.mul(offset, _I64(times))
        return self.builder.gep(address, [step], source_etype=_I8)

    def load(self, address: Any, kind: Any) -> Any:
        return self.builder.load(self.builder.bitcast(address, kind.as_pointer()), align=1, typ=kind)

    def store(self, value: Any, address: Any) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=1)

    def splat(self, value: Any) -> Any:
        vector = ir.VectorType(value.type, LANES)(ir.Undefined)
        return self.builder.shuffle_vector(
            self.builder.insert_element(vector, value, _I32(0)), vector, _INTS(None)
        )

    def prefetch(self, address: Any) -> None:
        self.call("llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(2), _I32(1))

    def pinned(self, value: Any) -> Any:
        """`value`, hidden from the compiler, which would reorder sums into more registers than there are."""
        return self.builder.asm(
            ir.FunctionType(value.type, [value.type]), "", "=x,0", [value], side_effect=False
        )

    def floats(self, address: Any, weight: Any) -> Any:
        if weight == types.float32:
            return self.load(address, _FLOATS)
        widened = self.builder.zext(self.load(address, ir.VectorType(_I16, LANES)), _INTS)
        return self.builder.bitcast(self.builder.shl(widened, _INTS([16] * LANES)), _FLOATS)

    def add_byte_products(self, total: Any, unsigned: Any, signed: Any) -> Any:
        """Add four products of bytes to each 32-bit lane of `total`."""
        builder = self.builder
        if VNNI:
            return self.call(f"llvm.x86.avx512.vpdpbusd.{32 * LANES}", _INTS, total, unsigned, signed)
        wide = ir.VectorType(_I32, 4 * LANES)
        products = builder.mul(
            builder.zext(builder.bitcast(unsigned, _BYTES), wide),
            builder.sext(builder.bitcast(signed, _BYTES), wide),
        )
        for first in range(4):
            lanes = _INTS(list(range(first, 4 * LANES, 4)))
            total = builder.add(total, builder.shuffle_vector(products, products, lanes))
        return total


def _extreme(name: str) -> Any:
    """numba's own `max` and `min` compare and select, which keeps a loop over them from using vectors."""

    def typed(_: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _Emitter(builder).call(f"llvm.{name}.f32", _F32, *arguments)

        return types.float32(types.float32, types.float32), generate

    return intrinsic(typed)


larger, smaller = _extreme("maxnum"), _extreme("minnum")


@intrinsic  # type: ignore[untyped-decorator]
def widen(_: Any, stored: Any) -> Any:
    """A float32 as it is, or the float32 whose upper half is the 16 bits `stored`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if stored == types.float32:
            return arguments[0]
        return builder.bitcast(builder.shl(builder.zext(arguments[0], _I32), _I32(16)), _F32)

    return types.float32(stored), generate


@intrinsic  # type: ignore[untyped-decorator]
def narrow(_: Any, value: Any, like: Any) -> Any:
    """A float32 as the array `like` stores it: as it is, or as bfloat16, rounded to nearest even."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if like.dtype == types.float32:
            return arguments[0]
        bits = builder.bitcast(arguments[0], _I32)
        half = builder.add(_I32(0x7FFF), builder.and_(builder.lshr(bits, _I32(16)), _I32(1)))
        return builder.trunc(builder.lshr(builder.add(bits, half), _I32(16)), _I16)

    return like.dtype(types.float32, like), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to fetch `matrix[row, column]` from memory."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(matrix)(context, builder, arguments[0])
        _Emitter(builder).prefetch(cgutils.get_item_pointer(context, builder, matrix, array, arguments[1:]))

    return types.void(matrix, types.int64, types.int64), generate


_Cells = list[tuple[int, int]]


def _float_step(
    emit: _Emitter, cells: _Cells, rows: list[Any], panel: Any, totals: list[Any], weight: Any
) -> None:
    size = weight.bitwidth // 8 * LANES
    sums = [emit.builder.load(total) for total in totals]
    for k in range(DEPTH_STEP):
        columns = [
            emit.floats(emit.at(panel, _VECTORS * k + vector, size), weight) for vector in range(_VECTORS)
        ]
        values = [emit.splat(emit.load(emit.at(row, k, 4), _F32)) for row in rows]
        for i, (row, vector) in enumerate(cells):
            sums[i] = emit.call(f"llvm.fma.v{LANES}f32", _FLOATS, values[row], columns[vector], sums[i])
    for value, total in zip(sums, totals, strict=True):
        emit.builder.store(value, total)


def _byte_step(emit: _Emitter, cells: _Cells, rows: list[Any], panel: Any, totals: list[Any], _: Any) -> None:
    builder = emit.builder
    shorts: dict[int, Any] = {}
    for group in range(RUN):
        columns = [
            emit.load(emit.at(panel, _VECTORS * group + vector, 4 * LANES), _INTS)
            for vector in range(_VECTORS)
        ]
        for i, (row, vector) in enumerate(cells):
            if vector == 0:
                values = emit.splat(emit.load(emit.at(rows[row], group, 4), _I32))
            if VNNI or not FAST_INT8:
                builder.store(
                    emit.add_byte_products(builder.load(totals[i]), values, columns[vector]), totals[i]
                )
                continue
            operands = (builder.bitcast(each, _BYTES) for each in (values, columns[vector]))
            pairs = emit.call("llvm.x86.avx2.pmadd.ub.sw", _SHORTS, *operands)
            shorts[i] = emit.pinned(builder.add(shorts[i], pairs)) if group else pairs
    for i, value in shorts.items():
        widened = emit.call("llvm.x86.avx2.pmadd.wd", _INTS, value, _SHORTS([1] * 2 * LANES))
        builder.store(builder.add(builder.load(totals[i]), widened), totals[i])


@intrinsic  # type: ignore[untyped-decorator]
def tile(
    _: Any, x: Any, row: Any, count: Any, panels: Any, panel: Any, out: Any, column: Any, share: Any
) -> Any:
    """Set `out[row : row + count, column : column + PANEL]` to those rows of `x` times `panels[panel]`.

    `share` is this tile's index and the number of tiles. Between them, they fetch the next panel from memory.
    """
    weight = panels.dtype
    step: Callable[..., None] = _byte_step if weight == types.int8 else _float_step
    total_type = _INTS if weight == types.int8 else _FLOATS
    step_bytes = DEPTH_STEP * PANEL * weight.bitwidth // 8

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit = _Emitter(builder)
        _, row, count, _, panel, _, column, share = arguments

        def rows_of(argument: int, first: Any) -> tuple[Any, Any, Any]:
            array = context.make_array(signature.args[argument])(context, builder, arguments[argument])
            stride = builder.extract_value(array.strides, 0)
            return (
                emit.at(builder.bitcast(array.data, _I8.as_pointer()), builder.mul(first, stride)),
                stride,
                array,
            )

        inputs, input_stride, _ = rows_of(0, row)
        weights, panel_bytes, _ = rows_of(3, panel)
        outputs, output_stride, _ = rows_of(5, row)
        steps = builder.udiv(panel_bytes, _I64(step_bytes))
        part, parts = cgutils.unpack_tuple(builder, share)
        lines = builder.udiv(builder.add(_I64(step_bytes // _LINE - 1), parts), parts)
        skipped = builder.mul(part, lines)
        lines = builder.select(builder.icmp_unsigned("<", skipped, _I64(step_bytes // _LINE)), lines, _I64(0))
        upcoming = emit.at(emit.at(weights, panel_bytes), builder.mul(skipped, steps), _LINE)

        done = builder.append_basic_block("done")
        switch = builder.switch(count, done)
        for height in range(1, TILE_ROWS + 1):
            block = builder.append_basic_block(f"rows{height}")
            switch.add_case(_I64(height), block)
            builder.position_at_end(block)
            cells = [(r, vector) for r in range(height) for vector in range(_VECTORS)]
            totals = [cgutils.alloca_once_value(builder, total_type(None)) for _ in cells]
            with cgutils.for_range(builder, steps) as loop:
                with cgutils.for_range(builder, lines) as line:
                    emit.prefetch(
                        emit.at(upcoming, builder.add(builder.mul(loop.index, lines), line.index), _LINE)
                    )
                first = emit.at(inputs, loop.index, DEPTH_STEP * x.dtype.bitwidth // 8)
                rows = [emit.at(first, input_stride, r) for r in range(height)]
                step(emit, cells, rows, emit.at(weights, loop.index, step_bytes), totals, weight)
            for (r, vector), total in zip(cells, totals, strict=True):
                value = builder.load(total)
                address = emit.at(emit.at(emit.at(outputs, output_stride, r), column, 4), vector, 4 * LANES)
                emit.store(builder.sitofp(value, _FLOATS) if weight == types.int8 else value, address)
            builder.branch(done)
        builder.position_at_end(done)

    index = types.int64
    return types.void(x, index, index, panels, index, out, index, share), generate
