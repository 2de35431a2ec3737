"""Why a pair cannot be learnt."""

import regex

from latticemt.limits import MAX_CHARACTERS
from latticemt.text.codes import compared_codes, keeps_codes
from latticemt.text.languages import base_language
from latticemt.text.lemmas import has_dictionary, lemma_of
from latticemt_client.corrections import Correction
from latticemt_client.errors import quote

_WORD = regex.compile(r"(?<![\w%$/.{<-])\p{L}{2,40}(?![\w/])")
_SURROGATE = regex.compile(r"[\ud800-\udfff]")
_WORDS, _FORMS = 30, 100
_CHARACTERS, _CLEAR = 300, 10.0
"""The language identifier reads so many characters, and must be sure by so many nats."""


def _leaning(text: str, own: str, other: str) -> int:
    """How many more words of `text` only the `other` language has than only its `own`."""

    def has(word: str, language: str) -> bool:
        return any(lemma_of(each, language) for each in dict.fromkeys((word, word.lower())))

    return sum(has(word, other) - has(word, own) for word in _WORD.findall(text[:_CHARACTERS])[:_WORDS])


def _is_rather(text: str, own: str, other: str) -> bool:
    """Whether `text` is clearly in the `other` language and not in its `own`."""
    if has_dictionary(own) and has_dictionary(other):
        return _leaning(text, own, other) > 0
    import py3langid

    scores = dict(py3langid.rank(text[:_CHARACTERS]))
    return own in scores and other in scores and scores[other] > scores[own] + _CLEAR


def is_swapped(source: str, target: str, source_lang: str, target_lang: str) -> bool:
    """Whether each side is in the other's language."""
    first, second = base_language(source_lang), base_language(target_lang)
    return first != second and _is_rather(source, first, second) and _is_rather(target, second, first)


def cause_to_refuse(pair: Correction, source_lang: str, target_lang: str) -> str:
    """What is wrong with `pair`, and the remedy; empty if nothing is."""
    for name, text in (("source", pair.source), ("translation", pair.target), ("context", pair.context)):
        if len(text) > MAX_CHARACTERS:
            return f"the {name} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}; split it"
        if name != "context" and not text.strip():
            return f"the {name} is empty; give both sides"
        if _SURROGATE.search(text):
            return f"the {name} is not valid Unicode; check its encoding"
    if pair.form is not None and not 0 <= pair.form < _FORMS:
        return f"the plural form must be from 0 to {_FORMS - 1}"
    codes = compared_codes(pair.source, pair.target)
    if not keeps_codes(*codes, by_person=True, is_plural=pair.form is not None):
        own, theirs = (quote(" ".join(code.text for code in each)) if each else "none" for each in codes)
        return (
            f"the placeholders or tags differ: the source has {own}, and the translation {theirs}; match them"
        )
    if is_swapped(pair.source, pair.target, source_lang, target_lang):
        return f"the languages seem to be swapped; give {source_lang} first, and then {target_lang}"
    return ""
