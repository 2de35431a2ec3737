"""sacreBLEU's scores, with confidence intervals and paired tests."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sacrebleu import BLEU, CHRF
from sacrebleu.significance import PairedTest

from latticemt.evaluation.sets import Sentences
from latticemt.text.scripts import bleu_tokenizer
from latticemt_client.errors import SettingsError, quote

TOKENIZERS = ("13a", "intl", "zh", "char", "none")
_RESAMPLES, _ORDERS = 1000, 4

Counts = NDArray[np.float64]
"""BLEU's statistics along the last axis: matches and totals of each order, and the two lengths."""


@dataclass(frozen=True)
class MetricSettings:
    """The settings of sacreBLEU's BLEU and chrF."""

    lowercase: bool = False
    tokenizer: str = ""
    """BLEU's. By default the language decides."""

    def __post_init__(self) -> None:
        if self.tokenizer not in ("", *TOKENIZERS):
            raise SettingsError(
                f"BLEU has no tokenizer {quote(self.tokenizer)}; use one of: {', '.join(TOKENIZERS)}"
            )

    def bleu(self, language: str, **more: Any) -> BLEU:
        return BLEU(self.lowercase, force=True, tokenize=self.tokenizer or bleu_tokenizer(language), **more)

    def chrf(self, **more: Any) -> CHRF:
        return CHRF(lowercase=self.lowercase, **more)


class Score(NamedTuple):
    """A metric's corpus score, with its confidence interval and p-value."""

    score: float
    interval: float
    """Half the width of the 95% confidence interval."""
    p_value: float | None
    """Of the difference from the baseline; None for that itself."""


def paired_scores(
    metrics: MetricSettings,
    language: str,
    sentences: Sentences,
    outputs: Mapping[str, Sequence[str]],
    baseline: str,
) -> tuple[dict[str, dict[str, Score]], dict[str, str]]:
    """Each output's `bleu` and `chrf`, by paired bootstrap resampling, and the two signatures."""
    names = [baseline, *(name for name in outputs if name != baseline)]
    references = {"references": sentences.references}
    both = {"bleu": metrics.bleu(language, **references), "chrf": metrics.chrf(**references)}
    systems = [(name, [text.rstrip() for text in outputs[name]]) for name in names]
    signatures, found = PairedTest(systems, both, None, "bs", _RESAMPLES)()  # type: ignore[arg-type]
    scores: dict[str, dict[str, Score]] = {name: {} for name in outputs}
    for metric, theirs in zip(both, signatures, strict=True):
        results: list[Any] = found[theirs]
        for name, result in zip(names, results, strict=True):
            # Where every resample ties, sacreBLEU finds none beyond the difference: a p-value near 0.
            ties = name != baseline and result.score == results[0].score
            scores[name][metric] = Score(result.score, float(result.ci), 1.0 if ties else result.p_value)
    return scores, dict(zip(both, map(str, signatures.values()), strict=True))


def bleu_of(counts: Counts) -> Any:
    """The BLEU of summed statistics, for many at once. It is sacreBLEU's, unless an order has no match."""
    matches, totals = counts[..., :_ORDERS], counts[..., _ORDERS : 2 * _ORDERS]
    precisions = np.log(np.maximum(matches, 0.1) / np.maximum(totals, 1)).mean(-1)
    return 100 * np.exp(precisions + np.minimum(0, 1 - counts[..., -1] / np.maximum(counts[..., -2], 1e-9)))


class SentenceBleu:
    """A cache of each sentence's BLEU statistics, for a tuner that meets the same texts many times."""

    def __init__(self, metrics: MetricSettings, language: str, sentences: Sentences) -> None:
        self._bleu, self._sentences = metrics.bleu(language, effective_order=True), sentences
        self.counts_of = cache(self._counts_of)

    def _counts_of(self, index: int, text: str) -> tuple[float, ...]:
        score = self._bleu.sentence_score(text, self._sentences.references_of(index))
        return (*score.counts, *score.totals, score.sys_len, score.ref_len)

    def counts(self, texts: Iterable[str]) -> Counts:
        """The statistics of `texts`, with a row for each sentence."""
        return np.array([self.counts_of(index, text) for index, text in enumerate(texts)], np.float64)


def exact_bleu(counts: Counts) -> float:
    """sacreBLEU's own score, from a row for each sentence."""
    sums = counts.sum(0).astype(int).tolist()
    return BLEU.compute_bleu(sums[:_ORDERS], sums[_ORDERS:-2], sums[-2], sums[-1], "exp").score


def difference(new: Counts, old: Counts) -> tuple[float, float]:
    """How much BLEU `new` gains, and the standard error of that, by paired bootstrap resampling."""
    draws = np.random.default_rng(0).multinomial(len(new), np.full(len(new), 1 / len(new)), _RESAMPLES)
    gain = bleu_of(new.sum(0)) - bleu_of(old.sum(0))
    return float(gain), float(np.std(bleu_of(draws @ new) - bleu_of(draws @ old)))
