"""How much a domain's corrections vary their wording, which tells what one changed word among them means."""

from latticemt.domains.usage import SHORTEST, Usage
from latticemt.smt.counterparts import word_stem
from latticemt.smt.model import SmtModel

_WINDOW, _TAKEN_BACK = 100, 3
"""Corrections vary if among so many of them, so many words left their usual translation and came back."""
_LEAST_USES = 10
"""A word that the memory has less often is too little settled to count."""


class Variation:
    """The record of one state of a domain: which changes of a word its corrections took back."""

    def __init__(self, system: SmtModel, usage: Usage) -> None:
        self._system, self._usage = system, usage
        self._usual: dict[str, str] = {}

    def is_common_before(self, sentence: int) -> bool:
        """Whether the corrections before this one often changed a word that a later one changed back."""
        system, usage = self._system, self._usage
        later: dict[str, int] = {}
        taken_back = set[str]()
        for each in reversed(range(max(system.first_correction, sentence - _WINDOW), sentence)):
            words = set(map(usage.source_word, system.source_places(each)))
            taken_back |= {word for word in words & later.keys() if self._returns(word, each, later[word])}
            if len(taken_back) >= _TAKEN_BACK:
                return True
            later |= dict.fromkeys(words, each)
        return False

    def _returns(self, word: str, earlier: int, later: int) -> bool:
        """Whether of two sentences with a word, only the later has its usual translation."""
        if word not in self._usual:
            self._usual[word] = self._usual_core(word)
        usual = self._usual[word]
        return bool(usual) and not self._usage.uses(earlier, usual) and bool(self._usage.uses(later, usual))

    def _usual_core(self, word: str) -> str:
        """Empty unless the word is settled, and none of grammar."""
        system, usage = self._system, self._usage
        if len(word) < SHORTEST or system.counterparts.is_grammar(word_stem(word)):
            return ""
        places = usage.places(word)
        stored = places[places < system.index.starts[system.first_correction]]
        return usage.usual(usage.translations(stored)) if len(stored) >= _LEAST_USES else ""
