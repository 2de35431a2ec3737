"""One sentence for a statistical model: from its tokens to its lattice."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.lattice.arrays import Acceptor
from latticemt.smt import features as f
from latticemt.smt.context import Context, match_ngrams_of
from latticemt.smt.corpus import Encoded, WordIds, encode_target, source_key
from latticemt.smt.counterparts import word_stem
from latticemt.smt.decoder import POPS, decode
from latticemt.smt.digits import Digits, digits_in_source
from latticemt.smt.drafts import NO_DRAFT, align_draft
from latticemt.smt.graphs import Decoded, spelled
from latticemt.smt.hashing import Keys, Table
from latticemt.smt.index import ID_BITS, ID_MASK, Aligned
from latticemt.smt.matches import closest
from latticemt.smt.option_filter import OptionFilter
from latticemt.smt.options import PhraseOptions, SentenceArrays, collect
from latticemt.smt.reordering import reordering_costs
from latticemt.text.casing import capitalized
from latticemt.text.tokenizer import FIRST_WORD, LEFT, RIGHT, Kind, bare, keeps_order, kind_of, tokenize
from latticemt_client.errors import TooLargeError

if TYPE_CHECKING:
    from latticemt.smt.model import SmtModel

MAX_TOKENS = 400
_CLOSE_MATCH, _SAME_STRUCTURE = 0.65, 0.65
_CODES = Kind.PLACEHOLDER, Kind.COUNT, Kind.TAG
PRUNE = 2.0
DRAFT_SCALE = 2.2
"""With a draft, the scores hold the model's opinion already, so they weigh more against it in the search."""


def glued_ends(words: Iterable[str]) -> NDArray[np.bool_]:
    """For each of `words`, whether no space follows it."""
    return np.fromiter(map(str.endswith, words, repeat(RIGHT)), np.bool_)


class TranslationOptions(NamedTuple):
    """A sentence's phrase pairs, and all else that decoding needs but the weights."""

    options: PhraseOptions
    match_ngrams: Table
    glued: NDArray[np.bool_]
    draft: tuple[Aligned, Aligned]
    arrays: SentenceArrays


