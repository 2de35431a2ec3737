"""Which files are catalogues, and where each is written. This is light to import."""

import re
from pathlib import Path

from latticemt.formats.names import XLIFF_SUFFIXES, files_in, suffix_of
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


def is_po(path: Path) -> bool:
    return suffix_of(path) in PO_SUFFIXES


def _as_po(path: Path) -> Path:
    return path.with_name(re.sub(r"(?i)\.pot(?=(\.gz)?$)", ".po", path.name))


def routes(source: Path, out: Path) -> dict[Path, Path]:
    """Each output with its source."""
    in_place = source.resolve() == out.resolve()
    if not source.is_dir():
        out = _as_po(out / source.name) if out.is_dir() else _as_po(out) if in_place else out
        if suffix_of(out) in _SUFFIXES and is_po(out) != is_po(source):
            raise FileError(f"{out} names another format than {source}; give --out the same ending")
        return {out: source}
    if out.exists() and not out.is_dir():
        raise FileError(f"{source} is a folder, and {out} is not; give --out a folder")
    files = files_in(source, _SUFFIXES)
    if source.resolve() in out.resolve().parents:
        files = [each for each in files if out.resolve() not in each.resolve().parents]
    if not files:
        raise FileError(f"{source} has no PO, POT or XLIFF files")
    # Of app.po and app.pot, the later wins: in place the template, which is then merged with app.po.
    files.sort(key=lambda each: (suffix_of(each) == ".pot") == in_place)
    found = {_as_po(out / each.relative_to(source)): each for each in files}
    distinct = {each.resolve(): each for each in sorted(found, reverse=True)}  # links may lead to one file
    return {each: found[each] for each in sorted(distinct.values())}
