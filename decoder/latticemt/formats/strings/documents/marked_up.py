"""What Markdown and HTML files share: their messages, and filling them block by block."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.documents.blocks import Block, Entry, Standing, outline_rows
from latticemt.formats.strings.documents.html_reading import MAX_DEPTH, TooDeep
from latticemt.formats.strings.documents.merging import Plan, Step
from latticemt.formats.strings.documents.pairing import Held, Pairing
from latticemt.formats.strings.documents.segments import Context, Segment, outline_of, paired_segments
from latticemt.formats.strings.documents.text import DocumentText
from latticemt.formats.strings.documents.writing import with_attributes, written
from latticemt.formats.strings.messages import Message, Recorded, Texts, Translation
from latticemt_client.files import FileError

_FRONT_MATTER = re.compile(
    r"---[ \t\r]*+\n(?![ \t\r]*+\n).*?^(?:---|\.\.\.)[ \t\r]*+$|\+\+\+[ \t\r]*+\n.*?^\+\+\+[ \t\r]*+$"
    r"|---[ \t\r]*+\n\s*+[\w-]++:.*?^---[ \t\r]*+$",
    re.DOTALL | re.MULTILINE,
)
_WORDS_OF_A_COPY = 4
"""With no record, a text this long that equals its source is untranslated. A shorter one may be a name."""


class MarkedUpFile(ABC):
    """A Markdown or HTML file. A message's key is the number of its block, and of its attribute there."""

    language = ""

    def __init__(self, data: bytes, path: Path, encoding: str = "utf-8") -> None:
        self.file = DocumentText(data, path, encoding)
        self.outline: list[str] = []
        self.doubts: list[str] = []
        self.notes: list[str] = []
        text, done = self.file.text, 0
        front = found[0] if (found := _FRONT_MATTER.match(text)) else ""
        try:
            segments = self._segments("\n" * len(front) + text[len(front) :])
        except TooDeep as error:
            raise FileError(
                f"{self.file.place(error.args[0])}: the markup is nested more than {MAX_DEPTH} deep; "
                "close the elements that are open here"
            ) from None
        self.blocks: list[Block] = []
        section = segments[-1].section if segments else 0
        for segment in [*segments, Segment(len(text), len(text), [], Context.HTML, "end", section=section)]:
            self.blocks.append(Block(text[done : segment.start], segment))
            done = segment.end
        self._by_key = {key: each for at in range(len(self.blocks)) for key, _, each in self._messages_of(at)}
        self.messages = [
            Message(key, {"": each.text}, self.file.line(each.start)) for key, each in self._by_key.items()
        ]
        self._aligned: tuple[Self, Plan] | None = None
        self._drafts: set[str] = set()
        self._is_copy = False

    @abstractmethod
    def _segments(self, text: str) -> list[Segment]:
        """In their order. Raises `TooDeep`."""

    def _encoded(self, text: str, source: Self, language: str) -> bytes:
        return self.file.encoded(text)

    def _messages_of(self, at: int) -> Iterator[tuple[str, int, Segment]]:
        for number, segment in enumerate(self.blocks[at].segment.with_attributes):
            if segment.is_translatable:
                yield f"{at + 1}.{number}", number, segment

    def align(self, source: Self, history: Sequence[Recorded], outline: Sequence[str] = ()) -> None:
        rows = outline_rows(outline, len(Entry._fields), self.file.path)
        self._drafts = {each.text for each in history if each.is_draft}
        self._pairing = Pairing(
            source.blocks, self.blocks, [Entry(first, *rest) for first, rest in rows], self._drafts
        )
        self._aligned = source, (plan := Plan(self._pairing))
        texts = {each.texts[""] for each in source.messages}
        self._is_copy = 2 * sum(each.texts[""] in texts for each in self.messages) > len(self.messages)
        self.doubts = [
            f"{self.file.place(theirs.segment.start)} cannot be paired with "
            f"{source.file.place(ours.segment.start)}: the two have different blocks there, and a person's "
            "work is at stake; give the output the source's blocks, copying in those to be translated"
            for ours, theirs in plan.conflicts
        ]
        self.notes = [
            f"{self.file.place(each.segment.start)}: the source has changed in the code or markup "
            "before this, which stays as a person has edited it"
            for each in plan.outdated_leads
        ]
        for _, at, held in plan.steps:
            if held and (remark := self._remark(source, at, held)):
                self.notes.append(f"{self.file.place(held.block.segment.start)}: {remark}")

    def _remark(self, source: Self, at: int | None, held: Held) -> str:
        if at is None:
            is_new = not held.entry or held.entry.standing != Standing.OWN
            return "the source has no such text; it stays, as a person's" * is_new
        if self._standing(source.blocks[at], held) != Standing.OUTDATED or not self._kept(source, at, held):
            return ""
        line = source.file.line(source.blocks[at].segment.start)
        return f"a person's text stays, but may not translate line {line} of the source; edit or approve it"

    def _standing(self, source: Block, held: Held) -> Standing:
        if not (entry := held.entry):
            return Standing.OUTDATED if held.is_unsure else Standing.CURRENT
        if entry.source != source.segment.digest and held.block.segment.digest != source.segment.digest:
            return Standing.OUTDATED
        is_settled = entry.standing == Standing.OWN or (
            entry.standing == Standing.OUTDATED and held.is_edited
        )
        return Standing.CURRENT if is_settled else entry.standing

    def _kept(self, source: Self, at: int, held: Held) -> dict[Segment, Segment]:
        """Its text for each of the source's in a block, unless that is to be filled."""
        ours, theirs = source.blocks[at].segment, held.block.segment
        found = paired_segments(ours, theirs)
        is_changed = bool(held.entry and held.entry.source != ours.digest)
        numbers = {each: number for number, each in enumerate(theirs.with_attributes)}
        kept = {}
        for segment, own in found.items():
            if held.entry:
                is_open = (
                    held.is_draft(numbers[own], self._drafts) if is_changed else held.is_copy(numbers[own])
                )
                is_open |= is_changed and not own.is_translatable and not held.is_edited
                is_open |= (
                    str(numbers[own]) in held.entry.untranslated.split(",") and own.words == segment.words
                )
            else:
                is_long = len(own.words.split()) >= _WORDS_OF_A_COPY
                is_open = outline_of(own.parts) == outline_of(segment.parts) and segment.is_translatable
                is_open &= is_long or self._is_copy or self._pairing.has_record
            if not is_open:
                kept[segment] = own
        return kept

    def _plan(self, source: Self) -> Plan:
        if not self._aligned or self._aligned[0] is not source:
            self.align(source, [])
        assert self._aligned
        return self._aligned[1]

    def translations(self, source: Self, language: str) -> list[Message]:
        self._plan(source)
        found = []
        for at, place in sorted(self._pairing.pairs.items()):
            held = self._pairing.held[place]
            kept, block = self._kept(source, at, held), source.blocks[at]
            is_sure = self._standing(block, held) == Standing.CURRENT
            is_open = set(paired_segments(block.segment, held.block.segment)) - set(kept)
            for key, _, segment in source._messages_of(at):
                if own := kept.get(segment):
                    found.append(Message(key, {"": own.text_as(segment)}, self.file.line(own.start), is_sure))
                elif segment not in is_open and block.segment in kept:  # a person has removed the attribute
                    found.append(
                        Message(key, {"": segment.text}, self.file.line(held.block.segment.start), False)
                    )
        return found

    def check(self, message: Message, texts: Texts) -> None:
        written(self.file.text, self._by_key[message.key], texts[""], {})

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        steps = (
            earlier._plan(self).steps
            if earlier
            else [Step(each.lead, at, None) for at, each in enumerate(self.blocks)]
        )
        if earlier and earlier.doubts:
            raise FileError(earlier.doubts[0])
        made = [self._filled_block(earlier or self, step, translations) for step in steps]
        text = "".join(step.lead + own for step, (own, _, _) in zip(steps, made, strict=True))
        data = (earlier or self)._encoded(text, self, language)
        result = type(self)(data, (earlier or self).file.path)
        entries: list[tuple[int, Entry]] = []
        for step, (_, standing, copies), block in zip(steps, made, result.blocks, strict=False):
            ours = step.held.block if step.held and step.source is None else self.blocks[step.source or 0]
            if block.kind not in (ours.kind, step.held and step.held.block.kind):
                raise InvalidTranslation(
                    f"from line {result.file.line(block.segment.start)} on, its blocks would not be the "
                    "source's; make the source's latest change in it by hand"
                )
            entry = Entry.of(standing, block, ours, copies)
            if step.source is None and step.held and step.held.entry:
                entry = entry._replace(source=step.held.entry.source)
            entries.append((entries[-1][0] if entries and step.source is None else step.source or 0, entry))
        self.outline = [str(entry) for _, entry in sorted(entries, key=lambda each: each[0])]
        return data

    def _filled_block(
        self, earlier: Self, step: Step, translations: Mapping[str, Translation]
    ) -> tuple[str, Standing, list[int]]:
        """A block's segment, its standing, and the numbers of its messages that stay untranslated."""
        at, held, text, before = step.source, step.held, self.file.text, earlier.file.text
        if at is None:
            assert held
            return before[held.block.segment.start : held.block.segment.end], Standing.OWN, []
        segment, kept = self.blocks[at].segment, earlier._kept(self, at, held) if held else {}
        new = {
            each: translations[key].texts[""] for key, _, each in self._messages_of(at) if key in translations
        }
        if held and segment in kept and held.block.segment.markup != segment.markup:
            new.pop(segment, None)  # a person has edited its links or code
        attributes = {each: before[own.start : own.end] for each, own in kept.items() if each is not segment}
        attributes |= {each: written(text, each, own, {}) for each, own in new.items() if each is not segment}
        if segment in new:
            result = written(text, segment, new[segment], attributes)
        elif held and (own := kept.get(segment)):
            places = paired_segments(segment, own)
            theirs = {places[each]: value for each, value in attributes.items() if each in places}
            result = with_attributes(before, own.start, own.end, theirs, own.with_attributes[1:])
        else:
            result = with_attributes(
                text, segment.start, segment.end, attributes, segment.with_attributes[1:]
            )
        standing = (
            earlier._standing(self.blocks[at], held) if held and kept.keys() - new else Standing.CURRENT
        )
        return (
            result,
            standing,
            [number for _, number, each in self._messages_of(at) if each not in kept and each not in new],
        )
