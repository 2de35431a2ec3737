"""The features of a translation, and the weights that tuning starts from."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import leaf

_WEIGHTS = {
    # These depend on the words before.
    "language_model": (0.088, 0.04),
    "unknown_to_language_model": (-0.02, 0.08),
    "match_1gram": (0.17, -0.07),
    "match_2gram": (0.26, 0.2),
    "match_3gram": (0.22, 0.01),
    "match_4gram": (0.09, -0.06),
    "draft_1gram": (0.0, 0.09),
    "draft_2gram": (0.0, 0.06),
    "draft_3gram": (0.0, 0.1),
    "draft_4gram": (0.0, 0.11),
    "tag_language_model": (0.03, 0.0),
    # These depend on the phrase before.
    "distortion": (0.0, 0.04),
    "before_monotone": (0.085, 0.06),
    "before_swap": (0.02, -0.02),
    "before_apart": (0.075, 0.07),
    "after_monotone": (0.11, 0.1),
    "after_swap": (0.05, 0.07),
    "after_apart": (0.11, 0.06),
    # These depend on the words that are left.
    "too_early": (-0.08, 0.0),
    "overtaking": (-0.06, 0.0),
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
    # These belong to a rule with gaps.
    "gaps": (-0.05, 0.0),
    "gaps_at_an_end": (0.0, 0.0),
    "reordered_gaps": (0.0, 0.0),
}
"""Each feature's default weight, and what is added to it when the model has written a draft."""

NAMES = tuple(_WEIGHTS)
LANGUAGE_MODEL, UNKNOWN_WORDS, MATCH, DRAFT, TAG_MODEL = 0, 1, 2, 6, 10
DISTORTION, BEFORE, AFTER, EARLY, OVERTAKING, WORDS = 11, 12, 15, 18, 19, 20
WORDWISE, CONTEXTUAL = DISTORTION, WORDS
"""So many features depend on the words before, and so many on those or on the phrase before."""
PHRASES, FORWARD, BACKWARD, LEXICAL_FORWARD, LEXICAL_BACKWARD, ONCE, SOURCE_ONCE, LOG_COUNT = range(21, 29)
MATCH_SHARE, BEST_MATCH, UNALIGNED_SOURCE, UNALIGNED_TARGET, MARKS, SIGNS, COMMAS = range(29, 36)
COPIED, COPIED_KNOWN, COPIED_CHANGED, DROPPED, INVENTED, IN_DRAFT, ONLY_IN_DRAFT = range(36, 43)
GAPS, END_GAPS, REORDERED, COUNT = range(43, len(NAMES) + 1)
MONOTONE, SWAP, APART = range(3)


class Features(NamedTuple):
    """The features of one decoder. All start with the `WORDWISE` ones."""

    names: tuple[str, ...]
    default: NDArray[np.float32]
    with_draft: NDArray[np.float32]
    probabilities: list[int]
    """The features whose weights set the scale."""

    @classmethod
    def of(cls, weights: Mapping[str, tuple[float, float]], probabilities: list[int]) -> Features:
        default, with_draft = np.array(list(weights.values()), np.float32).T.copy()
        return cls(tuple(weights), default, with_draft, probabilities)

    def vector(self, weights: Mapping[str, float]) -> NDArray[np.float32]:
        """A feature that is newer than `weights` has none."""
        return np.array([weights.get(name, 0) for name in self.names], np.float32)

    def named(self, weights: NDArray[np.float32]) -> dict[str, float]:
        return dict(zip(self.names, weights.tolist(), strict=True))

    def drafting(self, weights: NDArray[np.float32], trust: float) -> NDArray[np.float32]:
        """`weights` for a sentence with a draft. `trust` weighs agreement with that."""
        changed = weights + self.with_draft
        changed[DRAFT:TAG_MODEL] *= trust
        return changed

    def rescaled(self, weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """On the scale of the defaults, so that one lattice weight suits every domain."""
        wanted, found = (np.abs(each[self.probabilities]).sum() for each in (self.default, weights))
        return weights * np.float32(wanted / found)


PHRASAL = Features.of(_WEIGHTS, [LANGUAGE_MODEL, FORWARD, BACKWARD, LEXICAL_FORWARD, LEXICAL_BACKWARD])


@leaf
def dot(weights: NDArray[np.float32], values: NDArray[np.float32]) -> float:
    total = 0.0
    for i in range(len(values)):
        total += weights[i] * values[i]
    return total
