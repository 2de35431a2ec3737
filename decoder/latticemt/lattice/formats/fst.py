"""OpenFST's binary files. No count in one is trusted further than the bytes that follow it."""

import struct
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.lattice.arrays import EMPTY, Acceptor, assemble, check_size
from latticemt.lattice.formats import labels
from latticemt.lattice.graph import Bytes, Indices, as_array
from latticemt_client.errors import LatticeError, quote
from latticemt_client.files import Dialect
from latticemt_client.files.settling import FST_MAGIC
from latticemt_client.files.tables import parse_symbols

_TABLE_MAGIC = 2125658996
_INPUT_SYMBOLS, _OUTPUT_SYMBOLS, _ALIGNED = 1, 2, 4
_ALIGNMENT = 16
_VERSION, _EXPANDED_AND_MUTABLE = 2, 3
_COSTS = {
    b"standard": ("<f4", 4),
    b"log": ("<f4", 4),
    b"log64": ("<f8", 8),
    b"tropical64": ("<f8", 8),
    b"tropical_LT_tropical": ("<f4", 8),
}
"""For each arc type, how a weight starts, which is its total, and its size."""


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self.data, self.offset = data, 0

    def short(self) -> LatticeError:
        return LatticeError(
            f"at byte {self.offset:,} of {len(self.data):,}, the file holds less than it says; copy it again"
        )

    def take(self, size: int) -> bytes:
        if not 0 <= size <= len(self.data) - self.offset:
            raise self.short()
        self.offset += size
        return self.data[self.offset - size : self.offset]

    def numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def string(self) -> bytes:
        return self.take(*self.numbers("i"))

    def symbols(self) -> dict[int, bytes]:
        if self.numbers("i") != (_TABLE_MAGIC,):
            raise LatticeError(f"at byte {self.offset:,}, a symbol table is damaged; copy the file again")
        self.string()
        if 12 * (count := self.numbers("qq")[1]) > len(self.data):
            raise self.short()
        entries = ((self.string(), self.numbers("q")) for _ in range(count))
        return {number: word for word, (number,) in entries}

    def records(self, kind: np.dtype[Any], count: int, aligned: bool) -> NDArray[Any]:
        self.take(-self.offset % _ALIGNMENT if aligned else 0)
        return np.frombuffer(self.take(count * kind.itemsize), kind)


def _record(size: int, **fields: tuple[str, int]) -> np.dtype[Any]:
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})


@exact
def _untangle(data: Bytes, i: int, states: int, weight: int) -> tuple[bool, Bytes, Indices, Bytes]:
    """Split a vector FST's interleaved states and arcs. Returns success, final weights, counts and arcs."""
    room = (len(data) - i) // (weight + 8)
    finals, counts, arcs = np.empty(room * weight, np.uint8), np.empty(room, np.int64), np.empty_like(data)
    state = written = 0
    while state != states and i + weight + 8 <= len(data):
        count = 0
        for byte in range(weight):
            finals[state * weight + byte] = data[i + byte]
        for byte in range(8):
            count |= np.int64(data[i + weight + byte]) << 8 * byte  # type: ignore[assignment]
        i += weight + 8
        if not 0 <= count <= (len(data) - i) // (weight + 12):
            return False, finals, counts, arcs
        for byte in range(count * (weight + 12)):
            arcs[written + byte] = data[i + byte]
        counts[state], state = count, state + 1
        i, written = i + count * (weight + 12), written + count * (weight + 12)
    is_whole = state == states or (states == -1 and i == len(data))
    return is_whole, finals[: state * weight], counts[:state], arcs[:written]


