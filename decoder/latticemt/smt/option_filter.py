"""Narrowing a sentence's options to those that keep its tags around their words, and use its terms."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from latticemt.constraints.sentence import SentenceConstraints
from latticemt.constraints.terms.forms import Alternatives, TermTarget, words_of
from latticemt.constraints.terms.matching import Occurrence
from latticemt.smt import features as f
from latticemt.smt.counterparts import word_stem
from latticemt.smt.index import ID_MASK, LONGEST_PHRASE
from latticemt.smt.options import PhraseOptions, SentenceArrays
from latticemt.smt.pairs import PRIOR_ORIENTATIONS
from latticemt.text.codes import CODE_SIGN
from latticemt.text.tokenizer import LEFT, RIGHT, Kind, bare, kind_of, spell, tokenize

if TYPE_CHECKING:
    from latticemt.smt.sentence import SmtSentence

_OFFERED = np.log(0.03)
"""The probability of a form of a term that the corpus does not give for it."""
_KNOWN_FORMS = 12

type _Mask = NDArray[np.bool_]


class _Added(NamedTuple):
    """An option that the corpus does not give."""

    start: int
    end: int
    tokens: Sequence[int]
    is_copy: bool


class Repair(NamedTuple):
    """What a translation got wrong, for the next search to avoid."""

    places: tuple[int, ...]
    """The source's words that it lost."""
    made_up: tuple[str, ...]
    only_drafted: bool
    """Whether only the draft may translate those words."""


@dataclass(frozen=True)
class OptionFilter:
    """A filter on a sentence's translation options, so that every path meets its constraints."""

    constraints: SentenceConstraints
    terms: tuple[Occurrence, ...] = ()
    """Those of its terms whose other translations are left out."""
    is_strict: bool = False
    """Also keep the source's order, and leave out whatever could join a mark, or make one."""
    repair: Repair | None = None

    @cached_property
    def _zones(self) -> list[tuple[int, int]]:
        """Each pair of tags with its content, in tokens."""
        tags = [each for each in self.constraints.codes if each.is_tag]
        if all(each.partner < 0 for each in tags):
            return []
        places = {start: place for place, start in enumerate(self.constraints.starts)}
        pairs = (
            (each.start, self.constraints.codes[each.partner].start) for each in tags if each.partner >= 0
        )
        return [(places[a], places[b] + 1) for a, b in pairs if a < b and a in places and b in places]

    @classmethod
    def narrowing(cls, constraints: SentenceConstraints, unused: Container[Alternatives]) -> dict[str, Self]:
        """Ever narrower filters by name, for a sentence whose first translation lacks the terms `unused`."""
        every = tuple(constraints.terms)
        missing, filters = tuple(each for each in every if each.targets in unused), {}
        if missing or constraints.forbids:
            filters["missing terms"] = cls(constraints, missing)
        if every != missing:
            filters["all terms"] = cls(constraints, every)
        return filters | {"source order": cls(constraints, every, is_strict=True)}

    def arrays(self, arrays: SentenceArrays) -> SentenceArrays:
        locked = np.full(len(arrays.ids), self.is_strict or self.constraints.forbids or bool(self.repair))
        for start, end, _ in self.terms:
            locked[start:end] = True
        for start, end in self._zones:
            locked[[start, end - 1]] = True
        zones = np.array(self._zones, np.int64).reshape(-1, 2)
        return arrays._replace(ordered=arrays.ordered | self.is_strict, locked=locked, zones=zones)

    def options(self, sentence: SmtSentence, arrays: SentenceArrays, options: PhraseOptions) -> PhraseOptions:
        if not arrays.locked.any():
            return options

        @cache
        def words_at(option: int) -> list[str]:
            return words_of(bare(spell(sentence.plain_phrase(options.tokens[option]))))

        kept = self._keeping_terms(options, self._keeping_tags_apart(options), words_at)
        if self.constraints.forbids or self.is_strict:
            for option in np.flatnonzero(kept).tolist():
                kept[option] = not self.constraints.forbidden(words_at(option)) and not (
                    self.is_strict and self._is_risky(sentence, options, option)
                )
        left = options.only(kept & self._repaired(sentence, options))
        return _with(left, list(self._lacking(sentence, arrays, left)))

    def _repaired(self, sentence: SmtSentence, options: PhraseOptions) -> _Mask:
        """An option for a lost word has a counterpart for it, or is the draft's. None has a made-up word."""
        if not self.repair:
            return np.ones(len(options.spans), np.bool_)
        (starts, ends), stems = options.spans.T, sentence.option_stems(options)
        is_drafted, counterparts = options.features[:, f.IN_DRAFT] > 0, sentence.system.counterparts
        kept = ~np.isin(stems, list(map(word_stem, self.repair.made_up))).any(1) | is_drafted
        for place in self.repair.places:
            # A draft may have a translation that the memory lacks, unless the memory is sure of the word.
            word = sentence.stems[place : place + 1]
            is_sure = word[0] in counterparts.sure_sources and not self.repair.only_drafted
            for option in np.flatnonzero(
                (starts <= place) & (place < ends) & (is_sure | ~is_drafted)
            ).tolist():
                own = set(stems[option].tolist())
                is_lost = counterparts.unexpressed(word, own) or counterparts.half_expressed(word, own)
                kept[option] &= not (is_lost or self.repair.only_drafted)
        return kept

    def _keeping_tags_apart(self, options: PhraseOptions) -> _Mask:
        """A paired tag is an option of its own."""
        (starts, ends), kept = options.spans.T, np.ones(len(options.spans), np.bool_)
        is_single = (ends - starts == 1) & (options.tokens[:, 1] == 0)
        for place in (each for start, end in self._zones for each in (start, end - 1)):
            kept &= ~((starts <= place) & (place < ends)) | is_single
        return kept

    def _keeping_terms(
        self, options: PhraseOptions, kept: _Mask, words_at: Callable[[int], list[str]]
    ) -> _Mask:
        """An option that touches a term has all of it, and a listed target as often as its source asks."""
        starts, ends = options.spans.T
        for start, end, targets in self.terms:
            touching = kept & (starts < end) & (start < ends)
            kept = kept & ~touching
            whole = touching & (starts <= start) & (end <= ends) & (not self.is_strict)
            for option in np.flatnonzero(whole).tolist():
                count = sum(
                    each.targets == targets and starts[option] <= each.start < ends[option]
                    for each in self.terms
                )
                kept[option] = sum(len(each.places(words_at(option))) for each in targets) >= count
        return kept

    def _lacking(
        self, sentence: SmtSentence, arrays: SentenceArrays, options: PhraseOptions
    ) -> Iterator[_Added]:
        """A copy of each word that has no option left, and the forms of terms that are not on offer."""
        (starts, ends), is_served = options.spans.T, np.zeros(len(arrays.ids), np.bool_)
        is_served[starts[ends - starts == 1]] = True
        for start, end, _ in self.terms:
            is_served[start:end] = True
        for place in np.flatnonzero(~is_served).tolist():
            yield _Added(place, place + 1, [arrays.copies[place, 0]], True)
        for term in self.terms:
            own = (starts == term.start) & (ends == term.end)
            there, drafted = (
                {tuple(filter(None, row)) for row in options.tokens[each].tolist()}
                for each in (own, own & (options.features[:, f.IN_DRAFT] > 0))
            )
            forms = list(dict.fromkeys(self._forms(sentence, term)))
            # If the model has chosen the likeliest form itself, another could only change the number.
            for form in forms if drafted.isdisjoint(forms[:1]) else ():
                if form not in there:
                    yield _Added(term.start, term.end, form, False)

    def _is_risky(self, sentence: SmtSentence, options: PhraseOptions, option: int) -> bool:
        (start, end), tokens = options.spans[option], options.tokens[option]
        source, phrase = sentence.tokens[start:end], sentence.plain_phrase(tokens)
        text = "".join((*source, *phrase))
        if CODE_SIGN.search(text) or set(text) & set(self.constraints.rules.syntax):
            return len(source) > 1 or phrase != source
        return (phrase[0][0] == LEFT) != (source[0][0] == LEFT) or (phrase[-1][-1] == RIGHT) != (
            source[-1][-1] == RIGHT
        )

    def _forms(self, sentence: SmtSentence, term: Occurrence) -> Iterator[tuple[int, ...]]:
        is_joined = sentence.tokens[term.start][0] == LEFT and bare(sentence.tokens[term.start])[0] == "-"
        span = self.constraints.span_of(term.start, term.end)
        for target in term.targets:
            fitting = target.forms_at(self.constraints.text, *span)
            forms = [tokenize(each) for each in fitting]
            forms = [
                each if len(each) <= LONGEST_PHRASE else ["".join(spell(each).strip())] for each in forms
            ]
            if is_joined and not self.is_strict:
                forms += [[f"{LEFT}-{each[0]}", *each[1:]] for each in forms if kind_of(each[0]) == Kind.WORD]
            yield from (tuple(map(sentence.number, each)) for each in forms if each)
            if not self.is_strict:
                yield from ((each,) for each in _known_forms(sentence, target, fitting))


