"""Search settings. What is left as None is settled for each sentence, from its lattice."""

import math
from dataclasses import dataclass, fields, replace

from latticemt.errors import SettingsError, quote
from latticemt.limits import MAX_BEAM, MAX_NBEST

_MAX_WEIGHT = 1e6

_RANGES = {
    "beam": (1, MAX_BEAM),
    "nbest": (1, MAX_NBEST),
    "margin": (0, math.inf),
    "prune": (0, math.inf),
    "lattice_weight": (0, _MAX_WEIGHT),
    "length_bonus": (0, _MAX_WEIGHT),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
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
    preset: str = ""
    """`paper`: the search of Khayrallah et al. (2017). Settings that are given override it."""
    tokenized: bool = False
    """The source is Moses-tokenized and escaped, and the lattice's own tokens are returned."""
    recase: str = ""
    """Which words the model may capitalize: `all`, `first` or `off`. By default the lattice decides."""
    text_only: bool = False
    """Return no scores and no stack statistics. The text is the same, and comes sooner."""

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

    def with_preset(self) -> "Settings":
        """These settings, with the preset's in place of those that are not given."""
        if not self.preset:
            return self
        unset = (each.name for each in fields(self) if getattr(self, each.name) is None)
        return replace(self, **{name: getattr(_PAPER, name) for name in unset})


_PAPER = Settings(beam=10, margin=math.inf, lattice_weight=0.0, length_bonus=0.0, prune=0.25)
