"""Confidence: how well it ranks and how true it is, and the fitting of its default weights.

`fit` rewrites the defaults from `dev`, `tune` and parts of `train`, in about a quarter of an hour. With
LATTICEMT_SCRATCH naming a folder, the domains and the model's runs are kept there for the next time.
"""

import os
import pickle
import random
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from sacrebleu import sentence_chrf

from benchmarks.common import bitext, pairs, report, timed
from latticemt import Result, Translator, train
from latticemt.domains.calibration import estimator
from latticemt.domains.calibration.estimator import Defaults, Estimator, Example, defaults
from latticemt.domains.calibration.features import Features, Observation, features_of
from latticemt.domains.calibration.stored import GOOD_CHRF
from latticemt.localisation.bands import BANDS, band_of
from support import T5

_TEMPORARY = tempfile.TemporaryDirectory()
_FOLDER = Path(os.environ.get("LATTICEMT_SCRATCH") or _TEMPORARY.name)
_HOOK = "latticemt.pipeline.confidence.features_of"


class Run(NamedTuple):
    """Some sentences, and how they are translated."""

    data: str
    """`software/dev`; or `software/train`, for a sample that the domain lacks."""
    size: int | None = 0
    """The pairs of the domain: None for all of `train`, and 0 for no domain."""
    count: int | None = None
    model: str = T5
    lattices: bool = False


_DOMAINS = [
    *(Run(f"{name}/{part}", None) for name in ("software", "medical", "chat") for part in ("dev", "tune")),
    *(Run(f"software/{part}", 2000) for part in ("dev", "tune")),
    *(Run("software/train", size, 800) for size in (2500, 8000, 30_000)),
    Run("software/train", 100, 300),
    Run("medical/tune", 2000, 300),
    Run("chat/tune", 1000),
    Run("chat/dev", 50, 300),
    Run("general/dev", None),
]
FITTED = {
    "domain": _DOMAINS + [each._replace(model="none") for each in _DOMAINS],
    "lattice": [
        Run(f"{name}/dev", model=model, lattices=True)
        for name in ("software", "medical", "general")
        for model in (T5, "none")
    ],
    "model": [
        *(Run(f"{name}/dev") for name in ("software", "medical", "chat", "general")),
        Run("software/train", 0, 500),
        Run("chat/tune", 0, 500),
    ],
}


def _learnt(name: str, size: int | None) -> list[tuple[str, str]]:
    own = bitext(f"{name}/train")
    return own if size is None else random.Random(0).sample(own, size)


def _scratch(run: Run) -> Path:
    """Features stay true after a fit, but confidences and calibrations do not."""
    folder = _FOLDER / (defaults().version if run.data.endswith("test") else "features")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _domain(scratch: Path, name: str, size: int | None) -> Path:
    name = name.replace("general", "software")
    if not (folder := scratch / f"{name}{size or ''}").exists():
        files = folder.with_suffix(".en"), folder.with_suffix(".de")
        for file, side in zip(files, zip(*_learnt(name, size), strict=True), strict=True):
            file.write_text("".join(line + "\n" for line in side))
        train(folder, "en", "de", parallel=[files])
    return folder


def _prepared(run: Run) -> tuple[Translator, list[Any], list[str]]:
    """The translator, its items and their references."""
    name, part = run.data.split("/")
    own = bitext(run.data)
    if part == "train":
        learnt = set(_learnt(name, run.size))
        own = [
            each for each in random.Random(-1 - (run.size or 0)).sample(own, len(own)) if each not in learnt
        ]
    own, domain = own[: run.count], None if run.size == 0 else _domain(_scratch(run), name, run.size)
    translator = Translator(run.model, "en", "de", domain=domain, dtype="int8", device="cpu", threads=1)
    items = list(pairs(run.data, run.count)) if run.lattices else [source for source, _ in own]
    return translator, items, [reference for _, reference in own]


