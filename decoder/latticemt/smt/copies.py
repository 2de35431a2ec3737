"""Whether a translation keeps what must be copied."""

import re
from collections.abc import Sequence

from latticemt.smt.corpus import digits_of
from latticemt.text.tokenizer import Kind, bare, kind_of

_NUMBERS = (Kind.INTEGER, Kind.DECIMAL, Kind.GROUPED)
_ABBREVIATION = re.compile(r"(?:[^\W\d]\.)+[^\W\d]{1,2}")


def keeps_copies(source: Sequence[str], translation: str) -> bool:
    """Whether `translation` has the identifiers of the tokens `source`, and the digits of its numbers."""
    digits = digits_of(translation)
    return all(digits_of(token) in digits for token in source if kind_of(token) in _NUMBERS) and all(
        text in translation or _ABBREVIATION.fullmatch(text)
        for text in (bare(token) for token in source if kind_of(token) == Kind.IDENTIFIER)
    )
