"""Scoring given translations: the same search, over a prefix tree of texts."""

from collections.abc import Iterable, Sequence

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


def scores_of(setup: Setup, source: str, texts: Iterable[str]) -> Steps[dict[str, FinishedHypothesis]]:
    """Each of `texts` with its score as a translation of `source`."""
    model, direction = setup.model, setup.direction
    vocabulary, distinct = model.target_vocabulary, sorted(set(texts))
    scores: dict[str, FinishedHypothesis] = {}
    for start in range(0, len(distinct), _TEXTS_AT_ONCE):
        tokens = {text: vocabulary.encode(text) for text in distinct[start : start + _TEXTS_AT_ONCE]}
        policy = Policy(beam=len(tokens), nbest=len(tokens), usual_width=len(tokens))
        search = Search(
            model, model.source(source, direction), direction.start, Texts(tokens, vocabulary.end), policy
        )
        yield [search]
        scores.update((found.text, found) for found in search.results())
    return scores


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
