"""The comparison of Khayrallah et al. (2017), Table 3: a row for each pair of lattices and model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from latticemt.evaluation.running import Pass, Runner
from latticemt.evaluation.scoring import MetricSettings, Score, paired_scores
from latticemt.evaluation.sets import LatticeSource
from latticemt.evaluation.slip_counts import SlipCounter, Slips
from latticemt.models.description import NO_MODEL
from latticemt.settings import NO_ADAPTER
from latticemt.text.labelled import raw_text
from latticemt_client.items import Item

COLUMNS = {
    "lattice_best": "Lattice's best",
    "model_alone": "Model alone",
    "rescoring": "N-best rescoring",
    "paper_search": "Paper's search",
    "default_search": "Default search",
    "given_search": "Your settings",
    "oracle": "Oracle",
}
_BASELINES = ("given_search", "default_search", "lattice_best")


@dataclass(frozen=True)
class Cell:
    """The scores, slips, speed and translations of one way of translating a set."""

    bleu: Score
    chrf: Score
    sentences_a_second: float | None
    errors: dict[int, str]
    """Of the sentences that failed, by line number. Each is scored as an empty line."""
    origins: dict[str, int]
    translations: Sequence[str]
    slips: Slips
    warnings: dict[int, list[str]]
    """Of the sentences that have any, by line number."""

    def as_json(self) -> dict[str, Any]:
        scores = {"bleu": self.bleu._asdict(), "chrf": self.chrf._asdict(), "slips": self.slips.as_json()}
        return vars(self) | scores | {"failed": len(self.errors), "with_warnings": len(self.warnings)}


@dataclass(frozen=True)
class ComparisonRow:
    """The cells of one lattice source and one model, by column."""

    lattices: str
    model: str
    adapter: str
    """The domain whose adapter the model has, if any."""
    baseline: str
    """The column that the others are tested against."""
    cells: dict[str, Cell]
    signatures: dict[str, str]

    @property
    def model_label(self) -> str:
        return f"{self.model}, adapted to {self.adapter}" if self.adapter else self.model

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"cells": {name: cell.as_json() for name, cell in self.cells.items()}}


class Comparison:
    """The maker of a comparison's rows. `search` has the options of one more column."""

    def __init__(
        self, runner: Runner, metrics: MetricSettings, rescore: int, search: Mapping[str, Any]
    ) -> None:
        self._runner, self._metrics = runner, metrics
        self._searches: dict[str, Mapping[str, Any]] = {
            **({"rescoring": {"rescore": rescore}} if rescore else {}),
            "paper_search": {"preset": "paper"},
            "default_search": {},
            **({"given_search": search} if search else {}),
        }
        self._passes: dict[tuple[object, ...], Pass] = {}

    def row(self, candidates: LatticeSource, model: str, adapter: str = "") -> ComparisonRow:
        passes = {"lattice_best": self._pass("lattice_best", candidates, NO_MODEL)}
        if model != NO_MODEL:
            names = "model_alone", *self._searches
            passes |= {name: self._pass(name, candidates, model, adapter) for name in names}
        passes["oracle"] = self._pass("oracle", candidates, NO_MODEL)

        outputs = {name: each.texts for name, each in passes.items()}
        baseline = next(name for name in _BASELINES if name in passes)
        sentences = candidates.sentences
        scores, signatures = paired_scores(self._metrics, candidates.language, sentences, outputs, baseline)
        slips = SlipCounter(candidates, self._metrics.lowercase)
        cells = {
            name: Cell(
                scores[name]["bleu"],
                scores[name]["chrf"],
                None if name == "oracle" else len(each.results) / each.seconds,
                each.errors,
                dict(Counter(result.origin for result in each.results if result.origin)),
                outputs[name],
                slips.count(outputs[name], each.errors),
                each.warnings,
            )
            for name, each in passes.items()
        }
        return ComparisonRow(candidates.name, model, adapter, baseline, cells, signatures)

    def _pass(self, column: str, candidates: LatticeSource, model: str, adapter: str = "") -> Pass:
        """The pass for one cell. What several rows share is run once."""
        sources = candidates.sentences.sources
        options = {**candidates.options, **self._searches.get(column, {}), "model": model}
        items = candidates.items(range(len(sources)), with_references=column == "oracle")
        owner: object = id(candidates)
        if column == "model_alone":
            options.pop("domain", None)
            texts = (raw_text(each, options.get("source_lang", "")) for each in sources)
            items, owner = map(Item, texts), (id(candidates.sentences), *sorted(options.items()))
        if adapter != options.get("domain"):  # a domain's own is used as in `translate`
            options["adapter"] = adapter or NO_ADAPTER
        if (key := (column, model, adapter, owner)) not in self._passes:
            if column == "lattice_best":  # or the first use of a format, which compiles its reader, is timed
                list(self._runner.translate(candidates.items(range(min(8, len(sources)))), **options))
            self._passes[key] = self._runner.run(COLUMNS[column], len(sources), items, **options)
        return self._passes[key]
