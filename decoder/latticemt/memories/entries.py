"""What every reader yields, and how a file's languages are told."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import langcodes

from latticemt.errors import LanguageError, quote
from latticemt.models.languages import plain

UNTRANSLATED, UNREVIEWED, OTHER_LANGUAGE = "untranslated", "fuzzy or needing review", "in other languages"


class Entry(NamedTuple):
    source: str
    target: str
    variant: str = ""
    """The target's language tag, as the file gives it."""
    time: str = ""
    """The digits of its date and time, from the year on."""
    context: str = ""
    form: int | None = None
    """Which of the target's plural forms it is."""


type Entries = Iterator[Entry | str]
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


def is_code(text: str) -> bool:
    """Whether a heading or a file's name is a language's code, such as `de` or `pt_BR`."""
    return bool(re.fullmatch(r"([a-z]{2}|[A-Z]{2})([-_][a-zA-Z]{2,4})?", text)) and langcodes.tag_is_valid(
        text
    )


class Languages(NamedTuple):
    source: str
    target: str

    @classmethod
    def checked(cls, source_lang: str, target_lang: str) -> Languages:
        """From the codes that a user gave to train on."""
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
        sides = [side for side, own in enumerate(self) if plain(tag) == plain(own) != ""]
        return (
            min(sides, key=lambda side: langcodes.tag_distance(self[side], tag))
            if len(sides) > 1
            else next(iter(sides), None)
        )


def place_of(tag: str) -> tuple[str | None, str | None]:
    """The script and the region, named or usual."""
    language = langcodes.Language.get(tag).maximize()
    return language.script, language.territory


def wanted_variants(target: str, found: set[str]) -> set[str]:
    """A plain language takes its usual variant, or else the only one that there is. Empty if none will do."""
    same = {
        tag
        for tag in found
        if tag in ("", target)
        or place_of(tag) == place_of(target)
        or (not langcodes.Language.get(tag).territory and place_of(tag)[0] == place_of(target)[0])
    }
    language = langcodes.Language.get(target)
    if same or language.territory or language.script:
        return same
    return found if len(set(map(place_of, found))) == 1 else set()


def digits(date: str | None) -> str:
    return "".join(filter(str.isdigit, date or ""))[:12]
