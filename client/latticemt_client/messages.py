"""The conversion of results to and from the schema's messages, field by field under the same names."""

from collections.abc import Callable
from functools import partial
from typing import Any

from google.protobuf.message import Message

from latticemt_client.corrections import Learnt, Refusal
from latticemt_client.errors import GuaranteeError, LatticeError, ServerError, TooLargeError
from latticemt_client.items import Term
from latticemt_client.results import Arc, Hypothesis, LatticeExcerpt, LatticeSize, Result, Stack, StoredPair
from latticemt_client.v1 import translator_pb2 as pb

_ERRORS = {
    pb.ERROR_KIND_LATTICE: LatticeError,
    pb.ERROR_KIND_LIMIT: TooLargeError,
    pb.ERROR_KIND_GUARANTEE: GuaranteeError,
}
_ORIGINS = {value: name.removeprefix("ORIGIN_").lower() for name, value in pb.Origin.items() if value}
_TYPES: dict[type, Callable[..., Any]] = {
    pb.Hypothesis: Hypothesis,
    pb.Stack: Stack,
    pb.LatticeSize: LatticeSize,
    pb.StoredPair: StoredPair,
    pb.LatticeExcerpt: LatticeExcerpt,
    pb.Arc: Arc,
    pb.Term: partial(Term, source="", target=""),
    pb.Settings: dict,
    pb.Error: lambda kind=0, message="": _ERRORS.get(kind, ServerError)(message),
    pb.Result: lambda origin=0, **fields: Result(origin=_ORIGINS.get(origin, ""), **fields),
}


def from_message(message: Message) -> Any:
    """The `Result`, or the part of one, that `message` holds."""
    fields = {}
    for field, value in message.ListFields():
        if field.message_type:
            value = map(from_message, value) if field.is_repeated else from_message(value)
        fields[field.name] = list(value) if field.is_repeated else value
    return _TYPES[type(message)](**fields)


def _plain(value: Any) -> Any:
    """A field's value as a message's constructor takes it."""
    match value:
        case list():
            return list(map(_plain, value))
        case Hypothesis() | Stack() | LatticeSize() | StoredPair() | Arc():
            return vars(value)
        case LatticeExcerpt():
            return vars(value) | {"arcs": _plain(value.arcs)}
        case Term() | Refusal():
            return value._asdict()
        case Exception():
            kinds = (kind for kind, error in _ERRORS.items() if isinstance(value, error))
            return {"kind": next(kinds, pb.ERROR_KIND_INTERNAL), "message": str(value)}
    return None if value == {} else value


def result_message(result: Result) -> pb.Result:
    """`result` as the schema's message."""
    fields = {name: _plain(value) for name, value in vars(result).items()}
    fields["origin"] = f"ORIGIN_{result.origin.upper() or 'UNSPECIFIED'}"
    return pb.Result(**fields)


def learnt_message(learnt: Learnt) -> pb.LearnResponse:
    """`learnt` as the schema's message."""
    return pb.LearnResponse(**{name: _plain(value) for name, value in vars(learnt).items()})
