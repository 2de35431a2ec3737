"""Rewriting a source into a form that translates better, and the way back for its translation."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple

import regex

from latticemt.text.casing import capitalized
from latticemt.text.codes import find_codes, masked
from latticemt.text.lemmas import is_known
from latticemt.text.literals import KEYWORDS, ONLY_KEYWORDS, find_literals
from latticemt.text.numbers import times_by_24_hours
from latticemt.text.scripts import UNJOINED

_MARKDOWN = regex.compile(
    r"""(?<![^\s("'>])(?P<open>(?P<mark>\*{1,3}|_{1,2}|~~))(?P<text>\p{L}[^\n]{0,500}?)(?<=[^\s*_])"""
    r"""(?P<close>(?P=mark))(?![^\s.,;:!?)"'<])"""
    r"|(?<![\w\]])(?P<open>!?\[)(?P<text>[^\[\]\n]{1,500}+)(?P<close>\]\([^\s()]{1,2000}+\))"
)
_LETTERS = rf"[\p{{L}}--[{UNJOINED}]]"
_TAGS_IN_A_WORD = regex.compile(
    rf"(?<!\w)({_LETTERS}{{0,60}}+)(<(?!su[bp])([\w:-]++)[^<>]{{0,200}}+(?<!/)>)({_LETTERS}{{1,60}}+)(</\3>)({_LETTERS}*+)",
    regex.V1,
)
_CAPITALS = regex.compile(
    r"(?<![\w%$<\[=-])\p{Lu}++(?:['’]\p{Lu}{1,2})?(?:,? \p{Lu}++(?:['’]\p{Lu}{1,2})?)*(?![\w=>\]-])"
)
_STRESSED = regex.compile(
    r"\b(?:NEVER|ALWAYS|NOT|NO|NONE|NOTHING|\w+N['’]T|CANNOT|MUST|SHOULD|ALL|ANY|EVERY\w*|BOTH|NOW|VERY|REALLY|(?!FAMILY|ASSEMBLY|\w+PLY)\w{2,}LY|"
    r"BEFORE|AFTER|WITHOUT|PLEASE|YOUR?|THIS|THE|FREE|NEW|IMPORTANT|URGENT|PERMANENT|WARNING|CAUTION|DANGER|ATTENTION)\b"
)
"""English words whose capitals are for stress. Any other in capitals amid small ones counts as a name."""


class Rewriting(NamedTuple):
    """A rewritten source, and the function that puts its translation right."""

    text: str
    restore: Callable[[str], str] = str


def _replacing(texts: dict[str, str]) -> Callable[[str], str]:
    pattern = regex.compile("|".join(map(regex.escape, texts)) or "(?!)")
    return lambda text: pattern.sub(lambda found: texts[found[0]], text)


def with_placeholders(source: str, spans: Iterable[tuple[int, int, str]]) -> Rewriting:
    """`source` with a placeholder for each span, which then gets its text. One inside another is left."""
    numbers = (number for number in count(71) if str(number) not in source)
    text, done, texts = "", 0, {}
    for start, end, written in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            name = (
                f"%{next(numbers)}$d" if written[0].isnumeric() or written == "#" else f"{{x{next(numbers)}}}"
            )
            text, done, texts[name] = text + source[done:start] + name, end, written
    return Rewriting(text + source[done:], _replacing(texts))


def with_plain_markup(source: str) -> Rewriting:
    """`source` with tags for Markdown's emphasis and links, and with tags inside a word moved to its ends."""
    if "</" in source:
        source = _TAGS_IN_A_WORD.sub(r"\2\1\4\6\5", source)
    if not _MARKDOWN.search(source):
        return Rewriting(source)
    texts: dict[str, str] = {}
    literals = [span for span in find_literals(source) if source[span[0]] == "`"]
    plain = masked(source, [*find_codes(source), *literals], "x")
    for found in reversed(list(_MARKDOWN.finditer(plain))):
        if (
            found["open"][0] != "_"
            or " " in found["text"]
            or (found["open"] == "_" and is_known(found["text"], ""))
        ):
            (start, inside), (closing, end), name = (
                found.span("open"),
                found.span("close"),
                f"md{len(texts)}>",
            )
            texts |= {f"<{name}": source[start:inside], f"</{name}": source[closing:end]}
            source = f"{source[:start]}<{name}{source[inside:closing]}</{name}{source[end:]}"
    return Rewriting(source, _replacing(texts))


def in_small_letters(source: str, language: str, is_usual: Callable[[str], bool]) -> Rewriting | None:
    """`source` with its words in capitals made small, if it has any that are no keywords or acronyms.

    Models hardly know such words. Those that are `is_usual` to a domain stay. Where all the sentence
    is in capitals, so is its translation.
    """
    plain = masked(source, find_codes(source), " ")
    if not (runs := [each for each in _CAPITALS.finditer(plain) if len(each[0]) > 1]):
        return None
    is_whole, characters = plain.isupper(), list(source)
    for run in runs:
        words = regex.findall(r"\w+", run[0])
        known = [word for word in words if is_known(word.lower(), language) or (is_whole and len(word) < 3)]
        if is_whole:
            is_text = any(len(word) > 3 - (len(words) > 1) for word in known)
        else:
            is_text = bool(_STRESSED.search(run[0])) or (len(known) > 2 and not KEYWORDS.search(run[0]))
        is_keyword = ONLY_KEYWORDS.fullmatch(run[0]) and (len(words) > 1 or not is_whole)
        if is_text and not is_keyword and not is_usual(max(words, key=len)):
            for word in regex.finditer(r"[\w'’]+", plain, pos=run.start(), endpos=run.end()):
                if word[0] != "I" and regex.split("['’]", word[0])[0] in known:
                    characters[slice(*word.span())] = [each.lower()[0] for each in word[0]]
    if (text := source[0] + "".join(characters[1:])) == source:
        return None
    return Rewriting(text, _in_capitals if is_whole else str)


def tidied(source: str) -> str:
    """`source` as models know sentences best: with a first capital, a final stop, and `I` for `i`."""
    first = source.partition(" ")[0].rstrip(",")
    source = capitalized(source) if regex.fullmatch(r"[\p{Ll}'’]+", first) else source
    return regex.sub(r"(?<= )i(?=['’ ]\p{L})", "I", source) + "." * source[-1].isalpha()


def with_24_hours(source: str, languages: tuple[str, str]) -> Rewriting | None:
    """`source` with `19:30` for `7:30 p.m.`, if it has such a time and the target language writes it so."""
    if not any(times_by_24_hours(source, languages)):
        return None
    text, plain = source, masked(source, [*find_codes(source), *find_literals(source)], " ")
    for start, end, written in reversed(list(times_by_24_hours(plain, languages))):
        text = (
            text[:start]
            + written
            + "." * (end == len(source) and source[-1] == "." and " " in source[:start])
            + text[end:]
        )
    return Rewriting(text) if text != source else None


def _in_capitals(text: str) -> str:
    kept = {at for each in find_codes(text) for at in range(each.start, each.end)}
    return "".join(each if at in kept else each.upper() for at, each in enumerate(text))
