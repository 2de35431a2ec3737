"""Narrowing a sentence's options to those that keep its tags around their words, and use its terms."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.glossaries.forms import Target, words_of
from latticemt.glossaries.matching import Occurrence
from latticemt.guarantees.needs import Needs
from latticemt.phrases import features as f
from latticemt.phrases.index import ID_MASK, LONGEST_PHRASE
from latticemt.phrases.options import Options, Sentence
from latticemt.phrases.pairs import PRIOR_WAYS
from latticemt.phrases.tokens import LEFT, MARK_SIGN, RIGHT, Kind, bare, kind_of, spell, tokenize

if TYPE_CHECKING:
    from latticemt.phrases.problem import Problem

_OFFERED = np.log(0.03)
"""The probability of a form of a term that the corpus does not give for it."""
_KNOWN_FORMS = 12

type _Mask = NDArray[np.bool_]


class _Added(NamedTuple):
    start: int
    end: int
    tokens: Sequence[int]
    is_copy: bool


@dataclass(frozen=True)
class Demands:
    needs: Needs
    terms: tuple[Occurrence, ...] = ()
    """Those of its terms whose other translations are left out."""
    is_strict: bool = False
    """Also keep the source's order, and leave out whatever could join a mark, or make one."""

    @cached_property
    def _zones(self) -> list[tuple[int, int]]:
        """Each pair of tags with its content, in tokens."""
        tags = [each for each in self.needs.marks if each.is_tag]
        if all(each.partner < 0 for each in tags):
            return []
        places = {start: place for place, start in enumerate(self.needs.starts)}
        pairs = ((each.start, self.needs.marks[each.partner].start) for each in tags if each.partner >= 0)
        return [(places[a], places[b] + 1) for a, b in pairs if a < b and a in places and b in places]

    @classmethod
    def in_turn(cls, needs: Needs, unused: Container[tuple[Target, ...]]) -> list[Demands]:
        """From the fewest to the most."""
        fewest, every = tuple(each for each in needs.terms if each.targets in unused), tuple(needs.terms)
        mild = [cls(needs, terms) for terms in dict.fromkeys((fewest, every)) if terms or needs.forbids]
        return [*mild, cls(needs, every, is_strict=True)]

    def sentence(self, sentence: Sentence) -> Sentence:
        locked = np.full(len(sentence.ids), self.is_strict or self.needs.forbids)
        for start, end, _ in self.terms:
            locked[start:end] = True
        for start, end in self._zones:
            locked[[start, end - 1]] = True
        zones = np.array(self._zones, np.int64).reshape(-1, 2)
        return sentence._replace(ordered=sentence.ordered | self.is_strict, locked=locked, zones=zones)

    def options(self, problem: Problem, sentence: Sentence, options: Options) -> Options:
        if not sentence.locked.any():
            return options

        @cache
        def words_at(option: int) -> list[str]:
            return words_of(bare(spell(problem.plain_phrase(options.tokens[option]))))

        kept = self._keeping_terms(options, self._keeping_tags_apart(options), words_at)
        if self.needs.forbids or self.is_strict:
            for option in np.flatnonzero(kept).tolist():
                kept[option] = not self.needs.forbidden(words_at(option)) and not (
                    self.is_strict and self._is_risky(problem, options, option)
                )
        left = Options._make(np.asarray(each)[kept] for each in options)
        return _with(left, list(self._lacking(problem, sentence, left)))

    def _keeping_tags_apart(self, options: Options) -> _Mask:
        """A paired tag is an option of its own."""
        (starts, ends), kept = options.spans.T, np.ones(len(options.spans), np.bool_)
        is_single = (ends - starts == 1) & (options.tokens[:, 1] == 0)
        for place in (each for start, end in self._zones for each in (start, end - 1)):
            kept &= ~((starts <= place) & (place < ends)) | is_single
        return kept

    def _keeping_terms(self, options: Options, kept: _Mask, words_at: Callable[[int], list[str]]) -> _Mask:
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

    def _lacking(self, problem: Problem, sentence: Sentence, options: Options) -> Iterator[_Added]:
        """A copy of each word that has no option left, and the forms of terms that are not on offer."""
        (starts, ends), is_served = options.spans.T, np.zeros(len(sentence.ids), np.bool_)
        is_served[starts[ends - starts == 1]] = True
        for start, end, _ in self.terms:
            is_served[start:end] = True
        for place in np.flatnonzero(~is_served).tolist():
            yield _Added(place, place + 1, [sentence.copies[place, 0]], True)
        for term in self.terms:
            rows = options.tokens[(starts == term.start) & (ends == term.end)].tolist()
            there = {tuple(filter(None, row)) for row in rows}
            for form in dict.fromkeys(self._forms(problem, term)):
                if form not in there:
                    yield _Added(term.start, term.end, form, False)

    def _is_risky(self, problem: Problem, options: Options, option: int) -> bool:
        (start, end), tokens = options.spans[option], options.tokens[option]
        source, phrase = problem.tokens[start:end], problem.plain_phrase(tokens)
        text = "".join((*source, *phrase))
        if MARK_SIGN.search(text) or set(text) & set(self.needs.rules.syntax):
            return len(source) > 1 or phrase != source
        return (phrase[0][0] == LEFT) != (source[0][0] == LEFT) or (phrase[-1][-1] == RIGHT) != (
            source[-1][-1] == RIGHT
        )

    def _forms(self, problem: Problem, term: Occurrence) -> Iterator[tuple[int, ...]]:
        is_joined = problem.tokens[term.start][0] == LEFT and bare(problem.tokens[term.start])[0] == "-"
        for target in term.targets:
            forms = [tokenize(each) for each in target.inflections]
            forms = [
                each if len(each) <= LONGEST_PHRASE else ["".join(spell(each).strip())] for each in forms
            ]
            if is_joined and not self.is_strict:
                forms += [[f"{LEFT}-{each[0]}", *each[1:]] for each in forms if kind_of(each[0]) == Kind.WORD]
            yield from (tuple(map(problem.number, each)) for each in forms if each)
            yield from ((each,) for each in ([] if self.is_strict else _known_forms(problem, target)))


