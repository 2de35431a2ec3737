"""Taking rules with gaps from one occurrence of a sentence's words.

A *pattern* is a set of the sentence's words, as a mask of bits from the first, with or without a gap before
and after them. Where the mask skips words, there is a gap too. An occurrence has a mask of its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import int64, leaf
from latticemt.smt import pairs
from latticemt.smt.causes import Causes
from latticemt.smt.hashing import Ids, Keys, mix
from latticemt.smt.index import ID_BITS, LONGEST_PHRASE, Aligned
from latticemt.smt.options import SentenceArrays, is_barred
from latticemt.smt.pairs import PhrasePool
from latticemt.text.tokenizer import FIRST_WORD

SPAN = 14
"""The most source tokens that a rule covers, with its gaps."""
TERMINALS = 5
LEADING, TRAILING = 1, 2
"""The lowest bits of a pattern; its mask is above them."""
ROOM = 4096

_GAPS = 2
_END_GAP = 8
"""The most tokens in a gap at an end of an occurrence."""
_SAMPLES = 40
"""The most occurrences of a pattern, outside close matches, that rules are taken from."""


class ExtractedRules(NamedTuple):
    """The rules whose first word is at one place of the sentence. Gap `n` is the token `-1 - n`."""

    pool: PhrasePool
    owners: Ids
    gap_orientations: Ids
    """Each rule's pattern, and the orientation of each of its gaps to what is before and after it."""
    counts: NDArray[np.float32]
    """For each pattern: its samples, its weight in close matches, and all occurrences that were met."""
    size: Keys
    """One number: the pool's."""
    stack: Keys
    gaps: Keys
    """Room to work in. A gap has a start and an end in the source, and a first and last target place."""


@leaf
def width(mask: int) -> int:
    size = 0
    while mask >> size:
        size += 1
    return size


@leaf
def gaps_in(mask: int) -> int:
    runs = 0
    while mask:
        runs, mask = runs + (mask & 3 == 1), mask >> 1
    return runs - 1


@leaf
def ones(mask: int) -> int:
    count = 0
    while mask:
        count, mask = count + 1, mask & mask - 1
    return count


@leaf
def _image(sides: tuple[Aligned, Aligned], start: int, end: int) -> tuple[int, int]:
    """The first and last place of the translation of a stretch; -1 if it has none of its own."""
    (source, target), low, high = sides, 1 << 40, -1
    for i in range(start, end):
        low, high = min(low, source.first[i]), max(high, source.last[i])
    if high - low > 2 * SPAN:
        return -1, -1
    for j in range(low, high + 1):
        if target.last[j] >= 0 and not start <= target.first[j] <= target.last[j] < end:
            return -1, -1
    return (low, high) if high >= 0 else (-1, -1)


@leaf
def _set_gap(sides: tuple[Aligned, Aligned], gaps: Keys, number: int, start: int, end: int) -> bool:
    gaps[number, 0], gaps[number, 1] = start, end
    gaps[number, 2], gaps[number, 3] = _image(sides, start, end)
    return gaps[number, 3] >= 0  # type: ignore[no-any-return]


@leaf
def _in_sentence(mask: int, own: int, offset: int) -> int:
    """Where `mask` has the word that an occurrence's mask has at `offset`."""
    for _ in range(ones(own & (1 << offset) - 1)):
        mask &= mask - 1
    return width(mask & -mask) - 1


