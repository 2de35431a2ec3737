"""Competence: whether a decoder-only model knows a domain's languages, measured on the domain's own pairs.

It is for a model whose makers list no languages. One that cannot translate would spoil lattices with drafts.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from latticemt.caches import NOTICES
from latticemt.caches.entries import cached_value
from latticemt.caches.sources import code_digest
from latticemt.pipeline.engine import Steps, together
from latticemt.pipeline.scoring import scores_of
from latticemt.pipeline.setup import Setup
from latticemt.settings import Settings
from latticemt_client.errors import TooLargeError

if TYPE_CHECKING:
    from latticemt.domains.domain import Domain

WEAK = Settings(fallback=False, lattice_weight=40.0)
"""The search settings for a weak model, until the domain is tuned. It only decides close calls."""

_ENOUGH = 0.45
"""From English to German, t5-small has 0.65 to 0.8 on three domains, and SmolLM2-135M 0.15 to 0.3."""
_PAIRS, _FEWEST_PAIRS, _LOOKED_AT = 9, 5, 200
_LENGTHS = range(25, 120)
"""Of a source, in bytes."""


def _sample(domain: Domain) -> list[tuple[str, str]]:
    """Pairs of one line and a usual length, from all over the domain; none if it has too few."""
    size = domain.base.size
    pairs = dict.fromkeys(domain.base.pair(at) for at in range(0, size, max(1, size // _LOOKED_AT)))
    usual = [each for each in pairs if len(each[0].encode()) in _LENGTHS and "\n" not in "".join(each)]
    return usual[:: len(usual) // _PAIRS or 1][:_PAIRS] if len(usual) >= _FEWEST_PAIRS else []


def _share(setup: Setup, source: str, target: str) -> Steps[float]:
    """The share of the surprisal of `target` that `source` takes away."""
    with suppress(TooLargeError):
        own, without = yield from together([scores_of(setup, each, [target]) for each in (source, ".")])
        return 1 - own[target].model_score / min(without[target].model_score, -1e-6)
    return 1.0


class _Measurement:
    """The test of one model on one domain. The jobs that wait for it share its pairs between them."""

    def __init__(self, key: object, domain: Domain) -> None:
        self._key, self._pairs = (key, code_digest(Path(__file__))), _sample(domain)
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
                    "the model %s translates this domain poorly, and will only choose among its phrases; "
                    "--fallback lets it write too",
                    setup.model.description.name,
                )
        return self._competence

    def _cached(self) -> float:
        return cached_value(
            "competence", self._key, lambda: median([self._shares[each] for each in self._pairs] or [1.0])
        )


_measurements: dict[object, _Measurement] = {}


def weighed(setup: Setup) -> Steps[Setup]:
    """An unsettled `setup` with a domain, settled for what its model can do. `--fallback` skips the test."""
    assert setup.domain
    weak = replace(setup, model=replace(setup.model, is_weak=True)).settled(False, WEAK)
    if not weak.settings.fallback:
        key = setup.model.identity, setup.direction.tags, setup.domain.manifest.sha256
        measurement = _measurements.get(key) or _measurements.setdefault(key, _Measurement(key, setup.domain))
        if (yield from measurement.competence(setup)) < _ENOUGH:
            return weak
    return setup.settled(False)
