"""SubRip subtitles. A translation's cues are paired with the source's by their times."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from latticemt.formats.strings.documents.blocks import Standing, outline_rows
from latticemt.formats.strings.documents.cues import Cue, cue_texts, read_cues, sentences, text_of
from latticemt.formats.strings.documents.matching import unique_matches
from latticemt.formats.strings.documents.segments import short_hash
from latticemt.formats.strings.documents.text import DocumentText
from latticemt.formats.strings.messages import Message, Recorded, Texts, Translation, digest
from latticemt_client.files import FileError

_SHORTEST_LINE, _NEIGHBOURS = 42, 8
_COPY, _PERSONS = "copy", "-"


class _Entry(NamedTuple):
    """A line of the outline: a cue of the output as the last run left it."""

    standing: Standing
    times: str
    text: str
    source: str
    sentence: str
    """Hashes of the source's cue, and of all the cues of its sentence."""
    draft: str
    """The digest of the translated sentence, `_COPY` for the source's text, or `_PERSONS`."""


def _sentence_digest(group: Sequence[Cue]) -> str:
    return short_hash(" ".join(each.digest for each in group))


class SrtFile:
    """An SRT file. A message is a cue, or the cues that one sentence runs over."""

    language = ""

    def __init__(self, data: bytes, path: Path) -> None:
        self.file = DocumentText(data, path)
        self.cues = list(read_cues(self.file))
        self.outline: list[str] = []
        self.doubts: list[str] = []
        self.notes: list[str] = []
        self._groups = {str(at): group for at, group in enumerate(sentences(self.cues), 1)}
        self._width = max(
            [_SHORTEST_LINE, *(len(line) for cue in self.cues for turn in cue.turns for line in turn.lines)]
        )
        self.messages = [
            Message(key, {"": text}, self.file.line(group[0].offset))
            for key, group in self._groups.items()
            if any(map(str.isalpha, text := text_of(group)))
        ]
        self._source: Self | None = None
        self._entries: dict[Cue, _Entry] = {}
        self._pairs: dict[Cue, Cue] = {}
        """Its cue for each of the source's that needs no filling."""
        self._own: list[Cue] = []
        """A person's cues, at times that the source lacks."""
        self._covered: set[Cue] = set()
        """The source's cues during which those are shown."""
        self._drafts: set[Cue] = set()

    def align(self, source: Self, history: Sequence[Recorded], outline: Sequence[str] = ()) -> None:
        entries = [
            _Entry(first, *rest) for first, rest in outline_rows(outline, len(_Entry._fields), self.file.path)
        ]
        self._source, self._entries = source, _by_times(self.cues, entries)
        drafts = {each.text for each in history if each.is_draft} | {_COPY}
        edited = {entry.draft for cue, entry in self._entries.items() if entry.text != cue.digest} - {_COPY}
        self._drafts = {
            cue
            for cue, entry in self._entries.items()
            if entry.text == cue.digest and entry.draft in drafts and entry.draft not in edited
        }
        self._pairs = self._paired(source)
        taken = set(self._pairs.values())
        self._own = [cue for cue in self.cues if cue not in taken and cue not in self._drafts]
        self.notes = []
        is_copy = 2 * sum(ours.digest == own.digest for ours, own in self._pairs.items()) > len(self._pairs)
        for group in source._groups.values():
            sentence = _sentence_digest(group)
            for cue in group:
                if not (own := self._pairs.get(cue)):
                    continue
                entry = self._entries.get(own)
                if entry and own in self._drafts:
                    is_open = entry.sentence != sentence or entry.draft == _COPY
                else:
                    is_open = (
                        not entry and own.digest == cue.digest and (is_copy or len(own.text.split()) > 3)
                    )
                if is_open:
                    del self._pairs[cue]
                elif self._standing(cue, sentence) == Standing.OUTDATED:
                    self.notes.append(
                        f"{self.file.place(own.offset)}: a person's text stays, though its source has "
                        "changed; edit or approve it"
                    )
        self._find_covered(source)
        times = {cue.times: cue for cue in source.cues}
        self.doubts += [
            f"{self.file.place(own.offset)} is a person's text whose source is gone, and "
            f"{source.file.place(times[own.times].offset)} has taken its times; delete it, or give it others"
            for own in self._own
            if own.times in times and (entry := self._entries.get(own)) and entry.standing != Standing.OWN
        ]

    def _paired(self, source: Self) -> dict[Cue, Cue]:
        """A cue whose source has been given other times follows it."""
        recorded = [
            entry.source if (entry := self._entries.get(cue)) and entry.standing != Standing.OWN else None
            for cue in self.cues
        ]
        same_times = _by_times(source.cues, self.cues)
        stays = {
            own
            for cue, own in same_times.items()
            if (entry := self._entries.get(own)) and entry.source == cue.digest
        }
        digests = [None if same_times.get(cue) in stays else cue.digest for cue in source.cues]
        recorded = [None if cue in stays else each for cue, each in zip(self.cues, recorded, strict=True)]
        pairs = {source.cues[i]: self.cues[j] for i, j in unique_matches(digests, recorded)}
        taken = set(pairs.values())
        return {cue: own for cue, own in same_times.items() if own not in taken} | pairs

    def _find_covered(self, source: Self) -> None:
        own = sorted(self._own, key=lambda cue: cue.start)
        starts, self._covered, self.doubts = [cue.start for cue in own], set(), []
        for cue in source.cues:
            last = bisect_left(starts, cue.end)
            near = (
                []
                if cue in self._pairs
                else own[max(0, min(bisect_left(starts, cue.start), last) - _NEIGHBOURS) : last][:100]
            )
            overlaps = {each: max(0, min(cue.end, each.end) - max(cue.start, each.start)) for each in near}
            share = sum(overlaps.values()) / max(1, cue.end - cue.start)
            if share >= 0.5:
                self._covered.add(cue)
            elif share >= 0.2:
                self.doubts.append(
                    f"{self.file.place(max(overlaps, key=overlaps.__getitem__).offset)} cannot be "
                    f"paired with {source.file.place(cue.offset)}: their times overlap only in part; "
                    "give the two the same times"
                )

    def _standing(self, cue: Cue, sentence: str) -> Standing:
        own = self._pairs[cue]
        entry = self._entries.get(own)
        if not entry or entry.standing == Standing.OWN:
            return Standing.CURRENT
        is_outdated = (entry.source, entry.sentence) != (cue.digest, sentence) or (
            entry.standing == Standing.OUTDATED and entry.text == own.digest
        )
        return Standing.OUTDATED if is_outdated else Standing.CURRENT

    def translations(self, source: Self, language: str) -> list[Message]:
        if self._source is not source:
            self.align(source, [])
        found = []
        for message in source.messages:
            group = source._groups[message.key]
            own = [self._pairs[cue] for cue in group if cue in self._pairs]
            if all(cue in self._pairs or cue in self._covered for cue in group):
                is_sure = len(own) == len(group) and all(
                    self._standing(cue, _sentence_digest(group)) == Standing.CURRENT for cue in group
                )
                line = self.file.line(own[0].offset) if own else message.line
                found.append(
                    Message(
                        message.key,
                        {"": text_of(own) or message.texts[""]},
                        line,
                        is_sure and bool(text_of(own)),
                    )
                )
        return found

    def check(self, message: Message, texts: Texts) -> None:
        cue_texts(self._groups[message.key], texts[""], self._width)

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        base = earlier or type(self)(b"", self.file.path)
        if base._source is not self:
            base.align(self, [])
        if base.doubts:
            raise FileError(base.doubts[0])
        made: list[tuple[Cue, _Entry]] = []
        for key, group in self._groups.items():
            new = cue_texts(group, translations[key].texts[""], self._width) if key in translations else []
            made += base._filled_group(group, new)
        own = [(cue, _Entry(Standing.OWN, cue.times, cue.digest, "-", "-", _PERSONS)) for cue in base._own]
        made = sorted(made + own, key=lambda each: each[0].start) if own else made
        cues = [cue for cue, _ in made]
        self.outline = [" ".join(entry) for _, entry in made]
        if [cue.times for cue in cues] != [cue.times for cue in base.cues]:
            numbers = (
                [str(at) for at in range(1, len(cues) + 1)] if own else [cue.number for cue in self.cues]
            )
            cues = [_numbered(cue, number) for cue, number in zip(cues, numbers, strict=True)]
        model = base if base.cues else self
        kept = set(base.cues[:-1])
        gaps = [cue.gap if cue.gap.count("\n") > 1 or cue in kept else "\n\n" for cue in cues[:-1]]
        gaps += [each.gap for each in model.cues[-1:]]
        start = model.file.text[: model.cues[0].offset] if model.cues else model.file.text
        body = (
            cue.head + "\n" * bool(cue.text) + cue.text + gap for cue, gap in zip(cues, gaps, strict=False)
        )
        return model.file.encoded(start + "".join(body))

    def _filled_group(self, group: Sequence[Cue], new: Sequence[str]) -> list[tuple[Cue, _Entry]]:
        """Of a sentence that a person has partly translated, only the other cues are written."""
        made: dict[Cue, tuple[Cue, str | None]] = {}
        for at, cue in enumerate(group):
            own = self._pairs.get(cue)
            entry = self._entries.get(own) if own else None
            placed = own if own and own.times == cue.times else replace(cue, text=own.text) if own else cue
            if own and not (new and own in self._drafts):
                made[cue] = placed, entry.draft if entry and own in self._drafts else _PERSONS
            elif cue not in self._covered:
                made[cue] = (replace(placed, text=new[at]), None) if new else (cue, _COPY)
        draft, sentence = digest({"": text_of([own for own, _ in made.values()])}), _sentence_digest(group)
        return [
            (
                own,
                _Entry(
                    self._standing(cue, sentence) if whose == _PERSONS else Standing.CURRENT,
                    own.times,
                    own.digest,
                    cue.digest,
                    sentence,
                    whose or draft,
                ),
            )
            for cue, (own, whose) in made.items()
        ]


def _numbered(cue: Cue, number: str) -> Cue:
    return replace(cue, head=cue.head.replace(cue.number, number, 1)) if cue.number and number else cue


def _by_times[Other: (Cue, _Entry)](cues: Sequence[Cue], others: Sequence[Other]) -> dict[Cue, Other]:
    free: defaultdict[str, list[Other]] = defaultdict(list)
    for other in reversed(others):
        free[other.times].append(other)
    return {cue: free[cue.times].pop() for cue in cues if free[cue.times]}
