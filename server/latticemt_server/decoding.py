"""The conversion of request messages to plain types. Workers import it too, to parse the large ones."""

from typing import Any

from google.protobuf.message import Message

from latticemt_client.corrections import Correction
from latticemt_client.files import Dialect, Payload
from latticemt_client.items import Item, Lattice, Term
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_server.calls import RequestOptions, Serialized


def _fields(message: Message) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields()}


def _lattice(data: bytes) -> Lattice:
    return Lattice(**_fields(pb.Lattice.FromString(data)))


def _terms(data: bytes) -> list[Term]:
    return [Term(each.source, each.target, each.kind) for each in pb.Glossary.FromString(data).terms]


def dialect_of(message: pb.Dialect) -> Dialect:
    return Dialect(**_fields(message))


def options_of(message: pb.Options) -> RequestOptions:
    given = _fields(message)
    settings = {name: given[name] for name in given.keys() - {*RequestOptions._fields, "dialect"}}
    glossary = Serialized(data, _terms) if (data := message.glossary.SerializeToString()) else ()
    names = message.model, message.source_lang, message.target_lang, message.domain
    return RequestOptions(*names, settings, glossary, message.adapter)


def item_of(dialect: Dialect, message: pb.Item) -> Item:
    """The item that `message` holds. `dialect` is the call's, for a file that has none of its own."""
    lattice: object = None
    if message.HasField("file"):
        dialect = dialect_of(message.file.dialect) if message.file.HasField("dialect") else dialect
        lattice = Payload(message.file.data, dialect, message.file.first_line or 1)
    elif message.HasField("lattice"):
        lattice = Serialized(message.lattice.SerializeToString(), _lattice)
    form = message.form if message.HasField("form") else None
    return Item(message.source, lattice, message.context, form, tuple(message.references))


def correction_of(message: pb.Correction) -> Correction:
    form = message.form if message.HasField("form") else None
    return Correction(message.source, message.target, message.context, message.draft, form)
