"""What a catalogue of any format asks for, and what it is given."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from latticemt_client.items import Item


class Message(NamedTuple):
    source: str
    context: str = ""
    form: int | None = None
    """Which of the target's plural forms is wanted."""

    def item(self) -> Item:
        return Item(self.source, None, self.context, self.form)


class Answer(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def error(self) -> Exception | None: ...
    @property
    def origin(self) -> str: ...
    @property
    def match(self) -> int | None: ...
    @property
    def broken_terms(self) -> Sequence[object]: ...


class Filling(NamedTuple):
    texts: list[str]
    """One for each message."""
    from_memory: bool
    needs_review: bool
    note: str
    """For the reviewer; often empty."""


class Unfit(Exception):
    """An entry cannot take its translation."""


class Gap(NamedTuple):
    """An untranslated entry, which is filled whole or not at all."""

    line: int
    messages: list[Message]
    fill: Callable[[Filling], None]
    """Raises `Unfit` before it changes anything."""


class Draft(Protocol):
    """One file on its way into one language."""

    gaps: list[Gap]
    translated: int
    """How many entries have a translation already."""

    def content(self) -> bytes: ...


class Catalogue(Protocol):
    """A file that has been read, with what its output already holds."""

    sources: set[str]
    targets: set[str]
    """The languages that the two name, as they spell them."""

    def draft(self, target_lang: str) -> Draft:
        """To be called once."""
