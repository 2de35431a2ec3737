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
    fill: Callable[[Target], list[str]]
    """Returns the texts as the next run reads them. Raises `InvalidTranslation` before any change."""
    key: str = ""
    """What the record of drafts calls it."""


class TranslatedUnit(NamedTuple):
    """An entry that has a translation."""

    key: str
    line: int
    items: list[Item]
    texts: list[str]
    """One for each item."""
    is_reviewed: bool


type Renews = Callable[[TranslatedUnit], bool]


def too_long(length: int, most: int, unit: str = "characters") -> list[str]:
    """The note for a translation that exceeds its entry's limit, if it does."""
    return [f"the translation has {length} {unit}, and the limit is {most}"] * (0 < most < length)


class PendingFile(Protocol):
    """One file on its way into one language."""

    untranslated: list[UntranslatedUnit]
    kept: list[TranslatedUnit]
    """The entries whose translation stays."""

    def content(self) -> bytes: ...


class Catalogue(Protocol):
    """A file that has been read, with what its output already holds."""

    sources: set[str]
    targets: set[str]
    """The languages that the two name, as they spell them."""

    def pending(self, target_lang: str, renews: Renews) -> PendingFile:
        """To be called once. `renews` says which entries that await review count as untranslated."""
