"""Which file is read and which is written, and writing it whole or not at all."""

import os
import re
from pathlib import Path

from latticemt.formats.names import XLIFF_SUFFIXES, files_in, suffix_of
from latticemt.saving import write_file
from latticemt_client.files import FileError, StrPath, open_bytes

PO_SUFFIXES = (".po", ".pot")
_SUFFIXES = (*PO_SUFFIXES, *XLIFF_SUFFIXES)


def is_catalogue(path: StrPath) -> bool:
    """Whether it is a folder, is named as a PO, POT or XLIFF file, or is an `.xml` file that holds XLIFF."""
    path = Path(path)
    if suffix_of(path) == ".xml" and path.is_file():
        with open_bytes(path) as file:
            return bool(re.search(rb"<(\w+:)?xliff\b", file.read(4096).replace(b"\0", b"")))
    return path.is_dir() or suffix_of(path) in _SUFFIXES


def _as_po(path: Path) -> Path:
    return path.with_name(re.sub(r"(?i)\.pot(?=(\.gz)?$)", ".po", path.name))


def routes(source: Path, out: Path) -> dict[Path, Path]:
    """Each output with its source."""
    in_place = source.resolve() == out.resolve()
    if not source.is_dir():
        out = _as_po(out / source.name) if out.is_dir() else _as_po(out) if in_place else out
        if suffix_of(out) in _SUFFIXES and (suffix_of(out) in PO_SUFFIXES) != (
            suffix_of(source) in PO_SUFFIXES
        ):
            raise FileError(f"{out} names another format than {source}; give --out the same ending")
        return {out: source}
    if out.exists() and not out.is_dir():
        raise FileError(f"{source} is a folder, and {out} is not; give --out a folder")
    is_inside = source.resolve() in out.resolve().parents
    files = [
        each
        for each in files_in(source, _SUFFIXES)
        if not (is_inside and out.resolve() in each.resolve().parents)
    ]
    if not files:
        raise FileError(f"{source} has no PO, POT or XLIFF files")
    # Of app.po and app.pot, the later wins: in place the template, which is then merged with app.po.
    files.sort(key=lambda each: (suffix_of(each) == ".pot") == in_place)
    found = {_as_po(out / each.relative_to(source)): each for each in files}
    distinct = {each.resolve(): each for each in sorted(found, reverse=True)}  # links may lead to one file
    return {each: found[each] for each in sorted(distinct.values())}


def content_of(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read()


def check_writable(path: Path) -> None:
    real = path.resolve()
    folder = next(each for each in real.parents if each.exists())
    if real.exists() and not real.is_file():
        raise FileError(f"{path} is no regular file; give --out the name of one")
    if (
        not folder.is_dir()
        or not os.access(folder, os.W_OK)
        or (real.exists() and not os.access(real, os.W_OK))
    ):
        raise FileError(f"cannot write {path}; check its folder and permissions, or choose another --out")


def write(path: Path, data: bytes) -> None:
    """Replace a file whole. A link stays a link, and a file keeps its permissions."""
    try:
        path.resolve().parent.mkdir(parents=True, exist_ok=True)
        write_file([data], path)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error
