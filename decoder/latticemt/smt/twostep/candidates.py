"""The forms that each word of the middle language can take, with their features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, int64, leaf
from latticemt.smt.hashing import Keys, find, mix
from latticemt.smt.index import ID_BITS, ID_MASK
from latticemt.smt.twostep import features as g
from latticemt.smt.twostep.cues import CUES, SourceContext, cues_at, forms_of
from latticemt.smt.twostep.inflections import Inflections
from latticemt.text.tokenizer import Kind

CAPITAL = 1 << 62
"""In a candidate's token: the form is written with a capital."""
MOST_FORMS = 256
"""Of a lemma; the most frequent come first."""
_KEPT, _TAGS = 12, 2
_SMOOTHING = 1.0
_NAME = int(Kind.NAME)
_PLAIN, _FIRST, _CAPITAL, _DEMANDED = range(4)


class Words(NamedTuple):
    """The distinct words of a sentence's middle language."""

    lexemes: Keys
    tags: Keys
    """Negative if unknown."""
    own: Keys
    """The id of the word itself, as a form."""
    capitals: Keys
    """1 where it is written with a capital, which its form must then have."""


class Candidates(NamedTuple):
    """The candidate forms of a sentence's middle words, as columns. The last one has no token."""

    starts: Keys
    """Those of word `n` are from `starts[n]` up to `starts[n + 1]`."""
    tokens: Keys
    """A form's id. A word that stands for itself has its number, from 1, above `ID_BITS`."""
    tags: Keys
    endings: Keys
    features: NDArray[np.float32]


@leaf
def _origin(model: Inflections, source: SourceContext, lemma: int) -> int:
    """The place of the source word that most likely gave `lemma`, or 0."""
    best, share = 0, 0.0
    for place in range(1, len(source.ids) - 1):
        found = model.lemma_links[find(model.lemma_links, mix(mix(0, source.ids[place]), lemma))]["first"]
        if found > share:
            best, share = place, found
    return best


@leaf
def _counts(model: Inflections, first: int, end: int, lexeme: int, tag: int) -> tuple[int, int, int]:
    """Of the entries from `first`: the sum of their counts, of those with `lexeme`, and with `tag` too."""
    total = own = exact = 0
    for entry in range(first, end):
        count, is_own = model.entry_counts[entry], model.entry_lexemes[entry] == lexeme
        total, own = total + count, own + count * is_own
        exact += count * (is_own and model.entry_middle_tags[entry] == tag)
    return total, own, exact


@leaf
def _offer(
    model: Inflections, entry: int, hint: int, features: NDArray[np.float32], out: Candidates, count: int
) -> int:
    """Add the entry's form, and the same with a capital if `hint` asks for one."""
    form = model.entry_forms[entry]
    for added in range(2):
        capital = added or model.form_capitals[form]
        if (added and (hint < _CAPITAL or model.form_capitals[form])) or (hint == _DEMANDED and not capital):
            continue
        out.tokens[count], out.tags[count] = form | CAPITAL * added, model.entry_tags[entry]
        out.endings[count], row = model.form_endings[form], out.features[count]
        for feature in range(g.COUNT):
            row[feature] = features[feature]
        row[g.CAPITAL_KEPT], row[g.CAPITAL_UNASKED] = capital and hint == _CAPITAL, capital and hint == _PLAIN
        row[g.CAPITAL_ADDED], count = added and hint == _CAPITAL, count + 1
    return count


@exact
def collect(model: Inflections, words: Words, source: SourceContext, backoff: bool) -> Candidates:
    """The candidate forms of `words`. `source` is one sentence, or has no words."""
    most = len(words.own) * _KEPT * _TAGS * 2 + 1
    out = Candidates(
        np.zeros(len(words.own) + 1, np.int64),
        np.zeros(most, np.int64),
        np.zeros(most, np.int64),
        np.zeros(most, np.int64),
        np.empty((most, g.COUNT), np.float32),
    )
    entries, chances, ranks = np.empty(MOST_FORMS + 1, np.int64), np.empty(MOST_FORMS), np.empty(MOST_FORMS)
    cues, row, count = np.empty(CUES, np.int64), np.zeros(g.COUNT, np.float32), int64(0)
    for word in range(len(words.own)):
        lexeme, tag, forms, hint = words.lexemes[word], words.tags[word], 0, int64(_PLAIN)
        total = exact = place = 0
        if lexeme >= 0:
            lemma = int64(model.lemmas[lexeme])
            first, end = int64(model.entry_starts[lemma]), int64(model.entry_starts[lemma + 1])
            total, _, exact = _counts(model, first, end, lexeme, tag)
            place = _origin(model, source, lemma)
            if place:
                cues_at(source, place, cues)
                hint = _FIRST if place == 1 else _CAPITAL if source.shapes[place] & 1 else _PLAIN
            hint = _DEMANDED if words.capitals[word] else hint
            forms = forms_of(model, lemma, cues[: CUES if place else 0], entries[:MOST_FORMS], chances)
            entries[forms] = end
        for at in range(forms):
            seen = _counts(model, entries[at], entries[at + 1], lexeme, tag)[2]
            ranks[at] = chances[at] + seen / (exact + _SMOOTHING) if seen or backoff else 0
        for _ in range(min(forms, _KEPT)):
            at = int(ranks[:forms].argmax())
            if not ranks[at]:
                break
            ranks[at], form = 0, model.entry_forms[entries[at]]
            tokens, own, seen = _counts(model, entries[at], entries[at + 1], lexeme, tag)
            key = mix(mix(0, model.form_endings[form]), tag)
            share = model.ending_tags[find(model.ending_tags, key)]["first"]
            row[g.WORDS], row[g.UNSEEN], row[g.OTHER_FORM] = 1, not seen, not own
            row[g.FORWARD] = np.log((seen + _SMOOTHING * tokens / total) / (exact + _SMOOTHING))
            row[g.BACKWARD] = np.log((seen + share + 0.01) / (model.form_counts[form] + 1.01))
            row[g.TAG_GIVEN_ENDING] = np.log(share + 0.01)
            row[g.GIVEN_SOURCE] = np.log(max(chances[at], 1e-9)) if len(source.ids) > 2 else 0
            offered = 0
            for entry in range(entries[at], entries[at + 1]):
                is_exact = model.entry_lexemes[entry] == lexeme and model.entry_middle_tags[entry] == tag
                if offered < _TAGS and (is_exact or not seen):
                    row[g.TAG_GIVEN_FORM] = np.log(model.entry_counts[entry] / (seen or tokens))
                    count, offered = _offer(model, entry, hint, row, out, count), offered + 1
        if count == out.starts[word]:
            own, is_known = words.own[word] & ID_MASK, words.own[word] < len(model.form_counts)
            out.tokens[count], out.features[count] = own | word + 1 << ID_BITS, 0
            out.tags[count] = model.form_tags[own] if is_known else _NAME
            out.endings[count] = model.form_endings[own] if is_known else _NAME
            out.features[count, g.WORDS], count = 1, count + 1
        out.starts[word + 1] = count
    out.features[count], size = 0, count + 1
    kept, tags, endings = out.tokens[:size].copy(), out.tags[:size].copy(), out.endings[:size].copy()
    return Candidates(out.starts, kept, tags, endings, out.features[:size].copy())
