"""The interface between a catalogue of any format and the code that fills it."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from latticemt_client.items import Item

_BLANKS = re.compile(r"[\s\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
"""White space, and the characters that a PO comment or XML cannot hold."""


def one_line(text: str) -> str:
    return _BLANKS.sub(" ", text).strip()


class FuzzyMatch(NamedTuple):
    """A stored pair, and how alike its source is to an entry's."""

    source: str
    target: str
    percent: int


class Assessment(NamedTuple):
    """How far one text can be trusted, and the stored pair to compare it with."""

    confidence: float | None = None
    closest: FuzzyMatch | None = None


def confidence_notes(assessments: Sequence[Assessment]) -> list[str]:
    """The note for the least confidence. It is rounded down, so that it never seems to meet a demand."""
    known = [each.confidence for each in assessments if each.confidence is not None]
    return [f"confidence {int(100 * min(known) + 1e-6) / 100:.2f}"] if known else []


class Target(NamedTuple):
    """The translation of one entry, with its review status."""

    texts: list[str]
    """One for each item."""
    from_memory: bool
    needs_review: bool
    notes: list[list[str]]
    """For the reviewer, on each of the texts; often none. Each is one line with no control characters."""
    assessments: Sequence[Assessment] = ()
    """One for each of the texts, or none."""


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
    annotate: Callable[[Sequence[Assessment]], None] = lambda assessments: None
    """In place of `fill`, for an entry that is left empty. An earlier draft keeps its own notes."""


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
