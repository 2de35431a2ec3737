"""The base forms that a word may have, and how it differs from them."""

import re
from functools import lru_cache
from typing import Literal

type Ending = Literal["", "s", "ed", "ing", "irregular", "past"]
"""Only a sentence can tell `past`, the finite verb, from the participle."""

_ENGLISH = (
    ("'s", ""),
    ("’s", ""),
    ("ies", "y"),
    ("ied", "y"),
    ("s", ""),
    ("es", ""),
    ("ed", ""),
    ("ed", "e"),
    ("ing", ""),
    ("ing", "e"),
)
_PLURALS = {"people": "person"}
_SPELLINGS = [
    (re.compile(f"{before}{one}(?={after})"), other)
    for before, british, american, after in (
        ("(?<=...)", "our", "or", "s?$|it|ab|al|ful|less|hood|ed|ing"),
        ("(?<=..[iy])", "s", "z", "e|ing|ation|abl"),
        ("(?:(?<=..t)|(?<=[il]ib)|(?<=fib))", "re", "er", "s?$"),
        ("(?:(?<=licen)|(?<=[ef]fen))", "c", "s", "e"),
        ("(?<=log)", "ue", "", "s?$"),
        ("(?<=..[aeio]l)", "l", "", "$|ed|ing|[eo]r|ment|ation"),
        ("(?<=gram)", "me", "", "s?$"),
        ("(?<=dg)", "e", "", "ment"),
        ("(?<=^gr)", "e", "a", "y"),
        ("(?<=^art)", "e", "i", "fact"),
        ("(?<=^practi)", "s", "c", "e"),
        ("(?<=^alumin)", "i", "", "um"),
        ("(?<=^mo)", "u", "", "ld"),
        ("^", "e", "i", "nquir"),
    )
    for one, other in ((british, american), (american, british))
]
_CACHED = 1 << 16


@lru_cache(_CACHED)
def lemma_of(form: str, language: str) -> str | None:
    """The dictionary's lemma for just this spelling. It stays packed: German takes about 20 MB."""
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    try:
        return LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary(language).get(form)
    except ValueError:  # simplemma lacks the language
        return None


def has_dictionary(language: str) -> bool:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return language in SUPPORTED_LANGUAGES


def _respelled(word: str) -> list[str]:
    """What its British or American spelling may be. Most of these are no words, and so find no term."""
    return [pattern.sub(other, word) for pattern, other in _SPELLINGS if pattern.search(word)]


def ending_of(written: str, listed: str) -> Ending:
    """How a source has inflected the term `listed`."""
    for word, base in zip(
        *(re.findall(r"[\w'’]+", each.lower()) for each in (written, listed)), strict=False
    ):
        if word != base and word.isalpha() and base not in _respelled(word):
            endings: tuple[Ending, ...] = ("s", "ed", "ing")
            is_irregular = base in (_PLURALS.get(word), lemma_of(word, "en"))
            return next(filter(word.endswith, endings), "irregular" if is_irregular else "")
    return ""


@lru_cache(_CACHED)
def _looked_up(word: str, language: str) -> str | None:
    """None if simplemma lacks the word, or the language."""
    import simplemma

    try:
        return simplemma.lemmatize(word, language).lower() if simplemma.is_known(word, language) else None
    except ValueError:
        return None


def is_known(word: str, language: str) -> bool:
    return _looked_up(word, language or "en") is not None


@lru_cache(_CACHED)
def bases(word: str, language: str) -> tuple[str, ...]:
    """In small letters, the word itself first. A word that no dictionary has loses a likely ending."""
    small = word.lower()
    if not word[0].isalpha() or not 2 < len(word) < 60:
        return (small,)
    if word[-1] == "s" and word[:-1].isupper():
        return small, small[:-1]
    lemma = _looked_up(word if language == "de" else small, language)
    if language not in ("en", ""):
        guesses = [] if lemma else [small[:-cut] for cut in (1, 2, 3) if len(small) - cut > 3]
    else:
        stems = [small[: -len(end)] + more for end, more in _ENGLISH if small.endswith(end)]
        stems += [each[:-1] for each in stems if each[-2:-1] == each[-1:] and small.endswith(("ed", "ing"))]
        # The plural of a noun such as `setting` may be listed under its verb.
        guesses = [
            each
            for each in stems
            if len(each) > 2 and (not lemma or (lemma != small and each.endswith("ing")))
        ]
        guesses += [lemma or small, _PLURALS.get(small, small)]
        guesses += [other for each in (small, *guesses) for other in _respelled(each)]
    return tuple(dict.fromkeys([small, *guesses, lemma or small]))
