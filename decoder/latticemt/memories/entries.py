"""What every reader yields, and how a file's languages are told."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import langcodes

from latticemt.models.languages import plain

UNTRANSLATED, UNREVIEWED, OTHER_LANGUAGE = "untranslated", "fuzzy or needing review", "in other languages"


class Entry(NamedTuple):
    source: str
    target: str
    variant: str = ""
    """The target's language tag, as the file gives it."""
    time: str = ""
    """The digits of its date and time, from the year on."""


Entries: TypeAlias = Iterator[Entry | str]
"""A string stands for an entry that is skipped, and says why."""


class WrongLanguages(Exception):
    """A whole file is in other languages. It has this many entries."""

    def __init__(self, found: str, entries: int = 1) -> None:
        super().__init__(found)
        self.entries = entries


@lru_cache(1024)
def tag_of(code: str) -> str:
    """The standard tag for `de_DE.UTF-8` or `sr@latin`; empty if it is none."""
    name, _, modifier = code.strip().partition("@")
    script = {"latin": "Latn", "cyrillic": "Cyrl"}.get(modifier.lower())
    try:
        language = langcodes.Language.get(name.partition(".")[0])
    except ValueError:
        return ""
    return str(language.update_dict({"script": script}) if script else language) if language.language else ""


class Languages(NamedTuple):
    source: str
    target: str

    def side_of(self, code: str) -> int | None:
        """0 for the source's language, and 1 for the target's. Of two variants of one, the closer."""
        tag = tag_of(code)
        sides = [side for side, own in enumerate(self) if plain(tag) == plain(own) != ""]
        return (
            min(sides, key=lambda side: langcodes.tag_distance(self[side], tag))
            if len(sides) > 1
            else next(iter(sides), None)
        )


def digits(date: str | None) -> str:
    return "".join(filter(str.isdigit, date or ""))[:12]
