"""Holding a sentence to the terms that corrections have changed."""

from dataclasses import replace

from latticemt.constraints.sentence import SentenceConstraints
from latticemt.constraints.terms.matching import Glossary
from latticemt.pipeline.setup import Setup


def with_changed_terms(
    setup: Setup, constraints: SentenceConstraints, text: str
) -> SentenceConstraints | None:
    """`constraints` with the changed terms whose old translations `text` has; None if there are none.

    A word that `text` translates in some third way may have another sense here. A glossary goes first.
    """
    if not (setup.domain and (changed := setup.domain.changed_terms)):
        return None
    missed = {
        each.term.source: each.term
        for each in changed.in_sentence(constraints.tokens)
        if each.is_missed_in(text)
    }
    if not missed:
        return None
    rules = constraints.rules
    glossaries = [*rules.glossaries, Glossary(list(missed.values()))]
    corrected = SentenceConstraints(constraints.text, replace(rules, glossaries=glossaries))
    return (
        corrected
        if len(corrected.terms) > len(constraints.terms) and not corrected.is_satisfied_by(text)
        else None
    )