def _known_forms(sentence: SmtSentence, target: TermTarget, fitting: Sequence[str]) -> list[int]:
    """The inflections that the domain has seen. A compound would bring a meaning that the source lacks."""
    if target.is_exact or len(target.words) > 1:
        return []
    listed, unfit = target.term.target, set(target.inflections).difference(fitting)
    known = sentence.known_words(target.words[0].stems, listed[0].isupper())
    return [
        number
        for word, number in known
        if len(word) <= len(listed) + 3 and word not in unfit and target.places([word])
    ][:_KNOWN_FORMS]


def _with(options: PhraseOptions, added: Sequence[_Added]) -> PhraseOptions:
    spans = np.array([each[:2] for each in added], np.int32).reshape(-1, 2)
    tokens = np.zeros((len(added), LONGEST_PHRASE), np.int64)
    features = np.zeros((len(added), f.COUNT), np.float32)
    for row, (*_, own, is_copy) in enumerate(added):
        tokens[row, : len(own)] = own
        features[row, [f.WORDS, f.PHRASES, f.COPIED]] = len(own), 1, is_copy and own[0] <= ID_MASK
        features[row, [f.FORWARD, f.BACKWARD, f.LEXICAL_FORWARD, f.LEXICAL_BACKWARD]] = _OFFERED
    orientations = np.tile(np.log(PRIOR_ORIENTATIONS), (len(added), 2)).astype(np.float32)
    pairs: Iterable[Any] = zip(options, (spans, tokens, features, orientations), strict=True)
    joined = [np.concatenate(pair) for pair in pairs]
    order = np.lexsort((joined[0][:, 1], joined[0][:, 0]))
    return PhraseOptions(*(each[order] for each in joined))
