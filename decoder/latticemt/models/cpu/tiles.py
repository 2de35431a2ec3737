"""The innermost blocks of every matrix product.

`tile` is up to `TILE_ROWS` rows of activations times one *panel* of weights. A panel is `PANEL` output
columns, stored so that the product reads it from start to end:

    float32, bfloat16   [depth, PANEL]
    int8                [depth / 4, PANEL, 4]

Each output is summed in one fixed order whatever the number of rows, so a row's result never
depends on its batch mates. `sparse_tile` leaves out zeros, and gives the very same sums.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from latticemt.models.cpu.simd import (
    DEPTH_STEP,
    F32,
    FAST_INT8,
    FLOATS,
    I8,
    I32,
    I64,
    INTS,
    LANES,
    LINE,
    PANEL,
    RUN,
    TILE_ROWS,
    VECTORS,
    VNNI,
    Emitter,
)

_Cells = list[tuple[int, int]]


def rows_of(context: Any, emit: Emitter, kind: Any, value: Any, first: Any) -> tuple[Any, Any]:
    """The address of an array's row `first`, and the bytes of a row."""
    builder, array = emit.builder, context.make_array(kind)(context, emit.builder, value)
    stride = builder.extract_value(array.strides, 0)
    return emit.at(builder.bitcast(array.data, I8.as_pointer()), builder.mul(first, stride)), stride


def _store_total(emit: Emitter, total: Any, address: Any) -> None:
    value = emit.builder.load(total)
    emit.store(emit.builder.sitofp(value, FLOATS) if value.type == INTS else value, address)


def _float_step(
    emit: Emitter, cells: _Cells, rows: list[Any], panel: Any, totals: list[Any], weight: Any
) -> None:
    size = weight.bitwidth // 8 * LANES
    sums = [emit.builder.load(total) for total in totals]
    for k in range(DEPTH_STEP):
        columns = [
            emit.floats(emit.at(panel, VECTORS * k + vector, size), weight) for vector in range(VECTORS)
        ]
        values = [emit.splat(emit.load(emit.at(row, k, 4), F32)) for row in rows]
        for i, (row, vector) in enumerate(cells):
            sums[i] = emit.add_float_products(sums[i], values[row], columns[vector])
    for value, total in zip(sums, totals, strict=True):
        emit.builder.store(value, total)


def _byte_step(emit: Emitter, cells: _Cells, rows: list[Any], panel: Any, totals: list[Any], _: Any) -> None:
    builder = emit.builder
    shorts: dict[int, Any] = {}
    for group in range(RUN):
        columns = [
            emit.load(emit.at(panel, VECTORS * group + vector, 4 * LANES), INTS) for vector in range(VECTORS)
        ]
        for i, (row, vector) in enumerate(cells):
            if vector == 0:
                values = emit.splat(emit.load(emit.at(rows[row], group, 4), I32))
            if VNNI or not FAST_INT8:
                builder.store(
                    emit.add_byte_products(builder.load(totals[i]), values, columns[vector]), totals[i]
                )
                continue
            pairs = emit.byte_pairs(values, columns[vector])
            shorts[i] = emit.pinned(builder.add(shorts[i], pairs)) if group else pairs
    for i, value in shorts.items():
        builder.store(emit.add_shorts(builder.load(totals[i]), value), totals[i])