def read(data: bytes, dialect: Dialect) -> Acceptor:
    file = _Cursor(data)
    if not data.startswith(FST_MAGIC):
        raise LatticeError("this is no binary OpenFST file; for text, use --format fst-text")
    file.take(len(FST_MAGIC))
    kind, arc_type = file.string(), file.string()
    if kind not in (b"vector", b"const") or arc_type not in _COSTS:
        found = quote((kind + b", " + arc_type).decode(errors="replace"))
        raise LatticeError(f"the type {found} cannot be read; make it a vector FST with standard arcs")
    version, flags, _, start, state_count, arc_count = file.numbers("iiQqqq")
    tables = [file.symbols() if flags & side else None for side in (_INPUT_SYMBOLS, _OUTPUT_SYMBOLS)]
    cost, size = _COSTS[arc_type]
    arc_bytes = size + 12 + (4 if cost == "<f8" and kind == b"const" else 0)  # padded as in memory
    arc = _record(arc_bytes, input=("<i4", 0), output=("<i4", 4), cost=(cost, 8), target=("<i4", 8 + size))
    if kind == b"vector":
        complete, weights, counts, packed = _untangle(as_array(data), file.offset, state_count, size)
        if not complete:
            raise file.short()
        finals, arcs = weights.view(_record(size, cost=(cost, 0)))["cost"], packed.view(arc)
    else:
        aligned = bool(flags & _ALIGNED) or version == 1
        state = _record(size + 16, cost=(cost, 0), count=("<u4", size + 4))
        states = file.records(state, state_count, aligned)
        finals = states["cost"]
        counts = states["count"].astype(np.int64)
        arcs = file.records(arc, arc_count, aligned)
    check_size(max(len(arcs), len(finals) - 1))
    if start == -1:
        return EMPTY
    leads_out = (arcs["target"].astype(np.uint32) >= len(finals)).any()
    if counts.sum() != len(arcs) or not 0 <= start < len(finals) or leads_out:
        raise LatticeError("it names a state or an arc that it does not hold; copy the file again")
    # An acceptor may have its one table on the input side.
    inner = tables[1] or (tables[0] if (arcs["input"] == arcs["output"]).all() else None)
    symbols: Mapping[int, bytes] | None = parse_symbols(dialect.symbols) if dialect.symbols else inner
    text, spans = labels.spell(arcs["output"], symbols)
    with np.errstate(invalid="ignore"):
        scores, ends = -arcs["cost"].astype(np.float64), -finals.astype(np.float64)
    numbers = np.arange(len(finals))
    sources, targets = numbers.repeat(counts), arcs["target"].astype(np.int64)
    lattice = assemble(sources, targets, scores, text, spans, numbers, ends, start)
    return labels.finish(lattice, dialect, numbered=symbols is None)


def _string(value: bytes) -> bytes:
    return struct.pack("<i", len(value)) + value


def write(lattice: Acceptor, number: int) -> Iterator[bytes]:
    """A vector FST with standard arcs and its symbols inside, which are numbered in sorted order."""
    lattice, words = labels.labelled(lattice)
    ids = {word: int(word or 0) if lattice.numbered else at for at, word in enumerate(sorted({"", *words}))}
    flags = 0 if lattice.numbered else _INPUT_SYMBOLS | _OUTPUT_SYMBOLS
    header = _VERSION, flags, _EXPANDED_AND_MUTABLE, 0, lattice.state_count, lattice.arc_count
    yield FST_MAGIC + _string(b"vector") + _string(b"standard") + struct.pack("<iiQqqq", *header)
    if flags:
        table = struct.pack("<i", _TABLE_MAGIC) + _string(b"words") + struct.pack("<qq", len(ids), len(ids))
        table += b"".join(
            _string((word or labels.EPSILON).encode()) + struct.pack("<q", at) for word, at in ids.items()
        )
        yield 2 * table
    if max(ids.values()) >= 1 << 31:
        raise LatticeError(f"the label {max(ids.values())} is too large for OpenFST; give --symbols")
    numbers = [ids[word] for word in words]
    columns: list[Any] = [numbers, numbers, 0 - lattice.scores, lattice.targets]
    arcs = np.rec.fromarrays(columns, "<i4,<i4,<f4,<i4").tobytes()
    offsets = lattice.offsets.tolist()
    for score, first, last in zip(lattice.finals.tolist(), offsets, offsets[1:], strict=False):
        yield struct.pack("<fq", 0 - score, last - first) + arcs[16 * first : 16 * last]
