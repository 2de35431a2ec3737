"""A request's fields, which tools send in the query, in a form or as JSON."""

import codecs
import re
from collections.abc import AsyncGenerator
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import orjson
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartException, MultiPartParser

from latticemt_server.http_front import limits
from latticemt_server.http_front.errors import invalid, too_large


class Upload(NamedTuple):
    """A file of a multipart form."""

    name: str
    data: bytes


def json_object(body: bytes) -> dict[str, Any]:
    try:
        value = orjson.loads(body.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        raise invalid(f"the body is no JSON in UTF-8 ({error}); correct it") from None
    if not isinstance(value, dict):
        raise invalid("the body must be a JSON object")
    return value


def _form(data: bytes) -> list[tuple[str, Any]]:
    try:
        return parse_qsl(data.decode(), True, errors="strict", max_num_fields=limits.MAX_FIELDS)
    except UnicodeError:
        raise invalid("a field is not UTF-8; encode it so") from None
    except ValueError:
        raise invalid(
            f"there are more than {limits.MAX_FIELDS:,} fields, the limit; split the call"
        ) from None


class _Multipart(MultiPartParser):
    spool_max_size = limits.MAX_BODY_BYTES  # the body is in memory already


async def _multipart(headers: Headers, body: bytes) -> list[tuple[str, Any]]:
    async def stream() -> AsyncGenerator[bytes]:
        yield body

    parser = _Multipart(headers, stream(), max_files=1, max_fields=limits.MAX_FIELDS, max_part_size=len(body))
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise invalid(f"the multipart form cannot be read ({error}); send it again") from None
    try:
        return [
            (name, value if isinstance(value, str) else Upload(value.filename or "", await value.read()))
            for name, value in form.multi_items()
        ]
    finally:
        await form.close()


class Fields:
    """Fields by name, in any letter case. Each reader raises `RequestError` for a value of another type."""

    def __init__(self, values: dict[str, Any], within: str = "") -> None:
        self._values = {name.lower(): value for name, value in values.items() if value is not None}
        self._within = within

    @classmethod
    async def read(cls, query: bytes, headers: Headers, body: bytes) -> Fields:
        """The query's fields, and the body's in their place. A field that a form repeats is a list."""
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        values: dict[str, Any] = {}
        is_json = kind.endswith("json") or body.startswith(b"{")  # curl calls all that it posts a form
        is_multipart = kind == "multipart/form-data"
        form = await _multipart(headers, body) if is_multipart else [] if is_json else _form(body)
        for pairs in (_form(query), form):
            lists: dict[str, list[Any]] = {}
            for name, value in pairs:
                lists.setdefault(name.removesuffix("[]"), []).append(value)
            values |= {name: own if own[1:] else own[0] for name, own in lists.items()}
        has_object = is_json and body and not body.startswith(b"[")  # a list has no fields
        return cls(values | (json_object(body) if has_object else {}))

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._values

    def is_list(self, name: str) -> bool:
        return isinstance(self._values.get(name.lower()), list)

    def _get[T](self, name: str, kind: type[T], wanted: str, default: T | None) -> T:
        value = self._values.get(name.lower(), default)
        if value is None:
            raise invalid(f"the field {self._within}{name} is missing; give {wanted}")
        if not isinstance(value, kind):
            raise invalid(f"the field {self._within}{name} must be {wanted}")
        return value

    def _list[T](self, name: str, kind: type[T], wanted: str, required: bool) -> list[T]:
        value = self._get(name, object, wanted, None if required else [])
        values: list[Any] = value if isinstance(value, list) else [value]
        if not all(isinstance(each, kind) for each in values):
            raise invalid(f"the field {self._within}{name} must be {wanted}")
        return values

    def text(self, name: str, default: str | None = None) -> str:
        """With no `default`, the field is required."""
        return self._get(name, str, "a string", default)

    def texts(self, name: str, required: bool = True) -> list[str]:
        return self._list(name, str, "a string or a list of strings", required)

    def names(self, name: str) -> list[str]:
        """A list, whose entries a form may join with commas."""
        return [part.strip() for each in self.texts(name, False) for part in each.split(",") if part.strip()]

    def count(self, name: str) -> int:
        value = str(self._values.get(name.lower()) or 0)
        if not (value.isascii() and value.isdigit() and len(value) < 10):
            raise invalid(f"the field {name} must be a whole number, 0 or more")
        return int(value)

    def choice(self, name: str, *choices: str) -> str:
        """One of `choices`, by default the first."""
        if (value := self.text(name, "").lower() or choices[0]) not in choices:
            raise invalid(
                f"the field {self._within}{name} must be one of: {', '.join(filter(None, choices))}"
            )
        return value

    def objects(self, name: str, required: bool = True) -> list[Fields]:
        """A form spells their fields as `name[0].field`."""
        spelt: dict[str, dict[str, Any]] = {}
        for key, value in self._values.items():
            if found := re.fullmatch(rf"{name}\[(\d+)\]\.(\w+)", key):
                spelt.setdefault(found[1], {})[found[2]] = value
        values = [*spelt.values()] or self._list(name, dict, "a list of objects", required)
        return [Fields(each, f"{name}[{at}].") for at, each in enumerate(values)]

    def nested(self, name: str) -> Fields:
        return Fields(self._get(name, dict, "an object", {}), f"{name}.")

    def upload(self, name: str) -> Upload:
        upload = self._get(name, Upload, "a file of a multipart form", None)
        if len(upload.data) > limits.MAX_DOCUMENT_BYTES:
            raise too_large("the file", limits.MAX_DOCUMENT_BYTES, "split it, or use `latticemt translate`")
        return upload
