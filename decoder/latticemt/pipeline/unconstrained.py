"""Translating a segment that has no lattice, by beam search over each of its sentences."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

from latticemt.constraints.discrepancies import Discrepancy, DiscrepancyKind
from latticemt.constraints.lexical import LexicalConstraint
from latticemt.constraints.masking import PlaceholderMasking
from latticemt.constraints.rewriting import Rewriting, tidied
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.constraints.terms.forms import words_of
from latticemt.domains.calibration.features import Observation
from latticemt.models.vocabulary import UNKNOWN
from latticemt.pipeline.adapted import general, without_match
from latticemt.pipeline.confidence import SURE, estimated
from latticemt.pipeline.contrast import confirmed, is_hallucination, paraphrased, without_prefixes
from latticemt.pipeline.engine import Job, Steps
from latticemt.pipeline.inflection import inflect_terms
from latticemt.pipeline.scoring import scores_of, with_texts
from latticemt.pipeline.segments import translate_segment
from latticemt.pipeline.sentence import Attempt, SentencePipeline
from latticemt.pipeline.setup import Setup
from latticemt.search import defaults
from latticemt.search.answers import OneLine
from latticemt.search.constraint import AnyToken, Constraint
from latticemt.search.guidance import Guidance
from latticemt.search.repetition import RepetitionBlocking, has_loop
from latticemt.search.stacks import FinishedHypothesis, Search
from latticemt.text.answers import AnswerReader
from latticemt.text.oov import OovRestoration, evident_capital, missing_capitals
from latticemt_client.errors import GuaranteeError, TooLargeError
from latticemt_client.results import Hypothesis, Result, Stack

_MEANT_CAPITAL = re.compile(rf"(?<!\w){UNKNOWN}(?=[^\W\d])")
_LAST_BEAM = 12
_OTHER_TEXTS = 6
_SPARE_TOKENS = 16
_PROMPTED_REWRITES = 2
"""Each level multiplies the retries of a model that keeps failing, and these models are slow."""


def _is_greedy(setup: Setup) -> bool:
    """Whether a decoder-only model's likeliest tokens are asked for. The checks then only warn."""
    return bool(setup.model.prompter) and setup.settings.beam == 1


def translate_alone(setup: Setup, segment: str, rules: SegmentConstraints) -> Job:
    """The model's own translation of a segment."""
    if setup.model.prompter:
        setup = replace(setup, rewrites=min(setup.rewrites, 0 if _is_greedy(setup) else _PROMPTED_REWRITES))
    return translate_segment(setup, segment, rules, partial(_translate_sentence, setup))


def _translate_sentence(setup: Setup, constraints: SentenceConstraints) -> Job:
    with setup.model.encoding_once() as model:
        return (yield from ModelPipeline(replace(setup, model=model), constraints).run())