@cache
def outcomes(run: Run) -> list[tuple[Result, float, Example | None]]:
    """Each result and its chrF; and its features, if it was judged whole."""
    path = _scratch(run) / ("-".join(map(str, run)).replace("/", "_") + ".pickle")
    if not path.exists():
        translator, items, references = _prepared(run)
        seen: dict[tuple[str, str], Features] = {}

        def noted(observation: Observation) -> Features:
            seen[observation[:2]] = features = features_of(observation)
            return features

        with patch(_HOOK, noted):
            results = list(translator.translate_many(items, text_only=True))
        found = []
        for item, result, reference in zip(items, results, references, strict=True):
            chrf = sentence_chrf(result.text, [reference]).score
            features = seen.get(((item[0] if run.lattices else item).strip(), result.text.strip()))
            found.append((result, chrf, features and Example(features, reference, chrf)))
        path.write_bytes(pickle.dumps(found))
    return pickle.loads(path.read_bytes())  # type: ignore[no-any-return]


def examples(runs: Sequence[Run]) -> Iterator[Example]:
    return (example for run in runs for _, _, example in outcomes(run) if example)


def area(scores: Any, good: Any) -> float:
    """Under the ROC curve."""
    return float(np.sign(scores[good][:, None] - scores[~good]).mean() + 1) / 2


def gaps(confidences: Any, good: Any) -> list[tuple[int, float, float]]:
    """Each band's size, mean confidence and share of good texts."""
    bands = np.array(list(map(band_of, confidences)))
    members = (bands == band for band in range(BANDS))
    return [(each.sum(), confidences[each].mean(), good[each].mean()) for each in members if each.any()]


def measure(*runs: Run) -> None:
    for run in runs:
        found = [(result, chrf) for result, chrf, _ in outcomes(run) if not result.error]
        confidences = np.array([result.confidence for result, _ in found])
        good, matches = (
            np.array([chrf >= GOOD_CHRF for _, chrf in found]),
            [each.match or 0 for each, _ in found],
        )
        bands = gaps(confidences, good)
        sizes, differences = [size for size, _, _ in bands], [abs(own - seen) for _, own, seen in bands]
        way = "lattices" if run.lattices else "model alone" if run.size == 0 else f"{run.size or 'all'} pairs"
        report(
            f"{run.data}, {way}",
            area=f"{area(confidences, good):.3f}",
            of_the_match_alone=f"{area(np.array(matches), good):.3f}",
            mean_gap=f"{np.mean(differences):.3f}",
            by_size=f"{np.average(differences, weights=sizes):.3f}",
            claimed_and_observed=" ".join(f"{own:.2f}/{seen:.2f} ({size})" for size, own, seen in bands),
        )


def fit() -> None:
    estimators = {name: Estimator.fitted(list(examples(runs))) for name, runs in FITTED.items()}
    estimator.DEFAULTS.write_text(Defaults(**estimators).text())
    report("wrote", file=estimator.DEFAULTS)


def cost() -> None:
    """The share of a translation's time that its confidence takes."""
    from latticemt.pipeline.confidence import estimated

    seconds: list[float] = []

    def counted(*arguments: Any) -> float:
        own, confidence = timed(partial(estimated, *arguments))
        seconds.append(own)
        return confidence

    for label, module, run in (
        ("domain", "domain", Run("software/dev", 2000)),
        ("model alone", "unconstrained", Run("software/dev", count=100)),
        ("lattices", "confidence", Run("software/dev", lattices=True)),
    ):
        translator, items, _ = _prepared(run)
        list(translator.translate_many(items[:20], text_only=True))
        seconds.clear()
        with patch(f"latticemt.pipeline.{module}.estimated", counted):
            total, _ = timed(partial(list, translator.translate_many(items[20:], text_only=True)))
        report(label, ms_each=1000 * sum(seconds) / len(items[20:]), percent=100 * sum(seconds) / total)


CASES = {
    "software": partial(measure, Run("software/test", None)),
    "small": partial(measure, Run("software/test", 2000)),
    "medical": partial(measure, Run("medical/test", None)),
    "chat": partial(measure, Run("chat/test", None)),
    "alone": partial(measure, Run("software/test"), Run("chat/test", count=500)),
    "lattices": partial(measure, Run("software/test", lattices=True)),
    "cost": cost,
}
ONLY_BY_NAME = {"fit": fit}
