"""Pairing the blocks of a translated document with those of its source."""

import re
from collections.abc import Container, Hashable, Sequence
from dataclasses import dataclass

from latticemt.formats.strings.documents.blocks import Block, Entry, Standing
from latticemt.formats.strings.documents.matching import (
    Match,
    certain_matches,
    equal_matches,
    first_embedding,
    gaps,
    split_moved,
    unique_matches,
)
from latticemt.formats.strings.documents.segments import Segment, paired_segments
from latticemt.formats.strings.messages import digest

_NUMBER = re.compile(r"\d{2,}")


@dataclass(eq=False)
class Held:
    """A block of the output, and what is known of it."""

    block: Block
    entry: Entry | None = None
    is_unsure: bool = False
    """Its length or its markup is unlike that of the source's block in its place."""

    @property
    def is_edited(self) -> bool:
        """Since the last run."""
        return not self.entry or self.entry.text != self.block.segment.digest

    @property
    def has_own_markup(self) -> bool:
        return not self.entry or self.entry.markup != self.block.segment.markup

    def is_copy(self, number: int) -> bool:
        """Whether the last run left the source's text in one of its messages."""
        return bool(self.entry and not self.is_edited and str(number) in self.entry.untranslated.split(","))

    def is_draft(self, number: int, drafts: Container[str]) -> bool:
        segment = self.block.segment.with_attributes[number]
        is_own = (
            self.entry is None or self.entry.standing == Standing.OWN or (self.has_own_markup and not number)
        )
        return not is_own and (self.is_copy(number) or digest({"": segment.text}) in drafts)

    def is_machines(self, drafts: Container[str]) -> bool:
        """Whether no person's work is lost with it."""
        segments = self.block.segment.with_attributes
        if not self.entry or self.entry.standing == Standing.OWN or self.has_own_markup:
            return False
        return all(
            self.is_draft(number, drafts) if each.is_translatable else not self.is_edited or len(segments) > 1
            for number, each in enumerate(segments)
        )


def _equal(left: Sequence[Hashable], right: Sequence[Hashable]) -> tuple[list[Match], list[Match]]:
    """The equal items that are in order, and those that have moved."""
    ordered = equal_matches(left, right)
    rest: list[list[Hashable]] = [list(left), list(right)]
    for i, j in ordered:
        rest[0][i] = rest[1][j] = None
    return ordered, unique_matches(*rest)


def _free(places: range, taken: Container[int]) -> list[int]:
    return [at for at in places if at not in taken]