class ModelPipeline(SentencePipeline):
    """The stages for one sentence that the model translates alone."""

    def __init__(self, setup: Setup, constraints: SentenceConstraints) -> None:
        super().__init__(setup, constraints)
        self._policy, self._masking = (
            defaults.for_unconstrained(setup.settings),
            PlaceholderMasking(constraints),
        )
        self._length = 2 * setup.model.usual_length(self._masking.source, setup.direction)
        """The most tokens to expect."""
        self._avoided: tuple[str, ...] = ()
        self._found: dict[str, FinishedHypothesis] = {}
        """What its searches have found, by text."""
        self._stacks: list[Stack] = []
        self._inflects = constraints.rules.unused is None or constraints.forbids

    def _attempts(self) -> Iterator[Attempt]:
        constraints = self._constraints
        if not constraints.has_words:
            yield Attempt("copy", self._finished([FinishedHypothesis(constraints.text, 0.0, 0.0, 0.0, ())]))
        if (
            self._setup.rewrites
            and constraints.text[-1] in ".?!"
            and (tidy := tidied(constraints.text)) != constraints.text
        ):
            yield Attempt("tidied", self._rewritten(Rewriting(tidy)), is_checked=True)
        if self._setup.model.adapter and constraints.codes and not (constraints.terms or constraints.forbids):
            yield Attempt("unmasked", self._unmasked())
            self._setup = without_match(self._setup)
        unused = constraints.rules.unused or ()
        if self._inflects and constraints.without_terms is not constraints:
            yield Attempt("without terms", self._without_terms())
            draft = self.evidence.draft = self.evidence.latest_text
            unused, self._avoided = constraints.missing(words_of(draft)), constraints.avoided(draft)
        if shown := [each for each in constraints.terms if each.targets in unused]:
            self._masking = PlaceholderMasking(constraints, shown)
        yield Attempt("model", self._beam_search())
        yield Attempt("wide beam", self._wide_search())

    def _repairs(self) -> Iterator[Attempt]:
        source = self._constraints.text
        plain = tidied(paraphrased(source, [each.span for each in self.evidence.discrepancies]))
        if plain != source and self._setup.rewrites and "tidied" not in self.evidence.attempts:
            yield Attempt("paraphrase", self._rewritten(Rewriting(plain)))
        if self._setup.checks and not _is_greedy(self._setup):
            yield Attempt("other texts", self._other_texts(), is_checked=True)

    def _check_relevance(self, text: str) -> Steps[list[Discrepancy]]:
        if (own := self._found.get(text)) is None and self.evidence.discrepancies:
            own = (yield from scores_of(self._setup, self._constraints.text, [text]))[text]
        if own and (yield from is_hallucination(self._setup, text, own.model_score, len(own.tokens))):
            return [Discrepancy(DiscrepancyKind.UNRELATED, " ".join(text.split()[:4]))]
        return []

    def _check_words(self, text: str) -> Steps[list[Discrepancy]]:
        source = self._constraints.text
        rivals = list(without_prefixes(source, text, self._setup.direction.source))
        return confirmed(self._setup, source, text, rivals, self.evidence)

    def _translate_with(self, setup: Setup, constraints: SentenceConstraints) -> Job:
        return ModelPipeline(setup, constraints).run()

    def _with_placeholders(self) -> Job:
        """The general model's attempt. An adapted one may have learnt to omit a span, and would run on."""
        own, self._setup = self._setup, general(self._setup)
        try:
            result = yield from super()._with_placeholders()
        finally:
            self._setup = own
        texts, is_adapted = [each.text for each in result.hypotheses], bool(own.model.adapter)
        return (yield from with_texts(own, self._constraints.text, result, texts, is_stale=is_adapted))

    def _assessed(self, result: Result) -> Result:
        setup, scores = self._setup, self.evidence.token_scores
        own = self._found.get(result.text) or next(iter(self._found.values()), None)
        if own and own.totals:
            steps = (after - before for before, after in pairwise((0.0, *own.totals)))
            scores += zip(setup.model.target_vocabulary.whole_pieces(own.tokens), steps, strict=True)
        if setup.draft_scores is not None:
            setup.draft_scores.extend(scores)
            return replace(result, confidence=None)
        if result.confidence is not None:
            return result
        source, has_warnings = self._constraints.text, bool(result.warnings)
        if not self._constraints.has_words:
            return replace(result, confidence=SURE)
        seen = Observation(source, result.text, has_warnings=has_warnings, token_scores=scores)
        return replace(result, confidence=estimated(setup, seen))

    def _other_texts(self) -> Job:
        """The first of the model's many best texts that passes the check."""
        many = replace(self._setup, checks=False, rewrites=0).with_settings(nbest=_OTHER_TEXTS)
        result = yield from ModelPipeline(replace(many, draft_scores=[]), self._constraints).run()
        for each in result.hypotheses[1:]:
            if not (checked := (yield from self._check(replace(result, hypotheses=[each])))).warnings:
                return checked
        return Result()

    def _without_terms(self) -> Job:
        """The model's own texts. It inflects a term best where nothing asks for it."""
        with suppress(TooLargeError, GuaranteeError):
            result = yield from ModelPipeline(
                replace(self._setup, checks=False), self._constraints.without_terms
            ).run()
            self._length = min(self._length, len(self._setup.model.target_vocabulary.encode(result.text)) + 1)
            return result
        return Result()

    def _unmasked(self) -> Job:
        """An adapted model has learnt the domain's codes as they are, and its match shows them so."""
        masking, self._masking = self._masking, PlaceholderMasking(self._constraints, masks=False)
        found, _ = yield from self._search(True, True, self._policy.beam)
        result = yield from self._finished(found)
        self._masking = masking
        return result

    def _beam_search(self) -> Job:
        is_plain = not (self._constraints.codes or self._constraints.terms or self._constraints.forbids)
        found, wants_unknown = yield from self._search(is_plain, True, self._policy.beam)
        if wants_unknown or not found:  # a letter that the model lacks, or a code of its own making
            found += (yield from self._search(is_plain and wants_unknown, False, self._policy.beam))[0]
        return (yield from self._finished(found))

    def _wide_search(self) -> Job:
        found, _ = yield from self._search(False, False, max(2 * self._policy.beam, _LAST_BEAM))
        return (yield from self._finished(found))

    def _finished(self, found: list[FinishedHypothesis]) -> Job:
        """The result for `found`, with the best text's terms inflected and each text's own score."""
        if found and self._constraints.wanted:
            text = yield from inflect_terms(
                self._setup, self._constraints, found[0].text, self.evidence.draft
            )
            found[0] = found[0]._replace(text=text)
        self._found.update((each.text, each) for each in found)
        hypotheses = [
            Hypothesis(each.text)
            if self._setup.settings.text_only
            else Hypothesis(each.text, each.score, each.model_score, None, len(each.tokens))
            for each in (yield from self._rescored(found))
        ]
        return Result(hypotheses, "model", self._stacks)

    def _search(
        self, is_plain: bool, unknowns: bool, beam: int
    ) -> Steps[tuple[list[FinishedHypothesis], bool]]:
        """The texts that meet the needs, and whether one was dropped for an unknown token."""
        vocabulary = self._setup.model.target_vocabulary
        reader = self._setup.model.source_vocabulary
        sentence = self._masking.source
        banned, policy = None if unknowns else vocabulary.unknown, replace(self._policy, beam=beam)
        constraint: Constraint = AnyToken(vocabulary.decode, vocabulary.end, banned)
        if not is_plain:
            constraint = LexicalConstraint(
                self._constraints, self._masking, vocabulary, self._length, banned, self._avoided
            )
            policy = defaults.with_penalties(policy, bool(self._constraints.terms))
        source = self._setup.model.source(sentence, self._setup.direction)
        constraint = (
            constraint
            if has_loop(reader.encode(sentence) if self._setup.model.prompter else source.tokens)
            else RepetitionBlocking(constraint)
        )
        if self._setup.pieces:
            constraint = Guidance(constraint, self._setup.pieces)
            policy = replace(policy, lattice_weight=1.0, length_bonus=0.0)  # a mean would favour omissions
        if prompter := self._setup.model.prompter:
            answers = AnswerReader(sentence, *self._setup.direction[:2])
            constraint = OneLine(constraint, prompter.vocabulary, answers, 2 * self._length + _SPARE_TOKENS)
        yield [search := Search(self._setup.model, source, self._setup.direction.start, constraint, policy)]
        self._stacks = self._stacks or search.stacks
        unspellable = OovRestoration(sentence, lambda text: reader.decode(reader.encode(text)), UNKNOWN)
        found, wants_unknown = [], False
        for each in search.results():
            restored = self._masking.render((yield from self._with_capitals(unspellable.restore(each.text))))
            wants_unknown |= UNKNOWN in restored
            # A character that is carried over may fall where it breaks a mark.
            texts = (restored,) if unknowns else (restored, self._masking.render(each.text))
            if text := next(
                (text for text in texts if UNKNOWN not in text and self._constraints.is_satisfied_by(text)),
                "",
            ):
                found.append(each._replace(text=text))
        return found, wants_unknown

    def _with_capitals(self, text: str) -> Steps[str]:
        """T5 writes `<unk>ffnen` for `Öffnen`. Spelling, or its score for `öffnen`, tells the letter."""
        if not _MEANT_CAPITAL.search(text):
            return text
        writer = self._setup.model.target_vocabulary
        capitals = missing_capitals(
            self._setup.direction.target, lambda letter: writer.unknown not in writer.encode(letter)
        )
        while capitals and (hole := _MEANT_CAPITAL.search(text)):
            before, word = text[: hole.start()], text[hole.end() :].partition(" ")[0]
            if not (capital := evident_capital(capitals, word)):
                probes = {before + each.lower() + word: each for each in capitals}
                scores = yield from scores_of(self._setup, self._masking.source, probes)
                capital = probes[max(probes, key=lambda probe: scores[probe].model_score)]
            text = before + capital + text[hole.end() :]
        return text

    def _rescored(self, found: list[FinishedHypothesis]) -> Steps[list[FinishedHypothesis]]:
        """The model may spell a text in other tokens than its tokenizer does, but a score is the text's."""
        if not self._policy.exact and len(found) == 1:
            return found
        encode = self._setup.model.target_vocabulary.encode
        respelled = [
            each.text
            for each in found
            if self._masking.source != self._constraints.text
            or not each.tokens
            or self._setup.model.prompter  # it may have ended at a line break
            or encode(each.text) != each.tokens[:-1]
        ]
        scores = yield from scores_of(self._setup, self._constraints.text, respelled)
        distinct = {each.text: scores.get(each.text, each) for each in found}.values()
        ranked = (
            each._replace(score=self._policy.score(each.model_score, 0.0, len(each.tokens)))
            for each in distinct
        )
        return sorted(ranked, key=lambda each: each.score, reverse=True)[: self._policy.nbest]
