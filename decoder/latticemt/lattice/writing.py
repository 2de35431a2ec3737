"""Writing lattices to files. An output appears whole, or not at all."""

import os
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path

from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.reading import module_of
from latticemt.saving import replacing, write_file
from latticemt_client.errors import SettingsError, quote
from latticemt_client.files import FORMATS, StrPath
from latticemt_client.items import Lattice

WRITTEN_FORMATS = tuple(name for name in FORMATS if name != "alternatives")
TUNED_FORMATS = ("moses", "hypergraph", "nbest")
"""Their scores are taken for a tuned decoder's; those of the others, for log-probabilities."""

_ONE_A_FILE = {"hypergraph": "hg", "fst": "fst", "fst-text": "txt"}


def check_format(format: str) -> str:
    if format.lower() not in WRITTEN_FORMATS:
        raise SettingsError(f"cannot write {quote(format)}; use one of: {', '.join(WRITTEN_FORMATS)}")
    return format.lower()


def serialize(lattice: Acceptor, format: str, number: int = 0, **options: int) -> bytes:
    """One sentence's part of a file. `nbest` takes the option `length`."""
    parts = module_of(check_format(format)).write(lattice, number, **options)
    return b"".join(parts) if format.lower() == "fst" else "".join(parts).encode()


def write_lattices(
    lattices: Iterable[Lattice | Acceptor], path: StrPath | None, format: str, **options: int
) -> None:
    """Write lattices in `format`. If it has one a file and there are more, `path` is a numbered folder."""
    format = check_format(format)
    acceptors = (each if isinstance(each, Acceptor) else Acceptor.of(each) for each in lattices)
    parts = (serialize(each, format, number, **options) for number, each in enumerate(acceptors))
    first = list(islice(parts, 2))
    is_folder = path is not None and (Path(path).is_dir() or os.fspath(path).endswith("/"))
    if format not in _ONE_A_FILE or (len(first) < 2 and not is_folder):
        write_file(chain(first, parts), path)
        return
    if path is None or (Path(path).exists() and (not is_folder or any(Path(path).iterdir()))):
        raise SettingsError(f"{format} takes a file for each sentence; name a new or empty folder with --out")
    with replacing(Path(path).resolve()) as temporary:
        temporary.mkdir()
        for number, part in enumerate(chain(first, parts)):
            (temporary / f"{number}.{_ONE_A_FILE[format]}").write_bytes(part)
