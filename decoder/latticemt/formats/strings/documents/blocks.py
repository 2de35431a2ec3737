"""A document as a list of blocks, and what the record of drafts keeps of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from latticemt.formats.strings.documents.segments import Segment, short_hash
from latticemt_client.files import FileError

_LANGUAGE = re.compile(r""" (?:xml:lang|lang|dir)=(?:"[\w-]*+"|'[\w-]*+'|[\w-]++)""", re.IGNORECASE)
_MARKS = r"(?:[ \t\r|:>#*+=-]|\d{1,9}[.)])*+"
_LAYOUT = re.compile(rf"^{_MARKS}$|</?(?!hr)\w++>|\s", re.MULTILINE)
_MARGIN = re.compile(rf"{_MARKS}(?:\n|\Z)|\s*+</?(?!hr)\w++>")


@dataclass(eq=False)
class Block:
    """A segment, and all that stands between it and the one before. The last block's segment is empty."""

    lead: str
    segment: Segment

    @cached_property
    def kind(self) -> str:
        return short_hash(self.segment.kind)[:4]

    @cached_property
    def lead_digest(self) -> str:
        return short_hash(_LANGUAGE.sub("", self.lead))

    @cached_property
    def content(self) -> str:
        """The lead's code, comments, attributes and the like, without the marks that only lay blocks out."""
        return _LAYOUT.sub("", _LANGUAGE.sub("", self.lead))

    def divided_lead(self) -> tuple[str, str, str]:
        """The layout before its `content`, that as it is written, and the layout after it."""
        start = end = at = 0
        while at < len(self.lead):
            if found := _MARGIN.match(self.lead, at):
                start, at = found.end() if not end else start, found.end()
            else:
                end = at = at + len(re.split(r"(?<=.)[<\n]", self.lead[at : at + 1000], maxsplit=1)[0])
        return self.lead[:start], self.lead[start : max(start, end)], self.lead[max(start, end) :]


class Standing(StrEnum):
    """How a block of the output stands to the source."""

    CURRENT = "="
    OUTDATED = "<"
    """A person's text, whose source has changed since."""
    UNSURE = "?"
    """A person has split it, or added text beside it."""
    OWN = "+"
    """The source has no such block."""


class Entry(NamedTuple):
    """A line of the outline: a block of the output as the last run left it, and its source at that time."""

    standing: Standing
    kind: str
    text: str
    source: str
    markup: str
    lead: str
    content: str
    """These four are hashes of the source's block."""
    untranslated: str
    """The numbers of its messages that are copies of the source, with commas."""

    @classmethod
    def of(cls, standing: Standing, own: Block, source: Block, untranslated: Sequence[int] = ()) -> Entry:
        hashes = source.segment.digest, source.segment.markup, source.lead_digest, short_hash(source.content)
        return cls(standing, own.kind, own.segment.digest, *hashes, ",".join(map(str, untranslated)) or "-")

    def __str__(self) -> str:
        return " ".join(self)


def approved(outline: Sequence[str]) -> list[str]:
    """An outline in which each of a person's texts counts as the translation of its present source."""
    doubted = (Standing.OUTDATED, Standing.UNSURE)
    return [Standing.CURRENT + line[1:] if line.startswith(doubted) else line for line in outline]


def outline_rows(outline: Sequence[str], width: int, path: Path) -> list[tuple[Standing, list[str]]]:
    rows = [line.split(" ") for line in outline]
    if any(len(row) != width or row[0] not in Standing for row in rows):
        raise FileError(f"the record of drafts beside {path} is damaged; restore it, or delete it")
    return [(Standing(row[0]), row[1:]) for row in rows]
