"""The features of a translation, and the weights that tuning starts from."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

_WEIGHTS = {
    # These depend on the phrase before.
    "language_model": (0.088, 0.04),
    "unknown_to_language_model": (-0.02, 0.08),
    "distortion": (-0.02, 0.04),
    "before_monotone": (0.085, 0.06),
    "before_swap": (0.02, -0.02),
    "before_apart": (0.075, 0.07),
    "after_monotone": (0.11, 0.1),
    "after_swap": (0.05, 0.07),
    "after_apart": (0.11, 0.06),
    "match_1gram": (0.17, -0.07),
    "match_2gram": (0.26, 0.2),
    "match_3gram": (0.22, 0.01),
    "match_4gram": (0.09, -0.06),
    "draft_1gram": (0.0, 0.09),
    "draft_2gram": (0.0, 0.06),
    "draft_3gram": (0.0, 0.1),
    "draft_4gram": (0.0, 0.11),
    # These belong to a phrase pair.
    "words": (0.13, -0.06),
    "phrases": (0.01, 0.02),
    "target_given_source": (0.052, 0.02),
    "source_given_target": (0.052, -0.03),
    "lexical_target": (0.052, -0.03),
    "lexical_source": (0.036, 0.03),
    "seen_once": (-0.11, -0.08),
    "source_seen_once": (-0.09, -0.12),
    "log_count": (-0.008, -0.01),
    "share_in_matches": (0.15, 0.19),
    "best_match": (0.2, 0.16),
    "unaligned_source": (-0.06, 0.04),
    "unaligned_target": (0.03, -0.04),
    "unpaired_marks": (-0.2, 0.0),
    "unpaired_signs": (-0.06, 0.04),
    "commas": (-0.03, -0.04),
    "copied": (-0.25, -0.13),
    "copied_though_known": (-0.17, -0.04),
    "copied_changed": (-0.2, -0.01),
    "dropped_words": (-0.15, 0.0),
    "invented_words": (-0.3, 0.0),
    "in_draft": (0.0, -0.04),
    "only_in_draft": (0.0, 0.08),
}
"""Each feature's default weight, and what is added to it when the model has written a draft."""

NAMES = tuple(_WEIGHTS)
LANGUAGE_MODEL, UNKNOWN_WORDS, DISTORTION, BEFORE, AFTER, MATCH, DRAFT, WORDS = 0, 1, 2, 3, 6, 9, 13, 17
CONTEXTUAL = WORDS
PHRASES, FORWARD, BACKWARD, LEXICAL_FORWARD, LEXICAL_BACKWARD, ONCE, SOURCE_ONCE, LOG_COUNT = range(18, 26)
MATCH_SHARE, BEST_MATCH, UNALIGNED_SOURCE, UNALIGNED_TARGET, MARKS, SIGNS, COMMAS = range(26, 33)
COPIED, COPIED_KNOWN, COPIED_CHANGED, DROPPED, INVENTED, IN_DRAFT, ONLY_IN_DRAFT, COUNT = range(
    33, len(NAMES) + 1
)
MONOTONE, SWAP, APART = range(3)

DEFAULT, WITH_DRAFT = np.array(list(_WEIGHTS.values()), np.float32).T.copy()
_PROBABILITIES = [LANGUAGE_MODEL, FORWARD, BACKWARD, LEXICAL_FORWARD, LEXICAL_BACKWARD]


def vector(weights: Mapping[str, float]) -> NDArray[np.float32]:
    return np.array([weights[name] for name in NAMES], np.float32)


def rescaled(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """On the scale of the defaults, so that one lattice weight suits every domain."""
    scale: float = np.abs(DEFAULT[_PROBABILITIES]).sum() / np.abs(weights[_PROBABILITIES]).sum()
    return weights * np.float32(scale)
