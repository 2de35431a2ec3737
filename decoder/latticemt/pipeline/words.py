"""The check of a domain's text word by word: the memory raises doubts, and the model settles them."""

from collections.abc import Iterator
from functools import cached_property

from latticemt.constraints.discrepancies import Discrepancy, DiscrepancyKind, changed_names
from latticemt.constraints.sentence import SentenceConstraints
from latticemt.pipeline.adapted import own_words
from latticemt.pipeline.contrast import (
    NARROW,
    SUSPECTED,
    WIDE,
    WIDEST,
    confirmed,
    with_edit,
    without_prefixes,
    without_words,
)
from latticemt.pipeline.engine import Steps
from latticemt.pipeline.evidence import Evidence, Rival
from latticemt.pipeline.setup import Setup
from latticemt.smt.counterparts import word_stem
from latticemt.smt.doubts import Doubts
from latticemt.smt.option_filter import Repair
from latticemt.smt.sentence import SmtSentence

USUAL = 3
"""A domain knows a word that its memory has so often."""


class WordCheck:
    """The search for the words that one text loses or makes up."""

    def __init__(
        self,
        setup: Setup,
        constraints: SentenceConstraints,
        sentence: SmtSentence,
        text: str,
        evidence: Evidence,
    ) -> None:
        self._setup, self._constraints, self._sentence = setup, constraints, sentence
        self._text, self._evidence = text, evidence
        self._doubts, self._counterparts = Doubts(sentence, text), sentence.system.counterparts

    @cached_property
    def _opinion(self) -> str:
        return own_words(self._setup, self._evidence.draft)

    @property
    def wants_draft(self) -> bool:
        """Whether a doubt can be settled only by the model's own translation, and there is none."""
        return not self._evidence.draft and bool(self._doubts.half_lost(""))

    def run(self) -> Steps[list[Discrepancy]]:
        sentence, counterparts, evidence = self._sentence, self._counterparts, self._evidence
        lost, made_up = self._doubts.lost(evidence.draft), self._doubts.made_up(self._opinion)
        found = list(map(self._lost, self._doubts.half_lost(evidence.draft)))
        found += changed_names(self._constraints, self._text, evidence.draft, sentence.occurrences)
        if not self._setup.model.can_translate:  # with no second opinion, only the surest words count
            found += (self._lost(at) for at in lost if sentence.stems[at] in counterparts.invariable_sources)
            sure = (each for each in made_up if word_stem(each) in counterparts.invariable_targets)
            return found + [Discrepancy(DiscrepancyKind.MADE_UP, each) for each in sure]
        if found:
            return found
        rivals = list(self._rivals(lost, made_up))
        return (yield from confirmed(self._setup, self._constraints.text, self._text, rivals, evidence))

    def _rivals(self, lost: list[int], made_up: list[str]) -> Iterator[Rival]:
        source, text, sentence = self._constraints.text, self._text, self._sentence
        for start, end, words, kept, is_suspected in self._doubts.edits(self._opinion, lost):
            margin = SUSPECTED if is_suspected else NARROW
            yield with_edit(source, text, self._span(start, end), words, margin)._replace(kept=kept)
        for rival in without_prefixes(source, text, self._setup.direction.source):
            yield from [rival] if sentence.occurrences(rival.discrepancy.words) < USUAL else []
        for place in lost:
            is_sure = sentence.stems[place] in self._counterparts.sure_sources
            margin = (SUSPECTED if self._doubts.is_inserted(place) else NARROW) if is_sure else WIDE
            yield with_edit(source, text, self._span(place, place + 1), "", margin)
        # Sure words go together, since half of a negation such as `ne … pas` is no better than the whole.
        if sure := [word for word in made_up if word_stem(word) in self._counterparts.sure_targets]:
            yield without_words(source, text, sorted(sure, key=text.find), NARROW)
        yield from (without_words(source, text, [word], WIDEST) for word in made_up if word not in sure)

    def _lost(self, place: int) -> Discrepancy:
        span = self._span(place, place + 1)
        return Discrepancy(DiscrepancyKind.LOST, self._constraints.text[slice(*span)], span)

    def _span(self, start: int, end: int) -> tuple[int, int]:
        """The place in the source of these tokens, or of the gap before `start` if there are none."""
        if start < end:
            return self._constraints.span_of(start, end)
        gap = [*self._constraints.starts, len(self._constraints.text)][start]
        return gap, gap


def repair_for(constraints: SentenceConstraints, evidence: Evidence, only_drafted: bool) -> Repair:
    """What the next search must avoid, after the discrepancies so far."""
    made_up = [each for each in evidence.discrepancies if each.kind == DiscrepancyKind.MADE_UP]
    spans = [each.span for each in evidence.discrepancies if each not in made_up]
    places = tuple(
        place
        for place, start in enumerate(constraints.starts)
        if any(first - 1 <= start < max(end, first + 1) for first, end in spans)
    )
    kept = (word for each in evidence.confirmed.values() for word in each.kept)
    return Repair(places, (*(word for each in made_up for word in each.words.split()), *kept), only_drafted)
