"""From a file's bytes to a lattice, in any format."""

from collections.abc import Iterator

from latticemt.errors import LatticeError, LimitError
from latticemt.lattice import moses
from latticemt.lattice.arrays import Lattice
from latticemt_client import files

_READERS = {"moses": moses.read}


def parse(payload: files.Payload | bytes) -> Lattice:
    """One sentence's lattice, from its part of a file, plain or gzipped."""
    payload = files.Payload(payload) if isinstance(payload, bytes) else payload
    try:
        data = files.unpack(payload.data)
        if len(data) > files.MAX_LATTICE_BYTES:
            raise LimitError(
                f"the lattice is larger than {files.MAX_LATTICE_BYTES >> 20} MiB, the limit; prune it"
            )
        reader = _READERS[files.recognise(data, payload.format)]
    except files.FileError as error:
        raise LatticeError(f"lattice at line {payload.first_line}: {error}") from None
    return reader(data, payload.first_line)


def read_lattices(path: files.StrPath, format: str = "") -> Iterator[Lattice]:
    """The lattices of a file of many sentences, or of a folder of numbered files, one at a time."""
    return map(parse, files.cut(path, format))
