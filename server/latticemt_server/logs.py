"""The log: one JSON object a line, on standard error. It never holds users' text or keys."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from pathlib import Path

from latticemt.caches import NOTICES

_LOGGER = logging.getLogger("latticemt")
_LOGGER.addHandler(logging.NullHandler())


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        event: dict[str, object]
        if record.name == _LOGGER.name:
            event = {"event": record.msg, **record.__dict__["fields"]}
        elif record.name == NOTICES.name:
            event = {"event": "preparing", "work": record.getMessage()}
        else:  # other libraries' messages may quote a request, so only their place is kept
            event = _foreign(record)
        return json.dumps({"time": time, "level": record.levelname.lower(), **event})


def _foreign(record: logging.LogRecord) -> dict[str, object]:
    error = record.exc_info[1] if record.exc_info else None
    place = f"{record.name}:{record.funcName}:{record.lineno}"
    return {"event": "library", "place": place} | ({"fault": where(error)} if error else {})


def log_to_stderr(level: str) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    _LOGGER.setLevel(level.upper())


def log(event: str, level: int = logging.INFO, **fields: object) -> None:
    _LOGGER.log(level, event, extra={"fields": fields})


def where(error: BaseException) -> str:
    """An exception's type and place, without its text."""
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    return f"{type(error).__name__} at " + " > ".join(f"{Path(f.filename).name}:{f.lineno}" for f in frames)
