"""Language codes: their many spellings, and their regional variants."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import langcodes


@lru_cache(1024)
def standard_tag(code: str) -> str:
    """`code` as a standard language tag, or empty if it is none. mBART writes `XX` for no region."""
    try:
        return langcodes.standardize_tag(code.removesuffix("_XX"), macro=True)
    except ValueError:
        return ""


def base_language(code: str) -> str:
    """The language alone: `de` for `de-CH`, `deu_Latn` and `DE`."""
    return standard_tag(code).partition("-")[0]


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


def is_language_code(text: str) -> bool:
    """Whether a heading or a file's name is a language's code, such as `de` or `pt_BR`."""
    return bool(re.fullmatch(r"([a-z]{2}|[A-Z]{2})([-_][a-zA-Z]{2,4})?", text)) and langcodes.tag_is_valid(
        text
    )


def script_and_region(tag: str) -> tuple[str | None, str | None]:
    """The script and the region, named or usual."""
    language = langcodes.Language.get(tag).maximize()
    return language.script, language.territory


@lru_cache(1024)
def language_name(tag: str, within: str = "en") -> str:
    """The name of a standard tag in the language `within`. A language that has none keeps its code."""
    language, locale = langcodes.Language.get(tag), babel_locale(within) or babel_locale("en")
    base, _, rest = tag.partition("-")
    script = script_and_region(tag)[0]
    keys = tag.replace("-", "_"), f"{base}_{script}" * (script != script_and_region(base)[0])
    if name := next(filter(None, map(locale.languages.get, keys)), None):
        return str(name)
    rest = locale.territories.get(language.territory) or locale.scripts.get(language.script) or rest
    return str(locale.languages.get(base, base) + f" ({rest})" * bool(rest))


def babel_locale(tag: str) -> Any:
    """CLDR's data for a tag or else its language, or None."""
    from babel import Locale, UnknownLocaleError

    for each in (tag, base_language(tag)):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(each, sep="-")
    return None


@lru_cache(1024)
def is_same_language(first: str, second: str) -> bool:
    """Whether two tags differ at most in their region."""
    is_related = base_language(first) == base_language(second)
    return is_related and script_and_region(first)[0] == script_and_region(second)[0]


def wanted_variants(target: str, found: set[str]) -> set[str]:
    """A plain language takes its usual variant, or else the only one that there is. Empty if none will do."""
    same = {
        tag
        for tag in found
        if tag in ("", target)
        or script_and_region(tag) == script_and_region(target)
        or (
            not langcodes.Language.get(tag).territory
            and script_and_region(tag)[0] == script_and_region(target)[0]
        )
    }
    language = langcodes.Language.get(target)
    if same or language.territory or language.script:
        return same
    return found if len(set(map(script_and_region, found))) == 1 else set()
