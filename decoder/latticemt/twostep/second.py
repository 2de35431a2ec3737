"""Step two: from a lattice of the middle language to a lattice of forms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from latticemt.errors import LimitError
from latticemt.lattice.arrays import Lattice
from latticemt.phrases.corpus import Vocabulary
from latticemt.phrases.graphs import Decoded, spelled
from latticemt.phrases.hashing import ENTRY, Keys, Table
from latticemt.phrases.index import ID_BITS, ID_MASK
from latticemt.phrases.problem import MAX_TOKENS
from latticemt.phrases.tokens import FIRST_WORD, RIGHT, bare, kind_of
from latticemt.twostep import candidates, decoder
from latticemt.twostep.candidates import CAPITAL
from latticemt.twostep.cues import Source
from latticemt.twostep.inflections import Inflections
from latticemt.twostep.middle import Middle

PRUNE = 1.5
NO_SOURCE = Source(*np.zeros((2, 1), np.int32))
NO_FAVOURITES = np.zeros(1, ENTRY)
_LONGEST = 4 * MAX_TOKENS

middle_word = lru_cache(1 << 16)(Middle.of)


@dataclass(frozen=True)
class Inflector:
    model: Inflections
    forms: Vocabulary
    lexemes: Vocabulary
    middle_tags: Vocabulary
    kept_forms: Vocabulary
    backoff: bool


VOCABULARIES = ("forms", "lexemes", "middle_tags", "kept_forms")


class Inflection:
    """One sentence to inflect."""

    def __init__(self, inflector: Inflector) -> None:
        self._inflector, self._new_forms, self._words = inflector, Vocabulary([""]), list[Middle]()

    def number(self, token: str) -> int:
        known = self._inflector.forms
        return known.ids.get(token) or len(known.words) + self._new_forms.add(token)

    def word(self, token: int) -> str:
        """A candidate's token as text, with its marks."""
        if token & CAPITAL:
            return Middle(self.word(token & ID_MASK)).with_capital().word
        return (
            self._words[(token >> ID_BITS) - 1].word
            if token > ID_MASK
            else self._inflector.forms.words[token]
        )

    def _described(self, word: Middle, kind: int) -> tuple[int, int, int, int]:
        """The fields of `Words`. `kind` is that of a copied token, or 0."""
        inflector = self._inflector
        if word.tag:
            lexeme = inflector.lexemes.ids.get(word.first_factor, -1)
            tag = inflector.middle_tags.ids.get(word.tag, -1)
            return lexeme, tag, self.number(word.word), bare(word.word)[0].isupper()
        if not kind and word.word not in inflector.forms.ids and kind_of(word.word) < FIRST_WORD:
            kind = kind_of(word.word)
        return -1, -1, kind or self.number(word.word), 0

    def decoder(
        self,
        lattice: Lattice,
        spans: Keys,
        numbers: Keys,
        words: Sequence[tuple[Middle, int]],
        source: Source = NO_SOURCE,
        favourites: Table = NO_FAVOURITES,
    ) -> Callable[[NDArray[np.float32], int], Decoded]:
        """Each arc has its span of `numbers`, which count `words`. A copied word comes with its kind."""
        self._words, model = [word for word, _ in words], self._inflector.model
        described = chain.from_iterable(self._described(*each) for each in words)
        columns = np.fromiter(described, np.int64).reshape(-1, 4).T.copy()
        found = candidates.collect(model, candidates.Words(*columns), source, self._inflector.backoff)
        glued = np.array([word.word[-1] == RIGHT for word in self._words], np.bool_)
        arrays = lattice.offsets, lattice.targets, lattice.scores, lattice.finals, lattice.to_go
        given = decoder.Input(*arrays, spans, numbers, glued)
        if decoder.longest(given, np.zeros(lattice.state_count, np.int64)) > _LONGEST:
            raise LimitError(
                f"a path has more than {_LONGEST:,} words, which is the limit of step two; split it"
            )
        return lambda weights, pops: Decoded(
            decoder.decode(model, favourites, given, found, weights, pops),
            found.tokens[:, None],
            found.features,
        )

    def spelled(
        self, decoded: Decoded, opening: Callable[[Sequence[str]], list[str]], scale: float = 1.0
    ) -> Lattice:
        tokens = decoded.tokens[:, 0].tolist()
        return spelled(
            decoded.pruned(PRUNE, scale), lambda at: [self.word(tokens[at])] if tokens[at] else [], opening
        )
