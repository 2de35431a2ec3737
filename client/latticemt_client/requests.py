"""From the arguments of the client's calls to request messages."""

from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from latticemt_client.errors import InvalidRequestError
from latticemt_client.files import UNSETTLED, Dialect, Payload
from latticemt_client.items import Item, Lattice, Term
from latticemt_client.v1 import translator_pb2 as pb

type LatticeLike = Lattice | pb.Lattice | Payload | bytes
type ItemLike = str | tuple[str, LatticeLike | None] | Item


class Options(TypedDict, total=False):
    """The keyword options of a call, as in the schema's message of this name. None is the default."""

    model: str | None
    source_lang: str | None
    target_lang: str | None
    beam: int | None
    margin: float | None
    lattice_weight: float | None
    length_bonus: float | None
    nbest: int | None
    prune: float | None
    preset: str | None
    tokenized: bool
    text_only: bool
    recase: str | None
    domain: str | None
    adapter: str | None
    fallback: bool | None
    rescore: int | None
    excerpt_arcs: int | None
    glossary: Sequence[Term | tuple[str, str]] | None


def _add_terms(message: pb.Options, terms: Sequence[tuple[str, ...]]) -> None:
    for term in terms:
        if isinstance(term, str):
            raise TypeError("it is a list of terms, or of pairs of source and target")
        source, target, kind = Term(*term)
        message.glossary.terms.add(source=source, target=target, kind=kind)


def options_message(options: Options) -> pb.Options:
    message = pb.Options()
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"the option {name!r} is unknown; use: {', '.join(Options.__annotations__)}")
        try:
            if name == "glossary":
                _add_terms(message, options["glossary"] or ())
            elif value is not None:
                setattr(message, name, value)
        except (TypeError, ValueError) as error:
            raise InvalidRequestError(f"{name.replace('_', ' ')} cannot be {value!r:.80} ({error})") from None
    return message


def dialect_of(item: ItemLike) -> Dialect | None:
    """The dialect of an item's lattice file; None if it has no file."""
    lattice = None if isinstance(item, str) else item[1]
    if isinstance(lattice, Payload):
        return lattice.dialect
    return UNSETTLED if isinstance(lattice, bytes) else None


def item_fields(item: ItemLike) -> dict[str, Any]:
    """An item as a dictionary, which protobuf reads with one copy of a large lattice."""
    fields = Item.of(item)._asdict()
    if isinstance(fields["references"], str):
        raise TypeError("the references are a list of strings, not one string")
    match lattice := fields.pop("lattice"):
        case None:
            return fields
        case Lattice() | pb.Lattice():
            return fields | {"lattice": vars(lattice) if isinstance(lattice, Lattice) else lattice}
        case bytes():
            return fields | {"file": {"data": lattice}}
        case Payload(data, _, first_line):
            return fields | {"file": {"data": data, "first_line": first_line}}
    raise TypeError(f"a lattice is a Lattice, a Payload or a file's bytes, not {type(lattice).__name__}")


def translate_request(items: Iterable[ItemLike], options: Options) -> pb.TranslateRequest:
    request = pb.TranslateRequest(options=options_message(options))
    shared = None
    for item in items:
        added, dialect = request.items.add(**item_fields(item)), dialect_of(item)
        if dialect is not None and dialect != shared:
            place = added.file if shared else request.options
            place.dialect.CopyFrom(pb.Dialect(**vars(dialect)))
            shared = shared or dialect
    return request


def score_request(items: Iterable[tuple[str, Sequence[str]]], options: Options) -> pb.ScoreRequest:
    request = pb.ScoreRequest(options=options_message(options))
    for source, texts in items:
        if isinstance(texts, str):
            raise TypeError("the texts to score are a list of strings, not one string")
        request.items.add(source=source, texts=texts)
    return request
