"""The terms that corrections have changed.

One correction cannot outweigh, by its counts, the thousand pairs that have the old term. So a word is looked
up in the newest corrections: if these lack its usual translation, and have another that nothing else in their
source accounts for, that one is its term. This is read from the index, and so needs no storing or forgetting.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from latticemt.domains.usage import SAMPLE, SHORTEST, Usage, has_core
from latticemt.formats.glossaries.terms import Term
from latticemt.smt.counterparts import stems_within, word_stem
from latticemt.smt.hashing import Ids
from latticemt.smt.matches import closest
from latticemt.smt.model import SmtModel
from latticemt.text.lemmas import lemma_of
from latticemt.text.tokenizer import LEFT, bare

_SETTLED = 0.6
"""A word has a usual translation if one has this share."""
_UNCLEAR = 3
"""So many corrections that show no translation of a word are passed over."""
_COMMON, _FREQUENT = 0.008, 5
"""A target word in small letters that is in this share of the sentences, and so often, is one of grammar."""
_VOTES = 2
_MOST_SPARE = 2
"""A correction with more words that nothing accounts for is a free translation. Unless a capital marks the
term among them, as it does a German noun, there may be none."""
_LARGE, _LEAST_USES = 1000, 3
"""A memory with fewer sentences has doubtful links, as have under ten times as many corrections. There, only
a word that `train` was given so often can change its translation, and only to one that no other word has."""
_CACHED = 1 << 16


class ChangedTerm(NamedTuple):
    """A term, and the cores of the translations that it replaces."""

    term: Term
    replaced: tuple[str, ...] = ()

    def is_missed_in(self, text: str) -> bool:
        """Whether `text` has an old translation. A new word has none, so that any text may miss its term."""
        return not self.replaced or any(each in text.lower() for each in self.replaced)


class ChangedTerms:
    """The changed terms of one state of a domain, found as sentences ask for them."""

    def __init__(self, system: SmtModel, languages: tuple[str, str]) -> None:
        self._system, self._index, self._languages = system, system.index, languages
        self._usage, self._first = Usage(system, languages), system.index.starts.item(system.first_correction)
        self._is_large = system.first_correction >= _LARGE or system.size >= 10 * _LARGE
        self._found: dict[str, ChangedTerm | None] = {}

    def in_sentence(self, tokens: Sequence[str]) -> list[ChangedTerm]:
        if len(self._found) > _CACHED:
            self._found = {}
        words, found = [bare(each).removeprefix("-").lower() for each in tokens], self._found
        for word in words:
            if word not in found:
                found[word] = self._term_of(word) if len(word) >= SHORTEST and word.isalpha() else None
        return list(dict.fromkeys(filter(None, map(found.__getitem__, words))))

    def _term_of(self, word: str) -> ChangedTerm | None:
        usage, places = self._usage, self._usage.places(word)
        for place in places[places >= self._first][::-1][:_UNCLEAR].tolist():
            sentence = self._index.sentences.item(place)
            older = places[places < self._index.starts[sentence]]
            if not len(older):
                term = self._term_at(place, None) if self._is_large else None
                is_own = term and self._system.frequency(term.target) < _FREQUENT
                return ChangedTerm(term) if term and is_own and term.target.lower() != term.source else None
            # The stored memory says what was usual, so that repeating a correction does not undo it.
            stored = older[older < self._first]
            if not self._is_large and len(stored) < _LEAST_USES:
                break
            words = usage.translations(stored if len(stored) else older)
            counts = usage.counted(words)
            usual = max(counts, key=counts.__getitem__, default="")
            kept = sum(has_core(each, usual) for each in usage.cores(sentence))
            times = np.count_nonzero(self._index.sentences[places[len(older) :]] == sentence)
            if counts[usual] < _SETTLED * len(words) or len(usual) < SHORTEST or kept >= times:
                break
            is_capital = 2 * sum(each[:1].isupper() for each in words) > sum(map(bool, words))
            if term := self._term_at(place, is_capital):
                new = usage.core(term.target.rpartition(" ")[2])
                if has_core(new, usual) or usual.startswith(new):
                    break
                if len(stored) and self._is_variation(sentence, new, older):
                    break
                # Such a word mostly translates another, so one correction may only have put it freely.
                most = len(places) - (0 if self._is_large else counts[usual])
                is_shared = self._system.frequency(term.target) > most
                if is_shared and not (self._is_large and self._is_repeated(new, older)):
                    break
                is_compound = any(
                    count > 1 and has_core(new, each)
                    for each, count in counts.items()
                    if len(new) > len(each) + SHORTEST
                )
                if is_compound or term.target == term.source or self._is_outvoted(sentence, new, older):
                    break
                replaced = (each for each in counts if len(each) >= SHORTEST and not has_core(new, each))
                return ChangedTerm(term, (usual, *replaced))
        return None

    def _is_outvoted(self, sentence: int, new: str, older: Ids) -> bool:
        """Whether a well-known word stands against the last corrections, and so needs a second one."""
        earlier = np.unique(self._index.sentences[older[older >= self._first]])[-_VOTES:].tolist()
        words = map(self._usage.target_word, self._system.target_places(sentence))
        frequency = sum(self._system.frequency(each) for each in set(words) if self._usage.core(each) == new)
        if len(earlier) < _VOTES or frequency < _FREQUENT:
            return False
        return not self._is_repeated(new, older)

    def _is_repeated(self, new: str, older: Ids) -> bool:
        """Whether the correction before this one has the same translation."""
        earlier = self._usage.cores(self._index.sentences.item(older[-1])) if older[-1] >= self._first else []
        return any(has_core(each, new) for each in earlier)

    def _is_reworded(self, place: int) -> bool:
        """Whether the rest of the correction has lost or gained a word, which the term may make up for.

        `not writable → schreibgeschützt` and `unrecognized → nicht erkannt` would teach their opposites.
        """
        system, sentence = self._system, self._index.sentences.item(place)
        counterparts, own = system.counterparts, self._usage.source_word(place)
        sources = map(self._usage.source_word, system.source_places(sentence))
        others = [word_stem(each) for each in sources if each and each != own]
        targets = list(filter(None, map(self._usage.target_word, system.target_places(sentence))))
        lost = {others[at] for at in counterparts.unexpressed(others, stems_within(targets))}
        gained = counterparts.sure_targets.intersection(map(word_stem, targets)) - counterparts.effects_of(
            others
        )
        return bool(lost or gained)

    def _is_variation(self, sentence: int, new: str, older: Ids) -> bool:
        """Whether the memory's closest sentence with the word has this translation too, so nothing is new."""
        places, sentences = (
            self._system.source_places(sentence),
            self._index.sentences[older[older < self._first]],
        )
        matches = closest(self._index, self._index.source[places.start : places.stop].copy())[0]
        return any(
            new in self._usage.cores(each) for each in matches[np.isin(matches, sentences)][:1].tolist()
        )

    def _spare(self, place: int) -> tuple[list[int], int]:
        """The places of the target's words that no source word but the one at `place` accounts for; and how
        many of those other source words are new.
        """
        system, usage, sentence = self._system, self._usage, self._index.sentences.item(place)
        olds, known, new = system.source_places(sentence), set[str](), 0
        for word in set(map(usage.source_word, olds)) - {usage.source_word(place), ""}:
            places = usage.places(word)
            words = usage.translations(places[places < olds.start])
            known |= {core for core, count in usage.counted(words).items() if count > len(words) / SAMPLE}
            known, new = known | {word}, new + (not words)
        common, parts, spare = max(_FREQUENT, _COMMON * len(self._index.starts)), sorted(known, key=len), []
        for at in system.target_places(sentence):
            word = usage.target_word(at)
            if len(word) >= SHORTEST and system.frequency(word.lower()) < common:
                rest = core = usage.core(word)
                for part in reversed(parts):
                    rest = rest.replace(part, "") if len(part) > SHORTEST or part == core else rest
                spare += [at] if rest == core or len(rest) > SHORTEST else []
        return spare, new

    def _term_at(self, place: int, is_capital: bool | None) -> Term | None:
        """The source word at `place` with its translation there, if that is clear.

        `is_capital` is true of its older translations, and None if it is a new word.
        """
        index, usage, (every, unknown) = self._index, self._usage, self._spare(place)
        spare = [at for at in every if is_capital in (None, usage.target_word(at)[0].isupper())]
        linked = [at for at in spare if index.source_first[place] <= at <= index.source_last[place]]
        is_alone = len(set(map(usage.target_word, spare))) == 1 and not unknown
        chosen = linked or (spare[:1] if is_alone and is_capital else [])
        others = len(set(map(usage.target_word, spare))) - len(chosen)
        if not chosen or others + unknown * (is_capital is None) > _MOST_SPARE * bool(is_capital):
            return None
        if not is_capital and self._is_reworded(place):
            return None
        if is_capital and chosen[0] - 1 in every and index.source_first[place] < chosen[0] and linked:
            chosen.insert(0, chosen[0] - 1)  # an adjective
        tokens = [self._system.target_words.words[each] for each in index.target[chosen[0] : chosen[-1] + 1]]
        if len(chosen) < len(tokens):
            return None
        source = usage.source_word(place)
        target = "".join(bare(each) if each[0] == LEFT else f" {bare(each)}" for each in tokens).strip(" -")
        return Term(
            lemma_of(source, self._languages[0]) or source, lemma_of(target, self._languages[1]) or target
        )
