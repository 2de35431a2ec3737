"""A trained phrase-based system: from a sentence to its lattice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.errors import LimitError
from latticemt.lattice.arrays import Lattice, assemble
from latticemt.phrases import features as f
from latticemt.phrases.context import favoured
from latticemt.phrases.corpus import Vocabulary, encode_target, source_key
from latticemt.phrases.decoder import POPS, Graph, decode
from latticemt.phrases.drafts import NO_DRAFT, align_draft
from latticemt.phrases.hashing import Keys, Table
from latticemt.phrases.index import Aligned, Index
from latticemt.phrases.matches import closest
from latticemt.phrases.options import ID_BITS, ID_MASK, Options, Sentence, collect
from latticemt.phrases.tokens import (
    FIRST_WORD,
    LEFT,
    MARKS,
    RIGHT,
    Kind,
    bare,
    keeps_order,
    kind_of,
    spell,
    tokenize,
)
from latticemt.text.casing import capitalized
from latticemt.text.spacing import GLUE

MAX_TOKENS = 400
PRUNE = 2.0
_DRAFT_SCALE = 2.2
"""With a draft, the scores hold the model's opinion already, so they weigh more against it in the search."""


@dataclass(frozen=True)
class System:
    index: Index
    source_words: Vocabulary
    target_words: Vocabulary
    separators: Mapping[str, str]
    weights: NDArray[np.float32]

    def source_id(self, token: str) -> int:
        kind, ids = kind_of(token), self.source_words.ids
        if (number := ids.get(source_key(token))) is not None:
            return number
        is_shouted = kind == Kind.NAME and len(token) > 4 and token.isupper() and token.lower() in ids
        return -1 if kind >= FIRST_WORD or is_shouted else int(kind)


class Prepared(NamedTuple):
    """All that decoding needs but the weights."""

    options: Options
    favourites: Table
    glued: NDArray[np.bool_]


