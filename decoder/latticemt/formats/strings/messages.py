"""The interface between a string file of any format and the code that fills it or learns from it."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

type Texts = Mapping[str, str]
"""A message's text for each CLDR plural category, or under `""` its one text."""


def digest(texts: Texts) -> str:
    """A short hash, by which the record of drafts knows a message's texts."""
    return hashlib.blake2b(json.dumps(sorted(texts.items())).encode(), digest_size=6).hexdigest()


class Message(NamedTuple):
    """One translatable entry of a string file."""

    key: str
    """Unique in its file, and the same in each language's file."""
    texts: Texts
    """With the format's escapes undone. Inline markup stands as tags or placeholders of `text.codes`."""
    line: int
    is_reviewed: bool = True
    """False if the format's own state says that the text is unfinished."""
    is_ordinal: bool = False
    """Whether its categories are those of 1st and 2nd."""


class Translation(NamedTuple):
    """The new texts of a message."""

    texts: Texts
    needs_review: bool
    """For a format that has a state of its own."""


class StringFile(Protocol):
    """A parsed string file, which finds its messages and writes translations of them."""

    language: str
    """The language of its sources, if the file names one."""
    messages: list[Message]
    """The sources, in the file's order. Untranslatable entries, code and metadata are left out."""

    def __init__(self, data: bytes, path: Path) -> None:
        """Raises `FileError`, with the line and the cause, if the file is malformed."""

    def translations(self, source: Self, language: str) -> list[Message]:
        """The texts that it holds as the translation of `source` into `language`, under their keys there."""

    def check(self, message: Message, texts: Texts) -> None:
        """Raises `InvalidTranslation` if `texts` cannot be written as the translation of `message`."""

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        """The file in `language`, with `translations` added or replaced, by key.

        All other bytes of `earlier` stay. With no `earlier`, the new file takes this one's order, comments
        and indentation.
        """


class UnevenList(NamedTuple):
    """A translated list whose length is not its source's, so that its items have no certain partners."""

    name: str
    line: int
    items: list[str]
    """The key of each of its items."""
    source_line: int
    source_length: int
    keys: list[str]
    """Those of the source's messages in the list, at any depth."""


@runtime_checkable
class WithLists(Protocol):
    """A string file that can hold lists, whose items are paired by position."""

    def uneven_lists(self, source: Any, language: str) -> Iterable[UnevenList]:
        """Its lists that are not empty, and are longer or shorter than those of `source`."""


class Recorded(NamedTuple):
    """What the record of drafts says of one translation."""

    source: str
    """The `digest` of the source that it translates."""
    text: str
    """Its own `digest`, as it was read back after the last run."""
    is_draft: bool


@runtime_checkable
class Document(StringFile, Protocol):
    """A string file whose segments have no keys of their own, and are keyed by their place in the source."""

    outline: list[str]
    """Of a source, once `filled` has run: a short line for each block of the output, for the record."""
    doubts: list[str]
    """Of an output, once it is aligned: where the pairing is ambiguous, so that it cannot be filled."""
    notes: list[str]
    """Likewise: warnings about a person's text whose source has changed or gone."""

    def align(self, source: Self, history: Sequence[Recorded], outline: Sequence[str] = ()) -> None:
        """Pair its segments with those of `source`, for `translations` and `source.filled`.

        `history` and `outline` are what the last run recorded, and are empty if there was none.
        """
