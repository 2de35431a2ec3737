"""The client of a latticemt server. Start with `Client` or `AsyncClient`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from latticemt_client.errors import (
    AuthenticationError,
    ClientError,
    DeadlineError,
    GuaranteeError,
    InvalidRequestError,
    LatticeError,
    OverloadedError,
    ServerError,
    TooLargeError,
    UnavailableError,
    UnknownModelError,
)
from latticemt_client.files import Dialect, FileError, Payload
from latticemt_client.items import Item, Term

if TYPE_CHECKING:
    from latticemt_client.aio import AsyncClient
    from latticemt_client.builder import LatticeBuilder, combine_outputs
    from latticemt_client.results import Hypothesis, Result
    from latticemt_client.sync import Client
    from latticemt_client.v1.translator_pb2 import Lattice

__all__ = [
    "AsyncClient",
    "AuthenticationError",
    "Client",
    "ClientError",
    "DeadlineError",
    "Dialect",
    "FileError",
    "GuaranteeError",
    "Hypothesis",
    "InvalidRequestError",
    "Item",
    "Lattice",
    "LatticeBuilder",
    "LatticeError",
    "OverloadedError",
    "Payload",
    "Result",
    "ServerError",
    "Term",
    "TooLargeError",
    "UnavailableError",
    "UnknownModelError",
    "combine_outputs",
]

_NEED_GRPC = {
    "AsyncClient": "aio",
    "Client": "sync",
    "Hypothesis": "results",
    "Lattice": "v1.translator_pb2",
    "LatticeBuilder": "builder",
    "Result": "results",
    "combine_outputs": "builder",
}


def __getattr__(name: str) -> Any:
    if name not in _NEED_GRPC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_NEED_GRPC[name]}"), name)
