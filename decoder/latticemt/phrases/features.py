"""The features of a translation, and the weights that tuning starts from."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

_WEIGHTS = {
    # These depend on the phrase before.
    "language_model": (0.088, 0.02),
    "unknown_to_language_model": (-0.02, 0.03),
    "distortion": (-0.02, 0.02),
    "before_monotone": (0.085, 0.04),
    "before_swap": (0.02, -0.01),
    "before_apart": (0.075, 0.04),
    "after_monotone": (0.11, 0.06),
    "after_swap": (0.05, 0.05),
    "after_apart": (0.11, 0.02),
    "match_1gram": (0.17, -0.03),
    "match_2gram": (0.26, 0.08),
    "match_3gram": (0.22, 0.0),
    "match_4gram": (0.09, -0.06),
    "draft_1gram": (0.0, 0.09),
    "draft_2gram": (0.0, 0.07),
    "draft_3gram": (0.0, 0.08),
    "draft_4gram": (0.0, 0.08),
    # These belong to a phrase pair.
    "words": (0.13, -0.01),
    "phrases": (0.01, 0.0),
    "target_given_source": (0.052, 0.04),
    "source_given_target": (0.052, -0.03),
    "lexical_target": (0.052, -0.03),
    "lexical_source": (0.036, 0.01),
    "seen_once": (-0.11, -0.07),
    "source_seen_once": (-0.09, -0.07),
    "log_count": (-0.008, -0.01),
    "share_in_matches": (0.15, 0.14),
    "best_match": (0.2, 0.1),
    "unaligned_source": (-0.06, 0.03),
    "unaligned_target": (0.03, -0.04),
    "unpaired_marks": (-0.2, -0.01),
    "unpaired_signs": (-0.06, 0.01),
    "commas": (-0.03, 0.0),
    "copied": (-0.25, -0.05),
    "copied_though_known": (-0.17, -0.01),
    "copied_changed": (-0.2, -0.01),
    "in_draft": (0.0, -0.02),
    "only_in_draft": (0.0, 0.05),
}
"""Each feature's default weight, and what is added to it when the model has written a draft."""

NAMES = tuple(_WEIGHTS)
LANGUAGE_MODEL, UNKNOWN_WORDS, DISTORTION, BEFORE, AFTER, MATCH, DRAFT, WORDS = 0, 1, 2, 3, 6, 9, 13, 17
CONTEXTUAL = WORDS
(
    PHRASES, FORWARD, BACKWARD, LEXICAL_FORWARD, LEXICAL_BACKWARD, ONCE, SOURCE_ONCE, LOG_COUNT, MATCH_SHARE, BEST_MATCH,
    UNALIGNED_SOURCE, UNALIGNED_TARGET, MARKS, SIGNS, COMMAS, COPIED, COPIED_KNOWN, COPIED_CHANGED, IN_DRAFT, ONLY_IN_DRAFT, COUNT,
) = range(WORDS + 1, len(NAMES) + 1)  # fmt: skip
MONOTONE, SWAP, APART = range(3)

DEFAULT, WITH_DRAFT = np.array(list(_WEIGHTS.values()), np.float32).T.copy()
_PROBABILITIES = [LANGUAGE_MODEL, FORWARD, BACKWARD, LEXICAL_FORWARD, LEXICAL_BACKWARD]


def vector(weights: Mapping[str, float]) -> NDArray[np.float32]:
    return np.array([weights[name] for name in NAMES], np.float32)


def rescaled(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """On the scale of the defaults, so that one lattice weight suits every domain."""
    scale: float = np.abs(DEFAULT[_PROBABILITIES]).sum() / np.abs(weights[_PROBABILITIES]).sum()
    return weights * np.float32(scale)
