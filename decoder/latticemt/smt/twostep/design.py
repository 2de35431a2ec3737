"""The choices that make a two-step domain. This is light to import."""

import math
from dataclasses import dataclass

from latticemt.limits import MAX_NBEST
from latticemt_client.errors import SettingsError, quote

PRUNE, PATHS, KEPT_FORMS = 0.1, 10, 100
SEARCHED_PRUNE = 1.0
"""In place of `PRUNE` where a neural model searches the result: it gains from a wider choice of words."""
_CHOICES = {
    "tags": ("reduced", "full", "none"),
    "tag_set": ("", "prague", "ud", "any"),
    "middle": ("joined", "factors"),
    "between": ("lattice", "paths", "string"),
}


@dataclass(frozen=True, kw_only=True)
class TwoStep:
    """The design of a two-step domain. The fields are the options of `train --two-step`."""

    tags: str = "reduced"
    tag_set: str = ""
    kept_forms: int | None = None
    middle: str = "factors"
    source_tags: bool = False
    tag_lm: bool = True
    backoff: bool = True
    between: str = "lattice"
    prune: float | None = None
    paths: int | None = None
    arc_weight: float | None = None

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                known = ", ".join(filter(None, choices))
                raise SettingsError(f"--{name.replace('_', '-')} is {quote(value)}; use one of: {known}")
        for name, least, most in (
            ("kept_forms", 0, 100_000),
            ("prune", 0, math.inf),
            ("paths", 1, MAX_NBEST),
            ("arc_weight", 0, 1000),
        ):
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                flag = name.replace("_", "-")
                raise SettingsError(f"--{flag} is {value}, but must be from {least} to {most:,}")
        if self.tag_set == "any" and self.tags == "reduced":
            raise SettingsError("only prague and ud tags can be reduced; use --tags full or --tags none")
        for name, between in (("prune", "lattice"), ("paths", "paths")):
            if getattr(self, name) is not None and self.between != between:
                raise SettingsError(f"--{name} goes with --between {between}")
