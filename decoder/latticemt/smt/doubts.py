"""What a domain's memory finds doubtful in a finished text. The model then says whether it is wrong."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from latticemt.jit import leaf
from latticemt.smt.counterparts import stems_within, word_stem
from latticemt.smt.hashing import Ids, Table, find, mix
from latticemt.smt.model import SmtModel
from latticemt.smt.sentence import SmtSentence
from latticemt.text.tokenizer import FIRST_WORD, bare, spell, tokenize

_MATCHES, _CLOSE = 3, 0.5
_LONGEST_EDIT = 2
_FAR_LESS = 0.2
_LAST_WORD = regex.compile(r"(?r)(?<![^ ])([^ .!?:]+)[.!?:]*$")


class Edit(NamedTuple):
    """A change to the source, which the text may translate in its place."""

    start: int
    end: int
    """In tokens."""
    words: str
    kept: tuple[str, ...]
    """The text's words that seem to translate `words`."""
    is_suspected: bool
    """Whether the text only copies the match's, though one of the two sources has a sure word more."""


class _Match(NamedTuple):
    """A close match."""

    start: int
    """Its place in the corpus."""
    ids: list[int]
    words: list[str]
    stems: list[int]
    target_stems: set[int]


@leaf
def _chance(lexicon: Table, sources: Ids, target: int) -> float:
    """The most that one of `sources` accounts for the tokens of `target`."""
    best = 0.0
    for source in sources:
        best = max(best, lexicon[find(lexicon, mix(mix(0, source), target))]["second"])
    return best


def _are_akin(first: str, second: str) -> bool:
    """Whether one word is the other with an affix, which often makes its opposite: `invalid`, `without`."""
    shorter, longer = sorted((first.lower(), second.lower()), key=len)
    return len(shorter) > 2 and longer.isalpha() and shorter in longer


