"""The numbers of a source and of its translation: their values, separators, times of day and units."""

from collections.abc import Iterator
from datetime import time
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import regex

if TYPE_CHECKING:
    from babel import Locale

_SEPARATORS = ".,'’ \u00a0\u202f"
_NUMBER = regex.compile(
    r"(?P<hour>\b(?:1[0-2]|0?[1-9]))(?:[:.](?P<minute>[0-5]\d))? ?(?P<half>(?i:[ap]\.m\b\.?|[ap]m\b))"
    r"|(?P<fraction>\d*+[¼-¾⅐-⅞])"
    r"|(?P<grouped>(?<![\d.,])[1-9]\d{0,2}(?P<group>[.,])\d{3}(?:(?P=group)\d{3})*+(?:(?!(?P=group))[.,]\d++)?+(?![.,]?\d))"
    r"|\d++(?:[.,]\d++)*+"
)
_RUN = regex.compile(r"\d+|[¼-¾⅐-⅞]")
_WHOLE = regex.compile(rf"[\d\s]+|[1-9]\d{{0,2}}(?:[{_SEPARATORS}]\d{{3}})+")
"""A whole number, which may be divided by spaces, or into thousands."""
_UNIT = regex.compile(r"[ \u00a0-]?(°?\p{L}++)")
_QUANTITIES = (
    "length-",
    "mass-",
    "volume-",
    "duration-",
    "temperature-",
    "area-acre",
    "area-hectare",
    "digital-",
)
_CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP"}
_SMALL = 12
"""A number up to this may be a word on one side."""


class Number(NamedTuple):
    """A number of a source that its translation lacks, and how to write it there."""

    start: int
    end: int
    written: str


@cache
def locale_of(language: str) -> Locale | None:
    """CLDR's data for a language, if it has any."""
    from babel import Locale, UnknownLocaleError

    try:
        return Locale.parse(language or "?")
    except UnknownLocaleError, ValueError:
        return None


@cache
def _separators(language: str) -> tuple[str, str]:
    """A language's signs between thousands, and before decimals; empty if they are unknown."""
    symbols = locale.number_symbols.get("latn", {}) if (locale := locale_of(language)) else {}
    return symbols.get("group", ""), symbols.get("decimal", "")


@cache
def _units(language: str) -> tuple[dict[str, set[str]], dict[str, dict[str, str]]]:
    """The units that each word can name, and each unit's name for each plural form."""
    meanings: dict[str, set[str]] = {}
    names: dict[str, dict[str, str]] = {}
    for unit, widths in locale._data["unit_patterns"].items() if (locale := locale_of(language)) else ():
        for width in ("short", "long") if unit.startswith(_QUANTITIES) else ():
            for form, pattern in widths.get(width, {}).items():
                if (word := pattern.replace("{0}", "").strip()).removeprefix("°").isalpha() and word != "in":
                    meanings.setdefault(word.lower(), set()).add(unit.split("-")[1])
                    names.setdefault(unit.split("-")[1], {})[form] = word
    return meanings, names


def _written(number: regex.Match[str], languages: tuple[str, str]) -> str:
    """`number` as the target language writes it. Only a time, or what could be misread, changes."""
    if number["half"] and (locale := locale_of(languages[1])):
        hour = int(number["hour"]) % 12 + 12 * (number["half"][0] in "pP")
        return str(locale.time_formats["short"].apply(time(hour, int(number["minute"] or 0)), locale))
    own, theirs = map(_separators, languages)
    if number["grouped"] and all(own + theirs):
        return number[0].translate(dict(zip(map(ord, own), theirs, strict=True)))
    return number[0]


def times_by_24_hours(source: str, languages: tuple[str, str]) -> Iterator[Number]:
    """The times of `source` whose hour changes in a target language that counts 24 of them."""
    for number in _NUMBER.finditer(source):
        if number["half"] and regex.fullmatch(r"[\d:.]+", written := _written(number, languages)):
            hour = written[:2].rstrip(":.")
            yield from [Number(*number.span(), written)] if int(hour) != int(number["hour"]) else []


def _names_currency(text: str, sign: str, language: str) -> bool:
    """Whether `text` has a currency's sign, its code, or the start of a word of its name."""
    code, locale = _CURRENCIES[sign], locale_of(language)
    words = regex.findall(r"\p{L}{4,}|\p{Lo}{1,2}$", locale.currencies.get(code, "") if locale else "")
    return any(each.lower() in text.lower() for each in (sign, code, *(word[:4] for word in words)))


def _has_value(text: str, written: str, language: str) -> bool:
    """Whether `text`, which has the digits of the number `written`, has its value too."""
    decimal, signs = _separators(language)[1], regex.findall(r"\D", text)
    if decimal in written:
        return signs[-1:] == [decimal] and len(set(signs[:-1]) - {decimal}) == len(set(signs[:-1])) <= 1
    return len(set(signs)) <= 1 and decimal not in signs


def _has_same_places(number: str, text: str) -> bool:
    """Whether `text`, which has the digits of `number`, divides them alike: `2,5` is not `25`."""
    _, *later = _RUN.findall(number)
    return (
        _RUN.findall(text)[1:][-len(later) :] == later
        if later
        else text == number or bool(_WHOLE.fullmatch(text))
    )


