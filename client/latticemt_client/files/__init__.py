"""Opening, recognising and cutting files into one payload a sentence. It needs no gRPC or protobuf."""

from latticemt_client.files.lattices import FORMATS, Payload, cut, recognise
from latticemt_client.files.opening import (
    MAX_LATTICE_BYTES,
    FileError,
    StrPath,
    is_gzipped,
    open_bytes,
    read_bytes,
    read_lines,
    unpack,
)
from latticemt_client.files.pairing import read_pairs

__all__ = [
    "FORMATS",
    "MAX_LATTICE_BYTES",
    "FileError",
    "Payload",
    "StrPath",
    "cut",
    "is_gzipped",
    "open_bytes",
    "read_bytes",
    "read_lines",
    "read_pairs",
    "recognise",
    "unpack",
]
