"""Ensembles: parsing their names, and checking that their members share languages."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from latticemt.models.description import NO_MODEL
from latticemt.models.languages import Languages
from latticemt_client.errors import ModelError, quote

_WEIGHTED = re.compile(r"(.+):([-\d.]+)")


class WeightedName(NamedTuple):
    """An ensemble member's model name and weight."""

    name: str
    weight: float


def members_of(name: str) -> list[WeightedName]:
    """The members of `A+B` or `A:3+B:1`, with weights that add up to 1. A folder may have any name."""
    if "+" not in name or Path(name).is_dir():
        return [WeightedName(name, 1.0)]
    members = []
    for part in map(str.strip, name.split("+")):
        found = None if Path(part).is_dir() else _WEIGHTED.fullmatch(part)
        try:
            members.append(WeightedName(found[1], float(found[2])) if found else WeightedName(part, 1.0))
        except ValueError:
            members.append(WeightedName(part, 0.0))
        if members[-1].name in ("", NO_MODEL) or not 0 < members[-1].weight < 1e9:
            raise ModelError(
                f"{quote(part)} cannot be part of an ensemble; "
                "join models with weights above 0, as in small:0.3+base:0.7"
            )
    total = sum(each.weight for each in members)
    return [WeightedName(each.name, each.weight / total) for each in members]


def shared_languages(name: str, own: Sequence[Languages]) -> Languages:
    """The language pairs that all members of an ensemble select in the same way."""
    if all(each.is_prompted for each in own):  # all are given the first one's prompt
        return own[0]
    first = own[0].prompts.items()
    prompts = {pair: text for pair, text in first if all(each.prompts.get(pair) == text for each in own)}
    shared = replace(own[0], prompts=prompts)
    if any(replace(each, prompts=prompts) != shared or (each.prompts and not prompts) for each in own):
        raise ModelError(f"the models of {name!r} have other languages, or name them differently; use one")
    return shared
