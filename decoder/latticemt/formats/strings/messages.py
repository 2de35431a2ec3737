"""The interface between a string file of any format and the code that fills it or learns from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol, Self

type Texts = Mapping[str, str]
"""A message's text for each CLDR plural category, or under `""` its one text."""


class Message(NamedTuple):
    """One translatable entry of a string file."""

    key: str
    """Unique in its file, and the same in each language's file."""
    texts: Texts
    """With the format's escapes undone. Inline markup stands as tags or placeholders of `text.codes`."""
    line: int
    is_reviewed: bool = True
    """False if the format's own state says that the text is unfinished."""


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
        """The texts that it holds, as the translation of `source` into `language`, under the keys of `source`."""

    def check(self, message: Message, texts: Texts) -> None:
        """Raises `InvalidTranslation` if `texts` cannot be written as the translation of `message`."""

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        """The file in `language`, with `translations` added or replaced, by key.

        All other bytes of `earlier` stay. With no `earlier`, the new file takes this one's order, comments
        and indentation.
        """
