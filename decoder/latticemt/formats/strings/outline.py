"""The entries of a file and the comments between them, for adding entries where the source has them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import mode
from typing import NamedTuple, Self

from latticemt.formats.editing import Edit, insertions

_NEWLINE = re.compile(r"\r\n|\r|\n")
_BLANK_LINE = re.compile(r"(?>\r\n|\r|\n)[ \t]*+(?=[\r\n])")


class Place(NamedTuple):
    """An entry's key, and its offsets in the text."""

    key: str
    start: int
    end: int


class _Entry(NamedTuple):
    lead: int
    """Where the white space and comments before it start."""
    start: int
    end: int
    trail: int
    """Where the comment on its last line ends."""
    following: str | None


def newline_of(text: str) -> str:
    """The commonest line break."""
    return str(mode(_NEWLINE.findall(text) or ["\n"]))


def with_newlines(text: str, newline: str) -> str:
    return _NEWLINE.sub(newline, text)


def _words(comment: str) -> str:
    return "".join(comment.split())


class Outline:
    """The entries of `text[start:end]`, each with the line break and the comments before it.

    Of entries with the same key, the last counts. A header, which a blank line ends, belongs to none.
    """

    def __init__(
        self, text: str, places: Sequence[Place], comment: re.Pattern[str], start: int, end: int
    ) -> None:
        self._text, self._comment = text, comment
        self._start = self._end = self._after_header(start, places[0].start if places else end, not places)
        self.entries: dict[str, _Entry] = {}
        for place, following in zip(places, [*places[1:], None], strict=False):
            trail = place.end
            found = comment.search(text, place.end, following.start if following else end)
            if found and not text[place.end : found.start()].strip(" \t"):
                trail = found.end()
            self.entries.pop(place.key, None)
            self.entries[place.key] = _Entry(self._end, *place[1:], trail, following and following.key)
            self._end = trail

    def _after_header(self, start: int, end: int, is_all: bool) -> int:
        header = done = start
        for first, last in [
            *(each.span() for each in self._comment.finditer(self._text, start, end)),
            (end, end),
        ]:
            if done > start and (blank := _BLANK_LINE.search(self._text, done, first)):
                header = blank.end()
            elif is_all:
                header = done
            done = last
        return header

    def _comments(self, key: str | None) -> list[re.Match[str]]:
        """Those before an entry."""
        entry = None if key is None else self.entries.get(key)
        return list(self._comment.finditer(self._text, entry.lead, entry.start)) if entry else []

    def _leads(self, bodies: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """What goes before each new entry. A section's heading stays if its first entry is left out."""
        heading = ""
        for key, entry in self.entries.items():
            lead = self._text[entry.lead : entry.start]
            if lead.strip() or _BLANK_LINE.search(lead):
                heading = lead if _BLANK_LINE.match(lead) or entry.lead == self._start else ""
            if key in bodies:
                yield key, heading or lead
                heading = ""

    def _trail(self, key: str) -> str:
        return self._text[self.entries[key].end : self.entries[key].trail]

    def only(self, bodies: Mapping[str, str]) -> Edit:
        """The edit that leaves these entries alone in the text, each with its new body."""
        parts = (lead + bodies[key] + self._trail(key) for key, lead in self._leads(bodies))
        return Edit(self._start, self._end, "".join(parts))

    def additions(self, earlier: Self, bodies: Mapping[str, str]) -> Iterator[Edit]:
        """The edits that add entries to `earlier`. A heading that it has there is not repeated."""
        leads = dict(self._leads({**dict.fromkeys(earlier.entries, ""), **bodies}))
        first = next(iter(earlier.entries), None)
        for previous, keys in insertions(self.entries, earlier.entries, bodies).items():
            at = earlier._start if previous is None else earlier.entries[previous].trail
            following = first if previous is None else earlier.entries[previous].following
            headings = {_words(each[0]): each.end() for each in earlier._comments(following)}
            for each in self._comments(following):
                headings.pop(_words(each[0]), None)
            for key in keys:
                done = 0
                for each in self._comment.finditer(leads[key]):
                    if (end := headings.get(_words(each[0]), 0)) > at:
                        at, done = end, each.end()
                yield Edit(at, at, leads[key][done:] + bodies[key] + self._trail(key))