@intrinsic  # type: ignore[untyped-decorator]
def tile(
    _: Any, x: Any, row: Any, count: Any, panels: Any, panel: Any, out: Any, column: Any, share: Any
) -> Any:
    """Set `out[row : row + count, column : column + PANEL]` to those rows of `x` times `panels[panel]`.

    `share` is this tile's index and the number of tiles. Between them, they fetch the next panel from memory.
    """
    weight = panels.dtype
    step: Callable[..., None] = _byte_step if weight == types.int8 else _float_step
    total_type = INTS if weight == types.int8 else FLOATS
    step_bytes = DEPTH_STEP * PANEL * weight.bitwidth // 8

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit = Emitter(builder)
        _, row, count, _, panel, _, column, share = arguments

        (inputs, input_stride), (weights, panel_bytes), (outputs, output_stride) = (
            rows_of(context, emit, signature.args[at], arguments[at], first)
            for at, first in ((0, row), (3, panel), (5, row))
        )
        steps = builder.udiv(panel_bytes, I64(step_bytes))
        part, parts = cgutils.unpack_tuple(builder, share)
        lines = builder.udiv(builder.add(I64(step_bytes // LINE - 1), parts), parts)
        skipped = builder.mul(part, lines)
        lines = builder.select(builder.icmp_unsigned("<", skipped, I64(step_bytes // LINE)), lines, I64(0))
        upcoming = emit.at(emit.at(weights, panel_bytes), builder.mul(skipped, steps), LINE)

        done = builder.append_basic_block("done")
        switch = builder.switch(count, done)
        for height in range(1, TILE_ROWS + 1):
            block = builder.append_basic_block(f"rows{height}")
            switch.add_case(I64(height), block)
            builder.position_at_end(block)
            cells = [(r, vector) for r in range(height) for vector in range(VECTORS)]
            totals = [cgutils.alloca_once_value(builder, total_type(None)) for _ in cells]
            with cgutils.for_range(builder, steps) as loop:
                with cgutils.for_range(builder, lines) as line:
                    emit.prefetch(
                        emit.at(upcoming, builder.add(builder.mul(loop.index, lines), line.index), LINE)
                    )
                first = emit.at(inputs, loop.index, DEPTH_STEP * x.dtype.bitwidth // 8)
                rows = [emit.at(first, input_stride, r) for r in range(height)]
                step(emit, cells, rows, emit.at(weights, loop.index, step_bytes), totals, weight)
            for (r, vector), total in zip(cells, totals, strict=True):
                address = emit.at(emit.at(emit.at(outputs, output_stride, r), column, 4), vector, 4 * LANES)
                _store_total(emit, total, address)
            builder.branch(done)
        builder.position_at_end(done)

    index = types.int64
    return types.void(x, index, index, panels, index, out, index, share), generate


@intrinsic  # type: ignore[untyped-decorator]
def sparse_tile(
    _: Any,
    x: Any,
    row: Any,
    used: Any,
    count: Any,
    panels: Any,
    panel: Any,
    out: Any,
    column: Any,
    ahead: Any,
) -> Any:
    """`tile` for one row. `used[row, :count]` lists its groups of four bytes that are not zero.

    It fetches the next panel from memory, from the byte `ahead` on.
    """
    weight = panels.dtype
    is_int8, vector_bytes = weight == types.int8, LANES * (2 if weight.bitwidth == 16 else 4)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit, (_, row, _, count, _, panel, _, column, ahead) = Emitter(builder), arguments
        (inputs, _), (groups, _), (weights, panel_bytes), (outputs, _) = (
            rows_of(context, emit, signature.args[at], arguments[at], first)
            for at, first in ((0, row), (2, row), (4, panel), (6, row))
        )
        upcoming = emit.at(weights, builder.add(panel_bytes, ahead))
        totals = [
            cgutils.alloca_once_value(builder, (INTS if is_int8 else FLOATS)(None)) for _ in range(VECTORS)
        ]
        with cgutils.for_range(builder, count) as loop:
            emit.prefetch(emit.at(upcoming, loop.index, LINE))
            group = builder.zext(emit.load(emit.at(groups, loop.index, 4), I32), I64)
            values = emit.splat(emit.load(emit.at(inputs, group, 4), I32 if is_int8 else F32))
            for vector, total in enumerate(totals):
                address = emit.at(emit.at(weights, group, VECTORS * vector_bytes), vector, vector_bytes)
                new = (
                    emit.add_byte_products(builder.load(total), values, emit.load(address, INTS))
                    if is_int8
                    else emit.add_float_products(builder.load(total), values, emit.floats(address, weight))
                )
                builder.store(new, total)
        for vector, total in enumerate(totals):
            _store_total(emit, total, emit.at(emit.at(outputs, column, 4), vector, 4 * LANES))

    index = types.int64
    return types.void(x, index, used, index, panels, index, out, index, index), generate
