"""From a file's bytes to a lattice, in any format."""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from latticemt.errors import LatticeError, LimitError
from latticemt.lattice.arrays import EMPTY, Lattice
from latticemt.lattice.formats.scanning import Fault
from latticemt.lattice.words import plain
from latticemt_client import files

_NAMES = {
    "moses": "search graph",
    "nbest": "n-best list",
    "fst": "OpenFST file",
    "fst-text": "OpenFST text",
    "plf": "PLF",
    "json": "JSON",
}


def module_of(format: str) -> ModuleType:
    name = "message" if format == "json" else format.replace("-", "_")
    return import_module(f"latticemt.lattice.formats.{name}")


def parse(payload: files.Payload | bytes) -> Lattice:
    """One sentence's lattice, from its part of a file, plain or gzipped."""
    payload = files.Payload(payload) if isinstance(payload, bytes) else payload
    what, data = "lattice", b""
    try:
        data = files.unpack(payload.data)
        if len(data) > files.MAX_LATTICE_BYTES:
            raise LimitError(f"it is larger than {files.MAX_LATTICE_BYTES >> 20} MiB, the limit; prune it")
        if not data or data.isspace():
            return EMPTY
        dialect = files.settle(payload.dialect, data)
        what = _NAMES.get(dialect.format, dialect.format)
        lattice: Lattice = module_of(dialect.format).read(data, dialect)
        lattice.text.decode()
        return plain(lattice, dialect.pieces)
    except UnicodeDecodeError as error:
        offset = _first_undecodable(data) if what != _NAMES["fst"] else None
        problem = "the words are not UTF-8; save the file and its symbols as UTF-8"
        if offset is None:
            raise LatticeError(f"{what} at line {payload.first_line}: {problem}") from error
        raise Fault(data.rfind(b"\n", 0, offset) + 1, problem).placed(
            data, what, payload.first_line
        ) from None
    except Fault as fault:
        raise fault.placed(data, what, payload.first_line) from None
    except (files.FileError, LatticeError, LimitError) as error:
        kind = LimitError if isinstance(error, LimitError) else LatticeError
        raise kind(f"{what} at line {payload.first_line}: {error}") from None


def _first_undecodable(data: bytes) -> int | None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None


def read_lattices(path: files.StrPath, dialect: files.Dialect = files.UNSETTLED) -> Iterator[Lattice]:
    """The lattices of a file of many sentences, or of a folder of numbered files, one at a time."""
    return map(parse, files.read_all(path, dialect))