def _known_forms(problem: Problem, target: Target) -> list[int]:
    """The inflections that the domain has seen. A compound would bring a meaning that the source lacks."""
    if target.is_exact or len(target.words) > 1:
        return []
    listed, known = (
        target.term.target,
        problem.known_words(target.words[0].stems, target.term.target[0].isupper()),
    )
    return [number for word, number in known if len(word) <= len(listed) + 3 and target.places([word])][
        :_KNOWN_FORMS
    ]


def _with(options: Options, added: Sequence[_Added]) -> Options:
    spans = np.array([each[:2] for each in added], np.int32).reshape(-1, 2)
    tokens, features = (
        np.zeros((len(added), LONGEST_PHRASE), np.int64),
        np.zeros((len(added), f.COUNT), np.float32),
    )
    for row, (*_, own, is_copy) in enumerate(added):
        tokens[row, : len(own)] = own
        features[row, [f.WORDS, f.PHRASES, f.COPIED]] = len(own), 1, is_copy and own[0] <= ID_MASK
        features[row, [f.FORWARD, f.BACKWARD, f.LEXICAL_FORWARD, f.LEXICAL_BACKWARD]] = _OFFERED
    ways = np.tile(np.log(PRIOR_WAYS), (len(added), 2)).astype(np.float32)
    pairs: Iterable[Any] = zip(options, (spans, tokens, features, ways), strict=True)
    joined = [np.concatenate(pair) for pair in pairs]
    order = np.lexsort((joined[0][:, 1], joined[0][:, 0]))
    return Options(*(each[order] for each in joined))
