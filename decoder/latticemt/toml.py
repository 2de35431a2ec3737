"""TOML files whose keys are the fields of a dataclass."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any, get_args

from latticemt_client.errors import SettingsError, quote
from latticemt_client.files import StrPath, read_lines

_WANTED = {str: "a text in quotation marks", int: "a whole number", float: "a number", bool: "true or false"}


@contextmanager
def reading(path: StrPath) -> Iterator[dict[str, Any]]:
    """The file's table. A `SettingsError` within gets the file's name."""
    try:
        yield tomllib.loads("\n".join(read_lines(path)))
    except (tomllib.TOMLDecodeError, SettingsError) as error:
        raise SettingsError(f"{path}: {error}") from None
    except RecursionError:
        raise SettingsError(f"{path}: the values are nested too deeply; give plain ones") from None


def types_of(kind: Any) -> dict[str, Any]:
    """Each field's type, less `| None`."""
    return {each.name: (get_args(each.type) or (each.type,))[0] for each in fields(kind)}


def name_of(key: str) -> str:
    return key.lower().replace("-", "_")


def checked(table: Mapping[str, Any], types: Mapping[str, Any]) -> dict[str, Any]:
    """`table` under the fields' own names. Values of plain types must have those."""
    values: dict[str, Any] = {}
    for key, value in table.items():
        if (name := name_of(key)) not in types:
            raise SettingsError(f"the key {quote(key)} is unknown; use: {', '.join(types)}")
        if name in values:
            raise SettingsError(f"the key {quote(name)} is given twice; remove one")
        wanted = types[name]
        if wanted in _WANTED and type(value) is not wanted and (type(value), wanted) != (int, float):
            raise SettingsError(f"{key} must be {_WANTED[wanted]}")
        values[name] = value
    return values