class Doubts:
    """The doubts about one translation of a sentence."""

    def __init__(self, sentence: SmtSentence, text: str) -> None:
        self._sentence, self._counterparts, self._tokens = (
            sentence,
            sentence.system.counterparts,
            tokenize(text),
        )
        self._text = text
        self._words = {word_stem(each): bare(each) for each in self._tokens}

    def lost(self, draft: str) -> list[int]:
        """The places of the source's words that seem to have no counterpart, the surest first.

        One as in `draft` counts. So does a spare word, for the memory cannot know every synonym.
        """
        places, stems = self._lacking(self._counterparts.unexpressed), self._sentence.stems
        sure = list(filter(self._is_sure, places))
        places = [] if self._text == draft else places
        others = [at for at in places if at not in sure and not self._is_as_drafted(at, draft)]
        if others:
            explaining = set(stems).difference(stems[at] for at in others)
            undrafted = self._words.keys() - set(map(word_stem, tokenize(draft)))
            others = [] if self._counterparts.has_spare(explaining, undrafted) else others
        return sure + others

    def half_lost(self, draft: str) -> list[int]:
        """The places of the words that seem to keep one of the two things that they say: `kann` for `cannot`.

        Leaving such a word out would show the model nothing, so its `draft` is the second opinion.
        """
        places = self._lacking(self._counterparts.half_expressed)
        if not places or not draft:
            return places
        likewise = self._counterparts.half_expressed(self._sentence.stems, stems_within(tokenize(draft)))
        return [
            at
            for at in places
            if self._is_sure(at) or not (at in likewise and self._is_as_drafted(at, draft))
        ]

    def made_up(self, draft: str) -> list[str]:
        """The text's words that seem to have no cause, and are not in `draft`."""
        uncaused = self._counterparts.uncaused(set(self._sentence.stems), self._words)
        uncaused -= set(map(word_stem, tokenize(draft))) if uncaused and draft else set()
        return [self._words[each] for each in sorted(uncaused) if not self._is_usually_added(each)]

    def completions(self, draft: str) -> Iterator[str]:
        """The text with the last word or two of `draft` at its end, if it seems to have nothing for them.

        A decoder that cannot move a verb so far drops it, or its particle.
        """
        ending, own, tokens = _LAST_WORD.search(draft), _LAST_WORD.search(self._text), tokenize(draft)
        if not (ending and own and ending[1].islower()) or word_stem(ending[1]) in self._words:
            return
        place = max((at for at, each in enumerate(tokens) if bare(each) == ending[1]), default=-1)
        source, target = self._sentence.aligned(draft)
        if place < 0 or not len(source.ids):
            return
        stems = self._sentence.stems[target.first[place + 1] - 1 : max(0, target.last[place + 1])]
        undrafted = self._words.keys() - set(map(word_stem, tokens))
        is_replaced = self._counterparts.are_linked(stems, undrafted).any()
        if is_replaced or (own[1].islower() and word_stem(own[1]) in undrafted):
            return
        last_two = draft[: ending.end(1)].split()[-2:]
        for words in (last_two[-1:], last_two)[
            : 1 + (last_two[0].islower() and last_two[0] not in self._words.values())
        ]:
            yield " ".join((self._text[: own.end(1)], *words)) + self._text[own.end(1) :]

    def is_inserted(self, place: int) -> bool:
        """Whether the closest match lacks the word at `place`, and has the two around it side by side."""
        ids = self._sentence.ids.tolist()
        around = tuple(ids[max(0, place - 1) : place + 2 : 2])
        return any(
            around in pairwise(match.ids) and ids[place] not in match.ids for match in self._matches[:1]
        )

    def _is_sure(self, place: int) -> bool:
        """Whether the memory has the word so often that nothing excuses its loss."""
        return self._sentence.stems[place] in self._counterparts.sure_sources

    def _lacking(self, test: Callable[[Sequence[int], set[int]], list[int]]) -> list[int]:
        """The places that `test` finds, unless the closest match has the same words and does without too."""
        stems, ids = self._sentence.stems, [None, *self._sentence.ids.tolist(), None]
        places = test(stems, set(self._words)) and test(stems, stems_within(self._tokens))
        for match in self._matches[:1] if places else ():
            theirs, likewise = [None, *match.ids, None], test(stems, match.target_stems)
            runs = [theirs[at : at + 3] for at in range(len(match.ids))]
            places = [
                at for at in places if self._is_sure(at) or not (at in likewise and ids[at : at + 3] in runs)
            ]
        return places

    @cached_property
    def _matches(self) -> list[_Match]:
        sentence, system, found = self._sentence, self._sentence.system, []
        index, (forms, translations) = system.index, system.translations()
        for match in sentence.matches[sentence.match_scores >= _CLOSE][:_MATCHES].tolist():
            start, end = index.starts[match : match + 2].tolist()
            ids = index.source[start : end - 1].tolist()
            words = [system.plain_source(system.source_words.words[each]) for each in ids]
            stored = translations[index.source_first[start - 1] + 1 : index.source_first[end - 1]].tolist()
            found.append(
                _Match(
                    start,
                    ids,
                    words,
                    list(map(word_stem, words)),
                    {word_stem(forms[each]) for each in stored},
                )
            )
        return found

    def _is_usually_added(self, stem: int) -> bool:
        """Whether a close match's translation has the word with no cause either."""
        return any(
            stem in match.target_stems and self._counterparts.uncaused(set(match.stems), [stem])
            for match in self._matches
        )

    def _is_as_drafted(self, place: int, draft: str) -> bool:
        """Whether the text has the words that `draft` has for the source's word at `place`."""
        source, _ = self._sentence.aligned(draft)
        own = tokenize(draft)[source.first[place + 1] - 1 : source.last[place + 1]] if len(source.ids) else []
        return bool(own) and self._words.keys() >= set(map(word_stem, own))

    def edits(self, draft: str, lost: Sequence[int] = ()) -> Iterator[Edit]:
        """The differences from close matches that the text does not seem to show. `draft` does show them.

        For a word at one of the places `lost`, the match's word in its stead is a sharper rival than none.
        """
        sentence, drafted = self._sentence, set(map(bare, tokenize(draft))) if self._matches else set()
        for match in self._matches:
            steps = SequenceMatcher(None, sentence.ids.tolist(), match.ids, False).get_opcodes()
            for kind, first, last, low, high in steps:
                is_of_words = min(match.ids[low:high], default=FIRST_WORD) >= FIRST_WORD
                if kind == "equal" or max(last - first, high - low) > _LONGEST_EDIT or not is_of_words:
                    continue
                differs = {-1, *match.stems[low:high]} != {-1, *sentence.stems[first:last]}
                is_copy = differs and match.target_stems | {-1} == self._words.keys() | {-1}
                kept = tuple(
                    word for at in range(low, high) for word in self._kept(match, at) if word not in drafted
                )
                words = bare(spell(match.words[low:high])).strip() if high > low else ""
                is_doubtful = kind == "replace" and (
                    any(first <= at < last for at in lost)
                    or (differs and _are_akin(words, " ".join(sentence.tokens[first:last])))
                )
                if is_copy or kept or is_doubtful:
                    extra = {*match.stems[low:high], *sentence.stems[first:last]} if kind != "replace" else ()
                    is_sure = any(each in self._counterparts.sure_sources for each in extra)
                    yield Edit(first, last, words, kept, is_copy and is_sure)

    def _kept(self, match: _Match, at: int) -> Iterator[str]:
        """The text's words that translate the word `at` of `match`, and none of the sentence's."""
        sentence, stem, place = self._sentence, match.stems[at], match.start + at
        if stem < 0 or stem in sentence.stems or self._counterparts.is_grammar(stem):
            return
        index, (forms, translations) = sentence.system.linked_index, sentence.system.translations()
        is_sure = stem in self._counterparts.sure_sources
        if is_sure:
            effects = self._counterparts.effects_of([stem]) & match.target_stems & self._words.keys()
            yield from (self._words[each] for each in effects - self._counterparts.effects_of(sentence.stems))
        for link in range(index.source_first[place], index.source_last[place] + 1):
            form, target = bare(forms[translations[link]]), index.target.item(link)
            if word_stem(form) >= 0 and self._words.get(word_stem(form)) == form:
                theirs = _chance(index.lexicon, index.source[place : place + 1].copy(), target)
                if _chance(index.lexicon, sentence.ids, target) < (1 if is_sure else _FAR_LESS) * theirs:
                    yield form


def warm_doubts(system: SmtModel) -> None:
    """Compile the kernels that only some sentences need."""
    system.counterparts.unexpressed([1], set())
    system.counterparts.has_spare(set(), set())
    _chance(system.index.lexicon, np.zeros(1, np.int32), 0)
