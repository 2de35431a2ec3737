"""The innermost loops of a coded output layer: sums of sign codes by table lookups, and single products.

A row has a table for each four inputs, with their sum under each of the 16 choices of signs. One byte
shuffle then adds four inputs for `TOKENS` tokens, as in FastScan (André and others, 2015).
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from latticemt.models.cpu.simd import FLOATS, I8, I16, I64, INTS, LANES, Emitter
from latticemt.models.cpu.tiles import rows_of

TOKENS = 32
ROWS = 8
"""The rows that share one reading of the codes."""
TABLE, WORD = 16, 64
"""The entries of a table, and the tokens that have a bit each in one mask."""
RUN_INPUTS = 128
"""So many inputs are summed in 8 bits, which their tables must be scaled for."""

_BYTES, _SHORTS, _PAIRS = (ir.VectorType(*each) for each in ((I8, TOKENS), (I16, TOKENS), (I16, TOKENS // 2)))
_TWICE = ir.VectorType(ir.IntType(32), TOKENS)([*range(TABLE)] * 2)


def _look_up(emit: Emitter, codes: Any, tables: Any, sums: list[Any]) -> None:
    """Add one byte of each token's code, by its two tables, to each row's `sums`."""
    builder, both = emit.builder, emit.load(codes, _BYTES)
    upper = builder.bitcast(builder.lshr(builder.bitcast(both, _PAIRS), _PAIRS([4] * (TOKENS // 2))), _BYTES)
    halves = [builder.and_(each, _BYTES([TABLE - 1] * TOKENS)) for each in (both, upper)]
    for row, total in enumerate(sums):
        value = builder.load(total)
        for half, signs in enumerate(halves):
            table = emit.load(emit.at(tables, half * ROWS + row, TABLE), ir.VectorType(I8, TABLE))
            table = builder.shuffle_vector(table, table, _TWICE)
            value = builder.add(value, emit.call("llvm.x86.avx2.pshuf.b", _BYTES, table, signs))
        builder.store(value, total)


@intrinsic  # type: ignore[untyped-decorator]
def code_tile(_: Any, tables: Any, count: Any, codes: Any, tile: Any, out: Any, column: Any) -> Any:
    """Set `out[:count, column : column + TOKENS]` to the sums of `codes[tile]`, by `tables[group, row]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit, (_, count, _, tile, _, column) = Emitter(builder), arguments
        (first_table, _), (first_code, code_bytes), (outputs, stride) = (
            rows_of(context, emit, signature.args[at], arguments[at], first)
            for at, first in ((0, I64(0)), (2, tile), (4, I64(0)))
        )
        steps, done = RUN_INPUTS // 8, builder.append_basic_block("done")
        runs = builder.udiv(code_bytes, I64(steps * TOKENS))
        switch = builder.switch(count, done)
        for height in range(1, ROWS + 1):
            block = builder.append_basic_block(f"rows{height}")
            switch.add_case(I64(height), block)
            builder.position_at_end(block)
            totals = [emit.at(emit.at(outputs, stride, row), column, 2) for row in range(height)]
            for total in totals:
                emit.store(_SHORTS(None), total)
            with cgutils.for_range(builder, runs) as run:
                sums = [cgutils.alloca_once_value(builder, _BYTES(None)) for _ in totals]
                with cgutils.for_range(builder, I64(steps)) as step:
                    byte = builder.add(builder.mul(run.index, I64(steps)), step.index)
                    own = emit.at(first_table, byte, 2 * ROWS * TABLE)
                    _look_up(emit, emit.at(first_code, byte, TOKENS), own, sums)
                for total, part in zip(totals, sums, strict=True):
                    widened = builder.sext(builder.load(part), _SHORTS)
                    emit.store(builder.add(emit.load(total, _SHORTS), widened), total)
            builder.branch(done)
        builder.position_at_end(done)

    index = types.int64
    return types.void(tables, index, codes, index, out, index), generate


@intrinsic  # type: ignore[untyped-decorator]
def dot(_: Any, values: Any, row: Any, weights: Any, token: Any) -> Any:
    """The product of the bytes `values[row]` and `weights[token]`, whose length is a whole number of runs."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit, width = Emitter(builder), 4 * LANES
        (left, size), (right, _) = (
            rows_of(context, emit, signature.args[at], arguments[at], arguments[at + 1]) for at in (0, 2)
        )
        totals = [cgutils.alloca_once_value(builder, INTS(None)) for _ in range(RUN_INPUTS // width)]
        with cgutils.for_range(builder, builder.udiv(size, I64(RUN_INPUTS))) as run:
            for at, total in enumerate(totals):
                operands = (
                    emit.load(emit.at(emit.at(each, run.index, RUN_INPUTS), at, width), INTS)
                    for each in (left, right)
                )
                builder.store(emit.add_byte_products(builder.load(total), *operands), total)
        lanes = builder.load(totals[0])
        for total in totals[1:]:
            lanes = builder.add(lanes, builder.load(total))
        total = emit.call(f"llvm.vector.reduce.add.v{LANES}i32", INTS.element, lanes)
        return builder.sitofp(total, FLOATS.element)

    return types.float32(values, types.int64, weights, types.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def reaching(_: Any, values: Any, word: Any, least: Any) -> Any:
    """A bit for each of the `word`-th `WORD` of `values`, which is set if that is at least `least`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        emit, kind = Emitter(builder), ir.VectorType(FLOATS.element, WORD)
        first, _ = rows_of(context, emit, values, arguments[0], builder.mul(arguments[1], I64(WORD)))
        limit = builder.insert_element(kind(ir.Undefined), arguments[2], INTS.element(0))
        limits = builder.shuffle_vector(limit, limit, ir.VectorType(INTS.element, WORD)(None))
        return builder.bitcast(builder.fcmp_ordered(">=", emit.load(first, kind), limits), I64)

    return types.uint64(values, types.int64, types.float32), generate
