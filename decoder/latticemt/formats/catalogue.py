"""The interface between a catalogue of any format and the code that fills it."""

from collections.abc import Callable, Iterable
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


class ExistingText(NamedTuple):
    """A translation that the output holds already, with its source."""

    line: int
    """In the output."""
    source: str
    text: str
    is_plural: bool = False


class PendingFile(Protocol):
    """One file on its way into one language."""

    untranslated: list[UntranslatedUnit]
    translated: int
    """How many entries have a translation already."""

    def existing(self) -> Iterable[ExistingText]:
        """The texts of the translated entries, one for each plural form."""

    def content(self) -> bytes: ...


class Catalogue(Protocol):
    """A file that has been read, with what its output already holds."""

    sources: set[str]
    targets: set[str]
    """The languages that the two name, as they spell them."""

    def pending(self, target_lang: str, renew: bool = False) -> PendingFile:
        """To be called once. With `renew`, the machine's unedited drafts count as untranslated."""
