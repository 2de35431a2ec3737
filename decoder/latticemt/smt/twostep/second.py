"""Step two: from a lattice of the middle language to a lattice of forms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from latticemt.lattice.arrays import Acceptor
from latticemt.smt.corpus import WordIds
from latticemt.smt.graphs import Decoded, spelled
from latticemt.smt.hashing import ENTRY, Keys, Table
from latticemt.smt.index import ID_BITS, ID_MASK
from latticemt.smt.sentence import MAX_TOKENS
from latticemt.smt.twostep import candidates, decoder
from latticemt.smt.twostep.candidates import CAPITAL
from latticemt.smt.twostep.cues import SourceContext
from latticemt.smt.twostep.inflections import Inflections
from latticemt.smt.twostep.middle import Middle
from latticemt.text.tokenizer import FIRST_WORD, RIGHT, bare, kind_of
from latticemt_client.errors import TooLargeError

PRUNE = 1.5
NO_SOURCE = SourceContext(*np.zeros((2, 1), np.int32))
NO_MATCH_NGRAMS = np.zeros(1, ENTRY)
_LONGEST = 4 * MAX_TOKENS

middle_word = lru_cache(1 << 16)(Middle.of)


@dataclass(frozen=True)
class Inflector:
    """Step two's model, with its vocabularies."""

    model: Inflections
    forms: WordIds
    lexemes: WordIds
    middle_tags: WordIds
    kept_forms: WordIds
    backoff: bool


VOCABULARIES = ("forms", "lexemes", "middle_tags", "kept_forms")


class Inflection:
    """One sentence to inflect."""

    def __init__(self, inflector: Inflector) -> None:
        self._inflector, self._new_forms, self._words = inflector, WordIds([""]), list[Middle]()

    def number(self, token: str) -> int:
        known = self._inflector.forms
        return known.ids.get(token) or len(known.words) + self._new_forms.add(token)

    def word(self, token: int) -> str:
        """A candidate's token as text, with its marks."""
        if token & CAPITAL:
            return Middle(self.word(token & ID_MASK)).with_capital().word
        if token > ID_MASK:
            return self._words[(token >> ID_BITS) - 1].word
        return self._inflector.forms.words[token]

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
        lattice: Acceptor,
        spans: Keys,
        numbers: Keys,
        words: Sequence[tuple[Middle, int]],
        source: SourceContext = NO_SOURCE,
        match_ngrams: Table = NO_MATCH_NGRAMS,
    ) -> Callable[[NDArray[np.float32], int], Decoded]:
        """Step two's decoder. An arc has its span of `numbers` into `words`; a copied word has its kind."""
        self._words, model = [word for word, _ in words], self._inflector.model
        described = chain.from_iterable(self._described(*each) for each in words)
        columns = np.fromiter(described, np.int64).reshape(-1, 4).T.copy()
        found = candidates.collect(model, candidates.Words(*columns), source, self._inflector.backoff)
        glued = np.array([word.word[-1] == RIGHT for word in self._words], np.bool_)
        arrays = lattice.offsets, lattice.targets, lattice.scores, lattice.finals, lattice.to_go
        given = decoder.Input(*arrays, spans, numbers, glued)
        if decoder.longest(given, np.zeros(lattice.state_count, np.int64)) > _LONGEST:
            raise TooLargeError(
                f"a path has more than {_LONGEST:,} words, which is the limit of step two; split it"
            )
        return lambda weights, pops: Decoded(
            decoder.decode(model, match_ngrams, given, found, weights, pops),
            found.tokens[:, None],
            found.features,
        )

    def spelled(
        self, decoded: Decoded, opening: Callable[[Sequence[str]], list[str]], scale: float = 1.0
    ) -> Acceptor:
        tokens = decoded.tokens[:, 0].tolist()
        lattice = decoded.pruned(PRUNE, scale)
        return spelled(lattice, lambda at: [self.word(tokens[at])] if tokens[at] else [], opening)
