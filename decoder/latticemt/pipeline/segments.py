"""Translating a segment part by part, and putting the results together."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from latticemt.constraints.icu import with_categories, with_numbers
from latticemt.constraints.layout import Layout, lay_out
from latticemt.constraints.rewriting import Rewriting, with_placeholders, with_plain_markup
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.formats.editing import spliced
from latticemt.limits import MAX_SENTENCE_CHARACTERS
from latticemt.pipeline.confidence import of_parts
from latticemt.pipeline.engine import Job, together
from latticemt.pipeline.excerpts import with_restored_excerpts
from latticemt.pipeline.setup import Setup
from latticemt.text.icu import Choice, find_choices, with_safe_apostrophes
from latticemt_client.errors import TooLargeError
from latticemt_client.results import Hypothesis, Result, StoredPair

type Translate = Callable[[SentenceConstraints], Job]

_PARTS_AT_ONCE = 16


def translate_segment(
    setup: Setup, segment: str, rules: SegmentConstraints, translate: Translate, longest: int = 0
) -> Job:
    """A segment, with `translate` for each sentence. A line of at most `longest` characters stays whole."""
    again = partial(translate_segment, setup, translate=translate, longest=longest)
    segment = with_categories(segment, rules.target_lang)
    if choices := list(find_choices(segment)):
        return (yield from _translate_choices(segment, choices, rules, again))
    rewriting = with_plain_markup(segment)
    layout = lay_out(rewriting.text, *rules.languages, longest)
    result = yield from translate_parts(layout, rules, setup.settings.nbest, translate)
    return _restored(with_restored_excerpts(result, segment, rewriting), rewriting.restore)


def _translate_choices(
    segment: str, choices: Sequence[Choice], rules: SegmentConstraints, translate: Callable[..., Job]
) -> Job:
    """A segment with ICU's `plural` or `select`: each branch alone, and the rest around placeholders."""
    rules = replace(rules, syntax=rules.syntax + "{}")
    spans: list[tuple[int, int, str]] = []
    parts: list[Result] = []
    for choice in choices:
        results: dict[tuple[str, bool], Result] = {}
        edits = []
        for selector, _, start, end in choice.branches:
            text = segment[start:end]
            key = text, selector in ("one", "=1")
            if text.strip() and key not in results:
                for rewriting in [Rewriting(text)] if choice.kind == "select" else with_numbers(*key):
                    result = yield from translate(rewriting.text, rules)
                    result = with_restored_excerpts(result, text, rewriting)
                    results[key] = _restored(result, rewriting.restore)
                    if results[key].text.count("#") == text.count("#"):
                        break
            if key in results:
                edits.append((start, end, results[key].text))
                parts.append(results[key])
        spans.append((choice.start, choice.end, spliced(segment, edits, choice.start, choice.end)))
    rewriting = with_placeholders(segment, spans)
    result = yield from translate(rewriting.text, rules)
    parts.append(with_restored_excerpts(result, segment, rewriting))
    result = _restored(result, lambda text: with_safe_apostrophes(segment, rewriting.restore(text)))
    warnings = list(dict.fromkeys(warning for each in parts for warning in each.warnings))
    excerpts = [excerpt for each in parts for excerpt in each.excerpts]
    return replace(
        result, warnings=warnings, confidence=of_parts(parts), closest=_closest(parts), excerpts=excerpts
    )


def _closest(parts: Sequence[Result]) -> StoredPair | None:
    """That of the part whose match covers most of a segment."""
    matched = (each for each in parts if each.closest)
    return max(matched, key=lambda each: (each.match or 0) * len(each.text), default=Result()).closest


def _restored(result: Result, restore: Callable[[str], str]) -> Result:
    return replace(result, hypotheses=[replace(each, text=restore(each.text)) for each in result.hypotheses])


def translate_parts(layout: Layout, rules: SegmentConstraints, nbest: int, translate: Translate) -> Job:
    if (longest := max(len(part.text) for part in layout.parts)) > MAX_SENTENCE_CHARACTERS:
        raise TooLargeError(
            f"a sentence has {longest:,} characters, and the limit is {MAX_SENTENCE_CHARACTERS:,}; split it"
        )
    rules = replace(rules, syntax=rules.syntax + layout.syntax)
    results: list[Result] = []
    for start in range(0, len(layout.parts), _PARTS_AT_ONCE):
        parts = layout.parts[start : start + _PARTS_AT_ONCE]
        constraints = [SentenceConstraints(part.text, rules) for part in parts]
        done = yield from together(list(map(translate, constraints)))
        for part, own, result in zip(parts, constraints, done, strict=True):
            results.append(replace(_restored(result, part.restore), terms=own.applied(result.text)))
    return _combined(results, layout.gaps, nbest)


def _joined(first: Hypothesis, second: Hypothesis, gap: str) -> Hypothesis:
    scores = zip(list(vars(first).values())[1:], list(vars(second).values())[1:], strict=True)
    return Hypothesis(
        first.text + gap + second.text, *(None if None in pair else sum(pair) for pair in scores)
    )


def _costs(result: Result) -> list[tuple[float, Hypothesis]]:
    """How far each lies below the best: by score, or else by rank."""
    best = result.hypotheses[0].score
    return [
        (rank if best is None or each.score is None else best - each.score, each)
        for rank, each in enumerate(result.hypotheses)
    ]


def _combined(results: Sequence[Result], gaps: Sequence[str], nbest: int) -> Result:
    """One result for the parts of a segment. Their scores add up, where all have them."""
    best = _costs(results[0])
    for result, gap in zip(results[1:], gaps[1:], strict=False):
        pairs = heapq.nsmallest(
            nbest, product(best, _costs(result)), key=lambda pair: pair[0][0] + pair[1][0]
        )
        best = [(cost + more, _joined(first, second, gap)) for (cost, first), (more, second) in pairs]
    hypotheses = [replace(each, text=gaps[0] + each.text + gaps[-1]) for _, each in best]
    if len(results) == 1:
        return replace(results[0], hypotheses=hypotheses)
    origins = {each.origin for each in results}
    searched = next((each for each in results if each.settings), results[0])
    matches = [each.match for each in results if each.match is not None]
    return Result(
        hypotheses,
        origins.pop() if len(origins) == 1 else "mixed",
        [stack for each in results for stack in each.stacks],
        lattice_weight=searched.lattice_weight,
        settings=searched.settings,
        read_seconds=sum(each.read_seconds for each in results),
        match=min(99, sum(matches) // len(matches)) if matches else None,
        warnings=list(dict.fromkeys(warning for each in results for warning in each.warnings)),
        terms=list(dict.fromkeys(term for each in results for term in each.terms)),
        confidence=of_parts(results),
        closest=_closest(results),
        excerpts=[excerpt for each in results for excerpt in each.excerpts],
    )
