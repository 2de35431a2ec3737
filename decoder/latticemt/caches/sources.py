"""Digests of this package's source files, by which a cache knows the code that filled it."""

import hashlib
import re
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"\nfrom latticemt\.([\w.]+) import (\([^)]*|.*)")


@cache
def _read(path: Path) -> tuple[bytes, bool, list[Path]]:
    """A file's digest, whether it has kernels, and the package's files that it imports."""
    text, imported = path.read_bytes(), []
    for module, names in _IMPORT.findall(text):
        place = _PACKAGE / module.decode().replace(".", "/")
        stems = [place / name for name in re.findall(r"\w+", names.decode())] if place.is_dir() else [place]
        imported += filter(Path.is_file, (each.with_suffix(".py") for each in stems))
    return hashlib.sha256(text).digest(), b"\nfrom latticemt.jit import" in text, imported


@cache
def code_digest(file: Path) -> str:
    """A digest of a file and, recursively, of its imports that are in its subpackage or have kernels."""
    inside = file.is_relative_to(_PACKAGE)
    own = f"{_PACKAGE / file.relative_to(_PACKAGE).parts[0]}/" if inside else f"{file.parent}/"
    files = [file]
    for path in files:
        for each in _read(path)[2]:
            if each not in files and (str(each).startswith(own) or _read(each)[1]):
                files.append(each)
    return hashlib.sha256(b"".join(_read(each)[0] for each in files)).hexdigest()