class NumberCheck:
    """The numbers of a source, matched with those of a translation. Neither has inline codes."""

    def __init__(self, source: str, text: str, languages: tuple[str, str]) -> None:
        self._source, self._text, self._languages = source, text, languages
        self._runs = list(_RUN.finditer(text))
        self.lost: list[Number] = []
        self.corrections: list[Number] = []
        """The places in the translation where a number's separators give it another value."""
        self._kept: list[tuple[regex.Match[str], tuple[int, int]]] = []
        """Each number that was found, with its span in the translation."""
        for number in sorted(_NUMBER.finditer(source), key=lambda each: -len(each[0])):
            self.lost += self._match(number)
        self.lost += (
            Number(*number.span(), _written(number, languages))
            for number, span in self._kept
            if self._is_part_of_decimal(number, *span)
        )
        self.lost.sort()

    @property
    def made_up(self) -> list[str]:
        """The translation's other numbers, but for small ones that may be the source's words."""
        return [
            run[0] for run in self._runs if len(run[0]) > 2 or (run[0].isdecimal() and int(run[0]) > _SMALL)
        ]

    def _is_part_of_decimal(self, number: regex.Match[str], start: int, end: int) -> bool:
        """Whether digits that the source lacks give `number` another value, as in `0,5` or `5,5` for `5`."""
        signs = _separators(self._languages[1])[1] or ".,"
        has_point = self._source.endswith(tuple(".,"), 0, number.start())  # `.5` may become `0,5`
        return any(
            (run.end() + 1 == start and self._text[run.end()] in signs and not has_point)
            or (run.start() - 1 == end and self._text[end] in signs and run[0].strip("0"))
            for run in self._runs
        )

    def _take(self, number: str, is_mended: bool = False) -> tuple[int, int] | None:
        """The span of the first runs that spell `number` with single separators. They are used up.

        If it `is_mended`, those may stand anywhere.
        """
        digits = "".join(_RUN.findall(number))
        for first, run in enumerate(self._runs):
            last, spelt = first, run[0]
            while len(spelt) < len(digits) and last + 1 < len(self._runs):
                gap = self._text[self._runs[last].end() : self._runs[last + 1].start()]
                if gap not in (*_SEPARATORS, "", ", ", ". "):
                    break
                last, spelt = last + 1, spelt + self._runs[last + 1][0]
            span = run.start(), self._runs[last].end()
            is_same = spelt == digits and (is_mended or _has_same_places(number, self._text[slice(*span)]))
            if is_same or (last == first and spelt.lstrip("0") == number.lstrip("0")):
                del self._runs[first : last + 1]
                return span
        return None

    def _match(self, number: regex.Match[str]) -> Iterator[Number]:
        written = _written(number, self._languages)
        knows_separators = all(map(all, map(_separators, self._languages)))
        if number["half"]:
            is_kept = self._has_time(number)
        elif span := self._take(number[0], bool(number["grouped"] or number["fraction"])):
            self._kept.append((number, span))
            if knows_separators and (number["grouped"] or number[0].isdecimal()):
                is_right = _has_value(self._text[slice(*span)], written, self._languages[1])
                self.corrections += [] if is_right else [Number(*span, written)]
            is_kept = not (number["fraction"] and regex.match(r"\d", self._text, pos=span[1]))
            yield from self._changed_unit(number, span[1], written) if is_kept else ()
            yield from self._lost_currency(number, written) if is_kept else ()
        else:
            is_kept = False
        if not is_kept:
            yield Number(*number.span(), written)

    def _has_time(self, number: regex.Match[str]) -> bool:
        """Whether the translation has it by the 24-hour clock, or with its `am` or `pm`."""
        hour, minute, half = int(number["hour"]), number["minute"] or "00", number["half"][0].lower()
        has_half = regex.search(rf"(?i)(?<!\p{{L}}){half}\.? ?m\b", self._text)
        late = hour % 12 + 12 * (half == "p")
        for wanted in map(str, [late, *[hour] * bool(has_half)]):
            if self._take(wanted):
                return bool(self._take(minute)) or minute == "00"
        return False

    def _lost_currency(self, number: regex.Match[str], written: str) -> Iterator[Number]:
        """The number with the currency's sign before it, if the translation does not name that currency."""
        sign = self._source[max(0, number.start() - 1) : number.start()]
        if sign in _CURRENCIES and not _names_currency(self._text, sign, self._languages[1]):
            yield Number(number.start() - 1, number.end(), sign + written)

    def _changed_unit(self, number: regex.Match[str], end: int, written: str) -> Iterator[Number]:
        """The number with its unit, if the translation has another unit after it: `8 Meter` for `8 feet`."""
        if not ((own := _UNIT.match(self._source, number.end())) and (other := _UNIT.match(self._text, end))):
            return
        (sources, _), (targets, names) = map(_units, self._languages)
        meant, said = sources.get(own[1].lower(), set()), targets.get(other[1].lower(), set())
        if meant and said and meant.isdisjoint(said) and own[1].lower() != other[1].lower():
            forms = names.get(min(meant), {})
            name = forms.get("one" if number[0] == "1" else "other", own[1])
            yield Number(number.start(), own.end(), f"{written} {name}")
