"""The features of a finished translation: some of each word, and some of the whole.

None needs a row of the model, or a score that `text_only` leaves out. What does not apply is 0.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.domains.calibration import support
from latticemt.domains.calibration.consensus import with_paths, with_text
from latticemt.lattice.arrays import Acceptor
from latticemt.smt.corpus import stem_of
from latticemt.text.tokenizer import FIRST_WORD, MARKS, Kind, kind_of, tokenize

if TYPE_CHECKING:
    from latticemt.smt.sentence import SmtSentence

type Floats = NDArray[np.float64]

OF_WORDS = (
    *("is_copied", "is_sign", "is_capital", "log_word_length", "in_source", "in_draft"),
    *("in_likely_paths", "in_likeliest_paths", "model_doubt", "model_doubt_by_piece", "is_unscored"),
    *support.NAMES,
)
OF_TEXT = (
    *("log_length", "length_ratio", "odd_length", "has_warnings", "has_model", "has_draft"),
    *("mean_model_score", "log_model_cost", "has_lattice", "paths_chrf", "likeliest_paths_chrf", "log_arcs"),
    *("lattice_score", "match", "mean_match", "known_words", "known_pairs", "source_covered"),
    *("match_chrf", "mean_match_chrf"),
)
_SHARPNESS = 2.0, 6.0
_MATCHES = 4
_USUAL_RATIO, _LEAST_MEAN = 0.15, -3.0
_UNSEEN = re.compile(f"[\\0- {MARKS}]")


class Observation(NamedTuple):
    """A finished translation, with all that is known of how it came about."""

    source: str
    text: str
    has_model: bool = True
    has_warnings: bool = False
    draft: str = ""
    token_scores: Sequence[tuple[str, float]] = ()
    """Of the draft, or of the text if the model wrote it alone."""
    lattice: Acceptor | None = None
    scale: float = 1.0
    """Of the lattice's scores, where a tuned decoder's have 1."""
    sentence: SmtSentence | None = None


class Features(NamedTuple):
    """The values of `OF_WORDS` for each word of a text, and of `OF_TEXT`."""

    words: list[str]
    of_words: Floats
    of_text: Floats

    @property
    def lengths(self) -> Floats:
        return np.array(list(map(len, self.words)), np.float64)


def by_word(words: Sequence[str], characters: Sequence[Floats]) -> Floats:
    """For each of some rows with a value for each character of `words`, the mean of each word."""
    lengths = np.array(list(map(len, words)))
    means: Floats = np.add.reduceat(characters, lengths.cumsum() - lengths, axis=1) / lengths
    return means


def _doubts(words: Sequence[str], scores: Sequence[tuple[str, float]]) -> Iterator[tuple[float, float, bool]]:
    """For each word, the model's chance of another; the mean of that over its pieces; or that it has none."""
    pieces = [piece.strip() for piece, _ in scores]
    written, ends, place = "".join(pieces), list(accumulate(map(len, pieces))), 0
    for word in words:
        start = written.find(word, place)
        if start < 0 and (start := written.find(word)) < 0:
            yield 0.0, 0.0, True
            continue
        place = start + len(word)
        first = bisect_right(ends, start)
        first -= first > 0 and not pieces[first - 1]  # a space that is a piece of its own
        own = (score for _, score in scores[first : bisect_left(ends, place) + 1])
        chances = list(map(math.exp, accumulate(own)))
        yield 1 - chances[-1], 1 - sum(chances) / len(chances), False


def _stored_text(sentence: SmtSentence, match: int) -> str:
    """A close match's translation, without what it copies."""
    system, places = sentence.system, sentence.system.target_places(match)
    ids = system.index.target[places.start : places.stop].tolist()
    words = (system.plain_word(system.target_words.words[each]) for each in ids if each >= FIRST_WORD)
    return _UNSEEN.sub("", "".join(words))


def _from_domain(sentence: SmtSentence, tokens: list[str], text: str) -> tuple[Floats, list[float]]:
    ids = np.array([0, *sentence.target_ids(tokens), 0], np.int32)
    stems = [np.array(list(map(stem_of, side)), np.int64) for side in (sentence.tokens, tokens)]
    rows, covered = support.support_of(
        sentence.system.index, sentence.matches, sentence.match_scores, sentence.ids, stems[0], ids, stems[1]
    )
    lengths, (words, pairs) = list(map(len, sentence.tokens)), (sentence.counts[:, :2] > 0).sum(0).tolist()
    scores, matches = sentence.match_scores[:_MATCHES].tolist(), sentence.matches[:_MATCHES].tolist()
    chrfs = [with_text(text, _stored_text(sentence, each)).chrf for each in matches] or [0.0]
    known = words / len(lengths), (pairs + 0.5) / len(lengths), float(covered @ lengths) / sum(lengths)
    return rows, [max(scores, default=0), sum(scores) / _MATCHES, *known, chrfs[0], sum(chrfs) / len(chrfs)]


def features_of(seen: Observation) -> Features:
    found = [(token, word) for token in tokenize(seen.text) if (word := _UNSEEN.sub("", token))]
    tokens, words = map(list, zip(*found or [("?", "?")], strict=True))
    text, size = "".join(words), len(seen.source.split()) + 1
    agreements = [with_text(text, seen.source), with_text(text, seen.draft)]
    of_lattice = [0.0] * 5
    if lattice := seen.lattice:
        agreements += (with_paths(text, lattice, each / seen.scale) for each in _SHARPNESS)
        chrfs = (-math.log(1.02 - each.chrf) for each in agreements[2:])
        # Only a domain's scores can be compared from one lattice to another.
        score = lattice.best_score / seen.scale / len(seen.sentence.ids) if seen.sentence else 0.0
        of_lattice = [1.0, *chrfs, min(math.log1p(lattice.arc_count / size), 6.0), min(max(score, -3.0), 3.0)]
    rows, of_domain = np.zeros((len(words), len(OF_WORDS))), [0.0] * 7
    rows[:, :4] = [
        (kind < FIRST_WORD, kind == Kind.PUNCTUATION, word[0].isupper(), math.log(min(len(word), 30)))
        for word, kind in zip(words, map(kind_of, tokens), strict=True)
    ]
    rows[:, 4 : 4 + len(agreements)] = by_word(words, [each.characters for each in agreements]).T
    rows[:, 8:11] = list(_doubts(words, seen.token_scores)) if seen.token_scores else (0, 0, 1)
    if seen.sentence:
        rows[:, 11:], of_domain = _from_domain(seen.sentence, tokens, text)
    ratio = min(max(math.log((len(seen.text) + 5) / (len(seen.source) + 5)), -1.0), 1.0)
    score = min(0.0, sum(each for _, each in seen.token_scores))
    whole = [math.log(min(len(text), 500)), ratio, abs(ratio - _USUAL_RATIO)]
    whole += seen.has_warnings, seen.has_model, bool(seen.draft)
    whole += max(score / max(1, len(seen.token_scores)), _LEAST_MEAN), min(math.log1p(-score), 5.0)
    return Features(words, rows, np.array(whole + of_lattice + of_domain))
