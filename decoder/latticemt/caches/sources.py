"""Digests of this package's source files, by which a cache knows the code that filled it."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

_PACKAGE = f"{Path(__file__).parents[1]}/"
_IMPORT = re.compile(rb"\nfrom latticemt\.([\w.]+) import (\([^)]*|.*)")


@cache
def _files(module: bytes, names: bytes) -> list[str]:
    """The files that `from latticemt.MODULE import NAMES` stands for."""
    place = _PACKAGE + module.decode().replace(".", "/")
    members = (f"{place}/{name}.py" for name in re.findall(r"\w+", names.decode()))
    return [f"{place}.py"] if os.path.isfile(f"{place}.py") else list(filter(os.path.isfile, members))


@cache
def _read(path: str) -> tuple[bytes, bool, list[str]]:
    """A file's digest, whether it has kernels, and the package's files that it imports."""
    text = Path(path).read_bytes()
    imported = [each for statement in _IMPORT.findall(text) for each in _files(*statement)]
    return hashlib.sha256(text).digest(), b"\nfrom latticemt.jit import" in text, imported


@cache
def code_digest(file: Path) -> str:
    """A digest of a file and, recursively, of its imports that are in its subpackage or have kernels."""
    own = _PACKAGE + str(file).removeprefix(_PACKAGE).partition("/")[0] + "/"
    files = [str(file)]
    for path in files:
        for each in _read(path)[2]:
            if each not in files and (each.startswith(own) or _read(each)[1]):
                files.append(each)
    return hashlib.sha256(b"".join(_read(each)[0] for each in files)).hexdigest()
