"""Work that is done once and kept on disk: compiled kernels, packed models and derived tables."""

import logging

NOTICES = logging.getLogger("latticemt.caches")
"""The logger that says, at the level INFO, what slow work a first run is doing."""
