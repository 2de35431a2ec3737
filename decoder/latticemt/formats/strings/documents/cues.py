"""SubRip cues: reading them, joining them into sentences, and sharing a translation out among them."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import regex

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.documents.segments import short_hash
from latticemt.formats.strings.documents.text import DocumentText
from latticemt.text.codes import find_codes, masked
from latticemt.text.scripts import UNSPACED
from latticemt_client.errors import quote
from latticemt_client.files import FileError

_TIME = r"(\d{1,4}):(\d\d?):(\d\d?)(?:[,.:](\d{1,3}))?"
_HEAD = re.compile(
    rf"^(?:[ \t]*+\ufeff?(\d{{1,9}})[ \t\r]*+\n)?[ \t]*+{_TIME} *--> *{_TIME}(?![\d:]).*", re.MULTILINE
)
_BROKEN_HEAD = regex.compile(
    r"^[ \t\d:,.]*+-->[ \t]*+[\d:].*|^\d++:\d++:\w++.{0,9}? *-+>.*"
    r"|(?<=\n\n\d{1,9}\n).+|(?<=\n\n)\d++(?=\s*+\Z)",
    regex.MULTILINE,
)
_MARKUP = re.compile(r"</?(?:[ibus]|font)\b[^<>]*+>|\{\\[^{}]*+\}", re.IGNORECASE)
_WRAPPER = re.compile(r"(<([ibus]|font)\b[^<>]*+>)((?:(?!</?\2\b).)*+)(</\2>)", re.IGNORECASE | re.DOTALL)
_REOPENED = re.compile(r"</([ibu])>[ \t\r]*+\n[ \t]*+<\1>", re.IGNORECASE)
_PREFIX = re.compile(r"(?:\{\\[^{}]*+\}|[-‐–—](?![\d-])|>>|[♪♫]|\s)*+")
_DASH = re.compile(rf"\n(?=[ \t]*+(?:{_MARKUP.pattern})*+(?:[-‐–—](?![\d-])|>>|[♪♫]))", re.IGNORECASE)
_ELLIPSIS = ("...", "…")
_CUT = regex.compile(rf" |(?<=[{UNSPACED}、，。])(?=[{UNSPACED}])")
_NEAR = 20
"""How many words from its proportional place a cut may be."""
_LONGEST_PAUSE, _MOST_CUES, _LINE = 1500, 5, 42
"""Milliseconds within a sentence; cues of a sentence; characters of a line, as subtitlers have it."""


class Turn(NamedTuple):
    """What one speaker says in a cue, between its dash, notes and the tags around all of it."""

    before: str
    lines: list[str]
    after: str

    @classmethod
    def of(cls, text: str) -> Turn:
        before = after = ""
        for _ in range(4):
            prefix = text.removesuffix(rest := _PREFIX.sub("", text, count=1))
            inner = rest.rstrip("♪♫ \t\r\n")
            before, after, text = before + prefix, text[len(prefix) + len(inner) :] + after, inner
            if not (found := _WRAPPER.fullmatch(text)):
                break
            before, text, after = before + found[1], found[3], found[4] + after
        return cls(
            before,
            [re.sub(r"[ \t\r]+", " ", each).strip(" ") for each in text.split("\n") if each.strip()],
            after,
        )

    @property
    def text(self) -> str:
        return " ".join(self.lines)


@dataclass(eq=False)
class Cue:
    """A subtitle."""

    offset: int
    number: str
    head: str
    """The lines of its number and its times."""
    text: str
    gap: str
    """The blank lines after it."""
    start: int
    end: int
    """In milliseconds."""

    @cached_property
    def turns(self) -> list[Turn]:
        return [Turn.of(_REOPENED.sub("\n", each)) for each in _DASH.split(self.text)]

    @cached_property
    def digest(self) -> str:
        return short_hash(" ".join(self.text.split()))

    @property
    def times(self) -> str:
        return f"{self.start}-{self.end}"


def _milliseconds(hours: str, minutes: str, seconds: str, fraction: str | None) -> int:
    return ((int(hours) * 60 + int(minutes)) * 60 + int(seconds)) * 1000 + int((fraction or "").ljust(3, "0"))


def read_cues(file: DocumentText) -> Iterator[Cue]:
    text, heads = file.text, list(_HEAD.finditer(file.text))
    starts = [*(each.start() for each in heads), len(text)]
    faults = [regex.compile(r"\S.*").search(text, 0, starts[0])]
    for head, end in zip(heads, starts[1:], strict=True):
        faults.append(_BROKEN_HEAD.search(text, head.end(), end))
        own, times = text[head.end() : end].rstrip(), head.groups()
        gap = text[head.end() + len(own) : end]
        yield Cue(
            head.start(),
            head[1] or "",
            head[0],
            own[1:],
            gap,
            _milliseconds(*times[1:5]),
            _milliseconds(*times[5:]),
        )
    if fault := _BROKEN_HEAD.search(text, 0, starts[0]) or next(filter(None, faults), None):
        raise FileError(
            f"{file.place(fault.start())}: {quote(fault[0])} is not the start of a subtitle; "
            "give each a number, and then its times, as in 00:00:01,000 --> 00:00:02,500"
        )


def _goes_on(cue: Cue, following: Cue, is_punctuated: bool) -> bool:
    if len(cue.turns) > 1 or len(following.turns) > 1 or not 0 <= following.start - cue.end <= _LONGEST_PAUSE:
        return False
    last, first = cue.turns[0], following.turns[0]
    ending, start = _MARKUP.sub("", last.text), _MARKUP.sub("", first.text).lstrip(".… ")
    if not (ending and start) or re.search("[-‐–—♪♫]|>>", first.before + last.after) or ending.isupper():
        return False
    if ending.endswith(_ELLIPSIS):
        return start[0].islower()
    is_open = ending[-1].isalnum() or ending[-1] in "、，"
    return ending[-1] == "," or (
        is_open and (start[0].islower() or (is_punctuated and start.startswith(("I ", "I'"))))
    )


def sentences(cues: Sequence[Cue]) -> list[list[Cue]]:
    """The cues, in groups that no sentence runs out of."""
    is_punctuated = 3 * sum(_MARKUP.sub("", each.text).endswith(tuple(".?!")) for each in cues) > len(cues)
    groups: list[list[Cue]] = []
    for cue in cues:
        if not (groups and len(groups[-1]) < _MOST_CUES and _goes_on(groups[-1][-1], cue, is_punctuated)):
            groups.append([])
        groups[-1].append(cue)
    return groups


def _joined_turns(group: Sequence[Cue]) -> list[Turn]:
    """The turns of a sentence's cues, with the dots that lead from one cue to the next set aside."""
    turns = [turn for cue in group for turn in cue.turns]
    for at in range(len(turns) - 1 if len(group) > 1 else 0):
        left, right = turns[at], turns[at + 1]
        if left.text.endswith(_ELLIPSIS) and (rest := left.lines[-1].rstrip(".… ")):
            turns[at] = Turn(left.before, [*left.lines[:-1], rest], left.lines[-1][len(rest) :] + left.after)
        if right.text.startswith(_ELLIPSIS) and (rest := right.lines[0].lstrip(".… ")):
            turns[at + 1] = Turn(
                right.before + right.lines[0].removesuffix(rest), [rest, *right.lines[1:]], right.after
            )
    return turns


