"""Contrastive scoring: the model can tell which of two sources a text translates.

If a text fits the source without one of its words better than the source itself, it lacks that word.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

import regex

from latticemt.constraints.discrepancies import Discrepancy, DiscrepancyKind
from latticemt.pipeline.adapted import general, trusts_match, without_match
from latticemt.pipeline.engine import Steps, together
from latticemt.pipeline.evidence import Evidence, Rival
from latticemt.pipeline.scoring import scores_of
from latticemt.pipeline.setup import Setup
from latticemt.text.lemmas import is_known

NARROW, WIDE, WIDEST = 0.5, 2.5, 5.0
"""By how many nats a rival must win. A text gains some by any word that it leaves out."""
SUSPECTED = -2.5
"""With other evidence for it, a rival must lose clearly, or the retries would only find the model's noise."""
_FEW_TOKENS = 5
_UNSURE, _LEAST_GAIN = -0.6, 2.0
"""In nats a token. A translation mostly gains 3 to 6 by its source."""
_MOST_RIVALS = 3
_PREFIXED = regex.compile(r"\b(?i:dis|un|non-?)(\p{Ll}{4,})\b")


def with_edit(source: str, text: str, span: tuple[int, int], words: str, margin: float) -> Rival:
    """The rival whose source has `words` in place of a span."""
    before, own, after = source[: span[0]].rstrip(), source[slice(*span)], source[span[1] :].lstrip()
    edited = (" ".join(filter(None, (before, words))) + " " * (after[:1] not in ".,:;!?") + after).lstrip()
    edited = edited[:1].upper() + edited[1:] if source[0].isupper() else edited
    kind = DiscrepancyKind.LOST if own else DiscrepancyKind.OTHER
    return Rival(edited, text, Discrepancy(kind, own or words, span), margin)


def without_words(source: str, text: str, words: Sequence[str], margin: float) -> Rival:
    """The rival whose text lacks `words`."""
    for word in map(re.escape, words):
        text = re.sub(rf"\b{word}['’]| ?\b{word}\b(?!['’])", "", text, count=1).lstrip()
    return Rival(source, text, Discrepancy(DiscrepancyKind.MADE_UP, " ".join(words)), margin)


def without_prefixes(source: str, text: str, language: str) -> Iterator[Rival]:
    """The rivals whose English source has the opposite of a word: `agree` for `disagree`."""
    for word in _PREFIXED.finditer(source) if language == "en" else ():
        if word[0].lower() not in text.lower() and is_known(word[1], language):
            yield with_edit(source, text, word.span(), word[1], NARROW)


def paraphrased(source: str, spans: Sequence[tuple[int, int]]) -> str:
    """`source` with `not agree` for a word such as `disagree` at one of `spans`."""
    return _PREFIXED.sub(lambda word: f"not {word[1]}" if word.span() in spans else word[0], source)


def is_hallucination(setup: Setup, text: str, score: float, tokens: int) -> Steps[bool]:
    """Whether `text`, with this `score`, is unsure and nearly as likely with no words in its source."""
    if tokens <= _FEW_TOKENS or score > _UNSURE * tokens:
        return False
    rival = (yield from scores_of(general(setup), ".", [text]))[text]
    return score - rival.model_score < _LEAST_GAIN * tokens


def amended(
    setup: Setup, source: str, text: str, variants: Mapping[str, float], evidence: Evidence
) -> Steps[str]:
    """The best of `variants` that the model prefers to `text` by that variant's margin, or else `text`."""
    known = evidence.model_scores
    scores = yield from scores_of(setup, source, (each for each in (text, *variants) if each not in known))
    known.update((each, found.model_score) for each, found in scores.items())
    return max((text, *variants), key=lambda each: known[each] - variants.get(each, 0))


def confirmed(
    setup: Setup, source: str, text: str, rivals: Sequence[Rival], evidence: Evidence
) -> Steps[list[Discrepancy]]:
    """The discrepancies of those `rivals` that the model prefers to `source` with `text`."""
    again = [
        each._replace(text=text, margin=SUSPECTED if each.margin < WIDE else each.margin)
        for each in evidence.confirmed.values()
        if each.source != source
    ]
    rivals = [
        each
        for each in {each[:2]: each for each in (*rivals, *again)}.values()
        if each.source and each.text and each.discrepancy not in evidence.cleared
    ]
    rivals = sorted(rivals, key=lambda each: each.margin)[:_MOST_RIVALS]
    if not rivals:
        return []
    judge, known = without_match(setup), {} if trusts_match(setup) else evidence.model_scores
    own = known.get(text)
    texts: dict[str, list[str]] = {source: [text]} if own is None else {}
    for each in rivals:
        texts.setdefault(each.source, []).append(each.text)
    scored = yield from together([scores_of(judge, *each) for each in texts.items()])
    scores, found = dict(zip(texts, scored, strict=True)), []
    own = known[text] = scores[source][text].model_score if own is None else own
    for each in rivals:
        lead = scores[each.source][each.text].model_score - own
        if lead > each.margin:
            found.append(each.discrepancy)
            evidence.confirmed[each.discrepancy] = each
        elif each.margin >= WIDE:
            evidence.cleared.add(each.discrepancy)
    return found
