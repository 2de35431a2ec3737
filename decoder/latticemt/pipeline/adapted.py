"""Where a domain's adapter is used, and how far it is trusted. The general model takes foreign sentences."""

from dataclasses import replace
from typing import TYPE_CHECKING

import regex

from latticemt.pipeline.references import with_matches
from latticemt.pipeline.setup import Setup
from latticemt.text.tokenizer import bare, tokenize

if TYPE_CHECKING:
    from latticemt.smt.sentence import SmtSentence

_DRAFT_MARGIN, _TOKEN_MARGIN = 6.0, 1.5
"""The second is for each token that a draft has fewer, since a text gains by what it leaves out."""
_COPIED = regex.compile(r"\p{Lu}{2,}|\d+")
ADAPTED_DRAFT = {"beam": 2, "margin": 1.0, "length_bonus": 0.5}
"""The settings of an adapted model's drafts. The lattice takes much from them, so they are searched for."""


def for_sentence(setup: Setup, sentence: SmtSentence) -> Setup:
    """`setup` with the model, the settings and the matches for `sentence`.

    An encoder is not shown a close match. The lattice has its words, and the model would only copy them all.
    """
    setup = _with_model_for(setup, sentence)
    return setup if sentence.has_close_match and not setup.model.prompter else with_matches(setup, sentence)


def _with_model_for(setup: Setup, sentence: SmtSentence) -> Setup:
    if not (own := setup.own_adapter) or setup.model.adapter or sentence.familiarity < own.least_familiarity:
        return setup
    is_weak = setup.model.is_weak and not own.settings.get("fallback")
    model = replace(setup.model, adapter=own.adapter, is_weak=is_weak)
    return replace(setup, model=model).with_settings(**own.settings)


def trusts_match(setup: Setup) -> bool:
    """Whether the model is adapted and is shown a match, which it then tends to copy."""
    return bool(setup.model.adapter and setup.direction.matches)


def without_match(setup: Setup) -> Setup:
    """`setup` for judging a text by its source alone."""
    if not trusts_match(setup):
        return setup
    return replace(setup, direction=setup.direction._replace(matches=()))


def general(setup: Setup) -> Setup:
    """`setup` with no adapter."""
    return replace(without_match(setup), model=replace(setup.model, adapter=None))


def keeps_copies(source: str, text: str, draft: str) -> bool:
    """Whether `draft` has the abbreviations and the runs of digits that `text` copies from `source`."""
    copies = set(_COPIED.findall(source)).intersection(_COPIED.findall(text))
    return copies.issubset(_COPIED.findall(draft))


def draft_margin(setup: Setup, text: str, draft: str) -> float:
    """The nats by which an adapted model must prefer its draft to the lattice's `text`."""
    encode = setup.model.target_vocabulary.encode
    return _DRAFT_MARGIN + _TOKEN_MARGIN * max(0, len(encode(text)) - len(encode(draft)))


def own_words(setup: Setup, draft: str) -> str:
    """`draft` as a second opinion: without the words that an adapted model may have copied from its match."""
    if not trusts_match(setup):
        return draft
    shown = set(map(bare, tokenize(setup.direction.matches[-1][1])))
    return " ".join(each for each in map(bare, tokenize(draft)) if each not in shown)
