"""The cache of compiled kernels, which takes the place of numba's own.

numba's fails where no folder can be written or a file is damaged, does not read a read-only folder, misses a
change to a callee in another file, and can mix up two signatures that two processes save at once.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import serialize
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys

from latticemt.caches import NOTICES
from latticemt.caches.folders import cache_folders, is_writable
from latticemt.caches.sources import code_digest

_CHECK_BYTES = 32


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _folders(source: Path) -> Iterator[Path]:
    """The places for a file's kernels. Those of a read-only install serve even with `NUMBA_CACHE_DIR`."""
    beside = source.with_name("__pycache__")
    if not (numba.config.CACHE_DIR and os.access(beside if beside.exists() else source.parent, os.W_OK)):
        yield beside
    for folder in cache_folders("numba", numba.config.CACHE_DIR):
        yield folder / f"{source.parent.name}_{_digest(str(source.parent))}"


@cache
def _announce(module: str) -> None:
    NOTICES.info("compiling the kernels of %s", module.removeprefix("latticemt."))


class KernelCache(NullCache):  # type: ignore[misc]
    """The machine code of one function, in a file for each signature and processor."""

    def __init__(self, function: Callable[..., Any], options: object) -> None:
        self._function, self._source = function, Path(function.__code__.co_filename)
        self._version = repr((code_digest(self._source), options, numba.__version__)).encode()

    def load_overload(self, signature: Any, context: Any) -> Any:
        name = self._file_name(signature, context)
        for folder in _folders(self._source):
            with suppress(OSError):
                data = (folder / name).read_bytes()
                if data[:_CHECK_BYTES] == self._check(code := data[_CHECK_BYTES:]):
                    # `refresh` imports all that numba can compile. Machine code needs only this of it.
                    context.refresh() if b"_numba_hashsecret" in code else rtsys.initialize(context)
                    return CompileResultCacheImpl.rebuild(None, context, pickle.loads(code))
        _announce(self._function.__module__)
        context.refresh()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # its code holds addresses of this process
            return
        name = self._file_name(signature, result.target_context)
        code = serialize.dumps(CompileResultCacheImpl.reduce(None, result))
        for folder in filter(is_writable, _folders(self._source)):
            temporary = folder / f"{name}.{uuid.uuid4().hex}"
            try:
                temporary.write_bytes(self._check(code) + code)
                temporary.replace(folder / name)
                return
            except OSError:
                with suppress(OSError):
                    temporary.unlink()

    def _check(self, code: bytes) -> bytes:
        """A digest that fails for a damaged file, and for one of other source code."""
        return hashlib.sha256(self._version + code).digest()

    def _file_name(self, signature: Any, context: Any) -> str:
        constants = [cell.cell_contents for cell in self._function.__closure__ or ()]
        target = context.codegen().magic_tuple(), sys.implementation.cache_tag, sys.abiflags
        variant = _digest(self._function.__qualname__, [*map(str, signature)], constants, target)
        return f"{self._source.stem}.{self._function.__name__}-{variant}.nbc"