def text_of(group: Sequence[Cue]) -> str:
    """The speakers of one cue have a line each."""
    return (" " if len(group) > 1 else "\n").join(turn.text for turn in _joined_turns(group) if turn.text)


def _shared_out(text: str, weights: Sequence[int], within_pairs: bool) -> list[str]:
    """`text` in as many pieces as it can have of these proportions, cut at punctuation where some is near."""
    codes = find_codes(text)
    pairs = (
        [] if within_pairs else [(each.start, codes[each.partner].end) for each in codes if each.partner >= 0]
    )
    places = [
        found.start()
        for found in _CUT.finditer(
            masked(text, [*codes, *(each for each in pairs if each[0] < each[1])], "x")
        )
    ]
    cuts, shares = [0], list(accumulate(weights))[:-1][: len(places)]
    for number, share in enumerate(shares):
        wanted, reach = share * len(text) / sum(weights), len(text) / len(weights) / 4
        first, last = bisect(places, cuts[-1]) if number else 0, len(places) - len(shares) + number
        near = max(first, min(bisect(places, wanted), last))
        free = places[max(first, near - _NEAR) : min(last, near + _NEAR) + 1]
        cuts.append(min(free, key=lambda at: abs(at - wanted) - reach * (text[at - 1] in ",.;:?!、，。")))
    return [text[first:last].strip(" ") for first, last in pairwise([*cuts, len(text)])]


def _wrapped(turn: Turn, text: str, is_alone: bool, width: int) -> str:
    count = max(
        min(len(turn.lines), -(-len(text) // (_LINE // 2))),
        1 + (is_alone and len(_MARKUP.sub("", text)) > width),
    )
    text = text.removesuffix(",") or text if turn.after.lstrip().startswith(_ELLIPSIS) else text
    return turn.before + "\n".join(_shared_out(text, [1] * count, True)) + turn.after


def cue_texts(group: Sequence[Cue], translation: str, width: int) -> list[str]:
    """The text of each cue. A line that is longer than `width` is broken. Raises `InvalidTranslation`."""
    turns = _joined_turns(group)
    lines = [re.sub(r"[ \t\r]+", " ", each).strip() for each in translation.splitlines() if each.strip()]
    spoken = [each for each in turns if each.text]
    if len(group) > 1:
        lines = _shared_out(" ".join(lines), [len(each.text) for each in turns], False)
        lines += lines[-1:] * (len(turns) - len(lines))  # one word may stay on the screen for two cues
    elif len(spoken) == 1:
        lines = [" ".join(lines)]
    if len(lines) != len(spoken) or not all(lines):
        raise InvalidTranslation("its translation does not have a line for each speaker")
    new = iter(lines)
    texts = [
        _wrapped(each, next(new), len(turns) == len(group), width) if each.text else each.before + each.after
        for each in turns
    ]
    whole = "\n".join(texts)
    if "-->" in whole or _BROKEN_HEAD.search(whole) or regex.search(r"[^\P{Cc}\n\r]|\p{Cs}", whole):
        raise InvalidTranslation("its translation would be read as the start of another subtitle")
    tags = (
        sorted(re.findall(r"</?[a-zA-Z][^<>]*+>?|\{\\[^{}]*+\}?", each))
        for each in (translation, text_of(group))
    )
    if next(tags) != next(tags):
        raise InvalidTranslation("its translation does not have the tags of the source")
    return texts if len(group) > 1 else [whole]
