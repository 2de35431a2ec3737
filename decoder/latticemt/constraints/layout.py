"""Cutting a segment into the parts that are translated, and what stands between them as it is."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import regex

from latticemt.constraints.accelerators import Accelerator, find_accelerator, with_accelerator
from latticemt.text.codes import InlineCode, find_codes, masked, syntax_of
from latticemt.text.scripts import UNSPACED, UNSPACED_LANGUAGES
from latticemt.text.sentences import split_sentences, with_spaces_after_stops
from latticemt_client.errors import GuaranteeError

type _Span = tuple[int, int]

_GAP = re.compile(r"\s{2,}|[\n\r\t\x0b\x0c\x85\u2028\u2029]")
_ONE_BREAK = re.compile(r"[ \t]*\r?\n[ \t]*")
_BLOCK = re.compile(
    r"p|div|li|[uod]l|d[td]|t[dhr]|table|t(?:head|body|foot)|h[1-6]|blockquote|section|option|title", re.I
)
_MARKUP = re.compile(r"</|<(?:html|center|h[1-6]|br|hr|p|li|td|tr)\b|\{[%#]|<%[^=]", re.I)
_OWN_CHARACTERS = dict.fromkeys(range(0xFDD0, 0xFDF0))
_WRAPPED, _SURELY_WRAPPED = 30, 60
"""A line of so many characters may have been broken for its width."""


@dataclass(frozen=True)
class Part:
    """A sentence or line to translate, and what is put back into its translation."""

    text: str
    breaks: Sequence[tuple[float, str]] = ()
    """The line breaks of a wrapped sentence, each with how far into it it stood."""
    accelerator: Accelerator | None = None

    def restore(self, translation: str) -> str:
        if self.accelerator:
            translation = with_accelerator(translation, self.accelerator)
        return _wrapped(translation, self.breaks) if self.breaks else translation


@dataclass(frozen=True)
class Layout:
    """A segment, cut into parts and the text that stays as it is."""

    parts: Sequence[Part]
    gaps: Sequence[str]
    """Before, between and after them."""
    syntax: str = ""
    """The characters of which the translation may have no more than the source."""


def _wrapped(text: str, breaks: Sequence[tuple[float, str]]) -> str:
    taken = {place for code in find_codes(text) for place in range(code.start + 1, code.end)}
    places = [at for at, each in enumerate(text) if each == " " and at not in taken]
    if len(places) < len(breaks):
        places += [each.start() for each in regex.finditer(rf"(?<=\p{{L}})[{UNSPACED}]", text)]
    if not (places := sorted(set(places))):
        raise GuaranteeError(
            "the translation is too short for the source's lines; translate this one by hand"
        )
    pieces, done, first = [], 0, 0
    for number, (share, space) in enumerate(breaks):
        last = max(first, len(places) - len(breaks) + number)
        near = min(bisect_left(places, share * len(text)), last)
        near -= 0 < near < len(places) and places[near] + places[near - 1] > 2 * share * len(text)
        first = max(first, near)
        place = places[min(first, len(places) - 1)]
        pieces += [text[done:place], space]
        done, first = place + (text[place] == " "), first + 1
    return "".join(pieces) + text[done:]


def _is_wrap(text: str, start: int, end: int) -> bool:
    """Whether a sentence goes on after this white space."""
    if not (_ONE_BREAK.fullmatch(text, start, end) and start and end < len(text)):
        return False
    before = text[max(0, start - 200) : start].rpartition("\n")[2]
    after = text[end : end + 200].partition("\n")[0].rstrip()
    if len(before) < _WRAPPED or before[-1] in ".:!?;|]>" or _GAP.search(re.sub(r"(?<=[.!?]) +", " ", after)):
        return False
    return after[0].islower() or (
        len(before) >= _SURELY_WRAPPED and (after[0].isalnum() or after[0] in "\"'(%")
    )


def _between(gaps: Sequence[_Span], start: int, end: int) -> list[_Span]:
    return [(left[1], right[0]) for left, right in pairwise([(start, start), *gaps, (end, end)])]


def _sentences(text: str, span: _Span, language: str) -> Iterator[_Span]:
    sentences, gaps = split_sentences(text[slice(*span)], language)
    place = span[0]
    for sentence, gap in zip(sentences, gaps, strict=False):
        yield place + len(gap), (place := place + len(gap) + len(sentence))


class _Tags:
    """A segment's tags, for cutting its sentences so that each has whole pairs."""

    def __init__(self, text: str, codes: Sequence[InlineCode]) -> None:
        self._text, self._codes, self._starts = text, codes, [each.start for each in codes]

    def _within(self, start: int, end: int) -> range:
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def balanced(self, span: _Span) -> list[_Span]:
        """The parts of `span` between the tags of blocks, and those whose partners lie outside."""
        own, codes = self._within(*span), self._codes
        walls = [
            (codes[at].start, codes[at].end)
            for at in own
            if codes[at].partner >= 0 and (codes[at].partner not in own or _BLOCK.fullmatch(codes[at].name))
        ]
        return [self._trimmed(*each) for each in _between(walls, *span)]

    def _trimmed(self, start: int, end: int) -> _Span:
        """Without white space and single tags at its ends, or a pair of tags around it all."""
        while start < end:
            own = self._within(start, end)
            first, last = (self._codes[own[0]], self._codes[own[-1]]) if own else (None, None)
            opens = first and first.start == start
            closes = last and last.end == end
            if self._text[start].isspace():
                start += 1
            elif self._text[end - 1].isspace():
                end -= 1
            elif first and opens and first.partner < 0 and _is_markup(first):
                start = first.end
            elif last and closes and last.partner < 0 and _is_markup(last):
                end = last.start
            elif first and last and opens and closes and first.partner == own[-1]:
                start, end = first.end, last.start
            else:
                break
        return start, end


