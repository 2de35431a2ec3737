"""The OpenAPI description of our own JSON, made from the schema so that the two cannot differ."""

from typing import Any

from google.protobuf.descriptor import FieldDescriptor as Field

from latticemt import __version__
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_server.http_front.errors import CODES

_TEXT = {"type": "string"}
_BASE64 = _TEXT | {"contentEncoding": "base64"}
_SCALARS: dict[int, dict[str, Any]] = {
    Field.TYPE_STRING: _TEXT,
    Field.TYPE_BYTES: _BASE64,
    Field.TYPE_BOOL: {"type": "boolean"},
    Field.TYPE_INT32: {"type": "integer", "format": "int32"},
    Field.TYPE_INT64: {"type": "integer", "format": "int64"},
    Field.TYPE_DOUBLE: {"anyOf": [{"type": "number"}, {"enum": ["Infinity", "-Infinity", "NaN"]}]},
}
_LATTICE = {"sources": [0, 0], "targets": [1, 1], "words": ["Datei öffnen", "Offene Datei"], "finals": [1]}
_EXAMPLE = {
    "options": {"source_lang": "en", "target_lang": "de"},
    "items": [{"source": "Open file", "lattice": _LATTICE}],
}


def _object(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _reference(message: Any, schemas: dict[str, Any]) -> dict[str, str]:
    """A reference to the schema of `message`, which is added to `schemas` with those of its parts."""
    properties = {}
    for field in message.fields:
        if field.message_type:
            own: dict[str, Any] = _reference(field.message_type, schemas)
        else:
            own = (
                _TEXT | {"enum": list(field.enum_type.values_by_name)}
                if field.enum_type
                else _SCALARS[field.type]
            )
        properties[field.name] = {"type": "array", "items": own} if field.is_repeated else own
    schemas[message.name] = _object(**properties)
    return {"$ref": f"#/components/schemas/{message.name}"}


def _content(schema: object, kind: str = "application/json", **more: object) -> dict[str, Any]:
    return {"content": {kind: {"schema": schema, **more}}}


def _operation(name: str, summary: str, answer: object, body: dict[str, Any] | None = None) -> dict[str, Any]:
    failure = _object(error=_object(status=_TEXT | {"enum": list(CODES)}, message=_TEXT))
    responses = {
        "200": {"description": "The answer.", **_content(answer)},
        "default": {"description": "The call failed as a whole.", **_content(failure)},
    }
    operation = {"operationId": name, "summary": summary, "responses": responses}
    return operation | ({"requestBody": {"required": True, **body}} if body else {})


def document() -> dict[str, Any]:
    schemas: dict[str, Any] = {}

    def schema(name: str) -> dict[str, str]:
        return _reference(pb.DESCRIPTOR.message_types_by_name[name], schemas)

    upload = _object(
        file=_TEXT | {"format": "binary"}, model=_TEXT, domain=_TEXT, source_lang=_TEXT, target_lang=_TEXT
    )
    posts = {
        "translate": (
            "Translate a batch, along the items' lattices where they have them.",
            schema("TranslateResponse"),
            _content(schema("TranslateRequest"), example=_EXAMPLE),
        ),
        "learn": (
            "Store corrections in a domain, or take pairs out of it.",
            schema("LearnResponse"),
            _content(schema("LearnRequest")),
        ),
        "file": (
            "Translate a catalogue, a string file, a document or plain text.",
            _object(name=_TEXT, content=_BASE64, summary=_TEXT, problems={"type": "array", "items": _TEXT}),
            _content(upload | {"required": ["file"]}, "multipart/form-data"),
        ),
    }
    paths = {f"/api/{name}": {"post": _operation(name, *each)} for name, each in posts.items()}
    paths["/api/info"] = {
        "get": _operation("info", "List the models, domains and limits.", schema("InfoResponse"))
    }
    about = "The messages are those of `latticemt/v1/translator.proto`, which says what each field means."
    return {
        "openapi": "3.1.0",
        "info": {"title": "latticemt", "version": __version__, "description": about},
        "servers": [{"url": "."}],
        "security": [{}, {"key": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }
