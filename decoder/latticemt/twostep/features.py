"""The features of step two, and the weights that tuning starts from."""

from latticemt.phrases import features as f

_WEIGHTS = {
    # These depend on the words before.
    "language_model": (0.06, 0.0),
    "unknown_to_language_model": (0.0, 0.05),
    "match_1gram": (0.08, 0.0),
    "match_2gram": (0.1, 0.0),
    "match_3gram": (0.05, 0.0),
    "match_4gram": (0.02, 0.0),
    "draft_1gram": (0.0, 0.05),
    "draft_2gram": (0.0, 0.05),
    "draft_3gram": (0.0, 0.03),
    "draft_4gram": (0.0, 0.03),
    "tag_language_model": (0.02, 0.0),
    "ending_language_model": (0.02, 0.0),
    "input": (0.7, 0.0),
    # These belong to a form.
    "words": (0.3, 0.0),
    "form_given_middle": (0.03, 0.0),
    "middle_given_form": (0.03, 0.0),
    "tag_given_form": (0.02, 0.0),
    "tag_given_ending": (0.02, 0.0),
    "unseen_with_tag": (-0.05, 0.0),
    "other_kept_form": (-0.1, 0.0),
    "form_given_source": (0.08, 0.0),
    "capital_as_in_source": (0.1, 0.0),
    "capital_not_in_source": (-0.1, 0.0),
    "capital_added": (-0.1, 0.0),
}
"""Each feature's default weight, and what is added to it when the model has written a draft."""

ENDING_MODEL, INPUT, WORDS, FORWARD, BACKWARD, TAG_GIVEN_FORM, TAG_GIVEN_ENDING = range(
    f.WORDWISE, f.WORDWISE + 7
)
UNSEEN, OTHER_FORM, GIVEN_SOURCE, CAPITAL_KEPT, CAPITAL_UNASKED, CAPITAL_ADDED, COUNT = range(
    TAG_GIVEN_ENDING + 1, len(_WEIGHTS) + 1
)
CONTEXTUAL = WORDS

_SCALE = [f.LANGUAGE_MODEL, ENDING_MODEL, FORWARD, BACKWARD, GIVEN_SOURCE]
AFTER_STEP_ONE = f.Features.of(_WEIGHTS, [f.LANGUAGE_MODEL, INPUT])
ON_STRINGS = f.Features.of(_WEIGHTS, _SCALE)
"""For correct strings of the middle language, with no source."""
