"""Parallel text for any language, from CLDR: lists of countries, units, languages, weekdays and times."""

from datetime import timedelta
from functools import lru_cache

from latticemt.text.languages import babel_locale

_LISTS = (
    ("AT", "duration-century", "nl", -3),
    ("CH", "duration-week", "el", 9),
    ("GR", "mass-pound", "pl", -27),
    ("HU", "volume-tablespoon", "sv", 81),
    ("NL", "length-foot", "fr", -243),
    ("CI", "angle-degree", "es", 729),
    ("NZ", "duration-hour", "da", -2187),
    ("ZA", "volume-cup", "hu", -3),
    ("GB", "area-square-mile", "ru", 9),
)
"""A country, a unit, a language, and a time in days from now."""


@lru_cache(256)
def sample_lines(tag: str) -> tuple[str, ...]:
    """Lines that say the same in every language; none if CLDR lacks their words in this one."""
    from babel.dates import format_timedelta
    from babel.units import get_unit_name

    lines = []
    for at, (country, unit, language, days) in enumerate(_LISTS if (locale := babel_locale(tag)) else ()):
        words = [
            locale.territories.get(country),
            get_unit_name(unit, locale=locale),
            locale.languages.get(language),
        ]
        if not all(words):
            return ()
        words += (
            locale.days["stand-alone"]["wide"][at % 7],
            format_timedelta(timedelta(days), add_direction=True, locale=locale),
        )
        lines.append(", ".join(map(str, words)))
    return tuple(lines)
