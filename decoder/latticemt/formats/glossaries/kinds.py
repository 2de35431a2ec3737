"""The words with which people and termbases mark a kind of term."""

import re
from functools import lru_cache

from latticemt.formats.glossaries.terms import EXACT, FORBIDDEN, KEEP
from latticemt.formats.memories.tables import NO, YES

PREFERRED, ADMITTED = "preferred", "admitted"
"""These only order a source's alternatives."""

_SPELLINGS = {
    EXACT: "exact exactmatch exactly verbatim literal fixed invariable invariant uninflected donotinflect",
    KEEP: "keep keepasis dnt donottranslate donttranslate notranslate nottobetranslated nottranslatable "
    "nontranslatable untranslatable untranslated protected",
    FORBIDDEN: "forbidden forbid deprecated superseded obsolete banned prohibited blocked blacklisted "
    "rejected avoid donotuse dontuse notallowed notrecommended "
    "nonrecommended notpreferred notapproved taboo verboten",
    PREFERRED: "preferred recommended standardized legal regulated bevorzugt",
    ADMITTED: "admitted allowed accepted alternative synonym",
    "": "none normal default standard inflect inflected inflectable translate translatable required "
    "mandatory approved validated verified reviewed confirmed final active valid ok new draft "
    "proposed pending",
}
_KINDS = {word: kind for kind, words in _SPELLINGS.items() for word in words.split()} | {"": ""}


def squeezed(text: str) -> str:
    return re.sub(r"[\s_.?'’-]+", "", text.lower())


@lru_cache(1024)
def kind_of(word: str) -> str | None:
    """The kind of term that `word` names, or None. TBX writes `deprecatedTerm-admn-sts`."""
    return _KINDS.get(squeezed(word).removesuffix("admnsts").removesuffix("term"))


@lru_cache(1024)
def kind_under(heading: str, answer: str) -> str | None:
    """The kind that a cell gives. Under a heading that is a kind, such as `Forbidden`, it is yes or no."""
    answer, kind = squeezed(answer), kind_of(heading)
    if kind is None or answer not in YES + NO:
        return kind_of(answer)
    if squeezed(heading) in ("translate", "translatable"):
        return KEEP if answer and answer in NO else ""
    return kind if answer in YES else ""
