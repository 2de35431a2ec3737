"""Telling files by their names. This is light to import, for a command that may need no reader."""

from collections.abc import Sequence
from pathlib import Path

XLIFF_SUFFIXES = (".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def files_in(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    """The files of `folder` with one of `suffixes`: at any depth, plain or gzipped, but not hidden."""
    found = (each for each in folder.rglob("*") if suffix_of(each) in suffixes and each.is_file())
    return sorted(each for each in found if all(part[0] != "." for part in each.relative_to(folder).parts))
