"""JSON: the schema's lattice message."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson

from latticemt.lattice import shapes
from latticemt.lattice.arrays import EMPTY, FLAGS, Acceptor
from latticemt.lattice.formats.scanning import ParseError
from latticemt.lattice.phrases import as_lattice
from latticemt_client.errors import LatticeError, quote
from latticemt_client.files import Dialect
from latticemt_client.items import Lattice

# Protobuf's JSON writes 64-bit integers, and infinities, as strings.
_STATES, _SCORES = ({int, str}, np.int64, "whole numbers"), ({int, float, str}, np.float64, "numbers")
_LISTS: dict[str, tuple[set[type], Any, str]] = {
    "sources": _STATES,
    "targets": _STATES,
    "words": ({str}, None, "strings"),
    "scores": _SCORES,
    "finals": _STATES,
    "final_scores": _SCORES,
}
_KEYS = (*_LISTS, "start", *FLAGS)


def _checked(name: str, values: Any, kind: tuple[set[type], Any, str]) -> Any:
    types, dtype, wanted = kind
    try:
        if isinstance(values, list) and set(map(type, values)) <= types:
            return np.array(values, dtype) if dtype else values
    except ValueError, OverflowError:
        pass
    raise LatticeError(f'"{name}" must hold {wanted}')


def read(data: bytes, dialect: Dialect) -> Acceptor:
    try:
        fields = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise ParseError(len(data.decode()[: error.pos].encode()), error.msg) from None
    if not isinstance(fields, dict):
        raise LatticeError('expected an object, such as {"sources": [0], "targets": [1], ...}')
    given = (pair for pair in fields.items() if pair[1] is not None)
    fields = {key.replace("finalScores", "final_scores"): value for key, value in given}
    if unknown := fields.keys() - _KEYS:
        raise LatticeError(f"the key {quote(min(unknown))} is unknown; use: {', '.join(_KEYS)}")
    if not fields:
        return EMPTY
    flags: dict[str, Any] = {name: fields.get(name, False) for name in FLAGS}
    for name in (name for name, value in flags.items() if not isinstance(value, bool)):
        raise LatticeError(f'"{name}" must be true or false')
    columns = {name: _checked(name, fields.get(name, []), kind) for name, kind in _LISTS.items()}
    start = _checked("start", [fields.get("start", 0)], _STATES)[0]
    return Acceptor.of(Lattice(**columns, **flags, start=start))


def write(lattice: Acceptor, number: int) -> Iterator[str]:
    columns = vars(as_lattice(shapes.unescaped(lattice)))
    fields = {name: columns[name] for name in (*_LISTS, *["verbatim"] * lattice.verbatim)}
    yield orjson.dumps(fields).decode() + "\n"
