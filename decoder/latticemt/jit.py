"""How this package compiles its hot loops."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

from latticemt.caches.kernels import KernelCache

int64 = cast(Callable[[Any], int], np.int64)
"""In a kernel, this keeps a constant or a narrower number from compiling a second copy of its callee."""


def _compile[F: Callable[..., Any]](function: F, **options: Any) -> F:
    options |= {"nogil": True, "error_model": "numpy"}
    kernel = numba.njit(**options)(function)
    kernel._cache = KernelCache(function, options)
    return cast(F, kernel)


def exact[F: Callable[..., Any]](function: F) -> F:
    """Compile with strict floating-point rules."""
    return _compile(function)


def vectorized[F: Callable[..., Any]](function: F) -> F:
    """Compile for finite numbers only, letting sums be reordered so that loops can use vectors."""
    return _compile(function, fastmath=True)


def threaded[F: Callable[..., Any]](function: F) -> F:
    """Compile a function whose `numba.prange` loop runs on several threads."""
    return _compile(function, parallel=True)


def leaf[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that makes no array. A call then costs no counting of references."""
    return _compile(function, _nrt=False)


def vectorized_leaf[F: Callable[..., Any]](function: F) -> F:
    """Compile by the rules of both `vectorized` and `leaf`."""
    return _compile(function, fastmath=True, _nrt=False)
