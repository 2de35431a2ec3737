"""The stages that every sentence goes through: its attempts, their check, and the ladder of retries."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from latticemt.constraints.discrepancies import (
    Discrepancy,
    DiscrepancyKind,
    find_discrepancies,
    mended,
    severity,
)
from latticemt.constraints.layout import Layout, Part
from latticemt.constraints.rewriting import Rewriting, in_small_letters, with_24_hours, with_placeholders
from latticemt.constraints.sentence import SentenceConstraints
from latticemt.pipeline.confidence import SURE
from latticemt.pipeline.contrast import amended
from latticemt.pipeline.engine import Job, Steps
from latticemt.pipeline.evidence import Evidence
from latticemt.pipeline.excerpts import with_rejected_excerpts, with_restored_excerpts
from latticemt.pipeline.references import with_terms
from latticemt.pipeline.scoring import with_texts
from latticemt.pipeline.segments import translate_parts
from latticemt.pipeline.setup import Setup
from latticemt.text.clauses import split_in_two
from latticemt.text.codes import masked
from latticemt.text.compounds import find_compounds
from latticemt.text.typography import final_stop
from latticemt_client.errors import GuaranteeError, TooLargeError
from latticemt_client.results import Hypothesis, Result

_MASKABLE = (DiscrepancyKind.CHANGED, DiscrepancyKind.UNTRANSLATED, DiscrepancyKind.QUOTES)
_MOST_AMENDMENTS = 2
_HYPHEN_MARGIN = -2.0
"""Models have learnt from text that often lacks the hyphen."""
_LONG = 60
"""In a source of so many tokens, what is missing has mostly been cut off."""
_SHORTEST, _LONGEST, _ANY_LENGTH = 0.5, 2.0, 4
"""The usual bounds of a translation's words, as a share of its source's, give or take so many."""


class Attempt(NamedTuple):
    """One way to translate a sentence."""

    name: str
    job: Job
    is_checked: bool = False
    """Whether the job has pipelines of its own, whose warnings its result has."""


class SentencePipeline(ABC):
    """The stages for one sentence. They fill `evidence`.

    A text must meet the sentence's constraints, or the sentence fails. It should also have no
    discrepancies, and if every attempt has some, the best one is given with warnings.
    """

    def __init__(self, setup: Setup, constraints: SentenceConstraints) -> None:
        self._setup, self._constraints, self.evidence = (
            with_terms(setup, constraints),
            constraints,
            Evidence(),
        )

    def run(self) -> Job:
        evidence = self.evidence
        if self._constraints.is_copied:
            return (yield from self._copy())
        for name, job, is_checked in self._ladder():
            try:
                result = evidence.attempts[name] = yield from job
            except GuaranteeError, TooLargeError:
                if is_checked or evidence.best:
                    continue
                raise
            passing = [each for each in result.hypotheses if self._accepts(each.text)]
            if passing and passing[0] is result.hypotheses[0]:
                result = replace(result, hypotheses=passing)
                result = result if is_checked else (yield from self._check(result))
                if evidence.best is None or severity(result.warnings) < severity(evidence.best.warnings):
                    evidence.best = result
                if not result.warnings:
                    break
        if evidence.best is None:
            raise GuaranteeError(
                "no translation was found that keeps the source's placeholders, tags and terms; "
                "translate it by hand"
            )
        result = with_rejected_excerpts(evidence.best, evidence.attempts.values())
        return self._assessed(replace(result, match=evidence.match, read_seconds=evidence.read_seconds))

    @abstractmethod
    def _assessed(self, result: Result) -> Result:
        """The confidence stage. An attempt with pipelines of its own has brought a confidence."""

    @abstractmethod
    def _attempts(self) -> Iterator[Attempt]:
        """The ways to meet the constraints, from the best to the surest."""

    @abstractmethod
    def _repairs(self) -> Iterator[Attempt]:
        """The ways to regain a word that was lost, or to be rid of one that was made up."""

    @abstractmethod
    def _check_words(self, text: str) -> Steps[list[Discrepancy]]:
        """The words that `text` loses or makes up."""

    @abstractmethod
    def _translate_with(self, setup: Setup, constraints: SentenceConstraints) -> Job:
        """Another text, through a pipeline like this one."""

    def _translate(self, constraints: SentenceConstraints) -> Job:
        return self._translate_with(replace(self._setup, rewrites=self._setup.rewrites - 1), constraints)

    def _is_usual(self, word: str) -> bool:
        """Whether `word`, which is in capitals, is known to translate well as it is."""
        return False

    def _accepts(self, text: str) -> bool:
        return self._constraints.is_satisfied_by(text)

    def _copy(self) -> Job:
        result = Result([Hypothesis()], "model", confidence=SURE)
        return with_texts(self._setup, self._constraints.text, result, [self._constraints.text])

    def _ladder(self) -> Iterator[Attempt]:
        """The retry stage. It is read one attempt at a time, so each can follow from the evidence so far."""
        source, languages, evidence = self._constraints.text, self._constraints.rules.languages, self.evidence
        if self._setup.rewrites and (small := in_small_letters(source, languages[0], self._is_usual)):
            yield Attempt("small letters", self._rewritten(small), is_checked=True)
        if self._setup.rewrites and (late := with_24_hours(source, languages)):
            yield Attempt("24 hours", self._rewritten(late), is_checked=True)
        for attempt in self._attempts():
            if evidence.best:
                break
            yield attempt
        kinds = {each.kind for each in evidence.discrepancies}
        if self._setup.model.prompter and DiscrepancyKind.UNRELATED in kinds:
            yield from self._repairs()  # it has answered the source, and would answer its parts too
            return
        splits = DiscrepancyKind.LENGTH in kinds or (kinds and self._tokens_of(source) > _LONG)
        yield from self._halved() if splits else ()
        if self._setup.rewrites and not kinds.isdisjoint(_MASKABLE):
            yield Attempt("placeholders", self._with_placeholders(), is_checked=True)
        elif kinds or "model first" in evidence.attempts:
            yield from self._repairs()
        yield from self._halved() if DiscrepancyKind.UNRELATED in kinds and not splits else ()

    def _tokens_of(self, source: str) -> int:
        return len(self._setup.model.source_vocabulary.encode(source))

    def _check(self, result: Result) -> Job:
        """The check stage: `result` with its texts mended, and a warning for each discrepancy of the best."""
        constraints, text = self._constraints, result.text
        found = yield from self._check_relevance(text)
        if self._setup.checks:
            texts = [self._mended(each.text) for each in result.hypotheses]
            result = yield from with_texts(self._setup, constraints.text, result, texts)
            if (score := result.hypotheses[0].model_score) is not None:
                self.evidence.model_scores[result.text] = score
            result = yield from self._amended(result)
            found += self._check_length(text)
            found += (
                each
                for each in find_discrepancies(constraints, result.text)
                if not self._is_usual(each.words)
            )
            found += [] if found or result.warnings else (yield from self._check_words(result.text))
        self.evidence.discrepancies += found
        return replace(result, warnings=list(dict.fromkeys([*result.warnings, *map(str, found)])))

    def _amended(self, result: Result) -> Job:
        """`result` with the small changes to its best text that the model agrees with."""
        source, text = self._constraints.text, result.text
        for _ in range(_MOST_AMENDMENTS * self._setup.model.can_translate):
            variants = {each: margin for each, margin in self._variants(text) if self._accepts(each)}
            if not variants or text == (
                text := (yield from amended(self._setup, source, text, variants, self.evidence))
            ):
                break
        texts = [text, *(each.text for each in result.hypotheses[1:])]
        return (yield from with_texts(self._setup, source, result, texts, known=self.evidence.model_scores))

    def _variants(self, text: str) -> Iterator[tuple[str, float]]:
        """Texts that may be better than `text`, each with the nats by which it must win."""
        source, language = self._constraints.text, self._constraints.rules.target_lang
        for hyphenated, head, source_head in find_compounds(source, text, language):
            yield from [(hyphenated, _HYPHEN_MARGIN)] if self._may_translate(source_head, head) else []

    def _may_translate(self, word: str, translation: str) -> bool:
        return True

    def _mended(self, text: str) -> str:
        better = mended(self._constraints, text)
        return better if better == text or self._accepts(better) else text

    def _check_relevance(self, text: str) -> Steps[list[Discrepancy]]:
        """Whether `text` is about something else altogether. Even a draft is checked for that."""
        yield from ()
        return []

    def _check_length(self, text: str) -> Iterator[Discrepancy]:
        """A model can stop early or run on. Its tokens measure all languages alike."""
        model, source = self._setup.model, self._constraints.text
        if model.can_translate:
            own = model.usual_length(source, self._setup.direction)
            theirs = len(model.target_vocabulary.encode(text))
            is_cut = own > _LONG and final_stop(source) and not final_stop(text)
            runs_on = theirs > _LONGEST * own + _ANY_LENGTH and len(text.split()) > _LONGEST * len(
                source.split()
            )
            if is_cut or runs_on or theirs < _SHORTEST * own - _ANY_LENGTH / 2:
                yield Discrepancy(DiscrepancyKind.LENGTH, " ".join(source.split()[-4:]))

    def _halved(self) -> Iterator[Attempt]:
        """The attempt in two halves, if there is a place to split at outside codes and literals."""
        codes = self._constraints.codes
        spans = [(each.start, codes[max(at, each.partner)].end) for at, each in enumerate(codes)]
        gap = split_in_two(masked(self._constraints.text, spans + self._constraints.literals, "x"))
        if gap and self._setup.rewrites:
            yield Attempt("clauses", self._in_clauses(*gap), is_checked=True)

    def _in_clauses(self, start: int, end: int) -> Job:
        source = self._constraints.text
        layout = Layout([Part(source[:start]), Part(source[end:])], ["", source[start:end], ""])
        return translate_parts(layout, self._constraints.rules, self._setup.settings.nbest, self._translate)

    def _with_placeholders(self) -> Job:
        """The sentence with a placeholder for each span that went wrong. Its words are translated apart."""
        source, spans, warnings = self._constraints.text, [], list[str]()
        for kind, words, (start, end), written in dict.fromkeys(self.evidence.discrepancies):
            if kind in (DiscrepancyKind.QUOTES, DiscrepancyKind.UNTRANSLATED):
                words = (words[1:-1] if kind == DiscrepancyKind.QUOTES else words).strip()
                inner, written = SentenceConstraints(words, self._constraints.rules), source[start:end]
                place = start + written.find(words)
                is_literal = (place, place + len(words)) in self._constraints.literals
                if inner.has_words and not is_literal and written.count(words) == 1:
                    result = yield from self._translate(inner)
                    written, warnings = written.replace(words, result.text), warnings + result.warnings
            spans += [(start, end, written)] if written else []
        result = yield from self._rewritten(with_placeholders(source, spans))
        return replace(result, warnings=list(dict.fromkeys(result.warnings + warnings)))

    def _rewritten(self, rewriting: Rewriting) -> Job:
        result = yield from self._translate(SentenceConstraints(rewriting.text, self._constraints.rules))
        result = with_restored_excerpts(result, self._constraints.text, rewriting)
        texts = [rewriting.restore(each.text) for each in result.hypotheses]
        return (yield from with_texts(self._setup, self._constraints.text, result, texts, is_stale=True))
