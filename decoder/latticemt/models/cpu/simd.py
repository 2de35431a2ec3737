"""Vector code that numba's loops cannot express, as LLVM instructions, and this processor's shapes."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

FEATURES = {
    name[1:] for name in (numba.config.CPU_FEATURES or get_host_cpu_features()).split(",") if "+" in name
}
VNNI = bool(FEATURES & {"avx512vnni", "avxvnni"})
FAST_INT8 = "avx2" in FEATURES
LANES = 16 if "avx512vnni" in FEATURES else 8
# A tile's sums must fit the vector registers: 32 with AVX-512, else 16.
TILE_ROWS, VECTORS = (5, 4) if LANES == 16 else (6, 2)
PANEL = VECTORS * LANES

# Without VNNI, products of bytes are first summed in 16 bits. Widening those sums costs as much as
# the products, so it is done only once in RUN groups of four weights. `weights.py` scales each
# column so that no such sum can overflow.
RUN = 4
DEPTH_STEP = 4 * RUN
LINE = 64
"""The bytes of a cache line."""

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
F32 = ir.FloatType()
FLOATS, INTS = ir.VectorType(F32, LANES), ir.VectorType(I32, LANES)
_SHORTS, _BYTES = ir.VectorType(I16, 2 * LANES), ir.VectorType(I8, 4 * LANES)


class Emitter:
    """A builder of LLVM vector instructions over byte addresses."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, signature, name), arguments
        )

    def at(self, address: Any, offset: Any, times: int = 1) -> Any:
        step = I64(offset * times) if isinstance(offset, int) else self.builder.mul(offset, I64(times))
        return self.builder.gep(address, [step], source_etype=I8)

    def load(self, address: Any, kind: Any) -> Any:
        return self.builder.load(self.builder.bitcast(address, kind.as_pointer()), align=1, typ=kind)

    def store(self, value: Any, address: Any) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=1)

    def splat(self, value: Any) -> Any:
        vector = ir.VectorType(value.type, LANES)(ir.Undefined)
        return self.builder.shuffle_vector(
            self.builder.insert_element(vector, value, I32(0)), vector, INTS(None)
        )

    def prefetch(self, address: Any) -> None:
        address = self.builder.bitcast(address, I8.as_pointer())
        self.call("llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(2), I32(1))

    def pinned(self, value: Any) -> Any:
        """`value`, hidden from the compiler, which would reorder sums into more registers than there are."""
        return self.builder.asm(
            ir.FunctionType(value.type, [value.type]), "", "=x,0", [value], side_effect=False
        )

    def floats(self, address: Any, weight: Any) -> Any:
        if weight == types.float32:
            return self.load(address, FLOATS)
        widened = self.builder.zext(self.load(address, ir.VectorType(I16, LANES)), INTS)
        return self.builder.bitcast(self.builder.shl(widened, INTS([16] * LANES)), FLOATS)

    def byte_pairs(self, unsigned: Any, signed: Any) -> Any:
        """Two products of bytes in each 16-bit lane."""
        operands = (self.builder.bitcast(each, _BYTES) for each in (unsigned, signed))
        return self.call("llvm.x86.avx2.pmadd.ub.sw", _SHORTS, *operands)

    def add_shorts(self, total: Any, shorts: Any) -> Any:
        widened = self.call("llvm.x86.avx2.pmadd.wd", INTS, shorts, _SHORTS([1] * 2 * LANES))
        return self.builder.add(total, widened)

    def add_float_products(self, total: Any, first: Any, second: Any) -> Any:
        return self.call(f"llvm.fma.v{LANES}f32", FLOATS, first, second, total)

    def add_byte_products(self, total: Any, unsigned: Any, signed: Any) -> Any:
        """Add four products of bytes to each 32-bit lane of `total`."""
        builder = self.builder
        if VNNI:
            return self.call(f"llvm.x86.avx512.vpdpbusd.{32 * LANES}", INTS, total, unsigned, signed)
        if FAST_INT8:
            return self.add_shorts(total, self.byte_pairs(unsigned, signed))
        wide = ir.VectorType(I32, 4 * LANES)
        products = builder.mul(
            builder.zext(builder.bitcast(unsigned, _BYTES), wide),
            builder.sext(builder.bitcast(signed, _BYTES), wide),
        )
        for first in range(4):
            lanes = INTS(list(range(first, 4 * LANES, 4)))
            total = builder.add(total, builder.shuffle_vector(products, products, lanes))
        return total


def _extreme(name: str) -> Any:
    """A `max` or `min` intrinsic that vectorizes, unlike numba's own, which compare and select."""

    def typed(_: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return Emitter(builder).call(f"llvm.{name}.f32", F32, *arguments)

        return types.float32(types.float32, types.float32), generate

    return intrinsic(typed)


larger, smaller = _extreme("maxnum"), _extreme("minnum")


@intrinsic  # type: ignore[untyped-decorator]
def widen(_: Any, stored: Any) -> Any:
    """A float32 as it is, or the float32 whose upper half is the 16 bits `stored`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if stored == types.float32:
            return arguments[0]
        return builder.bitcast(builder.shl(builder.zext(arguments[0], I32), I32(16)), F32)

    return types.float32(stored), generate


@intrinsic  # type: ignore[untyped-decorator]
def narrow(_: Any, value: Any, like: Any) -> Any:
    """A float32 as the array `like` stores it: as it is, or as bfloat16, rounded to nearest even."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if like.dtype == types.float32:
            return arguments[0]
        bits = builder.bitcast(arguments[0], I32)
        half = builder.add(I32(0x7FFF), builder.and_(builder.lshr(bits, I32(16)), I32(1)))
        return builder.trunc(builder.lshr(builder.add(bits, half), I32(16)), I16)

    return like.dtype(types.float32, like), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start to fetch `array[place]` from memory. `place` is a tuple, and may lie outside."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        own, indices = (
            context.make_array(array)(context, builder, arguments[0]),
            cgutils.unpack_tuple(builder, arguments[1]),
        )
        indices = [context.cast(builder, *each, types.int64) for each in zip(indices, place, strict=True)]
        Emitter(builder).prefetch(cgutils.get_item_pointer(context, builder, array, own, indices))

    return types.void(array, place), generate
