"""The default settings, and how they depend on a sentence's lattice."""

import math
from dataclasses import replace

from latticemt.lattice.arrays import Acceptor
from latticemt.search.policy import Policy
from latticemt.settings import BEAM, LENGTH_BONUS, MARGIN, Settings

UNCONSTRAINED_MARGIN = 6.0
TUNED_WEIGHT = 8.0
UNKNOWN_FLOOR = -3.0
FEW_TEXTS = 64
"""A lattice with no more texts than this is scored in full."""


def _given[T](value: T | None, default: T) -> T:
    return default if value is None else value


def for_lattice(settings: Settings, lattice: Acceptor, recased: bool = False) -> Policy:
    """The policy for searching `lattice`. If `recased`, words have several spellings, so texts are many."""
    weight = _given(settings.lattice_weight, TUNED_WEIGHT if lattice.tuned else 1.0)
    texts = lattice.count_texts(FEW_TEXTS)
    few = texts <= FEW_TEXTS and not recased
    beam = max(settings.nbest, _given(settings.beam, FEW_TEXTS if few else BEAM))
    # A tuned decoder's scores balance length. Without them a text loses to its own first half,
    # whatever the bonus, unless the mean score of a token ranks.
    balanced = weight > 1 and not lattice.is_unweighted()
    margin = _given(settings.margin, math.inf if few else MARGIN)
    bonus = _given(settings.length_bonus, LENGTH_BONUS if balanced else None)
    return Policy(
        beam=beam,
        margin=margin,
        recombines=margin < math.inf and settings.nbest == 1 and bonus is not None and not few,
        nbest=settings.nbest,
        lattice_weight=weight,
        best_lattice_score=lattice.best_score,
        length_bonus=bonus,
        unknown_floor=-math.inf if settings.preset else UNKNOWN_FLOOR,
        exact=not settings.text_only,
        usual_width=(min(beam, texts if few else beam) + 1) // 2,
    )


def for_lattice_alone(settings: Settings, lattice: Acceptor) -> Policy:
    """The policy with no model. A rank is then exact, so `nbest` hypotheses a stack find the true best."""
    return Policy(settings.nbest, 0.0, settings.nbest, 1.0, lattice.best_score, exact=not settings.text_only)


def for_unconstrained(settings: Settings) -> Policy:
    beam = max(settings.nbest, _given(settings.beam, BEAM))
    return Policy(
        beam=beam,
        usual_width=(beam + 1) // 2,
        margin=_given(settings.margin, UNCONSTRAINED_MARGIN),
        nbest=settings.nbest,
        length_bonus=settings.length_bonus,
        exact=not settings.text_only,
    )


def with_penalties(policy: Policy, has_terms: bool) -> Policy:
    """`policy` for unconstrained text with penalties in nats. A term may have an unknown letter."""
    return replace(policy, lattice_weight=1.0, unknown_floor=2 * UNKNOWN_FLOOR if has_terms else -math.inf)


def slacks(policy: Policy, is_neural: bool) -> list[float]:
    """The slacks to try: how much lattice score a path may lose before it is dropped unscored.

    The next value is tried if one leaves too few texts.
    """
    if not is_neural:
        return [0.0] if policy.nbest == 1 else [*(0.125 * 2**step for step in range(9)), math.inf]
    if not policy.lattice_weight:
        return [math.inf]
    return [policy.margin / policy.lattice_weight * (1 + math.log10(policy.nbest)), math.inf]
