"""The innermost loops of attention: one head of one row, over its keys or its values.

The head's query or result stays in registers. The slots lie anywhere in the KV cache, so the processor cannot
guess what comes next, and each loop fetches what a later one reads.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from latticemt.models.cpu.simd import F32, I16, I32, I64, LINE, Emitter
from latticemt.models.cpu.tiles import rows_of

type _Loop = tuple[Callable[[list[Any], Any], None], Callable[[], None]]

_FAST = ("reassoc", "contract")


class _Head(NamedTuple):
    """The layout of a head's numbers in vectors. Those in bfloat16 are widened in pairs, with no shuffle."""

    emit: Emitter
    size: int
    is_float32: bool

    @property
    def places(self) -> list[list[int]]:
        """For each vector, the numbers that it has."""
        parts = 1 if self.is_float32 or self.size % 2 else 2
        return [list(range(first, self.size, parts)) for first in range(parts)]

    def vector(self, element: Any = F32) -> Any:
        return ir.VectorType(element, len(self.places[0]))

    def shuffled(self, first: Any, second: Any, places: list[int]) -> Any:
        return self.emit.builder.shuffle_vector(first, second, ir.VectorType(I32, len(places))(places))

    def load(self, address: Any) -> list[Any]:
        builder, ints, count = self.emit.builder, self.vector(I32), len(self.places[0])
        if self.is_float32:
            return [self.emit.load(address, self.vector())]
        if len(self.places) == 1:
            parts = [
                builder.shl(builder.zext(self.emit.load(address, self.vector(I16)), ints), ints([16] * count))
            ]
        else:
            pairs = self.emit.load(address, ints)
            parts = [builder.shl(pairs, ints([16] * count)), builder.and_(pairs, ints([-1 << 16] * count))]
        return [builder.bitcast(each, self.vector()) for each in parts]


def _over_slots(
    body: Callable[[_Head, Any], _Loop],
) -> Any:
    """An intrinsic that loops over a head's place in some slots. `body` gives its step and its ending."""

    def typed(
        _: Any, own: Any, place: Any, size: Any, cache: Any, slots: Any, columns: Any, later: Any, scores: Any
    ) -> Any:
        if not isinstance(size, types.IntegerLiteral):
            return None

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            emit, width = Emitter(builder), cache.dtype.bitwidth // 8
            head = _Head(emit, size.literal_value, cache.dtype == types.float32)
            row, number = cgutils.unpack_tuple(builder, arguments[1])
            (vector, _), (first, stride), (read, _), (fetched, _), (score, step) = (
                rows_of(context, emit, signature.args[at], arguments[at], I64(0) if at else row)
                for at in (0, 3, 4, 6, 7)
            )
            vector, score = emit.at(vector, number, 4 * head.size), emit.at(score, number, 4)
            column, later_column = (
                emit.at(first, each, width) for each in cgutils.unpack_tuple(builder, arguments[5])
            )
            count = builder.extract_value(context.make_array(slots)(context, builder, arguments[4]).shape, 0)
            each_slot, finish = body(head, vector)
            with cgutils.for_range(builder, count) as loop:
                here, there = (
                    builder.mul(builder.zext(emit.load(emit.at(each, loop.index, 4), I32), I64), stride)
                    for each in (read, fetched)
                )
                for offset in range(0, head.size * width, LINE):
                    emit.prefetch(emit.at(emit.at(later_column, there), offset))
                each_slot(head.load(emit.at(column, here)), emit.at(score, builder.mul(loop.index, step)))
            finish()

        pair = types.UniTuple(types.int64, 2)
        return types.void(own, pair, size, cache, slots, pair, later, scores), generate

    return intrinsic(prefer_literal=True)(typed)


def _scoring(head: _Head, query: Any) -> _Loop:
    emit, builder = head.emit, head.emit.builder
    whole = emit.load(query, ir.VectorType(F32, head.size))
    queries = [head.shuffled(whole, whole, each) for each in head.places]

    def step(keys: list[Any], score: Any) -> None:
        products = [builder.fmul(*pair, flags=_FAST) for pair in zip(queries, keys, strict=True)]
        summed = products[0] if len(products) == 1 else builder.fadd(*products, flags=_FAST)
        total = emit.call(f"llvm.vector.reduce.fadd.v{summed.type.count}f32", F32, F32(-0.0), summed)
        total.fastmath.add("reassoc")
        emit.store(total, score)

    return step, lambda: None


def _mixing(head: _Head, out: Any) -> _Loop:
    emit, builder, kind = head.emit, head.emit.builder, head.vector()
    totals = [cgutils.alloca_once_value(builder, kind(None)) for _ in head.places]

    def step(values: list[Any], score: Any) -> None:
        weight = builder.insert_element(kind(ir.Undefined), emit.load(score, F32), I32(0))
        weights = head.shuffled(weight, weight, [0] * kind.count)
        for total, value in zip(totals, values, strict=True):
            product = builder.fmul(weights, value, flags=("contract",))
            builder.store(builder.fadd(builder.load(total), product, flags=("contract",)), total)

    def finish() -> None:
        order = [place for each in head.places for place in each]
        parts = builder.load(totals[0]), builder.load(totals[-1])
        emit.store(head.shuffled(*parts, [order.index(place) for place in range(head.size)]), out)

    return step, finish


score_keys = _over_slots(_scoring)
"""`(queries, (row, head), size, cache, slots, (column, later column), later slots, scores)`.

It sets `scores[:, head]` for the slots.
"""
mix_values = _over_slots(_mixing)
"""With the same arguments, this sets the row's head to the sum of the slots' values times their scores."""