class Pairing:
    """Which block of the output translates which of the source. The last block of each is empty."""

    def __init__(
        self,
        source: Sequence[Block],
        output: Sequence[Block],
        outline: Sequence[Entry],
        drafts: Container[str],
    ) -> None:
        self.source, self.held, self.drafts = source, [Held(each) for each in output], drafts
        self.has_record, self.is_reordered = bool(outline), False
        """A person has moved blocks, or with no record the two have another order."""
        self._has_sections = not outline and source[-1].segment.section == output[-1].segment.section
        if outline:
            self._recall(outline)
        labels = [each.entry.source if each.entry else each.block.segment.digest for each in self.held[:-1]]
        ordered, moved = _equal([each.segment.digest for each in source[:-1]], labels)
        self.is_reordered |= bool(moved) and not outline
        taken = {i for i, _ in moved}, {j for _, j in moved}
        for ours, theirs in list(gaps(ordered, (len(source) - 1, len(output) - 1))):
            if ours and theirs:
                found, others = self._by_markup(_free(ours, taken[0]), _free(theirs, taken[1]))
                ordered += filter(self._has_room, found)
                moved += filter(self._has_room, others)
        self.ordered = sorted([*ordered, (len(source) - 1, len(output) - 1)])
        self.pairs = dict(self.ordered + moved)
        """The output's block for each of the source's that has one."""

    def _recall(self, outline: Sequence[Entry]) -> None:
        """Give each block its line of the outline: by its text, or if that is edited, by its place."""
        held = self.held
        matches, moved = _equal(
            [each.text for each in outline[:-1]], [each.block.segment.digest for each in held[:-1]]
        )
        taken, self.is_reordered = ({i for i, _ in moved}, {j for _, j in moved}), bool(moved)
        new = {each.segment.digest for each in self.source} - {each.source for each in outline}
        taken[1].update(at for at, each in enumerate(held) if each.block.segment.digest in new)
        for i, j in [*matches, *moved, (-1, -1)]:
            held[j].entry = outline[i]
        for before, now in gaps(matches, (len(outline) - 1, len(held) - 1)):
            entries, blocks = (
                [outline[at] for at in _free(before, taken[0])],
                [held[at] for at in _free(now, taken[1])],
            )
            kinds = [each.kind for each in entries], [each.block.kind for each in blocks]
            sure = dict(
                enumerate(range(len(blocks))) if len(entries) == len(blocks) else certain_matches(*kinds)
            )
            for i, j in (dict(enumerate(first_embedding(*kinds))) | sure).items():
                is_sure = i in sure or entries[i].standing == Standing.OWN
                blocks[j].entry = entries[i] if is_sure else entries[i]._replace(standing=Standing.UNSURE)

    def _has_room(self, match: Match) -> bool:
        """Whether the source's block has a place for each attribute that a person has written."""
        held, own = self.held[match[1]], self.held[match[1]].block.segment
        placed = set(paired_segments(self.source[match[0]].segment, own).values())
        is_kept = own.is_translatable and not held.is_draft(0, self.drafts)
        return (
            is_kept
            or not held.entry
            or all(
                each in placed or not each.is_translatable or held.is_draft(number, self.drafts)
                for number, each in enumerate(own.with_attributes)
            )
        )

    def _kind(self, block: Block) -> Hashable:
        return block.kind, block.segment.section * self._has_sections

    def _signature(self, block: Block) -> Hashable:
        """Its links, code and numbers, which a translation shares with its source."""
        codes = sorted(each.identity for each in block.segment.codes if len(each.identity) > 8)
        numbers = [] if self.has_record else sorted(_NUMBER.findall(block.segment.words))
        return (block.kind, *codes, *numbers) if codes or numbers else None

    def _by_markup(self, ours: list[int], theirs: list[int]) -> tuple[list[Match], list[Match]]:
        theirs = [
            at for at in theirs if not ((entry := self.held[at].entry) and entry.standing == Standing.OWN)
        ]
        signatures = [self._signature(self.source[at]) for at in ours]
        anchors, moved = split_moved(
            unique_matches(signatures, [self._signature(self.held[at].block) for at in theirs])
        )
        self.is_reordered |= bool(moved) and not self.has_record
        found = [(ours[i], theirs[j]) for i, j in anchors]
        taken = {i for i, _ in moved}, {j for _, j in moved}
        for left, right in gaps(anchors, (len(ours), len(theirs))):
            found += self._by_kind(
                [ours[at] for at in _free(left, taken[0])], [theirs[at] for at in _free(right, taken[1])]
            )
        return found, [(ours[i], theirs[j]) for i, j in moved]

    def _by_kind(self, ours: list[int], theirs: list[int]) -> list[Match]:
        kinds = [self._kind(self.source[at]) for at in ours]
        drafts = [at for at in theirs if self.held[at].is_machines(self.drafts)]
        for chosen in (theirs, drafts):
            if kinds == [self._kind(self.held[at].block) for at in chosen]:
                break
        else:
            chosen = sorted(set(theirs) - set(drafts))
        if (
            len(ours) == len(theirs) == 1 and self.held[theirs[0]].entry
        ):  # as when a heading changes its level
            return [(ours[0], theirs[0])]
        matches = certain_matches(kinds, [self._kind(self.held[at].block) for at in chosen])
        found = [(ours[i], chosen[j]) for i, j in matches]
        self._mark_unsure([each for each in found if not self.held[each[1]].entry])
        return found

    def _mark_unsure(self, matches: Sequence[Match]) -> None:
        """One block that is unlike its source may have shifted its neighbours of the same kind."""
        runs: list[list[Match]] = []
        for i, j in matches:
            if not (
                runs and runs[-1][-1] == (i - 1, j - 1) and self.source[i - 1].kind == self.source[i].kind
            ):
                runs.append([])
            runs[-1].append((i, j))
        for run in runs:
            if not all(_are_alike(self.source[i].segment, self.held[j].block.segment) for i, j in run):
                for _, j in run:
                    self.held[j].is_unsure = True


def _are_alike(source: Segment, translation: Segment) -> bool:
    """Whether their links, code and lengths agree. Between scripts, lengths differ more."""
    ours, theirs = (len(each.words.encode()) + 20 for each in (source, translation))
    widest = [len(each.words.encode()) > 1.5 * len(each.words) for each in (source, translation)]
    codes = [
        sum(len(code.identity) > 8 and not code.closes for code in each.codes)
        for each in (source, translation)
    ]
    return max(ours, theirs) <= (3.5 if any(widest) else 1.7) * min(ours, theirs) and codes[0] == codes[1]
