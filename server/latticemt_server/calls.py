"""The plain types that a front and the service exchange, besides items and results."""

import asyncio
import itertools
import pickle
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from latticemt_client.items import Term

METHODS = ("Translate", "TranslateStream", "Score", "Learn", "Info")
RETRY_MS = 250

type Status = Literal[
    "INVALID_ARGUMENT",
    "NOT_FOUND",
    "RESOURCE_EXHAUSTED",
    "UNAUTHENTICATED",
    "PERMISSION_DENIED",
    "FAILED_PRECONDITION",
    "UNAVAILABLE",
    "INTERNAL",
]


class RequestError(Exception):
    """The failure of a whole call. `retry_ms` tells the client when to come again."""

    def __init__(self, status: Status, message: str, retry_ms: int | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_ms = status, retry_ms


def overloaded(why: str = "its queue is full") -> RequestError:
    return RequestError("RESOURCE_EXHAUSTED", f"the server is overloaded: {why}; try again", RETRY_MS)


async def on_a_thread_if[T](is_large: bool, work: Callable[[], T]) -> T:
    """The result of `work`. Large work runs on a thread, so that other calls do not wait."""
    return await asyncio.to_thread(work) if is_large else work()


class Serialized(NamedTuple):
    """A lattice or a list of terms that only a worker parses, with a function that it can import."""

    data: bytes
    parse: Callable[[bytes], Any]

    @classmethod
    def of(cls, value: object) -> Serialized:
        return value if isinstance(value, cls) else cls(pickle.dumps(value), pickle.loads)


class RequestOptions(NamedTuple):
    """What a caller asks for the items of a call. What is empty takes the server's default."""

    model: str = ""
    source_lang: str = ""
    target_lang: str = ""
    domain: str = ""
    settings: Mapping[str, Any] = {}
    """Arguments for `Settings`."""
    glossary: Sequence[Term] | Serialized = ()
    adapter: str = ""


@dataclass
class Call:
    """One call: what its front knows of it, and what the service counts for the log."""

    method: str
    request_id: str = ""
    """The caller's, if it is safe to log, and otherwise a random one."""
    key: str = field(default="", repr=False)
    time_left: Callable[[], float | None] = lambda: None
    number: int = field(default_factory=itertools.count().__next__)
    protocol: str = "grpc"
    is_open: bool = False
    """It needs no key."""
    is_signed: bool = False
    """Its front has checked a signature, which stands for a key that may teach."""
    waits: bool = False
    """It waits for the models and for room in the queue, where another would be refused."""
    model: str = ""
    items: int = 0
    failed: int = 0
    counted: object = None
    """The latest dialect or glossary that has been counted against the queue."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w.:-]{1,64}", self.request_id, re.ASCII):
            self.request_id = secrets.token_hex(8)
