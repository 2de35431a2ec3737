"""Whether a translation keeps what must be copied."""

import re
from collections.abc import Sequence

from latticemt.phrases.corpus import digits_of
from latticemt.phrases.tokens import Kind, bare, keeps_order, kind_of, tokenize

_EXACT = (Kind.PLACEHOLDER, Kind.COUNT, Kind.TAG)
_NUMBERS = (Kind.INTEGER, Kind.DECIMAL, Kind.GROUPED)
_ABBREVIATION = re.compile(r"(?:[^\W\d]\.)+[^\W\d]{1,2}")


def keeps_copies(source: Sequence[str], translation: str) -> bool:
    """Placeholders and tags as often as in `source`, and in order where that matters; identifiers; digits."""
    target = tokenize(translation)
    exact = [sorted(bare(token) for token in side if kind_of(token) in _EXACT) for side in (source, target)]
    ordered = [[bare(token) for token in side if keeps_order(token)] for side in (source, target)]
    digits = digits_of(translation)
    return (
        exact[0] == exact[1]
        and ordered[0] == ordered[1]
        and all(digits_of(token) in digits for token in source if kind_of(token) in _NUMBERS)
        and all(
            text in translation or _ABBREVIATION.fullmatch(text)
            for text in (bare(token) for token in source if kind_of(token) == Kind.IDENTIFIER)
        )
    )
