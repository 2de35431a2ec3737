"""Whether a domain's past translations agree with a glossary's term."""

from collections.abc import Sequence

import numpy as np

from latticemt.constraints.terms.forms import words_of
from latticemt.constraints.terms.matching import Occurrence
from latticemt.smt import features as f
from latticemt.smt.sentence import SmtSentence
from latticemt.text.tokenizer import FIRST_WORD, bare, spell

_FEWEST_PAIRS = 5
_USUAL_SHARE = 0.1


def _is_usual(sentence: SmtSentence, term: Occurrence) -> bool | None:
    if sentence.ids[term.start : term.end].min() < FIRST_WORD:
        return None
    options = sentence.stored_options(term.start, term.end)
    counts = np.expm1(options.features[:, f.LOG_COUNT]).tolist()
    if sum(counts) < _FEWEST_PAIRS:
        return None
    needed = _USUAL_SHARE * sum(counts)
    for tokens, count in zip(options.tokens, counts, strict=True):
        words = words_of(bare(spell(sentence.plain_phrase(tokens))))
        if any(each.places(words) for each in term.targets) and (needed := needed - count) <= 0:
            return True
    return False


def is_usual(sentence: SmtSentence, occurrences: Sequence[Occurrence]) -> bool | None:
    """Whether the corpus often translates a term as listed; None if it hardly has its `occurrences`."""
    found = [_is_usual(sentence, each) for each in occurrences]
    return max((each for each in found if each is not None), default=None)
