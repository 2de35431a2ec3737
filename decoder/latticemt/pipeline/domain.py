"""Translating with a domain: from its memory, along its lattice, or by the model where the domain is weak."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial

from latticemt.constraints.discrepancies import Discrepancy
from latticemt.constraints.layout import Layout, Part
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.constraints.terms.forms import Alternatives, words_of
from latticemt.domains.calibration.features import Observation
from latticemt.lattice.arrays import Acceptor
from latticemt.pipeline.adapted import (
    ADAPTED_DRAFT,
    draft_margin,
    for_sentence,
    keeps_copies,
    trusts_match,
    without_match,
)
from latticemt.pipeline.confidence import SURE, estimated, of_stored
from latticemt.pipeline.contrast import NARROW
from latticemt.pipeline.corrected import with_changed_terms
from latticemt.pipeline.engine import Job, Steps
from latticemt.pipeline.lattice import LatticeJob, search_lattice, with_pruning
from latticemt.pipeline.pieces import (
    has_corrected_match,
    is_mostly_corrections,
    may_omit,
    pieces_for,
    with_draft,
)
from latticemt.pipeline.segments import translate_parts, translate_segment
from latticemt.pipeline.sentence import Attempt, SentencePipeline
from latticemt.pipeline.setup import Setup
from latticemt.pipeline.tasks import computed
from latticemt.pipeline.terms import TermPlan
from latticemt.pipeline.unconstrained import translate_alone
from latticemt.pipeline.words import USUAL, WordCheck, repair_for
from latticemt.smt.counterparts import stems_within, word_stem
from latticemt.smt.doubts import Doubts
from latticemt.smt.option_filter import OptionFilter
from latticemt.smt.sentence import DRAFT_SCALE
from latticemt.text.codes import compared_codes, keeps_codes
from latticemt.text.tokenizer import bare, tokenize
from latticemt.text.typography import with_final_stop, without_accelerators
from latticemt_client.errors import GuaranteeError, TooLargeError
from latticemt_client.items import Item
from latticemt_client.results import Hypothesis, Result, StoredPair

_FOREIGN, _UNFAMILIAR = 0.8, 1.1
"""Below the first familiarity, the model translates alone. Below the second, its draft is searched for."""
_SEARCHED_DRAFT, _QUICK_DRAFT = {"beam": 2, "margin": 1.5}, {"beam": 1}
_FOREIGN_TRUST = 3.0
_WHOLE_CHARACTERS = 350
"""A longer segment is translated sentence by sentence."""
_LAST_NBEST = 8


def look_up(setup: Setup, source: str, context: str = "", form: int | None = None) -> str | None:
    """The memory stage: the stored translation of `source`, if there is one that is safe for the program."""
    assert setup.domain
    if setup.settings.preset or not (stored := setup.domain.memory.translation(source, context, form)):
        return None
    is_safe = keeps_codes(*compared_codes(source, stored), by_person=True, is_plural=form is not None)
    return stored if is_safe else None


def _translate_sentence(
    setup: Setup, baseline: LatticeJob | None, constraints: SentenceConstraints, labelled: str = ""
) -> Job:
    stored = look_up(setup, constraints.text) if any(map(str.isalnum, constraints.text)) else None
    if stored and constraints.is_satisfied_by(stored) and "\n" not in stored:
        closest = StoredPair(constraints.text, stored)
        stored = with_final_stop(
            constraints.text, without_accelerators(constraints.text, stored), constraints.rules.languages
        )
        assert setup.domain
        confidence = of_stored(setup.domain.memory.confidence(constraints.text))
        # The segment is no stored one.
        return Result([Hypothesis(stored)], "lattice", match=99, confidence=confidence, closest=closest)
    if constraints.is_copied or not constraints.tokens:
        return Result([Hypothesis(constraints.text)], "lattice", match=0, confidence=SURE)
    with setup.model.encoding_once() as model:
        checks = setup.checks and not (baseline or setup.settings.preset)
        setup = replace(
            setup, model=model, checks=checks, rewrites=setup.rewrites * (checks and not labelled)
        )
        result = yield from DomainPipeline(setup, constraints, labelled, baseline).run()
        if checks and (corrected := with_changed_terms(setup, constraints, result.text)):
            with suppress(GuaranteeError):
                result = yield from DomainPipeline(setup, corrected, labelled).run()
        return result


def translate_in_domain(
    setup: Setup, item: Item, rules: SegmentConstraints, baseline: LatticeJob | None
) -> Job:
    """One segment. `baseline` runs in place of the search, for a comparison, and has no guarantees."""
    assert setup.domain
    text = setup.domain.plain(item.source)
    edges, labelled = text.partition(text.strip())[::2], item.source if text != item.source else ""

    if stored := look_up(setup, text, item.context, item.form):
        constraints = SentenceConstraints(text.strip(), rules)
        terms, broken = constraints.applied(stored), constraints.broken(stored)
        match = 100 if setup.domain.memory.suits(text, item.context) else 99
        result = Result(
            [Hypothesis(stored.join(edges))], "memory", match=match, terms=terms, broken_terms=broken
        )
        usual = setup.domain.memory.confidence(text, item.context, item.form)
        confidence = of_stored(usual, (match < 100) + bool(broken))
        result = replace(result, confidence=confidence, closest=StoredPair(text.strip(), stored))
    elif labelled:  # labels belong to the whole segment
        translate = partial(_translate_sentence, setup, baseline, labelled=labelled)
        result = yield from translate_parts(
            Layout([Part(text.strip())], edges), rules, setup.settings.nbest, translate
        )
    else:
        longest = 0 if is_mostly_corrections(setup.domain.system) else _WHOLE_CHARACTERS
        result = yield from translate_segment(
            setup, text, rules, partial(_translate_sentence, setup, baseline), longest
        )
    return replace(result, domain_version=setup.domain.version)


class DomainPipeline(SentencePipeline):
    """The stages for one sentence that the memory lacks."""

    def __init__(
        self,
        setup: Setup,
        constraints: SentenceConstraints,
        labelled: str = "",
        baseline: LatticeJob | None = None,
    ) -> None:
        assert setup.domain
        super().__init__(setup, constraints)
        self._baseline, self._trust = baseline, 1.0
        with self._reading():
            sentence = self._sentence = setup.domain.sentence(labelled or constraints.text)
        setup = self._setup = for_sentence(self._setup, sentence)
        self.evidence.match, self.evidence.familiarity = (
            min(99, int(100 * sentence.match)),
            sentence.familiarity,
        )
        self._falls_back = (
            setup.model.can_translate and setup.settings.fallback is not False and constraints.has_words
        )
        self._is_young = self._falls_back and not baseline and is_mostly_corrections(sentence.system)

    @cached_property
    def _terms(self) -> TermPlan:
        constraints = self._constraints
        return TermPlan(constraints.without_terms if self._baseline else constraints, self._sentence)

    def _attempts(self) -> Iterator[Attempt]:
        sentence, constraints, evidence = self._sentence, self._constraints, self.evidence
        wants_draft = self._falls_back and not sentence.has_close_match
        if self._is_young or (wants_draft and sentence.familiarity < _FOREIGN):
            self._trust, wants_draft = _FOREIGN_TRUST, False
            yield Attempt("model first", self._guided_draft(), is_checked=self._is_young)
        elif self._falls_back and sentence.needs_another_order:
            yield Attempt(
                "model first", self._draft(self._setup.without_lattice(), constraints), is_checked=True
            )
        to_draft = constraints.without_terms if wants_draft else None
        if (overriding := self._terms.overriding) and self._falls_back:
            to_draft = self._terms.draft_for(overriding, evidence.draft)
        yield Attempt("lattice", self._search(self._terms.narrowed(overriding), to_draft))
        unused = constraints.missing(words_of(evidence.latest_text))
        redraft = None
        if (
            self._falls_back
            and unused
            and not (evidence.draft and constraints.is_satisfied_by(evidence.draft))
        ):
            lacking = constraints.missing(words_of(evidence.draft)) if evidence.draft else unused
            redraft = constraints.showing(lacking)
        for name, option_filter in OptionFilter.narrowing(constraints, unused).items():
            yield Attempt(name, self._search(option_filter, redraft))
            redraft = None
        if self._falls_back:
            alone = replace(self._setup.without_lattice(), draft_scores=[])
            yield Attempt("model", translate_alone(alone, constraints.text, constraints.rules))

    def _repairs(self) -> Iterator[Attempt]:
        constraints, evidence = self._constraints, self.evidence
        if trusts_match(self._setup):  # or it would be copied again
            self._setup, evidence.draft, evidence.token_scores = without_match(self._setup), "", []
            evidence.model_scores.clear()
        for only_drafted in () if self._is_young else (False, True)[: 1 + self._falls_back]:
            repair = repair_for(constraints, evidence, only_drafted)
            option_filter = OptionFilter(constraints, tuple(constraints.terms), repair=repair)
            is_known = all(self._sentence.counts[place, 0] >= USUAL for place in repair.places)
            wants_draft = self._falls_back and not evidence.draft and (only_drafted or not is_known)
            self._trust = _FOREIGN_TRUST if only_drafted else self._trust
            name = "the model's words" if only_drafted else "counterparts"
            yield Attempt(name, self._search(option_filter, constraints if wants_draft else None))
        if self._falls_back and "model first" not in evidence.attempts:
            yield Attempt("model", self._draft(self._setup.without_lattice(), constraints))

    def _assessed(self, result: Result) -> Result:
        assert self._setup.domain
        evidence, pair = self.evidence, self._setup.domain.closest(self._sentence)
        result = replace(result, closest=StoredPair(*pair)) if pair else result
        small = evidence.attempts.get("small letters", Result())
        if (small.match or 0) > (result.match or 0):  # capitals hide a source's matches
            result = replace(result, match=small.match, closest=small.closest)
        is_drafted = self._setup.model.adapter and evidence.draft and result.text not in evidence.lattices
        if is_drafted and result.text == self._mended(evidence.draft):
            result = replace(result, origin="model")
        if result.confidence is not None:
            return result
        if not self._constraints.has_words and result.text == self._constraints.text:
            return replace(result, confidence=SURE)
        # A text that was mended, or that the model wrote, is compared with the first lattice.
        lattice, scale = evidence.lattices.get(result.text) or next(
            iter(evidence.lattices.values()), (None, 1)
        )
        seen = Observation(
            self._constraints.text,
            result.text,
            self._setup.model.can_translate,
            bool(result.warnings),
            evidence.draft,
            evidence.token_scores,
            lattice,
            scale,
            self._sentence,
        )
        return replace(result, confidence=estimated(self._setup, seen))

    def _accepts(self, text: str) -> bool:
        return bool(self._baseline) or super()._accepts(text)

    def _is_usual(self, word: str) -> bool:
        return word.isupper() and self._sentence.occurrences(word) >= USUAL

    def _translate_with(self, setup: Setup, constraints: SentenceConstraints) -> Job:
        return _translate_sentence(setup, None, constraints)

    def _may_translate(self, word: str, translation: str) -> bool:
        stem, parts = word_stem(word), stems_within([translation])
        is_linked = self._sentence.system.counterparts.are_linked([stem], parts).any()
        return bool(is_linked) or stem in parts or self._sentence.occurrences(word) < USUAL

    def _variants(self, text: str) -> Iterator[tuple[str, float]]:
        yield from super()._variants(text)
        if draft := self.evidence.draft:
            yield from ((each, NARROW) for each in Doubts(self._sentence, text).completions(draft))
            is_rival = self._setup.model.adapter and (draft := self._mended(draft)) != text
            if is_rival and keeps_copies(self._constraints.text, text, draft):
                yield draft, draft_margin(self._setup, text, draft)

    def _check_words(self, text: str) -> Steps[list[Discrepancy]]:
        check = WordCheck(self._setup, self._constraints, self._sentence, text, self.evidence)
        if self._falls_back and check.wants_draft:
            yield from self._quick_draft(self._constraints)
        return (yield from check.run())

    def _draft(self, setup: Setup, constraints: SentenceConstraints) -> Job:
        """The draft stage. It gives no text if the model fails, which can run on as a lattice cannot."""
        result, scores = Result(), list[tuple[str, float]]()
        with suppress(TooLargeError, GuaranteeError):
            setup = replace(setup, draft_scores=scores)
            result = yield from translate_alone(setup, constraints.text, constraints.rules)
        self.evidence.draft = self.evidence.draft if result.warnings else result.text or self.evidence.draft
        if result.text == self.evidence.draft or not self.evidence.draft:
            self.evidence.token_scores = scores
        return result

    def _guided_draft(self) -> Job:
        """The model's translation. Where corrections are among the close matches, their pieces guide it."""
        setup, vocabulary = self._setup.without_lattice(), self._setup.model.target_vocabulary
        own = yield from self._draft(setup, self._constraints)
        if not (setup.domain and own.text and has_corrected_match(self._sentence)):
            return own
        pieces = with_draft(pieces_for(setup.domain, self._sentence, vocabulary), own.text, vocabulary)
        before = self.evidence.draft, self.evidence.token_scores
        guided = yield from self._draft(replace(setup, pieces=pieces), self._constraints)
        is_worse = len(guided.warnings) > len(own.warnings) or may_omit(self._sentence, own.text, guided.text)
        if is_worse or not guided.text:
            self.evidence.draft, self.evidence.token_scores = before
            return own
        return guided

    def _quick_draft(self, constraints: SentenceConstraints, is_searched: bool = False) -> Job:
        """A draft for its words alone, which is not checked."""
        usual = _SEARCHED_DRAFT if is_searched else _QUICK_DRAFT
        effort = ADAPTED_DRAFT if self._setup.model.adapter else usual
        setup = replace(self._setup, checks=False).without_lattice(nbest=1, text_only=True, **effort)
        return self._draft(setup, constraints)

    def _search(self, option_filter: OptionFilter, to_draft: SentenceConstraints | None) -> Job:
        """The lattice stage and the search stage, after a draft under the constraints `to_draft`."""
        setup, evidence, constraints = (
            self._setup.with_settings(tokenized=False),
            self.evidence,
            option_filter.constraints,
        )
        if to_draft:
            is_searched = self._sentence.familiarity < _UNFAMILIAR and not evidence.attempts
            yield from self._quick_draft(to_draft, is_searched)
        lattice = yield from self._lattice(option_filter)
        if option_filter.is_strict:
            setup = setup.with_settings(nbest=max(setup.settings.nbest, _LAST_NBEST))
        search = self._baseline or partial(search_lattice, accepts=constraints.is_satisfied_by)
        result = yield from with_pruning(search, setup, constraints.text, lattice)()
        result = replace(result, hypotheses=result.hypotheses[: self._setup.settings.nbest])
        evidence.lattices.setdefault(result.text, (lattice, DRAFT_SCALE if evidence.draft else 1.0))
        if evidence.drafted_words and evidence.drafted_words & {
            bare(each).lower() for each in tokenize(result.text)
        }:
            return replace(result, origin="model" if result.text == evidence.draft else "mixed")
        return result

    def _lattice(self, option_filter: OptionFilter) -> Steps[Acceptor]:
        """The lattice stage. Where no good path has a term, the options are narrowed and decoded again."""
        terms = self._terms
        while True:
            lattice, lacking = yield from computed(partial(self._decoded, option_filter))
            if not lacking:
                return lattice
            option_filter = terms.narrowed([*lacking, *(each.targets for each in option_filter.terms)])
            if self._falls_back and (to_draft := terms.draft_for(lacking, self.evidence.draft)):
                yield from self._quick_draft(to_draft)

    def _decoded(self, option_filter: OptionFilter) -> tuple[Acceptor, list[Alternatives]]:
        evidence, is_searched = self.evidence, self._setup.model.is_neural or bool(self._baseline)
        with self._reading():
            lattice, evidence.drafted_words = self._sentence.lattice(
                evidence.draft, self._trust, option_filter, is_searched
            )
            return self._terms.restricted(lattice, option_filter)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.evidence.read_seconds += time.perf_counter() - started
