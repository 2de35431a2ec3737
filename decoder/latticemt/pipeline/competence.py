"""Competence: whether a decoder-only model can translate a language pair, measured on sample lines.

It is for a model whose makers list no languages. One that cannot would spoil a lattice with its opinions.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median

from latticemt.caches import NOTICES
from latticemt.caches.entries import cached_value
from latticemt.caches.sources import code_digest
from latticemt.lattice.arrays import Acceptor
from latticemt.pipeline.engine import Job, Steps, together
from latticemt.pipeline.lattice import LatticeJob
from latticemt.pipeline.scoring import scores_of
from latticemt.pipeline.setup import Setup
from latticemt.settings import Settings, merge
from latticemt.text.samples import sample_lines
from latticemt_client.errors import TooLargeError

WEAK = Settings(fallback=False, lattice_weight=40.0)
"""The search settings for a weak model, unless others are given or tuned. It only decides close calls."""

_ENOUGH = 0.6
"""t5-small has about 0.9 in its three languages, and SmolLM2-135M from 0.25 to 0.4 in five."""


def _share(setup: Setup, source: str, target: str) -> Steps[float]:
    """The share of the surprisal of `target` that `source` takes away."""
    with suppress(TooLargeError):
        own, without = yield from together([scores_of(setup, each, [target]) for each in (source, ".")])
        return 1 - own[target].model_score / min(without[target].model_score, -1e-6)
    return 1.0


class _Measurement:
    """The test of one model in one direction. The jobs that wait for it share its pairs between them."""

    def __init__(self, identity: str, tags: tuple[str, str]) -> None:
        self._pairs = list(zip(*map(sample_lines, tags), strict=False))
        self._key = identity, tags, self._pairs, code_digest(Path(__file__))
        self._shares: dict[tuple[str, str], float] = {}
        self._begun = Counter[tuple[str, str]]()
        self._competence: float | None = None
        with suppress(KeyError):  # it is not cached
            self._competence = self._cached()

    def competence(self, setup: Setup) -> Steps[float]:
        while self._competence is None:
            if missing := [each for each in self._pairs if each not in self._shares]:
                self._begun[pair := min(missing, key=self._begun.__getitem__)] += 1
                self._shares[pair] = yield from _share(setup, *pair)
                continue
            self._competence = self._cached()
            if self._competence < _ENOUGH:
                NOTICES.info(
                    "the model %s translates poorly from %s to %s; it only decides a lattice's close calls",
                    setup.model.description.name,
                    *setup.direction.tags,
                )
        return self._competence

    def _cached(self) -> float:
        return cached_value(
            "competence", self._key, lambda: median([self._shares[each] for each in self._pairs] or [1.0])
        )


_measurements: dict[object, _Measurement] = {}


def is_weak(setup: Setup) -> Steps[bool]:
    """Whether the model cannot translate. `--fallback` asks for its own words, and skips the test."""
    if setup.settings.fallback or not setup.model.description.languages.is_open:
        return False
    key = setup.model.identity, setup.direction.tags
    measurement = _measurements.get(key) or _measurements.setdefault(key, _Measurement(*key))
    return (yield from measurement.competence(setup)) < _ENOUGH


def weighed(setup: Setup) -> Steps[Setup]:
    """An unsettled `setup` with a domain, settled for what its model can do."""
    weak = replace(setup, model=replace(setup.model, is_weak=True)).settled(False, WEAK)
    return weak if (yield from is_weak(weak)) else setup.settled(False)


def with_weighing(job: LatticeJob, setup: Setup, source: str, lattice: Acceptor) -> Job:
    """`job` on a supplied lattice, whose scores count for more if they are tuned and the model is weak."""
    if lattice.tuned and setup.settings.lattice_weight is None and (yield from is_weak(setup)):
        setup = replace(setup, settings=merge(setup.settings, WEAK))
    return (yield from job(setup, source, lattice))
