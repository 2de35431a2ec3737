"""What every reader yields, and how a file's languages are told."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import langcodes

from latticemt.text.languages import base_language, tag_of
from latticemt_client.errors import LanguageError, quote

UNFINISHED = re.compile(
    r"reject|draft|fuzzy|machine|pending|progress|obsolete|needs|(?:un|not.?)(?:confirm|review|approv|translat|start)"
    r"|(?:for|in|to).review|^(?:new|initial|mt|todo)$",
    re.IGNORECASE,
)
"""What a status says of a translation that no one has confirmed."""


class Skipped:
    """The reasons for skipping an entry that several readers give."""

    UNTRANSLATED, UNREVIEWED, OTHER_LANGUAGE = "untranslated", "fuzzy or needing review", "in other languages"


class Entry(NamedTuple):
    """A source and its translation, as a memory's reader yields them."""

    source: str
    target: str
    variant: str = ""
    """The target's language tag, as the file gives it."""
    time: str = ""
    """The digits of its date and time, from the year on."""
    context: str = ""
    form: int | None = None
    """Which of the target's plural forms it is."""


class Pair(NamedTuple):
    """A source and its translation to learn from, with what ranks it among others of the same source."""

    source: str
    target: str
    rank: int
    """Which of the given corpora it is from."""
    time: str
    context: str = ""
    form: int | None = None


type Entries = Iterator[Entry | str]
"""A string stands for an entry that is skipped, and says why."""


class WrongLanguages(Exception):
    """A whole file is in other languages. It has this many entries."""

    def __init__(self, found: str, entries: int = 1) -> None:
        super().__init__(found)
        self.entries = entries


class LanguagePair(NamedTuple):
    """The tags of a source and a target language."""

    source: str
    target: str

    @classmethod
    def checked(cls, source_lang: str, target_lang: str) -> LanguagePair:
        """The pair for the codes that a user gave to train on, which must be valid and differ."""
        for side, code in (("source", source_lang), ("target", target_lang)):
            if not langcodes.tag_is_valid(tag_of(code) or "?"):
                raise LanguageError(
                    f"{quote(code)} is no language; give --{side}-lang a code such as en or de-CH"
                )
        languages = cls(tag_of(source_lang), tag_of(target_lang))
        if languages.source == languages.target:
            raise LanguageError(
                f"both languages are {languages.source}; check --source-lang and --target-lang"
            )
        return languages

    def side_of(self, code: str) -> int | None:
        """0 for the source's language, and 1 for the target's. Of two variants of one, the closer."""
        tag = tag_of(code)
        sides = [side for side, own in enumerate(self) if base_language(tag) == base_language(own) != ""]
        if len(sides) > 1:
            return min(sides, key=lambda side: langcodes.tag_distance(self[side], tag))
        return next(iter(sides), None)


def digits(date: str | None) -> str:
    return "".join(filter(str.isdigit, date or ""))[:12]
