"""The base forms that a word of a source may have."""

from functools import lru_cache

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
_CACHED = 1 << 16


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
    return tuple(dict.fromkeys([small, *guesses, lemma or small]))
