"""ICU's `plural` and `select` arguments, whose syntax stays while their branches are translated."""

from collections.abc import Iterator

import regex

from latticemt.constraints.rewriting import Rewriting, with_placeholders

type Choice = tuple[tuple[int, int], list[tuple[int, int]], bool]
"""An argument's span, those of its branches, and whether `#` is a number in them."""

_CHOICE = regex.compile(
    r"\{\s*+[\w.]++\s*+,\s*+(?P<kind>plural|selectordinal|select)\s*+,(?:\s*+offset:\s*+\d++)?"
    r"(?:\s*+=?[\w-]++\s*+\{(?P<branch>(?P<text>(?:[^{}]++|\{(?&text)\})*+))\})++\s*+\}"
)


def find_branches(text: str) -> Choice | None:
    """The first such argument of `text`."""
    found = _CHOICE.search(text) if "plural" in text or "select" in text else None
    return (found.span(), found.spans("branch"), found["kind"] != "select") if found else None


def with_numbers(branch: str, is_one: bool) -> Iterator[Rewriting]:
    """`branch` with a number for each `#`, the best way first. The words around a 1 take the singular."""
    if is_one and branch.count("#") == 1 and not regex.search(r"[\d{]", branch):
        yield Rewriting(branch.replace("#", "1"), lambda text: regex.sub(r"\b1\b", "#", text))
    yield with_placeholders(branch, [(at, at + 1, "#") for at, each in enumerate(branch) if each == "#"])
