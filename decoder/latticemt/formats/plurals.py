"""A language's plural forms, and which of a message's two sources each translates."""

import gettext
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from latticemt.text.codes import find_codes, keeps_codes
from latticemt.text.languages import base_language

_RULE = re.compile(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;]+)", re.IGNORECASE)
_ONE = re.compile(r"(?:1|one|an?)(?= )", re.IGNORECASE)
CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_GETTEXT_RULES = {
    **dict.fromkeys(("ca", "es", "he", "it", "pt"), "nplurals=2; plural=(n != 1);"),
    **dict.fromkeys(("fr", "pt-BR"), "nplurals=2; plural=(n > 1);"),
    "ga": "nplurals=3; plural=n==1 ? 0 : n==2 ? 1 : 2;",
    "lv": "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2);",
}
"""Where gettext's catalogues have other forms than CLDR, or another order."""


def _directives(text: str) -> tuple[list[str], set[str]]:
    """The placeholders that are filled in order, and those with a name or number."""
    found = [each for each in find_codes(text) if not (each.is_tag or each.is_escape)]
    ordered = [each.text for each in found if each.is_ordered]
    return ordered, {each.text for each in found if not each.is_ordered}


class Plurals(NamedTuple):
    """A language's plural rule, as far as it decides which source a form translates."""

    forms: int
    one: int
    """The form for 1."""
    only_one: bool
    """Whether that form is for no other number. In Russian it is also for 21."""

    def sources(self, singular: str, plural: str, may_omit: bool = True) -> list[str]:
        """Each form's source. `One file` cannot be 21, and gettext demands the plural's placeholders."""
        (ordered, named), (all_ordered, all_named) = own, wanted = _directives(singular), _directives(plural)
        fewer = named <= all_named and ordered == (all_ordered[: len(ordered)] if may_omit else all_ordered)
        fits = self.forms > 1 and (own == wanted or (self.only_one and fewer))
        return [singular if fits and form == self.one else plural for form in range(self.forms)]


@lru_cache(256)
def plurals_of(rule: str) -> Plurals | None:
    """The rule in a `Plural-Forms` value, or None. `c2py` takes nothing but arithmetic on `n`."""
    if not (found := _RULE.search(rule)):
        return None
    try:
        forms = list(map(gettext.c2py(found[2].strip()), range(1001)))
    except ValueError, ArithmeticError, SyntaxError:
        return None
    count = int(found[1])
    return Plurals(count, forms[1], forms.count(forms[1]) == 1) if set(forms) <= set(range(count)) else None


@lru_cache(256)
def usual_rule(tag: str) -> str:
    """A language's `Plural-Forms` value: that of `msginit`, or else CLDR's. Empty if it has none."""
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    if rule := _GETTEXT_RULES.get(tag.replace("_", "-")) or _GETTEXT_RULES.get(base_language(tag)):
        return rule
    for name in filter(None, (tag.replace("-", "_"), base_language(tag))):
        try:
            return get_plural(name).plural_forms
        except UnknownLocaleError, ValueError:
            continue
    return ""


@lru_cache(256)
def number_counts(tag: str, is_ordinal: bool) -> dict[str, int]:
    """A language's CLDR categories, each with how many whole numbers up to 200 it has."""
    from babel import Locale, UnknownLocaleError

    for name in filter(None, (tag.replace("-", "_"), base_language(tag))):
        with suppress(UnknownLocaleError, ValueError):
            locale = Locale.parse(name)
            rule = locale.ordinal_form if is_ordinal else locale.plural_form
            counts = Counter(map(rule, range(201)))
            return {each: counts[each] for each in CATEGORIES if each in {*rule.tags, "other"}}
    return {}


def categories(tag: str, is_ordinal: bool = False) -> list[str]:
    """A language's CLDR plural categories, in CLDR's order; none if the language is unknown."""
    return list(number_counts(tag, is_ordinal))


def is_singular(form: int | None, tag: str) -> bool:
    """Whether the plural form of this number is the one for 1, in every format's order."""
    return form == 0 and categories(tag)[:1] == ["one"]


def _counted(singular: str, plural: str) -> str:
    """`%d file` for `One file`, if the singular has its number where the plural has its placeholder."""
    for code in find_codes(plural):
        found = _ONE.match(singular, code.start)
        if found and singular[: code.start] == plural[: code.start]:
            text = singular[: code.start] + code.text + singular[found.end() :]
            if keeps_codes(find_codes(plural), find_codes(text)):
                return text
    return plural


def source_for(category: str, texts: Mapping[str, str], tag: str, is_ordinal: bool = False) -> str:
    """Which of a message's `texts` a category of the language `tag` translates. `One file` cannot be 21."""
    other = texts["other"] if "other" in texts else list(texts.values())[-1]
    own = texts.get(category, other)
    if category not in CATEGORIES:
        return own
    if is_ordinal:
        return other
    is_one_number = number_counts(tag, False).get(category, 0) <= 1
    return own if is_one_number or len(find_codes(own)) >= len(find_codes(other)) else _counted(own, other)


def forms_of(file: object, tag: str, is_ordinal: bool = False) -> list[str]:
    """The plural categories that a string file needs in a language: CLDR's, unless its format has its own."""
    own = getattr(file, "categories", None)
    return list(own(tag)) if own and not is_ordinal else categories(tag, is_ordinal)
