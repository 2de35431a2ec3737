"""The interface between a catalogue of any format and the code that fills it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from latticemt_client.items import Item


class Target(NamedTuple):
    """The translation of one entry, with its review status."""

    texts: list[str]
    """One for each item."""
    from_memory: bool
    needs_review: bool
    notes: list[list[str]]
    """For the reviewer, on each of the texts; often none. Each is one line with no control characters."""


class InvalidTranslation(Exception):
    """An entry cannot take its translation."""


class UntranslatedUnit(NamedTuple):
    """An untranslated entry, which is filled whole or not at all."""

    line: int
    items: list[Item]
    fill: Callable[[Target], None]
    """Raises `InvalidTranslation` before it changes anything."""


class PendingFile(Protocol):
    """One file on its way into one language."""

    untranslated: list[UntranslatedUnit]
    translated: int
    """How many entries have a translation already."""

    def content(self) -> bytes: ...


class Catalogue(Protocol):
    """A file that has been read, with what its output already holds."""

    sources: set[str]
    targets: set[str]
    """The languages that the two name, as they spell them."""

    def pending(self, target_lang: str) -> PendingFile:
        """To be called once."""
