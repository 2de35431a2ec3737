"""Splitting a segment into sentences, because a model that is given several may drop the later ones."""

from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import regex

from latticemt.caches.sources import code_digest
from latticemt.text.lemmas import is_known

_BREAK = regex.compile(r"(?<!\s)\s*?[\n\r\t\x0b\x0c\x85\u2028\u2029]\s*")
_EMOJI = r"\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\u200d\ufe0f"
_SYMBOL = rf"(?:[{_EMOJI}•→✓]|[:;]-?[()DP](?!\w))"
_CANDIDATE = regex.compile(
    rf"""[.!?…؟।]["'”’»«“)\]]{{0,3}}((?:\s*+{_SYMBOL})*+\s+)(?=["'„“‘«»(\[¿¡*]{{0,3}}(\w+|%))|[。！？][」』）”]?+(\s*)(?=\S)"""
)
_AFTER_SYMBOL = regex.compile(rf"(?<=\w\w)(?: ?{_SYMBOL}){{1,9}}+ (?=(\p{{Lu}}\p{{L}}*+)\W+\w)")
_UNSPACED_STOP = regex.compile(
    r"(?<=\w \w{1,40},? (\p{Ll}{2,40})[.!?])(?=(\p{Lu}\p{Ll}{1,40}|I)(?:['’]\w+)?,? \w)"
)
_OPENERS = regex.compile(
    "An?|And|But|Her?|His|How|I[fnt]?|Its|My|Our|Please|She|That|The(?:ir|n|re|se|y)?|This|Those|We|What|When|Why|Your?"
)
"""English words that have a capital only at the start of a sentence."""
_SHORTENED = regex.compile("approx|max|min|incl|excl|fig|ref|sec|var|ext|int|est|dept|app")
"""Abbreviations that a dictionary has as words."""
_SHORT_WORDS = ("be", "do", "go", "is", "it", "me", "ok", "on", "so", "to", "up", "us")
_NEVER_LAST = ("e.g", "i.e", "vs", "cf", "viz")
_ORDINALS_WITH_A_POINT = {"de", "cs", "sk", "sl", "da", "no", "nb", "fi", "hu", "hr", "pl", "et", "lv", "tr"}


@cache
def _abbreviations(language: str) -> tuple[frozenset[str], frozenset[str]]:
    """Moses's words after which a point ends no sentence: always, and only before a number."""
    from importlib.metadata import version

    from latticemt.caches.entries import cached_value

    key = language, version("sacremoses"), code_digest(Path(__file__))
    return cached_value("abbreviations", key, partial(_read_abbreviations, language))


def _read_abbreviations(language: str) -> tuple[frozenset[str], frozenset[str]]:
    """This takes 0.2 s and 25 MB, since sacremoses compiles its tokenizer when it is imported."""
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


def _is_abbreviation(word: str, language: str) -> bool:
    return bool(regex.fullmatch(r"(?:[^\W\d]\.)+[^\W\d]{1,2}", word)) or word in _abbreviations(language)[0]


def ends_in_abbreviation(text: str, language: str) -> bool:
    """Whether the last point of `text` belongs to a word such as `etc.`, or to an ordinal number."""
    word = (text[-40:-1].split() or [""])[-1].lstrip("([\"'„“«»")
    is_ordinal = word.isdigit() and len(word) < 3 and language in _ORDINALS_WITH_A_POINT
    return text.endswith(".") and (is_ordinal or word == "etc" or _is_abbreviation(word, language))


def _ends_sentence(before: str, following: str, language: str) -> bool:
    """Whether a sentence ends with `before`, when the next word is `following`."""
    words = before[:-1].split() or [""]
    word = words[-1].lstrip("([\"'„“«»")
    if following[0].islower():  # after a whole word, and not within a quotation or a bracket
        return (
            (len(word) > 2 or word in _SHORT_WORDS)
            and word.isalpha()
            and not ends_in_abbreviation(before, language)
            and is_known(word, language)
            and not _SHORTENED.fullmatch(word)
        )
    if not before.endswith("."):
        return True
    if word.isdigit():
        return len(words) > 1 and not ends_in_abbreviation(before, language)
    if _is_abbreviation(word, language):
        return bool(_OPENERS.fullmatch(following)) and word not in _NEVER_LAST and len(word) > 1
    return not (word in _abbreviations(language)[1] and following[0].isdigit())


def with_spaces_after_stops(text: str, language: str) -> str:
    """`text` with the space that was left out between two sentences: `The disk is full.Delete a file.`"""
    return _UNSPACED_STOP.sub(
        lambda found: " " * all(is_known(each.lower(), language) for each in found.groups()), text
    )


def split_sentences(segment: str, language: str) -> tuple[list[str], list[str]]:
    """The sentences of `segment`, and the white space and emoji before, between and after them."""
    start, end = len(segment) - len(segment.lstrip()), len(segment.rstrip())
    gaps = {found.span() for found in _BREAK.finditer(segment, start, end)}
    for found in _CANDIDATE.finditer(segment, start, end):
        if found[1] is None:
            gaps.add(found.span(3))
        elif _ends_sentence(segment[max(0, found.start() - 40) : found.start(1)], found[2], language):
            gaps.add(found.span(1))
    for found in _AFTER_SYMBOL.finditer(segment, start, end):
        gaps.update([found.span()] if is_known(found[1].lower(), language) else [])
    spans = [(0, start), *sorted(gaps), (end, len(segment))]
    sentences = [segment[before[1] : after[0]] for before, after in pairwise(spans)]
    return sentences, [segment[slice(*span)] for span in spans]
