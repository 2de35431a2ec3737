"""Work that is done once and kept on disk: compiled kernels, packed models and derived tables."""

import logging
from collections.abc import Callable

NOTICES = logging.getLogger("latticemt.caches")
"""The logger that says, at the level INFO, what slow work a first run is doing."""


class _Forwarder(logging.Handler):
    def __init__(self, take: Callable[[str], None]) -> None:
        super().__init__()
        self._take = take

    def emit(self, record: logging.LogRecord) -> None:
        self._take(record.getMessage())


def forward_notices(take: Callable[[str], None]) -> None:
    """Give the text of each notice to `take`, and to no other handler."""
    NOTICES.handlers, NOTICES.propagate = [_Forwarder(take)], False
    NOTICES.setLevel(logging.INFO)
