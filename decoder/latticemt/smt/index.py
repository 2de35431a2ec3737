"""An aligned corpus, indexed so that each sentence's phrase pairs are extracted when they are needed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import int64, leaf
from latticemt.smt.corpus import Side
from latticemt.smt.hashing import Ids, Table, mix_all, table_of

LONGEST_PHRASE = 16
UNALIGNED = np.iinfo(np.int32).max
ID_BITS = 32
"""An option's token has an id in these bits; a copied one has its place, from 1, above them."""
ID_MASK = (1 << ID_BITS) - 1


class Aligned(NamedTuple):
    """One side of a corpus, with its word alignment."""

    ids: Ids
    first: Ids
    last: Ids
    """Each token's first and last link on the other side; `UNALIGNED` and -1 for none."""


class Index(NamedTuple):
    """An aligned corpus with its suffix arrays, lexicon and language model. A domain stores these fields."""

    source: Ids
    source_first: Ids
    source_last: Ids
    target: Ids
    target_first: Ids
    target_last: Ids
    source_suffixes: Ids
    target_suffixes: Ids
    """Places, sorted by the tokens from there on."""
    source_buckets: Ids
    target_buckets: Ids
    """Where each id's suffixes start."""
    starts: Ids
    sentences: Ids
    """Where each source sentence starts, and each source token's sentence."""
    rarity: NDArray[np.float32]
    masses: NDArray[np.float32]
    """Each source id's inverse frequency, and each sentence's sum of them."""
    lexicon: Table
    """For a source and a target id (0: no word), the probability of each given the other."""
    stem_links: Table
    """The links between two stems; with -1 for one, the other's tokens and how many have no link."""
    ngrams: Table
    source_roles: NDArray[np.uint8]
    target_roles: NDArray[np.uint8]


def aligned(source: Ids, target: Ids, links: tuple[Ids, Ids], copies: Ids) -> tuple[Aligned, Aligned]:
    """Boundaries are linked to each other, and a copy to nothing but its original."""
    new = np.flatnonzero(copies)
    is_copied = np.zeros(len(source), np.bool_)
    is_copied[copies[new]] = True
    free = ~is_copied[links[0]] & (copies[links[1]] == 0)
    olds = np.concatenate([links[0][free], copies[new], np.flatnonzero(source == 0)]).astype(np.int32)
    news = np.concatenate([links[1][free], new, np.flatnonzero(target == 0)]).astype(np.int32)
    sides = []
    for ids, own, other in ((source, olds, news), (target, news, olds)):
        side = Aligned(ids, np.full(len(ids), UNALIGNED, np.int32), np.full(len(ids), -1, np.int32))
        np.minimum.at(side.first, own, other)
        np.maximum.at(side.last, own, other)
        sides.append(side)
    return sides[0], sides[1]


def suffixes_of(ids: Ids, words: int) -> tuple[Ids, Ids]:
    """The places of `ids` in order, and where those of each word start."""
    ranks, depth = ids.astype(np.int64), 1
    while depth < LONGEST_PHRASE:
        following = np.append(ranks[depth:], np.zeros(min(depth, len(ids)), np.int64))
        ranks, depth = np.unique(ranks << 32 | following, return_inverse=True)[1], 2 * depth
    buckets = np.append(0, np.cumsum(np.bincount(ids, minlength=words)))
    return np.argsort(ranks, kind="stable").astype(np.int32), buckets.astype(np.int32)


@leaf
def narrow(ids: Ids, suffixes: Ids, low: int, high: int, depth: int, word: int) -> tuple[int, int]:
    """Of suffixes that share their first `depth` tokens, those that go on with `word`."""
    start = low
    for bound in (word, word + 1):
        start, end = low, high
        while low < end:
            middle = (low + end) // 2
            if ids[suffixes[middle] + depth] < bound:
                low = middle + 1
            else:
                end = middle
    return start, low


@leaf
def grow(index: Index, low: int, high: int, depth: int, word: int) -> tuple[int, int]:
    """`narrow` in the source side. With no tokens so far, it starts from all suffixes."""
    if depth:
        return narrow(index.source, index.source_suffixes, low, high, depth, word)
    return (int64(index.source_buckets[word]), int64(index.source_buckets[word + 1])) if word > 0 else (0, 0)


@leaf
def sides_of(index: Index) -> tuple[Aligned, Aligned]:
    return (
        Aligned(index.source, index.source_first, index.source_last),
        Aligned(index.target, index.target_first, index.target_last),
    )


def pair_counts(first: Any, second: Any) -> tuple[Any, Any, Any]:
    pairs, counts = np.unique(first.astype(np.int64) << 32 | second, return_counts=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, counts


def _lexicon(source: Aligned, target: Aligned, links: tuple[Ids, Ids]) -> Table:
    lone_sources, lone_targets = (side.ids[side.last < 0] for side in (source, target))
    olds, news, counts = pair_counts(
        np.concatenate([source.ids[links[0]], lone_sources, np.zeros_like(lone_targets)]),
        np.concatenate([target.ids[links[1]], np.zeros_like(lone_sources), lone_targets]),
    )
    return table_of(
        mix_all(mix_all(0, olds), news), *(counts / np.bincount(each, counts)[each] for each in (olds, news))
    )


def _stem_links(source: Aligned, target: Aligned, links: tuple[Ids, Ids], stems: tuple[Ids, Ids]) -> Table:
    olds, news, counts = pair_counts(stems[0][links[0]], stems[1][links[1]])
    columns: list[tuple[Any, ...]] = [(olds, news, counts, np.zeros(len(counts)))]
    for side, codes in zip((source, target), stems, strict=True):
        distinct, inverse, counts = np.unique(codes, return_inverse=True, return_counts=True)
        pair = distinct, np.full(len(distinct), -1)
        columns.append(
            (*(pair if side is source else pair[::-1]), counts, np.bincount(inverse, side.last < 0))
        )
    olds, news, counts, lone = map(np.concatenate, zip(*columns, strict=True))
    return table_of(mix_all(mix_all(0, olds), news), counts, lone)


def rarity_of(buckets: Ids, sentences: int) -> NDArray[np.float32]:
    rarity: NDArray[np.float32] = np.log1p(sentences / (np.diff(buckets) + 1)).astype(np.float32)
    return rarity


def build(
    source: Side,
    target: Side,
    links: tuple[Ids, Ids],
    copies: Ids,
    stems: tuple[Ids, Ids],
    roles: tuple[Any, Any],
    ngrams: Table,
) -> Index:
    """The index of a corpus. `stems` has a code for each place of each side, and `roles` one for each id."""
    sides = aligned(source.ids, target.ids, links, copies)
    suffixes, buckets = zip(
        *(suffixes_of(side.ids, len(each)) for side, each in zip(sides, roles, strict=True)), strict=True
    )
    sentences = np.maximum(0, np.cumsum(source.ids == 0, dtype=np.int32) - 1)
    rarity = rarity_of(buckets[0], len(source.starts))
    masses = np.bincount(sentences, np.where(source.ids > 0, rarity[source.ids], 0)).astype(np.float32)
    lexicon, stem_links = _lexicon(*sides, links), _stem_links(*sides, links, stems)
    parts: tuple[Any, ...] = (
        *sides[0],
        *sides[1],
        *suffixes,
        *buckets,
        source.starts,
        sentences,
        rarity,
        masses,
        lexicon,
        stem_links,
        ngrams,
        *roles,
    )
    return Index(*parts)
