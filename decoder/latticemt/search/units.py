"""A lattice seen as a graph of *units*, built only where the search goes.

A unit is the run of words between two spaces, such as `(Haus).` from four lattice words. Tokens can
span the words of a unit but never a space, so a text's tokens are those of its units, in order.
"""

from collections.abc import Callable, Sequence

from latticemt.lattice.arrays import Acceptor
from latticemt.search.automaton import new_automaton
from latticemt.text.casing import Recaser
from latticemt.text.escapes import unescape
from latticemt.text.spacing import GLUE, START, Spacer, Spacing


class UnitGraph:
    """A lattice as a lazy graph of units, less the arcs over `slack` below their state's best path.

    Kernels build it in `automaton`. This class spells and tokenizes for them.
    """

    def __init__(
        self,
        lattice: Acceptor,
        spacer: Spacer,
        encode: Callable[[str], tuple[int, ...]],
        slack: float,
        recaser: Recaser | None = None,
        encode_first: Callable[[str], tuple[int, ...]] | None = None,
    ) -> None:
        """`encode_first` is for the unit that opens a text, if its tokens are others."""
        self._recaser, self._encode_first = recaser, encode_first or encode
        self._lattice, self._spacer, self._encode = lattice, spacer, encode
        self.automaton = new_automaton(lattice, slack)
        self._spacings, self._numbers = [START], {START: 0}
        self._spelt: dict[int, tuple[str, str]] = {}
        """For each spelling in the automaton's `answers`, the word as written and as in the lattice."""

    def answer_requests(self, count: int) -> None:
        """Append the spellings and tokens for the next `count` requests."""
        automaton = self.automaton
        answers, answered = automaton.answers, automaton.answered
        for number in range(len(answered), len(answered) + count):
            unit, start, end, spacing = automaton.requests.item(number)
            at = len(answers)
            if unit:
                tokens = (self._encode_first if start else self._encode)(self.text(unit))
                answers.extend((len(tokens), *tokens))
            else:
                self._spell(self._lattice.text[start:end].decode(), self._spacings[spacing])
            answered.append(at)

    def text(self, unit: int, tokenized: bool = False) -> str:
        """A unit as it is written, or if `tokenized`, its words as they are in the lattice."""
        parts: list[str] = []
        while unit:
            _, _, unit, spelling, _, _, _, _ = self.automaton.units.item(unit)
            parts.append(self._spelt[spelling][tokenized])
        return (" " if tokenized else "").join(reversed(parts))

    def _spell(self, word: str, spacing: Spacing) -> None:
        answers, spellings = self.automaton.answers, self._spellings(word, spacing)
        answers.append(len(spellings))
        for joined, text, after in spellings:
            if (number := self._numbers.setdefault(after, len(self._spacings))) == len(self._spacings):
                self._spacings.append(after)
            self._spelt[len(answers)] = text, word
            answers.extend((joined, number, len(text), *map(ord, text)))

    def _spellings(self, word: str, spacing: Spacing) -> Sequence[tuple[bool, str, Spacing]]:
        if self._lattice.escaped:
            word = unescape(word)
        if self._lattice.verbatim:
            glued = self._lattice.glued and word[0] == GLUE
            return ((glued, word[glued:], spacing),)
        if self._recaser is None:
            return (self._spacer.step(spacing, word),)
        return [self._spacer.step(spacing, each) for each in self._recaser.spellings(word, spacing == START)]
