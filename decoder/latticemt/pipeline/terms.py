"""Choosing how a domain's sentence gets each of its terms, before its lattice is searched.

Most terms come unasked, and a draft and a lattice that are not constrained have the better phrases.
"""

from collections.abc import Collection

from latticemt.constraints.sentence import SentenceConstraints
from latticemt.constraints.terms.forms import Alternatives, words_of
from latticemt.constraints.terms.paths import having_terms
from latticemt.lattice.arrays import Acceptor
from latticemt.smt.option_filter import OptionFilter
from latticemt.smt.sentence import SmtSentence
from latticemt.smt.term_usage import is_usual


class TermPlan:
    """The option filters and the drafts' constraints that give a sentence its terms."""

    def __init__(self, constraints: SentenceConstraints, sentence: SmtSentence) -> None:
        self._constraints = constraints
        self._is_usual = {
            targets: is_usual(sentence, [each for each in constraints.terms if each.targets == targets])
            for targets in constraints.wanted
        }
        self.overriding = [targets for targets, usual in self._is_usual.items() if usual is False]
        """The terms that the domain translates otherwise. They constrain the first draft and lattice."""

    def narrowed(self, terms: Collection[Alternatives]) -> OptionFilter:
        """The filter that leaves out the other translations of `terms`."""
        if not terms:
            return OptionFilter(self._constraints.without_terms)
        return OptionFilter(
            self._constraints, tuple(each for each in self._constraints.terms if each.targets in terms)
        )

    def restricted(
        self, lattice: Acceptor, option_filter: OptionFilter
    ) -> tuple[Acceptor, list[Alternatives]]:
        """`lattice`, cut down if its best path lacks a term, and the terms that no good path has."""
        narrowed = {each.targets for each in option_filter.terms}
        wanted = {each: count for each, count in self._constraints.wanted.items() if each not in narrowed}
        if not wanted or wanted.keys().isdisjoint(self._missing(" ".join(lattice.best_words()))):
            return lattice, []
        return having_terms(lattice, wanted)

    def draft_for(self, terms: Collection[Alternatives], draft: str) -> SentenceConstraints | None:
        """The constraints of the draft that a lattice narrowed to `terms` needs, or None if `draft` will do.

        The domain has the phrases around a term that is usual in it. For any other, only the model has.
        """
        unused = self._missing(draft) if draft else terms
        if all(self._is_usual[each] for each in unused):
            return None if draft else self._constraints.without_terms
        return self._constraints.showing(unused)

    def _missing(self, text: str) -> Collection[Alternatives]:
        return self._constraints.missing(words_of(text))
