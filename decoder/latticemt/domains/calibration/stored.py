"""The confidence of a stored translation, from how well the memory's translations of its source agree."""

from collections.abc import Iterable, Sequence

from latticemt.domains.calibration.consensus import with_text

GOOD_CHRF = 80
"""Confidence is the chance of so much against a reviewer's text."""
APPROVED = 0.95
"""Of a correction, and of a stored translation where the memory cannot show how its translators vary."""
_PRIOR_SOURCES, _PRIOR_TEXTS = 10, 2
_WITHOUT_DUPLICATES = 0.4
"""Where fewer agree, duplicates have been removed from the memory, and only the variants are left."""


def _agrees(text: str, other: str) -> bool:
    return text == other or 100 * with_text(text, other).chrf >= GOOD_CHRF


def of_single(groups: Iterable[Sequence[str]]) -> float:
    """For a source that is stored once: how often the translations agree of those that are stored twice."""
    found = [_agrees(*texts) for texts in groups if len(texts) == 2]
    if sum(found) < _WITHOUT_DUPLICATES * len(found):
        return APPROVED
    return (sum(found) + _PRIOR_SOURCES * APPROVED) / (len(found) + _PRIOR_SOURCES)


def of_repeated(text: str, texts: Sequence[str], single: float) -> float:
    """For `text`, which is one of a source's `texts`: the smoothed share of the others that are like it."""
    others = sum(_agrees(text, each) for each in texts) - 1
    return (others + _PRIOR_TEXTS * single) / (len(texts) - 1 + _PRIOR_TEXTS)