class Problem:
    """One sentence to translate."""

    def __init__(self, system: System, text: str) -> None:
        self._system, self.tokens = system, tokenize(text)
        if len(self.tokens) > MAX_TOKENS:
            raise LimitError(
                f"the sentence has {len(self.tokens):,} words and signs, "
                f"and a domain takes at most {MAX_TOKENS}; split it"
            )
        self.ids = np.array([system.source_id(token) for token in self.tokens], np.int32)
        self._matches, self.likeness, self.match, self.counts = closest(system.index, self.ids)
        self._new_words = Vocabulary([""])
        self._capital = self.tokens[0][0].isupper() and kind_of(self.tokens[0]) == Kind.WORD

    @property
    def has_words(self) -> bool:
        return any(kind_of(token) in (Kind.WORD, Kind.NAME) for token in self.tokens)

    @property
    def knows_all(self) -> bool:
        return bool(self.counts[:, 0].all())

    @property
    def best_likeness(self) -> float:
        return float(self.likeness.max(initial=0))

    @property
    def familiarity(self) -> float:
        """From 0 to 2: the share of its word pairs that the corpus has, and how alike the best match is.

        The share of known words counts as one and a half pairs, which decides for a short text.
        """
        words, pairs = (self.counts[:, :2] > 0).sum(0)
        return float(pairs + 1.5 * words / len(self.ids)) / (len(self.ids) + 0.5) + self.best_likeness

    @cached_property
    def _sentence(self) -> Sentence:
        copies = np.zeros((len(self.ids), 3), np.int64)
        for place, (token, word) in enumerate(zip(self.tokens, self.ids.tolist(), strict=True)):
            if 0 < word < FIRST_WORD:
                copies[place, 0] = word | place + 1 << ID_BITS
                if word in (Kind.DECIMAL, Kind.GROUPED) and self._system.separators:
                    copies[place, 1] = Kind.CONVERTED | place + 1 << ID_BITS
            else:
                forms = [token]
                if kind_of(token) == Kind.WORD and token.isalpha() and self.counts[place, 0] < 3:
                    forms += [capitalized(token), *([f"{LEFT}-{capitalized(token)}"] if place else [])]
                copies[place, : len(forms)] = [
                    self._number(each) if at != 1 or each != token else 0 for at, each in enumerate(forms)
                ]
        return Sentence(self.ids, np.array([keeps_order(token) for token in self.tokens]), copies)

    def _number(self, token: str) -> int:
        known = self._system.target_words
        return known.ids.get(token) or len(known.words) + self._new_words.add(token)

    def word(self, token: int) -> str:
        """An option's token as text, with its marks."""
        words = self._system.target_words.words
        if token <= ID_MASK:
            return words[token] if token < len(words) else self._new_words.words[token - len(words)]
        text = self.tokens[(token >> ID_BITS) - 1]
        return (
            text.translate(str.maketrans(dict(self._system.separators)))
            if token & ID_MASK == Kind.CONVERTED
            else text
        )

    def phrase(self, tokens: Keys) -> list[str]:
        return [self.word(token) for token in tokens.tolist() if token]

    def opening(self, phrase: Sequence[str]) -> list[str]:
        """`phrase` as the first of the translation."""
        first = phrase[0].removeprefix(LEFT)
        return [capitalized(first) if self._capital and kind_of(first) == Kind.WORD else first, *phrase[1:]]

    def _aligned(self, draft: str) -> tuple[Aligned, Aligned]:
        target, known = tokenize(draft), self._system.target_words.ids
        if not 0 < len(target) <= 2 * MAX_TOKENS:
            return NO_DRAFT
        buckets = self._system.index.target_buckets
        as_it_is, lowered = (
            buckets[known[each] + 1] - buckets[known[each]] if each in known else 0
            for each in (target[0], target[0].lower())
        )
        if lowered > as_it_is and kind_of(target[0]) == Kind.WORD:
            target[0] = target[0].lower()
        ids = [word if word > 0 else ID_MASK >> 1 for word in self.ids.tolist()]
        return align_draft(
            self._system.index.stem_links,
            self.tokens,
            target,
            encode_target(self.tokens, ids, target, self._number),
        )

    def prepare(self, draft: str = "") -> Prepared:
        """`draft`, the model's own translation, gives further phrases."""
        index, pair = self._system.index, self._aligned(draft)
        options = collect(index, self._sentence, self._matches, self.likeness, pair)
        ends = options.tokens[
            np.arange(len(options.tokens)), options.features[:, f.WORDS].astype(np.intp) - 1
        ]
        distinct, inverse = np.unique(ends, return_inverse=True)
        glued = np.array([self.word(token).endswith(RIGHT) for token in distinct.tolist()])[inverse]
        return Prepared(options, favoured(index, self.ids, self._matches, self.likeness, pair[1].ids), glued)

    def decode(self, prepared: Prepared, weights: NDArray[np.float32], pops: int = POPS) -> Graph:
        options, favourites, glued = prepared
        return decode(
            self._system.index.ngrams, favourites, options, self._sentence.ordered, glued, weights, pops
        )

    def lattice(self, draft: str = "", trust: float = 1.0) -> tuple[Lattice, set[str]]:
        """The lattice, and the tokens that only `draft` gave it. `trust` weighs agreement with that."""
        weights = self._system.weights + f.WITH_DRAFT * bool(draft)
        weights[f.DRAFT : f.CONTEXTUAL] *= trust
        prepared = self.prepare(draft)
        options, graph = prepared.options, self.decode(prepared, weights)
        glued_states = np.zeros(graph.targets.max() + 1, np.bool_)
        glued_states[graph.targets] = prepared.glued[graph.options]
        # Until the graph is pruned, a span holds the option, and its start: with a space, glued, or first.
        codes = 3 * graph.options + np.where(graph.sources == 0, 2, glued_states[graph.sources])
        lattice = assemble(
            *graph[:2],
            graph.scores * (_DRAFT_SCALE if draft else 1),
            b"",
            codes[:, None],
            graph.targets[-1:],
            np.zeros(1),
            0,
        ).pruned(PRUNE)
        used, inverse = np.unique(lattice.spans[:, 0], return_inverse=True)
        texts = []
        for option, start in (divmod(code, 3) for code in used.tolist()):
            phrase = self.phrase(options.tokens[option])
            text = spell(self.opening(phrase) if start == 2 else phrase).strip(MARKS)
            texts.append(
                (GLUE + text.lstrip() if start == 1 or (not start and text[0] != " ") else text).encode()
            )
        bounds = np.cumsum([0, *map(len, texts)])
        spans = np.stack([bounds[inverse], bounds[inverse + 1]], 1)
        lattice = replace(lattice, text=b"".join(texts), spans=spans, tuned=True, verbatim=True, glued=True)
        drafted = options.features[:, f.ONLY_IN_DRAFT] > 0
        own = np.setdiff1d(options.tokens[drafted], options.tokens[~drafted]).tolist() if draft else []
        return lattice, {bare(self.word(token)).lower() for token in own if token}
