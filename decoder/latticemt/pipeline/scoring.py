"""Scoring given translations: the same search, over a prefix tree of texts."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import batched

from latticemt.limits import MAX_NBEST
from latticemt.pipeline.engine import Job, Steps
from latticemt.pipeline.setup import Setup
from latticemt.search.constraint import Texts
from latticemt.search.policy import Policy
from latticemt.search.stacks import FinishedHypothesis, Search
from latticemt_client.errors import TooLargeError
from latticemt_client.results import Hypothesis, Result

_TEXTS_AT_ONCE = 96
"""Few enough that the longest texts stay within the rows that a search may hold."""
_CHOICE_MARGIN = 10.0
"""In nats. It is wide, since an article may look wrong until its noun has come."""


def _search(
    setup: Setup, source: str, texts: Sequence[str], policy: Policy
) -> Steps[list[FinishedHypothesis]]:
    model, direction, vocabulary = setup.model, setup.direction, setup.model.target_vocabulary
    tree = Texts({text: vocabulary.encode(text) for text in texts}, vocabulary.end)
    yield [search := Search(model, model.source(source, direction), direction.start, tree, policy)]
    return search.results()


def scores_of(setup: Setup, source: str, texts: Iterable[str]) -> Steps[dict[str, FinishedHypothesis]]:
    """Each of `texts` with its score as a translation of `source`."""
    scores: dict[str, FinishedHypothesis] = {}
    for part in batched(sorted(set(texts)), _TEXTS_AT_ONCE, strict=False):
        policy = Policy(beam=len(part), nbest=len(part), usual_width=len(part))
        found = yield from _search(setup, source, part, policy)
        scores.update((each.text, each) for each in found)
    return scores


def best_of(setup: Setup, source: str, texts: Iterable[str]) -> Steps[str | None]:
    """The one of `texts` that the model prefers. Each is scored only for as long as it may still win."""
    if not (distinct := sorted(set(texts))):
        return None
    policy = Policy(_TEXTS_AT_ONCE, _CHOICE_MARGIN, exact=False, recombines=True)
    return (yield from _search(setup, source, distinct, policy))[0].text


def score_texts(setup: Setup, source: str, texts: Sequence[str]) -> Job:
    """A result with one hypothesis for each of `texts`, in their order."""
    if len(texts) > MAX_NBEST:
        raise TooLargeError(
            f"there are {len(texts):,} texts for one source, and the limit is {MAX_NBEST:,}; split them"
        )
    scores = yield from scores_of(setup, source.strip(), texts)
    ordered = (scores[text] for text in texts)
    return Result(
        [
            Hypothesis(each.text, each.model_score, each.model_score, None, len(each.tokens))
            for each in ordered
        ]
    )


def with_texts(
    setup: Setup,
    source: str,
    result: Result,
    texts: Sequence[str],
    is_stale: bool = False,
    known: Mapping[str, float] = {},
) -> Job:
    """`result` with `texts` in place of its own, each distinct one with the model's score for it.

    `is_stale` says that its scores are for another source. The texts that are `known` have theirs.
    """
    changed = [new for new, old in zip(texts, result.hypotheses, strict=True) if is_stale or new != old.text]
    if not changed:
        return result
    scores: dict[str, float] = {}
    if setup.model.is_neural and not setup.settings.text_only:
        scores = {text: known[text] for text in changed if text in known}
        with suppress(TooLargeError):  # its parts were short enough
            found = yield from scores_of(setup, source, set(changed) - scores.keys())
            scores.update((text, each.model_score) for text, each in found.items())
    hypotheses: dict[str, Hypothesis] = {}
    for text, old in zip(texts, result.hypotheses, strict=True):
        tokens = len(setup.model.target_vocabulary.encode(text)) + 1 if text in scores else old.tokens
        new = replace(old, model_score=scores.get(text, old.model_score), tokens=tokens)
        hypotheses.setdefault(text, replace(new, text=text))
    return replace(result, hypotheses=list(hypotheses.values()))
