"""The plan of a filled document: which parts come from the source, and which from the earlier output."""

from collections.abc import Sequence
from typing import NamedTuple

from latticemt.formats.strings.documents.blocks import Block
from latticemt.formats.strings.documents.matching import gaps
from latticemt.formats.strings.documents.pairing import Held, Pairing
from latticemt.formats.strings.documents.segments import short_hash


class Step(NamedTuple):
    """One block of the filled document."""

    lead: str
    source: int | None
    held: Held | None


class Plan:
    """A three-way merge, whose base is the outline. It drops nothing that a person has written."""

    def __init__(self, pairing: Pairing) -> None:
        self._pairing, self._source, self._held = pairing, pairing.source, pairing.held
        self._paired = set(pairing.pairs.values())
        self.steps: list[Step] = []
        self.conflicts: list[tuple[Block, Block]] = []
        """Where the source and the output differ in a way that a person must settle."""
        self.outdated_leads: list[Block] = []
        """The output's blocks before which a person has edited what the source has changed too."""
        if pairing.is_reordered:
            self._keep_order()
            return
        between = gaps(pairing.ordered, (len(self._source), len(self._held)))
        for (ours, theirs), (i, j) in zip(between, pairing.ordered, strict=False):
            if ours or theirs:
                self._merge([*ours, i], self._held[theirs.start : j + 1], theirs)
            else:
                self.steps.append(Step(self._lead(self._source[i], self._held[j]), i, self._held[j]))

    def _keep_order(self) -> None:
        """In an order of a person's own, there is no telling where a new block belongs."""
        sources = {j: i for i, j in self._pairing.pairs.items()}
        for at, held in enumerate(self._held):
            self.steps.append(Step(held.block.lead, i := sources.get(at), held))
            if i is None and held.is_machines(self._pairing.drafts):
                self.conflicts.append((self._source[min(at, len(self._source) - 1)], held.block))
            elif i is not None and held.entry and held.entry.content != short_hash(self._source[i].content):
                self.outdated_leads.append(held.block)
        for at, block in enumerate(self._source):
            if at not in self._pairing.pairs:
                self.conflicts.append((block, self._held[min(at, len(self._held) - 1)].block))

    def _lead(self, source: Block, held: Held) -> str:
        if not held.entry or held.entry.lead == source.lead_digest:
            return held.block.lead
        if held.block.content == source.content or short_hash(held.block.content) == held.entry.content:
            return source.lead
        if held.entry.content != short_hash(source.content):
            self.outdated_leads.append(held.block)
            return held.block.lead
        return _with_content(source, held.block)

    def _merge(self, ours: Sequence[int], theirs: Sequence[Held], places: range) -> None:
        """The blocks that only one side has here, and the paired one after them."""
        pairs, drafts = self._pairing.pairs, self._pairing.drafts
        own = [at for at in places if at not in self._paired and not self._held[at].is_machines(drafts)]
        if len(ours) == 1 and len(own) == len(places):
            self.steps += [Step(each.block.lead, None, each) for each in theirs[:-1]]
            self.steps.append(Step(theirs[-1].block.lead, ours[0], theirs[-1]))
            entry = theirs[-1].entry
            if entry and entry.content != short_hash(self._source[ours[0]].content):
                self.outdated_leads.append(theirs[-1].block)
        elif own or (leads := self._leads(ours, theirs)) is None:
            self.conflicts.append((self._source[ours[0]], (self._held[own[0]] if own else theirs[0]).block))
        else:
            self.steps += [Step(leads[at], at, self._held[pairs[at]] if at in pairs else None) for at in ours]

    def _leads(self, ours: Sequence[int], theirs: Sequence[Held]) -> dict[int, str] | None:
        """The source's leads, with what a person has edited in the output's. None if that has no place."""
        leads = {at: self._source[at].lead for at in ours}
        contents = {short_hash(self._source[at].content): at for at in ours if self._source[at].content}
        whole = "".join(self._source[at].content for at in ours)
        for held in theirs:
            content, recorded = held.block.content, held.entry.content if held.entry else ""
            if short_hash(content) == recorded or content in whole:
                continue
            if (at := contents.pop(recorded, None)) is None:
                return None
            leads[at] = _with_content(self._source[at], held.block)
        return leads


def _with_content(source: Block, edited: Block) -> str:
    """The source's layout around a person's code, front matter or markup."""
    if not (source.content and edited.content):
        return edited.lead
    before, _, after = source.divided_lead()
    return before + edited.divided_lead()[1] + after
