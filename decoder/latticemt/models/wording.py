"""The wording of a decoder-only model's prompt, and the file that gives it."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from latticemt import toml
from latticemt_client.errors import SettingsError, quote
from latticemt_client.files import StrPath, read_lines

_FIELD = re.compile(r"\{\{|\}\}|\{ *(\w+) *\}")
_LANGUAGES = ("source_lang", "target_lang", "source_code", "target_code", "target_base")
_OF_TEXT, _OF_PAIR = ("source", "references"), ("source", "target")
_MOST_MATCHES = 4


@dataclass(frozen=True)
class Wording:
    """What a prompt says, as texts with fields such as `{source}`."""

    text: str = ""
    with_references: str = ""
    """It takes the place of `text` where a sentence has matches or terms."""
    match: str = "{source_lang}: {source}\n{target_lang}: {target}"
    term: str = "{source_lang}: {source}\n{target_lang}: {target}"
    """The lines of `{references}`."""
    matches: int = 2
    """The most matches to show."""
    system: str | None = None
    answer: str = ""
    """The start of the model's turn."""
    chat: bool = True
    """Whether the model's chat template is used, if it has one."""

    def __post_init__(self) -> None:
        if not 0 <= self.matches <= _MOST_MATCHES:
            raise SettingsError(f"matches is {self.matches}, but must be from 0 to {_MOST_MATCHES}")
        parts = {"text": _OF_TEXT, "with_references": _OF_TEXT, "match": _OF_PAIR, "term": _OF_PAIR}
        for key, own in (parts | {"system": (), "answer": ()}).items():
            text, place = getattr(self, key) or "", "the prompt" if key == "text" else key
            for line, name in _fields(text):
                if name not in (*own, *_LANGUAGES):
                    raise SettingsError(
                        f"line {line} of {place} has the unknown field {quote(f'{{{name}}}')}; use "
                        f"{', '.join(f'{{{each}}}' for each in (*own, *_LANGUAGES))}, or double the braces"
                    )
            if own and (text or key == "text") and not _has(text, "source"):
                raise SettingsError(f"{place} has no {{source}}; put that where the source text goes")

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> Wording:
        return cls(**toml.checked(table, toml.types_of(cls)))

    @property
    def takes_references(self) -> bool:
        return _has(self.with_references or self.text, "references")


def _fields(text: str) -> Iterator[tuple[int, str]]:
    """Each field's line and name."""
    return ((text.count("\n", 0, each.start()) + 1, each[1]) for each in _FIELD.finditer(text) if each[1])


def _has(text: str, field: str) -> bool:
    return any(name == field for _, name in _fields(text))


def filled(text: str, values: Mapping[str, str]) -> str:
    """`text` with its fields' values, in which nothing is read as a field."""
    return _FIELD.sub(lambda found: values[found[1]] if found[1] else found[0][0], text)


def read_wording(path: StrPath) -> Wording:
    """The wording in a prompt file: a table of keys if its name ends in `.toml`, and otherwise the text."""
    if os.fspath(path).lower().endswith(".toml"):
        with toml.reading(path) as table:
            return Wording.of(table)
    try:
        return Wording(re.sub(r"\A\s*\n|\n\s*\Z", "", "\n".join(read_lines(path))))
    except SettingsError as error:
        raise SettingsError(f"{os.fspath(path)}: {error}") from None