class SmtSentence:
    """A source sentence with its close matches, ready to be decoded into a lattice."""

    def __init__(self, system: SmtModel, text: str) -> None:
        self.system, self.tokens = system, tokenize(text)
        if len(self.tokens) > MAX_TOKENS:
            raise TooLargeError(
                f"the sentence has {len(self.tokens):,} words and signs, "
                f"and a domain takes at most {MAX_TOKENS}; split it"
            )
        self.ids = np.array(self._source_ids(), np.int32)
        matches, scores, self.match, self.counts = closest(system.index, self.ids)
        self.matches, self.match_scores = system.without_replaced(matches, scores)
        self._new_words = WordIds([""])
        self._alignments = {"": NO_DRAFT}
        self._capital = self.tokens[0][0].isupper() and kind_of(self.tokens[0]) == Kind.WORD

    def _source_ids(self) -> list[int]:
        return list(map(self.system.source_id, self.tokens))

    @property
    def has_words(self) -> bool:
        return any(kind_of(token) in (Kind.WORD, Kind.NAME) for token in self.tokens)

    @property
    def knows_all(self) -> bool:
        return bool(self.counts[:, 0].all())

    @property
    def best_match_score(self) -> float:
        return float(self.match_scores.max(initial=0))

    @property
    def has_close_match(self) -> bool:
        """Whether it has no unknown word, and a match so alike that a draft would add nothing."""
        return self.knows_all and self.best_match_score > _CLOSE_MATCH

    @property
    def familiarity(self) -> float:
        """From 0 to 2: the share of its word pairs that the corpus has, and how alike the best match is.

        The share of known words counts as one and a half pairs, which decides for a short text.
        """
        words, pairs = (self.counts[:, :2] > 0).sum(0)
        return float(pairs + 1.5 * words / len(self.ids)) / (len(self.ids) + 0.5) + self.best_match_score

    @property
    def needs_another_order(self) -> bool:
        """Whether its closest match's translation swaps inline codes, as its own may not.

        That translation's words would then give each code the other's role.
        """
        if self.best_match_score < _SAME_STRUCTURE or sum(map(keeps_order, self.tokens)) < 2:
            return False
        index = self.system.index
        span = self.system.source_places(self.matches.item(0))
        links = index.source_first[span][np.isin(index.source[span], _CODES) & (index.source_last[span] >= 0)]
        return bool((np.diff(links) < 0).any())

    @cached_property
    def _arrays(self) -> SentenceArrays:
        copies = np.zeros((len(self.ids), 3), np.int64)
        for place, (token, word) in enumerate(zip(self.tokens, self.ids.tolist(), strict=True)):
            if 0 < word < FIRST_WORD:
                copies[place, 0] = word | place + 1 << ID_BITS
                if word in (Kind.DECIMAL, Kind.GROUPED) and self.system.separators:
                    copies[place, 1] = Kind.CONVERTED | place + 1 << ID_BITS
            else:
                forms = [token]
                if kind_of(token) == Kind.WORD and token.isalpha() and self.counts[place, 0] < 3:
                    forms += [capitalized(token), *([f"{LEFT}-{capitalized(token)}"] if place else [])]
                copies[place, : len(forms)] = [
                    self.number(each) if at != 1 or each != token else 0 for at, each in enumerate(forms)
                ]
        ordered = np.array([keeps_order(token) for token in self.tokens])
        digits = Digits(self.system.digits, digits_in_source(self.tokens))
        causes = self.system.counterparts.causes_in(self.stems)._replace(of_tokens=self.system.caused_tokens)
        return SentenceArrays(
            self.ids, ordered, copies, np.zeros_like(ordered), np.zeros((0, 2), np.int64), digits, causes
        )

    def occurrences(self, token: str) -> int:
        """How often the corpus's sources have `token`."""
        word, buckets = (
            self.system.source_words.ids.get(source_key(token)),
            self.system.index.source_buckets,
        )
        return int(buckets[word + 1] - buckets[word]) if word else 0

    def number(self, token: str) -> int:
        known = self.system.target_words
        return known.ids.get(token) or len(known.words) + self._new_words.add(token)

    def word(self, token: int) -> str:
        """An option's token as text, with its marks."""
        words = self.system.target_words.words
        if token <= ID_MASK:
            return words[token] if token < len(words) else self._new_words.words[token - len(words)]
        text = self.tokens[(token >> ID_BITS) - 1]
        return (
            text.translate(str.maketrans(dict(self.system.separators)))
            if token & ID_MASK == Kind.CONVERTED
            else text
        )

    def phrase(self, tokens: Keys) -> list[str]:
        return [self.word(token) for token in tokens.tolist() if token]

    def plain_phrase(self, tokens: Keys) -> list[str]:
        return list(map(self.system.plain_word, self.phrase(tokens)))

    def known_words(self, starts: Sequence[str], is_capital: bool) -> Iterator[tuple[str, int]]:
        """The target words that begin with one of `starts`, with their ids."""
        words, ids = self.system.sorted_words, self.system.target_words.ids
        for start in map(capitalized, starts) if is_capital else starts:
            yield from (
                (each, ids[each])
                for each in words[bisect_left(words, start) : bisect_left(words, start + "\uffff")]
            )

    def opening(self, phrase: Sequence[str]) -> list[str]:
        """`phrase` as the first of the translation."""
        first = phrase[0].removeprefix(LEFT)
        return [capitalized(first) if self._capital and kind_of(first) == Kind.WORD else first, *phrase[1:]]

    def _encoded(self, draft: str, number: Callable[[str], int]) -> tuple[list[str], Encoded]:
        """The tokens of `draft`, with no capital that comes only from its start, and their ids."""
        target = tokenize(draft)
        target = self.system.truecased(target) if 0 < len(target) <= 2 * MAX_TOKENS else []
        ids = [word if word > 0 else ID_MASK >> 1 for word in self.ids.tolist()]
        return target, encode_target(self.tokens, ids, target, number)

    def target_ids(self, tokens: Sequence[str]) -> list[int]:
        """The ids of a translation's tokens."""
        target = self.system.truecased(tokens)
        return encode_target(self.tokens, self.ids.tolist(), target, self._draft_number).target

    def _draft_number(self, token: str) -> int:
        return self.number(token)

    def aligned(self, draft: str) -> tuple[Aligned, Aligned]:
        if draft not in self._alignments:
            target, encoded = self._encoded(draft, self._draft_number)
            links = self.system.index.stem_links
            self._alignments[draft] = align_draft(links, self.tokens, target, encoded) if target else NO_DRAFT
        return self._alignments[draft]

    @cached_property
    def stems(self) -> list[int]:
        return list(map(word_stem, self.tokens))

    def option_stems(self, options: PhraseOptions) -> Keys:
        """The stem of each token of each option; -1 for what is no word of the corpus."""
        stems = self.system.target_stems
        return np.where(options.tokens < len(stems), stems.take(options.tokens, mode="clip"), -1)

    def stored_options(self, start: int, end: int) -> PhraseOptions:
        """The options for exactly these words that the whole corpus gives, with no draft or close match."""
        by_place = ("ids", "ordered", "copies", "locked")
        arrays = self._arrays._replace(**{name: getattr(self._arrays, name)[start:end] for name in by_place})
        options = collect(self.system.linked_index, arrays, self.matches[:0], self.match_scores[:0], NO_DRAFT)
        return options.only(options.spans[:, 1] - options.spans[:, 0] == end - start)

    def prepare(self, draft: str = "", option_filter: OptionFilter | None = None) -> TranslationOptions:
        """The translation options. `draft`, the model's own translation, gives further phrases."""
        system, pair = self.system, self.aligned(draft)
        arrays = option_filter.arrays(self._arrays) if option_filter else self._arrays
        options = collect(system.linked_index, arrays, self.matches, self.match_scores, pair)
        options = option_filter.options(self, arrays, options) if option_filter else options
        ends = options.tokens[
            np.arange(len(options.tokens)), options.features[:, f.WORDS].astype(np.intp) - 1
        ]
        glued = system.ends_glued.take(ends, mode="clip")
        others = np.flatnonzero(ends >= len(system.ends_glued))
        glued[others] = glued_ends(map(self.word, ends[others].tolist()))
        drafted = system.first_factors(pair[1].ids)
        lending = 0 if option_filter and option_filter.repair else len(self.matches)  # they have misled once
        match_ngrams = match_ngrams_of(
            system.by_first_factors,
            self.ids,
            system.is_invariable,
            self.matches[:lending],
            self.match_scores,
            drafted,
        )
        return TranslationOptions(options, match_ngrams, glued, pair, arrays)

    def decoder(self, prepared: TranslationOptions) -> Callable[[NDArray[np.float32], int], Decoded]:
        """The decoder for these options. It takes the weights, and how many hypotheses to score a stack."""
        system, options, arrays = self.system, prepared.options, prepared.arrays
        context = Context(system.index.ngrams, prepared.match_ngrams, system.factors)
        if system.hierarchical:
            from latticemt.smt.hierarchy import forest, rules

            found = rules.collect(
                system.linked_index, arrays, self.matches, self.match_scores, prepared.draft
            )
            return forest.decoder(context, options, found, arrays, self.word)
        costs = reordering_costs(system.order, self.ids)
        return lambda weights, pops: Decoded(
            decode(context, options, arrays, prepared.glued, costs, weights, pops),
            options.tokens,
            options.features,
        )

    def finish(
        self, decoded: Decoded, draft: str = "", trust: float = 1.0, is_searched: bool = False
    ) -> Acceptor:
        """The lattice for what the decoder gave."""
        lattice = decoded.pruned(PRUNE, DRAFT_SCALE if draft else 1)
        return spelled(lattice, lambda option: self.phrase(decoded.tokens[option]), self.opening)

    def _drafted(self, tokens: list[int], draft: str) -> Iterable[str]:
        """The words that `tokens` stand for in `draft`."""
        return map(self.word, tokens)

    def lattice(
        self,
        draft: str = "",
        trust: float = 1.0,
        option_filter: OptionFilter | None = None,
        is_searched: bool = False,
    ) -> tuple[Acceptor, set[str]]:
        """The lattice, and the tokens that only `draft` gave it. `trust` weighs agreement with that.

        `is_searched` says that more is wanted of the lattice than its own best path.
        """
        weights = f.PHRASAL.drafting(self.system.weights, trust) if draft else self.system.weights
        prepared = self.prepare(draft, option_filter)
        lattice = self.finish(self.decoder(prepared)(weights, POPS), draft, trust, is_searched)
        if not draft:
            return lattice, set()
        tokens, drafted = prepared.options.tokens, prepared.options.features[:, f.ONLY_IN_DRAFT] > 0
        own = np.setdiff1d(tokens[drafted], np.append(tokens[~drafted], 0)).tolist()
        return lattice, {bare(word).lower() for word in self._drafted(own, draft)}
