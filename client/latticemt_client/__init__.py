"""The client of a latticemt server, and the types that it shares with the library. Start with `Client`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from latticemt_client.builder import LatticeBuilder, combine_outputs
from latticemt_client.corrections import Correction, Learnt, Refusal
from latticemt_client.errors import (
    AuthenticationError,
    ClientError,
    DeadlineError,
    DomainError,
    DomainWriteError,
    GuaranteeError,
    InvalidRequestError,
    LatticeError,
    LatticeMTError,
    OverloadedError,
    ServerError,
    TooLargeError,
    UnavailableError,
    UnknownModelError,
)
from latticemt_client.files import Dialect, FileError, Payload
from latticemt_client.items import Item, Lattice, Term
from latticemt_client.results import Arc, Hypothesis, LatticeExcerpt, Result, StoredPair

if TYPE_CHECKING:
    from latticemt_client.aio import AsyncClient
    from latticemt_client.sync import Client

__all__ = [
    "Arc",
    "AsyncClient",
    "AuthenticationError",
    "Client",
    "ClientError",
    "Correction",
    "DeadlineError",
    "Dialect",
    "DomainError",
    "DomainWriteError",
    "FileError",
    "GuaranteeError",
    "Hypothesis",
    "InvalidRequestError",
    "Item",
    "Lattice",
    "LatticeBuilder",
    "LatticeError",
    "LatticeExcerpt",
    "LatticeMTError",
    "Learnt",
    "OverloadedError",
    "Payload",
    "Refusal",
    "Result",
    "ServerError",
    "StoredPair",
    "Term",
    "TooLargeError",
    "UnavailableError",
    "UnknownModelError",
    "combine_outputs",
]

_NEED_GRPC = {"AsyncClient": "aio", "Client": "sync"}


def __getattr__(name: str) -> Any:
    if name not in _NEED_GRPC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_NEED_GRPC[name]}"), name)
