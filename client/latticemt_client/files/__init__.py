"""Opening, recognising and cutting files into one payload a sentence. It needs no gRPC or protobuf."""

from latticemt_client.files.cutting import Payload, cut
from latticemt_client.files.dialect import FORMATS, UNSETTLED, Dialect
from latticemt_client.files.opening import (
    MAX_LATTICE_BYTES,
    FileError,
    StrPath,
    is_gzipped,
    open_bytes,
    read_bytes,
    read_lines,
    text_lines,
    unpack,
)
from latticemt_client.files.pairing import pair_lines, read_all, read_pairs
from latticemt_client.files.settling import settle

__all__ = [
    "FORMATS",
    "MAX_LATTICE_BYTES",
    "UNSETTLED",
    "Dialect",
    "FileError",
    "Payload",
    "StrPath",
    "cut",
    "is_gzipped",
    "open_bytes",
    "pair_lines",
    "read_all",
    "read_bytes",
    "read_lines",
    "read_pairs",
    "settle",
    "text_lines",
    "unpack",
]
