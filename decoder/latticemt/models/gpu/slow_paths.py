"""The checks of a fast path against the plain one, and the record of those that were given up."""

import logging
from collections.abc import Sequence

from torch import Tensor

from latticemt.models.devices import reason_of

_TOLERANCE = 1e-3


def check_agreement(found: Sequence[Tensor], expected: Sequence[Tensor]) -> None:
    """Raise `ArithmeticError` unless each pair is equal but for rounding."""
    for ours, theirs in zip(found, expected, strict=True):
        error = float((ours.float() - theirs.float()).norm() / theirs.float().norm().clamp_min(1e-30))
        if not error <= _TOLERANCE:  # so NaN fails
            raise ArithmeticError(f"its result differs from plain torch's by {error:.2g} of the norm")


class SlowPaths(dict[str, str]):
    """The fast paths that were given up, each with a line that says why."""

    def give_up(self, path: str, error: Exception) -> None:
        self[path] = f"running more slowly, without {path} ({reason_of(error)})"
        logging.getLogger(__name__).warning(self[path])
