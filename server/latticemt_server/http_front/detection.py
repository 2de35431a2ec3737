"""Telling a text's language, for the calls that name none."""

import math
from collections.abc import Sequence

import py3langid

from latticemt.text.codes import find_codes, masked
from latticemt.text.languages import base_language
from latticemt.text.literals import find_literals

_CHARACTERS = 1_000
_OFFERED, _LIKELIEST = 20.0, 10.0
"""The nats by which a language on offer is preferred, and the first of them beyond that. A short label has
too few letters to outweigh either."""


def ranked_languages(text: str, offered: Sequence[str]) -> list[tuple[str, float]]:
    """Each language with its probability, the likeliest first. Those that are `offered` keep their tags."""
    text = text[:_CHARACTERS]
    scores = dict(py3langid.rank(masked(text, [*find_codes(text), *find_literals(text)], " ").lower()))
    tags = {base_language(tag): tag for tag in reversed(offered)}
    if offered and base_language(offered[0]) not in scores:  # the identifier cannot tell it from any other
        return [(offered[0], 1.0)]
    best = max(scores.values())
    scores = {
        tags.get(code, code): score - best + _OFFERED * (code in tags) for code, score in scores.items()
    }
    if offered:
        scores[offered[0]] += _LIKELIEST
    total = sum(map(math.exp, scores.values()))
    return sorted(
        ((tag, math.exp(score) / total) for tag, score in scores.items()), key=lambda each: -each[1]
    )
