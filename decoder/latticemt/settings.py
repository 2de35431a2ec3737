"""The search settings, and the one rule by which those of a request and of files are merged."""

import math
from collections import ChainMap
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from latticemt.limits import MAX_BEAM, MAX_EXCERPT_ARCS, MAX_NBEST
from latticemt_client.errors import SettingsError, quote

_MAX_WEIGHT = 1e6

BEAM = 4
MARGIN = 6.0
LENGTH_BONUS = 1.5
FALLBACK_GAP = 1.8
"""In mean log-probability a token. The model runs alone only if the lattice's text lies so far below 0."""

NO_ADAPTER = "none"

TUNABLE = ("lattice_weight", "length_bonus", "prune", "beam", "margin", "fallback")

_RANGES = {
    "beam": (1, MAX_BEAM),
    "nbest": (1, MAX_NBEST),
    "rescore": (0, MAX_NBEST),
    "excerpt_arcs": (0, MAX_EXCERPT_ARCS),
    "margin": (0, math.inf),
    "prune": (0, math.inf),
    "lattice_weight": (0, _MAX_WEIGHT),
    "length_bonus": (0, _MAX_WEIGHT),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a search. What is left as None is settled for each sentence, from its lattice."""

    beam: int | None = None
    """The most hypotheses in a stack. It is raised to `nbest`."""
    margin: float | None = None
    """How far below a stack's best a hypothesis may rank; infinity turns this off."""
    lattice_weight: float | None = None
    length_bonus: float | None = None
    """Added to the score for each token."""
    nbest: int = 1
    prune: float | None = None
    """Drop the arcs that lie on no path within this of the lattice's best score."""
    fallback: bool | None = None
    """Let the model's own words in where the lattice is weak. By default, only with a domain."""
    rescore: int = 0
    """In place of a search, rank this many of the lattice's best texts by the model's score alone."""
    preset: str = ""
    """`paper`: the search of Khayrallah et al. (2017). Settings that are given override it."""
    tokenized: bool = False
    """The source is Moses-tokenized and escaped, and the lattice's own tokens are returned."""
    recase: str = ""
    """Which words the model may capitalize: `all`, `first` or `off`. By default the lattice decides."""
    text_only: bool = False
    """Return no scores and no stack statistics. The text is the same, and comes sooner."""
    excerpt_arcs: int = 0
    """Return an excerpt of each sentence's lattice with this many arcs. About 40 can be read."""

    def __post_init__(self) -> None:
        if self.preset not in ("", "paper"):
            raise SettingsError(f"the preset {quote(self.preset)} is unknown; the only one is 'paper'")
        if self.recase not in ("", "all", "first", "off"):
            raise SettingsError(f"recase is {quote(self.recase)}, but must be all, first or off")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                wanted = f"from {low} to {high:,.0f}" if high < math.inf else f"{low} or more"
                raise SettingsError(f"{name.replace('_', ' ')} is {value}, but must be {wanted}")

    def tuned(self) -> dict[str, Any]:
        """Those of `TUNABLE` that are set."""
        return {name: value for name in TUNABLE if (value := getattr(self, name)) is not None}


UNSET = Settings()
_PAPER = Settings(beam=10, margin=math.inf, lattice_weight=0.0, length_bonus=0.0, prune=0.25, fallback=False)


class SettingsFiles(NamedTuple):
    """The files of settings that may apply to a request, in the order in which they win."""

    caller: Settings = UNSET
    domain: Settings = UNSET
    server: Settings = UNSET


def merge(request: Settings, *defaults: Settings) -> Settings:
    """`request`, with each setting that it lacks from its preset, or else from the first of `defaults`."""
    if request.rescore:  # nothing but what is given narrows the list
        return request
    layers = (request, _PAPER) if request.preset else (request, *defaults)
    return replace(request, **ChainMap(*(each.tuned() for each in layers)))
