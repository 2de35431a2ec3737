"""Translating a development set with one setting after another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from latticemt.evaluation.running import Pass, Runner
from latticemt.evaluation.scoring import Counts, MetricSettings, SentenceBleu, exact_bleu
from latticemt.evaluation.sets import LatticeSource


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting's translations of the set, with their BLEU and their cost in decoder rows."""

    settings: Mapping[str, Any]
    done: Pass
    """Of the sentences that were run."""
    texts: Sequence[str]
    counts: Counts
    bleu: float
    rows: Sequence[int]
    """These four are of the whole set."""

    @property
    def name(self) -> str:
        return describe(self.settings)

    def as_json(self) -> dict[str, Any]:
        settings = {name: "inf" if value == float("inf") else value for name, value in self.settings.items()}
        return {"settings": settings, "bleu": self.bleu, "rows": sum(self.rows), "seconds": self.done.seconds}


def describe(settings: Mapping[str, Any]) -> str:
    shown = {name: str(value).lower() for name, value in settings.items()}
    return ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in shown.items()) or "the defaults"


class Trials:
    """The runner and the log of the trials on one set, with one model."""

    def __init__(
        self, runner: Runner, metrics: MetricSettings, candidates: LatticeSource, model: str
    ) -> None:
        self.candidates, self.model, self._runner = candidates, model, runner
        self.judge = SentenceBleu(metrics, candidates.language, candidates.sentences)
        self.everything = range(len(candidates.sentences))
        self.log: list[Trial] = []

    def translate(self, name: str, settings: Mapping[str, Any], indices: Sequence[int]) -> Pass:
        options = {**self.candidates.options, "model": self.model, **settings}
        return self._runner.run(name, len(indices), self.candidates.items(indices), **options)

    def run(
        self, settings: Mapping[str, Any], indices: Sequence[int] | None = None, rest: Trial | None = None
    ) -> Trial:
        """Try `settings` on the sentences at `indices`. The others keep what they had in `rest`."""
        indices = self.everything if indices is None else indices
        done = self.translate(describe(settings), settings, indices) if indices else Pass([], 0.0, {})
        texts = list(rest.texts) if rest else [""] * len(indices)
        rows = list(rest.rows) if rest else [0] * len(indices)
        for index, text, result in zip(indices, done.texts, done.results, strict=True):
            texts[index], rows[index] = text, result.rows
        counts = self.judge.counts(texts)
        self.log.append(Trial(settings, done, texts, counts, exact_bleu(counts), rows))
        return self.log[-1]