@leaf
def _record(
    sides: tuple[Aligned, Aligned],
    causes: Causes,
    start: int,
    place: int,
    pattern: int,
    own: int,
    whole: tuple[int, int, int, int],
    column: int,
    weight: float,
    extracted: ExtractedRules,
) -> None:
    """Tally the rule that is left of the pair `whole` when `extracted.gaps` are taken out."""
    (source, target), (first, end, low, high), gaps, pool = sides, whole, extracted.gaps, extracted.pool
    count, used = extracted.size[0], gaps_in(own) + ones(pattern & 3)
    is_straight = False  # at an end, which makes it a smaller rule and a join
    if pattern & LEADING:
        is_straight = gaps[0, 2] == low
    if pattern & TRAILING:
        is_straight |= gaps[used - 1, 3] == high
    if is_straight or count == ROOM:
        return
    loose = copied = unaligned = size = 0
    for i in range(place, place + width(own)):
        if own >> i - place & 1:
            loose, copied = loose + (source.last[i] < 0), copied + (source.ids[i] < FIRST_WORD)
    key, j = mix(0, pattern), low
    while j <= high:
        token = int64(0)
        for gap in range(used):
            if j == gaps[gap, 2] and not token:
                token, j = -1 - gap, gaps[gap, 3]
                before, after = pairs.orientations_of(target, gaps[gap, 2], j, gaps[gap, 0], gaps[gap, 1])
                extracted.gap_orientations[count, 2 * gap] = before
                extracted.gap_orientations[count, 2 * gap + 1] = after
        if not token:
            token, unaligned = int64(target.ids[j]), unaligned + (target.last[j] < 0)
            if is_barred(target, j, causes, column):
                return
            if token < FIRST_WORD:
                token |= start + _in_sentence(pattern >> 2, own, target.first[j] - place) + 1 << ID_BITS
                copied -= 1
        if size == LONGEST_PHRASE - 1:
            return
        pool.tokens[count, size], key, size, j = token, mix(key, token), size + 1, j + 1
    if copied or loose == ones(own):
        return
    for rest in range(size, LONGEST_PHRASE):
        pool.tokens[count, rest] = 0
    extracted.owners[count], orientations = pattern, pairs.orientations_of(target, low, high, first, end)
    extracted.size[0] = pairs.record(pool, count, key, column, weight, (loose, unaligned), orientations)


@leaf
def _take(
    sides: tuple[Aligned, Aligned],
    causes: Causes,
    start: int,
    place: int,
    pattern: int,
    own: int,
    column: int,
    weight: float,
    extracted: ExtractedRules,
) -> None:
    """Tally the rule of one occurrence. Gaps at its ends are the shortest that make a whole pair."""
    ids, gaps, end, number = sides[0].ids, extracted.gaps, place + width(own), pattern & LEADING
    at = place
    while at < end:
        after = at
        while not own >> after - place & 1:
            after += 1
        if after > at:
            _set_gap(sides, gaps, number, at, after)
            number += 1
        at = after + 1
    for first in range(place - (pattern & LEADING), place - _END_GAP * (pattern & LEADING) - 1, -1):
        if not ids[first]:
            return
        if first < place and not _set_gap(sides, gaps, int64(0), first, place):
            continue
        is_trailing = pattern & TRAILING > 0
        for last in range(end + is_trailing, min(end + _END_GAP * is_trailing, first + SPAN) + 1):
            if not ids[last - 1]:
                break
            if is_trailing and not _set_gap(sides, gaps, number, end, last):
                continue
            low, high = _image(sides, first, last)
            if high >= 0:
                whole = first, last, low, high
                _record(sides, causes, start, place, pattern, own, whole, column, weight, extracted)
                return


@leaf
def explore(
    sides: tuple[Aligned, Aligned],
    sentence: SentenceArrays,
    span: tuple[int, int],
    place: int,
    column: int,
    weight: float,
    extracted: ExtractedRules,
) -> None:
    """Tally the rules of an occurrence of `span`, a start and a length, that have it as their first words."""
    (start, length), ids, words, stack, depth = span, sides[0].ids, sentence.ids, extracted.stack, 1
    stack[0, 0] = stack[0, 1] = (1 << length) - 1
    while depth:
        depth -= 1
        mask, own = stack[depth, 0], stack[depth, 1]
        inner, after, own_after = gaps_in(mask), start + width(mask), place + width(own)
        for ends in range(4):
            pattern = mask << 2 | ends
            has_room = (start > 0 or not ends & LEADING) and (after < len(words) or not ends & TRAILING)
            if has_room and 0 < inner + ones(ends) <= _GAPS:
                counts = extracted.counts[pattern]
                counts[2] += column == pairs.SEEN
                if column != pairs.SEEN or counts[0] < _SAMPLES:
                    counts[0] += column == pairs.SEEN
                    counts[1] += (column == pairs.ALIKE) * weight**2
                    _take(sides, sentence.causes, start, place, pattern, own, column, weight, extracted)
        if ones(mask) == TERMINALS:
            continue
        for other in range(own_after, place + SPAN):
            if not ids[other] or (other > own_after and inner == _GAPS):
                break
            is_gap, is_checked = other > own_after, False
            last = min(len(words), start + SPAN, len(words) if is_gap else after + (inner > 0))
            for at in range(after + is_gap, last):
                if words[at] != ids[other] or sentence.locked[at] or depth == len(stack):
                    continue
                if is_gap and not is_checked and _image(sides, own_after, other)[1] < 0:
                    break
                stack[depth, 0], stack[depth, 1] = mask | 1 << at - start, own | 1 << other - place
                depth, is_checked = depth + 1, True
