"""Translating with a domain: from its memory, along its lattice, or by the model where the domain is weak."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from latticemt.constraints.layout import Layout, Part, lay_out
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.constraints.terms.forms import words_of
from latticemt.pipeline.engine import Job
from latticemt.pipeline.evidence import Attempt, Evidence, first_passing
from latticemt.pipeline.lattice import LatticeJob, search_lattice, with_pruning
from latticemt.pipeline.segments import translate_parts
from latticemt.pipeline.setup import Setup
from latticemt.pipeline.unconstrained import translate_alone
from latticemt.smt.copies import keeps_copies
from latticemt.smt.option_filter import OptionFilter
from latticemt.text.codes import find_codes, keeps_codes
from latticemt.text.tokenizer import bare, tokenize
from latticemt_client.errors import GuaranteeError, TooLargeError
from latticemt_client.items import Item
from latticemt_client.results import Hypothesis, Result

_CLOSE_MATCH = 0.65
"""With a match this alike and no unknown word, a draft of the model's adds nothing."""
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
    is_safe = keeps_codes(find_codes(source), find_codes(stored), by_person=True, is_plural=form is not None)
    return stored if is_safe else None


def translate_in_domain(
    setup: Setup, item: Item, rules: SegmentConstraints, baseline: LatticeJob | None
) -> Job:
    """One segment. `baseline` runs in place of the search, for a comparison, and has no guarantees."""
    assert setup.domain
    text = setup.domain.plain(item.source)
    edges, labelled = text.partition(text.strip())[::2], item.source if text != item.source else ""

    def translate_part(constraints: SentenceConstraints) -> Job:
        stored = look_up(setup, constraints.text)
        if stored and constraints.is_satisfied_by(stored) and "\n" not in stored:
            return Result([Hypothesis(stored)], "lattice", match=99)  # the segment is no stored one
        if not constraints.tokens:
            return Result([Hypothesis(constraints.text)], "lattice", match=0)
        with setup.model.encoding_once() as model:
            return (
                yield from DomainPipeline(replace(setup, model=model), constraints, labelled, baseline).run()
            )

    if stored := look_up(setup, text, item.context, item.form):
        constraints = SentenceConstraints(text.strip(), rules)
        terms, broken = constraints.applied(stored), constraints.broken(stored)
        result = Result(
            [Hypothesis(stored.join(edges))], "memory", match=100, terms=terms, broken_terms=broken
        )
    else:  # labels belong to the whole segment
        layout = (
            Layout([Part(text.strip())], edges)
            if labelled
            else lay_out(text, *setup.direction[:2], _WHOLE_CHARACTERS)
        )
        result = yield from translate_parts(layout, rules, setup.settings.nbest, translate_part)
    return replace(result, domain_version=setup.domain.manifest.version)


class DomainPipeline:
    """The stages for one sentence that the memory lacks. They fill `evidence`."""

    def __init__(
        self,
        setup: Setup,
        constraints: SentenceConstraints,
        labelled: str = "",
        baseline: LatticeJob | None = None,
    ) -> None:
        assert setup.domain
        self._setup, self._constraints, self._baseline = setup, constraints, baseline
        self.evidence, self._trust = Evidence(), 1.0
        with self._reading():
            sentence = self._sentence = setup.domain.sentence(labelled or constraints.text)
        self.evidence.match, self.evidence.familiarity = (
            min(99, int(100 * sentence.match)),
            sentence.familiarity,
        )
        self._falls_back = (
            setup.model.is_neural and setup.settings.fallback is not False and constraints.has_words
        )

    def run(self) -> Job:
        return first_passing(self._attempts(), self._check, self.evidence)

    def _attempts(self) -> Iterator[Attempt]:
        """The retry stage: the ways to translate the sentence, from the best to the surest."""
        sentence, constraints, evidence = self._sentence, self._constraints, self.evidence
        wants_draft = self._falls_back and not (
            sentence.knows_all and sentence.best_match_score > _CLOSE_MATCH
        )
        if wants_draft and sentence.familiarity < _FOREIGN:
            yield "model first", self._model_first()
            wants_draft = False
        # Most sentences have their terms unasked, and a lattice that is not narrowed has the better phrases.
        yield (
            "lattice",
            self._search(
                OptionFilter(constraints.without_terms), constraints.without_terms if wants_draft else None
            ),
        )
        unused = constraints.missing(words_of(evidence.latest_text))
        redraft = None
        if (
            self._falls_back
            and unused
            and not (evidence.draft and constraints.is_satisfied_by(evidence.draft))
        ):
            lacking = constraints.missing(words_of(evidence.draft)) if evidence.draft else unused
            redraft = SentenceConstraints(constraints.text, replace(constraints.rules, unused=lacking))
        for name, option_filter in OptionFilter.narrowing(constraints, unused).items():
            yield name, self._search(option_filter, redraft)
            redraft = None
        if self._falls_back:
            yield "model", translate_alone(self._setup.without_lattice(), constraints.text, constraints.rules)

    def _check(self, text: str) -> bool:
        """The check stage: whether `text` may be given."""
        return bool(self._baseline) or self._constraints.is_satisfied_by(text)

    def _model_first(self) -> Job:
        """The model's own texts that keep the identifiers and numbers. The best is the draft in any case."""
        result = yield from self._draft(self._setup.without_lattice(), self._constraints)
        kept = [each for each in result.hypotheses if keeps_copies(self._sentence.tokens, each.text)]
        self._trust = _FOREIGN_TRUST
        return replace(result, hypotheses=kept if kept[:1] == result.hypotheses[:1] else [])

    def _draft(self, setup: Setup, constraints: SentenceConstraints) -> Job:
        """The draft stage. It gives no text if the model fails, which can run on as a lattice cannot."""
        result = Result()
        with suppress(TooLargeError, GuaranteeError):
            result = yield from translate_alone(setup, constraints.text, constraints.rules)
        self.evidence.draft = result.text or self.evidence.draft
        return result

    def _search(self, option_filter: OptionFilter, to_draft: SentenceConstraints | None) -> Job:
        """The lattice stage and the search stage, after a draft under the constraints `to_draft`."""
        setup, evidence, constraints = (
            self._setup.with_settings(tokenized=False),
            self.evidence,
            option_filter.constraints,
        )
        if to_draft:
            is_searched = not evidence.attempts and self._sentence.familiarity < _UNFAMILIAR
            effort = _SEARCHED_DRAFT if is_searched else _QUICK_DRAFT
            yield from self._draft(setup.without_lattice(nbest=1, text_only=True, **effort), to_draft)
        with self._reading():
            lattice, evidence.drafted_words = self._sentence.lattice(
                evidence.draft,
                self._trust,
                option_filter,
                is_searched=setup.model.is_neural or bool(self._baseline),
            )
        if option_filter.is_strict:
            setup = setup.with_settings(nbest=max(setup.settings.nbest, _LAST_NBEST))
        search = self._baseline or partial(search_lattice, accepts=constraints.is_satisfied_by)
        result = yield from with_pruning(search, setup, constraints.text, lattice)()
        result = replace(result, hypotheses=result.hypotheses[: self._setup.settings.nbest])
        if evidence.drafted_words and evidence.drafted_words & {
            bare(each).lower() for each in tokenize(result.text)
        }:
            return replace(result, origin="model" if result.text == evidence.draft else "mixed")
        return result

    @contextmanager
    def _reading(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.evidence.read_seconds += time.perf_counter() - started
