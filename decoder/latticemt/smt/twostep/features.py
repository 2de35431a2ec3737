"""The features of step two, and the weights that tuning starts from."""

from latticemt.smt import features as f

_WEIGHTS = {
    # These depend on the words before.
    "language_model": (0.032, 0.0, 0.036),
    "unknown_to_language_model": (-0.1, 0.1, 0.0),
    "match_1gram": (0.09, 0.0, 0.05),
    "match_2gram": (0.03, 0.0, 0.05),
    "match_3gram": (0.04, 0.0, 0.03),
    "match_4gram": (-0.03, 0.0, 0.0),
    "draft_1gram": (0.0, 0.05, 0.0),
    "draft_2gram": (0.0, 0.05, 0.0),
    "draft_3gram": (0.0, 0.03, 0.0),
    "draft_4gram": (0.0, 0.03, 0.0),
    "tag_language_model": (0.032, 0.0, 0.04),
    "ending_language_model": (0.02, 0.0, 0.035),
    "input": (0.72, 0.0, 0.7),
    # These belong to a form.
    "words": (0.06, 0.0, 0.2),
    "form_given_middle": (0.012, 0.0, 0.04),
    "middle_given_form": (0.015, 0.0, 0.05),
    "tag_given_form": (0.01, 0.0, 0.0),
    "tag_given_ending": (-0.01, 0.0, 0.03),
    "unseen_with_tag": (-0.04, 0.0, -0.2),
    "other_kept_form": (-0.08, 0.0, -0.15),
    "form_given_source": (0.028, 0.0, 0.04),
    "capital_as_in_source": (0.17, 0.0, 0.1),
    "capital_not_in_source": (-0.13, 0.0, -0.25),
    "capital_added": (-0.3, 0.0, -0.2),
}
"""Each feature's default weight, what is added to it when there is a draft, and its default
for correct strings of the middle language.
"""

ENDING_MODEL, INPUT, WORDS, FORWARD, BACKWARD, TAG_GIVEN_FORM, TAG_GIVEN_ENDING = range(
    f.WORDWISE, f.WORDWISE + 7
)
UNSEEN, OTHER_FORM, GIVEN_SOURCE, CAPITAL_KEPT, CAPITAL_UNASKED, CAPITAL_ADDED, COUNT = range(
    TAG_GIVEN_ENDING + 1, len(_WEIGHTS) + 1
)
CONTEXTUAL = WORDS

AFTER_STEP_ONE = f.Features.of({name: each[:2] for name, each in _WEIGHTS.items()}, [f.LANGUAGE_MODEL, INPUT])
ON_STRINGS = f.Features.of(
    {name: (each[2], 0.0) for name, each in _WEIGHTS.items()},
    [f.LANGUAGE_MODEL, ENDING_MODEL, FORWARD, BACKWARD],
)
