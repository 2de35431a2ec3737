"""The messages between the front process and its children, over their private sockets.

A frame is two lengths, a pickled message, and an attachment that is spared the copies of pickling.
"""

import asyncio
import pickle
import struct
from collections.abc import Callable, Sequence
from typing import IO, Any, NamedTuple

from latticemt.models.description import Description
from latticemt.models.languages import Direction
from latticemt.settings import Settings
from latticemt_client.files import Dialect
from latticemt_client.items import Item, Lattice
from latticemt_client.results import Result
from latticemt_server.calls import Serialized
from latticemt_server.config import ModelConfig
from latticemt_server.snapshots import DomainRef

_LENGTHS = struct.Struct("<QQ")


class Load(NamedTuple):
    """The first message to a worker: what to load."""

    models: Sequence[ModelConfig]
    device: str
    threads: int
    hang_seconds: float
    domains: Sequence[DomainRef]
    defaults: Settings
    learning: Sequence[str]
    """The names of the domains that take corrections."""
    model_process: bytes = b""
    """The address of the process that holds the models, unless the worker holds them itself."""


class Loaded(NamedTuple):
    """A worker's answer that it is ready. If it cannot load the models, it answers with a `ModelError`."""

    models: dict[str, Description]
    batch_rows: int


class Hold(NamedTuple):
    """The one message to a model process: what to load, and for how many workers."""

    models: Sequence[ModelConfig]
    device: str
    shares: int


class Holding(NamedTuple):
    """A model process's answer that it is ready. If it is not, it answers with a `ModelError`."""

    address: bytes


class Heartbeat:
    """A model process's word that it still runs steps."""


class Notice(NamedTuple):
    """A worker's word of slow work that it does once, such as compiling."""

    text: str


class Run(NamedTuple):
    """One item to translate or score. Its lattice, if any, is the attachment."""

    key: int
    call: int
    model: str
    direction: Direction
    settings: Settings
    domain: DomainRef | None
    item: Item
    texts: Sequence[str] | None
    """The translations to score."""
    parse: Callable[[bytes], Lattice] | None = None
    """For a lattice that is no file."""
    first_line: int = 1
    dialect: int = -1
    glossary: int = -1
    """These two are slots that an earlier `CacheTable` filled."""
    adapter: DomainRef | None = None
    """The domain whose adapter is used throughout."""
    adapts: bool = True
    """Whether the adapter of `domain` is used where it suits."""


class CacheTable(NamedTuple):
    """A dialect or a glossary for later items. It can be large, and so travels and is parsed only once."""

    slot: int
    table: Dialect | Serialized


class Follow(NamedTuple):
    """A domain's new version, so that a worker can take it up before an item needs it."""

    domain: DomainRef


class Cancel(NamedTuple):
    """The message that drops an item."""

    key: int


class WorkerReport(NamedTuple):
    """A worker's results and counters, sent when items have ended and otherwise as a heartbeat."""

    results: list[tuple[int, Result]]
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
    """The next message to the front, which gets no attachments."""
    size, _ = _LENGTHS.unpack(await reader.readexactly(_LENGTHS.size))
    return pickle.loads(await reader.readexactly(size))
