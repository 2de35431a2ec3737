"""How an index translates single words, whatever their forms."""

import re
from collections import Counter

import numpy as np

from latticemt.smt.hashing import Ids
from latticemt.smt.model import SmtModel
from latticemt.text.lemmas import lemma_of
from latticemt.text.tokenizer import bare

SHORTEST = 3
"""A shorter word is no term, and no part of a compound."""
SAMPLE = 40
_SETTLED = 0.6
"""A word has a usual translation if one has this share."""
_ENDING = re.compile(r"(?<=....)(?:en|[aeiouy])$")


def has_core(word: str, core: str) -> bool:
    """Whether a word is a form of `core`, or a compound with it. A short prefix makes another word."""
    return word == core or (len(core) >= SHORTEST and (word.startswith(core) or core in word[SHORTEST:]))


class Usage:
    """The words of a model's corpus. A *core* is what the forms of a word share, in small letters."""

    def __init__(self, system: SmtModel, languages: tuple[str, str]) -> None:
        self._system, self._index, self._languages = system, system.index, languages
        self._forms, self._translations = system.translations()

    def places(self, word: str) -> Ids:
        """The places of a source word and of its other forms, in order."""
        forms, index = {word}, self._index
        if self._languages[0] == "en":
            lemma = lemma_of(word, "en") or word
            short = lemma.removesuffix("e")
            forms |= {lemma, f"{lemma}s", f"{lemma}es", f"{lemma[:-1]}ies", f"{short}ed", f"{short}ing"}
            forms = {each for each in forms if each == word or (lemma_of(each, "en") or each) == lemma}
        ids = filter(None, map(self._system.source_words.ids.get, forms))
        parts = [index.source_suffixes[slice(*index.source_buckets[each : each + 2])] for each in ids]
        return np.sort(np.concatenate(parts)) if parts else index.starts[:0]

    def source_word(self, place: int) -> str:
        """Empty for a sign or a copy."""
        word = self._system.source_words.words[self._index.source.item(place)]
        return _letters(self._system.plain_source(word))

    def target_token(self, place: int) -> str:
        """With its marks."""
        return self._forms[self._translations.item(place)]

    def target_word(self, place: int) -> str:
        return _letters(self.target_token(place))

    def core(self, word: str) -> str:
        return _ENDING.sub("", ((word and lemma_of(word, self._languages[1])) or word).lower())

    def cores(self, sentence: int) -> list[str]:
        """Those of a sentence's translation."""
        return [self.core(self.target_word(place)) for place in self._system.target_places(sentence)]

    def uses(self, sentence: int, core: str) -> int:
        """How many words of a sentence's translation have `core`."""
        return sum(has_core(each, core) for each in self.cores(sentence))

    def translations(self, places: Ids) -> list[str]:
        """The longest word that each of a sample of `places` is linked to; empty for none."""
        sample = places[:: -(len(places) // SAMPLE + 1)]
        links = (each[sample].tolist() for each in (self._index.source_first, self._index.source_last))
        return [
            max(self.target_word(first), self.target_word(last), key=len) if last >= 0 else ""
            for first, last in zip(*links, strict=True)
        ]

    def counted(self, words: list[str]) -> Counter[str]:
        """How many of `words` have each core, also as a part of a compound."""
        cores = Counter(map(self.core, filter(None, words)))
        return Counter(
            {core: sum(count for each, count in cores.items() if has_core(each, core)) for core in cores}
        )

    def usual(self, words: list[str]) -> str:
        """The core that most of `words` have; empty if none has a large enough share."""
        counts = self.counted(words)
        core = max(counts, key=counts.__getitem__, default="")
        return core if len(core) >= SHORTEST and counts[core] >= _SETTLED * len(words) else ""


def _letters(token: str) -> str:
    word = bare(token).removeprefix("-")
    return word if word.isalpha() else ""
