"""Reading lattices from files or bytes, in any format."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType

from latticemt.lattice.arrays import EMPTY, Acceptor
from latticemt.lattice.formats.scanning import ParseError
from latticemt.lattice.phrases import as_lattice
from latticemt.lattice.words import plain
from latticemt_client import files
from latticemt_client.errors import LatticeError, TooLargeError
from latticemt_client.items import Lattice

type LatticeLike = Lattice | Acceptor | files.Payload | bytes

_NAMES = {
    "moses": "search graph",
    "nbest": "n-best list",
    "fst": "OpenFST file",
    "fst-text": "OpenFST text",
    "plf": "PLF",
    "json": "JSON",
}


@cache
def module_of(format: str) -> ModuleType:
    name = "message" if format == "json" else format.replace("-", "_")
    return import_module(f"latticemt.lattice.formats.{name}")


def parse(payload: files.Payload | bytes) -> Acceptor:
    """One sentence's lattice, from its part of a file, plain or gzipped."""
    payload = files.Payload(payload) if isinstance(payload, bytes) else payload
    what, data = "lattice", b""
    try:
        data = files.unpack(payload.data)
        if len(data) > files.MAX_LATTICE_BYTES:
            raise TooLargeError(f"it is larger than {files.MAX_LATTICE_BYTES >> 20} MiB, the limit; prune it")
        if not data or data.isspace():
            return EMPTY
        dialect = files.settle(payload.dialect, data)
        what = _NAMES.get(dialect.format, dialect.format)
        lattice: Acceptor = module_of(dialect.format).read(data, dialect)
        lattice.text.decode()
        return plain(lattice, dialect.pieces)
    except UnicodeDecodeError as error:
        offset = _first_undecodable(data) if what != _NAMES["fst"] else None
        problem = "the words are not UTF-8; save the file and its symbols as UTF-8"
        if offset is None:
            raise LatticeError(f"{what} at line {payload.first_line}: {problem}") from error
        located = ParseError(data.rfind(b"\n", 0, offset) + 1, problem)
        raise located.placed(data, what, payload.first_line) from None
    except ParseError as fault:
        raise fault.placed(data, what, payload.first_line) from None
    except (files.FileError, LatticeError, TooLargeError) as error:
        kind = TooLargeError if isinstance(error, TooLargeError) else LatticeError
        raise kind(f"{what} at line {payload.first_line}: {error}") from None


def _first_undecodable(data: bytes) -> int | None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None


def compiled(lattice: LatticeLike) -> Acceptor:
    """Any form of lattice that a caller may give, in whole words."""
    if isinstance(lattice, files.Payload | bytes):
        return parse(lattice)
    return plain(lattice if isinstance(lattice, Acceptor) else Acceptor.of(lattice))


def read_acceptors(path: files.StrPath, dialect: files.Dialect = files.UNSETTLED) -> Iterator[Acceptor]:
    return map(parse, files.read_all(path, dialect))


def read_lattices(path: files.StrPath, dialect: files.Dialect = files.UNSETTLED) -> Iterator[Lattice]:
    """The lattices of a file of many sentences, or of a folder of numbered files, one at a time."""
    return map(as_lattice, read_acceptors(path, dialect))
