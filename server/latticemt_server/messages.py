"""What the front and a worker say to each other over their private socket.

A frame is two lengths, a pickled message, and an attachment that is spared the copies of pickling.
"""

import asyncio
import pickle
import struct
from collections.abc import Sequence
from typing import IO, Any, NamedTuple

from latticemt.models.description import Description
from latticemt.models.languages import Direction
from latticemt.settings import Settings
from latticemt_client.files import Dialect
from latticemt_client.items import Item
from latticemt_server.config import ModelConfig
from latticemt_server.domains import DomainRef

_LENGTHS = struct.Struct("<QQ")


class Load(NamedTuple):
    """The first message to a worker."""

    models: Sequence[ModelConfig]
    device: str
    threads: int
    hang_seconds: float
    domains: Sequence[DomainRef]
    defaults: Settings


class Loaded(NamedTuple):
    models: dict[str, Description]
    batch_rows: int


class LoadFailed(NamedTuple):
    reason: str


class RequestOptions(NamedTuple):
    """What holds for the items of a call."""

    model: str
    direction: Direction
    settings: Settings
    domain: DomainRef | None = None


class Run(NamedTuple):
    """One item. Its lattice, if any, is the attachment."""

    key: int
    call: int
    order: RequestOptions
    item: Item
    kind: str
    """`file`, `lattice`, `free` or `score`."""
    first_line: int = 1
    texts: Sequence[str] = ()
    dialect: int = -1
    glossary: int = -1
    """These two are places that an earlier `Keep` named."""


class Keep(NamedTuple):
    """A dialect or a glossary for later items. It can be large, and so travels and is parsed only once."""

    place: int
    table: Dialect | bytes


class Cancel(NamedTuple):
    key: int


class WorkerReport(NamedTuple):
    """Sent when items have ended, and otherwise as a sign of life."""

    results: list[tuple[int, bytes]]
    faults: list[tuple[int, str]]
    """Where our own code failed on an item."""
    passes: list[int]
    """The rows of each pass since the last report."""
    held_tokens: int
    gpu_bytes: int


def frame(message: object, attachment: bytes = b"") -> bytes:
    """A frame, up to its attachment."""
    pickled = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return _LENGTHS.pack(len(pickled), len(attachment)) + pickled


def read(file: IO[bytes]) -> tuple[Any, bytes]:
    """The next message and its attachment. Raises `EOFError` once the other side is gone."""

    def exactly(size: int) -> bytes:
        if len(data := file.read(size)) < size:
            raise EOFError
        return data

    message, attachment = map(exactly, _LENGTHS.unpack(exactly(_LENGTHS.size)))
    return pickle.loads(message), attachment


async def receive(reader: asyncio.StreamReader) -> Any:
    """`read` for the front, which gets no attachments."""
    size, _ = _LENGTHS.unpack(await reader.readexactly(_LENGTHS.size))
    return pickle.loads(await reader.readexactly(size))
