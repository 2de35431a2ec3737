"""Which sentences of a domain its adapter is used for. The general model takes those from elsewhere."""

from dataclasses import replace
from typing import TYPE_CHECKING

from latticemt.pipeline.setup import Setup

if TYPE_CHECKING:
    from latticemt.smt.sentence import SmtSentence


def for_sentence(setup: Setup, sentence: SmtSentence) -> Setup:
    """`setup` with the model and the settings for `sentence`."""
    if not (own := setup.own_adapter) or setup.model.adapter or sentence.familiarity < own.least_familiarity:
        return setup
    is_weak = setup.model.is_weak and not own.settings.get("fallback")
    model = replace(setup.model, adapter=own.adapter, is_weak=is_weak)
    return replace(setup, model=model).with_settings(**own.settings)


def general(setup: Setup) -> Setup:
    """`setup` with no adapter, and so with no match from which the model could guess a text."""
    if not setup.model.adapter:
        return setup
    return replace(
        setup, model=replace(setup.model, adapter=None), direction=setup.direction._replace(matches=())
    )
