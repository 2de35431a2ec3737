"""Competence: whether a decoder-only model knows a domain's languages, measured on the domain's own pairs.

Such a model takes any language pair. One that cannot translate would only spoil a lattice with its drafts.
"""

import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING

from latticemt.caches import NOTICES
from latticemt.caches.entries import cached_value
from latticemt.caches.sources import code_digest
from latticemt.pipeline.engine import Engine
from latticemt.pipeline.scoring import score_texts
from latticemt.pipeline.setup import Setup
from latticemt.settings import Settings
from latticemt_client.errors import TooLargeError

if TYPE_CHECKING:
    from latticemt.domains.domain import Domain

WEAK = Settings(fallback=False, lattice_weight=40.0)
"""The search settings for a weak model, until the domain is tuned. It only decides close calls."""

_ENOUGH = 0.45
"""From English to German, t5-small has 0.65 to 0.8 on three domains, and SmolLM2-135M 0.2 to 0.3."""
_PAIRS, _FEWEST_PAIRS, _LOOKED_AT = 9, 5, 200
_LENGTHS = range(25, 120)
"""Of a source, in bytes."""

_measuring = threading.Lock()
_known: dict[tuple[object, ...], float] = {}


def _sample(domain: Domain) -> Iterator[tuple[str, str]]:
    """Pairs of one line and a usual length, from all over the domain."""
    size = domain.base.size
    pairs = (domain.base.pair(at) for at in range(0, size, max(1, size // _LOOKED_AT)))
    usual = [each for each in pairs if len(each[0].encode()) in _LENGTHS and "\n" not in "".join(each)]
    yield from usual[:: max(1, len(usual) // _PAIRS)][:_PAIRS]


def competence(setup: Setup) -> float:
    """The share of a stored translation's surprisal that its source takes away; 1 if too few are stored.

    It runs the model itself, so call it between the passes of an engine, on its thread.
    """
    assert setup.domain
    pairs, engine = list(_sample(setup.domain)), Engine[tuple[int, bool]](setup.model.scorer)
    for at, (source, target) in enumerate(pairs):
        for is_own in (True, False):
            engine.add((at, is_own), partial(score_texts, setup, source if is_own else ".", [target]))
    scores = {}
    while engine:
        for key, outcome in engine.step().items():
            if not isinstance(outcome, Exception):
                scores[key] = min(outcome.hypotheses[0].score or 0.0, -1e-6)
            elif not isinstance(outcome, TooLargeError):
                raise outcome
    shares = [
        1 - own / scores[at, False]
        for (at, is_own), own in scores.items()
        if is_own and (at, False) in scores
    ]
    return median(shares) if len(shares) >= _FEWEST_PAIRS else 1.0


def weighed(setup: Setup) -> Setup:
    """An unsettled `setup` with a domain, settled for what its model can do. `--fallback` skips the test."""
    assert setup.domain
    own = replace(setup, model=replace(setup.model, is_weak=True)).settled(False, WEAK)
    if not own.settings.fallback:
        key = setup.model.identity, setup.direction.tags, setup.domain.manifest.sha256
        with _measuring:
            if key not in _known:
                measure = partial(_measured, setup)
                _known[key] = cached_value("competence", (key, code_digest(Path(__file__))), measure)
        if _known[key] < _ENOUGH:
            return own
    return setup.settled(False)


def _measured(setup: Setup) -> float:
    if (share := competence(setup)) < _ENOUGH:
        NOTICES.info(
            "the model %s translates this domain poorly, and will only choose among its phrases; "
            "--fallback lets it write too",
            setup.model.description.name,
        )
    return share
