"""What a prompt, or an adapted encoder's input, shows of a sentence: its terms and its closest matches."""

from dataclasses import replace
from typing import TYPE_CHECKING

from latticemt.constraints.sentence import SentenceConstraints
from latticemt.pipeline.setup import Setup

if TYPE_CHECKING:
    from latticemt.smt.sentence import SmtSentence

_LEAST_MATCH = 0.3
"""A stored source that is less alike is not worth its tokens."""


def _takes_references(setup: Setup) -> bool:
    prompter = setup.model.prompter
    return bool(prompter and prompter.wording.takes_references and setup.model.can_translate)


def with_terms(setup: Setup, constraints: SentenceConstraints) -> Setup:
    if not (constraints.terms and _takes_references(setup)):
        return setup
    terms = (each.targets[0].term for each in constraints.terms)
    pairs = tuple(dict.fromkeys((each.source, each.target) for each in terms))
    return replace(setup, direction=setup.direction._replace(terms=pairs))


def _matches_shown(setup: Setup) -> int:
    if prompter := setup.model.prompter:
        return prompter.wording.matches * _takes_references(setup)
    return int(bool(setup.model.adapter))


def with_matches(setup: Setup, sentence: SmtSentence, without: str = "") -> Setup:
    """The closest match comes last, next to the sentence. None has the source `without`."""
    if not (setup.domain and (most := _matches_shown(setup))):
        return setup
    pairs: dict[str, str] = {}
    for match, score in zip(sentence.matches.tolist(), sentence.match_scores.tolist(), strict=True):
        if score >= _LEAST_MATCH and len(pairs) < most:
            source, target = (" ".join(each.split()) for each in setup.domain.stored_pair(match))
            if source != without:
                pairs.setdefault(source, target)
    return replace(setup, direction=setup.direction._replace(matches=tuple(reversed(pairs.items()))))
