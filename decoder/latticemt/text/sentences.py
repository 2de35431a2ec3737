"""Splitting a segment into sentences, because a model that is given several may drop the later ones."""

import re
from functools import cache
from itertools import pairwise

_BREAK = re.compile(r"(?<!\s)\s*?[\n\r\t\x0b\x0c\x85\u2028\u2029]\s*")
_CANDIDATE = re.compile(
    r"""[.!?…؟।]["'”’»«“)\]]{0,3}(\s+)(?=["'„“‘«»(\[¿¡]{0,3}(\w|%))|[。！？][」』）”]?+(\s*)(?=\S)"""
)
_ORDINALS_WITH_A_POINT = {"de", "cs", "sk", "sl", "da", "no", "nb", "fi", "hu", "hr", "pl", "et", "lv", "tr"}


@cache
def _abbreviations(language: str) -> tuple[frozenset[str], frozenset[str]]:
    """Moses's words after which a point ends no sentence: always, and only before a number."""
    from sacremoses.corpus import NonbreakingPrefixes

    lists = NonbreakingPrefixes()
    entries = [
        entry.partition(" #")
        for entry in lists.words(language if language in lists.available_langs else "en")
    ]
    always, numeric = (
        frozenset(word for word, mark, _ in entries if bool(mark) == kind) for kind in (False, True)
    )
    return always, numeric


def _ends_sentence(before: str, first: str, language: str) -> bool:
    """Whether a sentence ends with `before`, when the next word starts with the character `first`."""
    if first.islower():
        return False
    if not before.endswith("."):
        return True
    words = before[:-1].split() or [""]
    word = words[-1].lstrip("([\"'„“«»")
    always, numeric = _abbreviations(language)
    if word.isdigit():
        return len(words) > 1 and (language not in _ORDINALS_WITH_A_POINT or len(word) > 2)
    initials = re.fullmatch(r"(?:[^\W\d]\.)+[^\W\d]", word)
    return not (initials or word in always or (word in numeric and first.isdigit()))


def split_sentences(segment: str, language: str) -> tuple[list[str], list[str]]:
    """The sentences of `segment`, and the white space before, between and after them."""
    start, end = len(segment) - len(segment.lstrip()), len(segment.rstrip())
    gaps = {found.span() for found in _BREAK.finditer(segment, start, end)}
    for found in _CANDIDATE.finditer(segment, start, end):
        if found[1] is None:
            gaps.add(found.span(3))
        elif _ends_sentence(segment[max(0, found.start() - 40) : found.start(1)], found[2], language):
            gaps.add(found.span(1))
    spans = [(0, start), *sorted(gaps), (end, len(segment))]
    sentences = [segment[before[1] : after[0]] for before, after in pairwise(spans)]
    return sentences, [segment[slice(*span)] for span in spans]