def _is_markup(tag: InlineCode) -> bool:
    """Whether a single code only lays text out. Any other may stand for a word, which can move."""
    return bool(_MARKUP.match(tag.text))


def lay_out(segment: str, source_lang: str, target_lang: str, longest: int = 0) -> Layout:
    """The layout of `segment`, in which a line of at most `longest` characters stays whole."""
    text = segment if segment.isascii() else unicodedata.normalize("NFC", segment.translate(_OWN_CHARACTERS))
    text = with_spaces_after_stops(text, source_lang)
    codes = find_codes(text)
    if not any(map(str.isalpha, masked(text, codes, " "))):
        return Layout([Part(segment.strip())], segment.partition(segment.strip())[::2])
    syntax = syntax_of(codes)
    if key := find_accelerator(text, source_lang):
        text, syntax = text[: key.position] + text[key.position + 1 :], syntax + key.mark
        codes = find_codes(text)
    flat = masked(text, codes, "%")  # nothing in a mark ends a sentence
    spaces = {found.span(): _is_wrap(flat, *found.span()) for found in _GAP.finditer(flat)}
    wraps = [span for span, is_wrap in spaces.items() if is_wrap]
    flat = _GAP.sub(lambda found: " " * len(found[0]), flat)
    lines = _between([span for span, is_wrap in spaces.items() if not is_wrap], 0, len(text))
    is_whole = len(text) <= longest and not wraps
    spans = lines if is_whole else [each for line in lines for each in _sentences(flat, line, source_lang)]
    tags = _Tags(text, codes)
    spans = [each for span in spans for each in tags.balanced(span) if each[0] < each[1]]
    parts = []
    for start, end in spans:
        own = wraps[bisect_left(wraps, (start, 0)) : bisect_left(wraps, (end, 0))]
        rows = [text[slice(*span)] for span in _between(own, start, end)]
        words, ends = " ".join(rows), accumulate(len(each) + 1 for each in rows)
        breaks = [((at - 1) / len(words), text[slice(*span)]) for at, span in zip(ends, own, strict=False)]
        parts.append(Part(words, breaks, key if key and start <= key.position < end else None))
    gaps = [text[slice(*span)] for span in _between(spans, 0, len(text))]
    if target_lang not in UNSPACED_LANGUAGES:
        gaps[1:-1] = [gap or " " for gap in gaps[1:-1]]
    return Layout(parts, gaps, syntax)
