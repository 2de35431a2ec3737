"""A language's plural forms, and which of a message's two sources each translates."""

import gettext
import re
from functools import lru_cache
from typing import NamedTuple

from latticemt.text.codes import find_codes
from latticemt.text.languages import base_language

_RULE = re.compile(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;]+)", re.IGNORECASE)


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
    """CLDR's rule for a language, as a `Plural-Forms` value; empty if it has none."""
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    for name in filter(None, (tag.replace("-", "_"), base_language(tag))):
        try:
            return get_plural(name).plural_forms
        except UnknownLocaleError, ValueError:
            continue
    return ""
