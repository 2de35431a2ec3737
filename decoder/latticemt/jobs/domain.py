"""Translating with a domain: from its memory, along its lattice, or by the model where the domain is weak."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from latticemt.domains.domain import Domain
from latticemt.engine import Job
from latticemt.errors import GuaranteeError, LimitError
from latticemt.glossaries.forms import words_of
from latticemt.guarantees.layout import Layout, Part, lay_out
from latticemt.guarantees.marks import takes_same_arguments
from latticemt.guarantees.needs import Needs, Rules
from latticemt.jobs.free import UNMET, translate_freely
from latticemt.jobs.lattice import LatticeJob, sized, translate_lattice
from latticemt.jobs.segments import translate_parts
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.phrases.copies import keeps_copies
from latticemt.phrases.demands import Demands
from latticemt.phrases.problem import Problem
from latticemt.phrases.tokens import bare, tokenize
from latticemt.results import Hypothesis, Result
from latticemt.search.defaults import in_place_of_a_lattice
from latticemt.settings import Settings
from latticemt_client.items import Item

_CLOSE_MATCH = 0.65
"""With a match this alike and no unknown word, a draft of the model's adds nothing."""
_FOREIGN, _UNFAMILIAR = 0.8, 1.1
"""Below the first familiarity, the model translates alone. Below the second, its draft is searched for."""
_SEARCHED_DRAFT, _QUICK_DRAFT = Settings(beam=2, margin=1.5, text_only=True), Settings(beam=1, text_only=True)
_FOREIGN_TRUST = 3.0
_WHOLE_CHARACTERS = 350
"""A longer segment is translated sentence by sentence."""
_LAST_NBEST = 8


@dataclass(frozen=True)
class InDomain:
    model: Model
    direction: Direction
    settings: Settings
    domain: Domain
    job: LatticeJob | None = None
    """In place of the search, for a comparison. It has no guarantees."""

    def translate(self, item: Item, rules: Rules) -> Job:
        segment, text = item.source, self.domain.plain(item.source)
        edges = text.partition(text.strip())[::2]
        if stored := self._stored(text, item.context, item.form):
            needs = Needs(text.strip(), rules)
            result = Result([Hypothesis(stored.join(edges))], "memory", match=100)
            result.terms, result.broken_terms = needs.applied(stored), needs.broken(stored)
        elif text != segment:  # its labels belong to the whole of it
            layout = Layout([Part(text.strip())], edges)
            result = yield from translate_parts(
                layout, rules, self.settings.nbest, partial(self._part, source=segment)
            )
        else:
            layout = lay_out(segment, self.direction.source, self.direction.target, _WHOLE_CHARACTERS)
            result = yield from translate_parts(layout, rules, self.settings.nbest, self._part)
            if result.origin == "memory":  # but for an accelerator, its wrapping or tags around it
                result.origin, result.match = "lattice", 99
        return replace(result, domain_version=self.domain.manifest.version)

    def _stored(self, source: str, context: str = "", form: int | None = None) -> str | None:
        stored = None if self.settings.preset else self.domain.memory.translation(source, context, form)
        return stored if stored and takes_same_arguments(source, stored, form is not None) else None

    def _part(self, needs: Needs, source: str = "") -> Job:
        if (stored := self._stored(needs.text)) and needs.holds(stored) and "\n" not in stored:
            return Result([Hypothesis(stored)], "memory", match=100)
        if not needs.tokens:
            return Result([Hypothesis(needs.text)], "lattice", match=0)
        started = time.perf_counter()
        problem = self.domain.problem(source or needs.text)
        seconds = time.perf_counter() - started
        with self.model.encoding_once() as once:
            result = yield from replace(self, model=once)._sentence(problem, needs)
        return replace(
            result, match=min(99, int(100 * problem.match)), read_seconds=result.read_seconds + seconds
        )

    def _sentence(self, problem: Problem, needs: Needs) -> Job:
        falls_back = self.model.is_neural and self.settings.fallback is not False and needs.has_words
        drafts = falls_back and not (problem.knows_all and problem.best_likeness > _CLOSE_MATCH)
        alone, draft, trust = in_place_of_a_lattice(self.settings), "", 1.0
        if drafts and problem.familiarity < _FOREIGN:
            free = yield from self._drafted(alone, needs)
            kept = [each for each in free.hypotheses if keeps_copies(problem.tokens, each.text)]
            if kept and kept[0] is free.hypotheses[0]:
                return replace(free, hypotheses=kept)
            draft, trust = free.text, _FOREIGN_TRUST
        elif drafts:
            effort = _SEARCHED_DRAFT if problem.familiarity < _UNFAMILIAR else _QUICK_DRAFT
            draft = (yield from self._drafted(effort, needs.without_terms)).text
        # Most sentences have their terms unasked, and a lattice that is not narrowed has the better phrases.
        result = yield from self._along_lattice(problem, Demands(needs.without_terms), draft, trust)
        if self.job or (result.text and needs.without_terms is needs):
            return result
        kept = [each for each in result.hypotheses if needs.holds(each.text)]
        if kept and kept[0] is result.hypotheses[0]:
            return replace(result, hypotheses=kept)
        unused = needs.missing(words_of(result.text))
        if falls_back and unused and not (draft and needs.holds(draft)):
            rules = replace(needs.rules, unused=needs.missing(words_of(draft)) if draft else unused)
            draft = (yield from self._drafted(_QUICK_DRAFT, Needs(needs.text, rules))).text or draft
        for demands in Demands.in_turn(needs, unused):
            result = yield from self._along_lattice(problem, demands, draft, trust)
            if result.hypotheses:
                return result
        if not falls_back:
            raise GuaranteeError(UNMET)
        return (yield from self._freely(alone, needs))

    def _drafted(self, settings: Settings, needs: Needs) -> Job:
        """With no text, if the model fails. It can run on and on, as a lattice cannot."""
        with suppress(LimitError, GuaranteeError):
            return (yield from self._freely(settings, needs))
        return Result()

    def _freely(self, settings: Settings, needs: Needs) -> Job:
        return translate_freely(self.model, self.direction, settings, needs.text, needs.rules)

    def _along_lattice(self, problem: Problem, demands: Demands, draft: str, trust: float) -> Job:
        started, manifest, needs = time.perf_counter(), self.domain.manifest, demands.needs
        lattice, drafted = problem.lattice(draft, trust, demands)
        lattice, result = sized(lattice, self.settings.prune)
        result.read_seconds = time.perf_counter() - started
        own = {name: getattr(manifest, name) for name in ("lattice_weight", "length_bonus", "margin")}
        settings = replace(self.settings.over(Settings(fallback=True, **own)), tokenized=False)
        if demands.is_strict:
            settings = replace(settings, nbest=max(settings.nbest, _LAST_NBEST))
        job = self.job or partial(translate_lattice, accepts=needs.holds)
        yield from job(self.model, self.direction, settings, needs.text, lattice, result)
        del result.hypotheses[self.settings.nbest :]
        if drafted and drafted.intersection(bare(token).lower() for token in tokenize(result.text)):
            result.origin = "model" if result.text == draft else "mixed"
        return result
