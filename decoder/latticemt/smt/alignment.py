"""Word alignment: a model in each direction, trained to agree. First IBM Model 1, then HMMs."""

from collections.abc import Callable
from concurrent.futures import Executor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, vectorized
from latticemt.smt.corpus import Side
from latticemt.smt.hashing import Ids, Keys, mix

type Floats = NDArray[np.float32]

ROUNDS = (False,) * 4 + (True,) * 4
"""Whether each round of training has a model of jumps."""
_NO_LINK = 0.15
_ASIDE = 0.5
_LEAST_LINK = 0.3
_SHARES = 2
"""Sentences are counted in so many parts, whatever the threads, so that the sums are the same everywhere."""
_JUMPS = np.array([0.02, 0.04, 0.07, 0.14, 1.0, 0.2, 0.07, 0.04, 0.025], np.float32)
"""The odds of a jump from -3 to 5."""
_f = np.float32


@vectorized
def _posteriors(odds: Floats, alone: Floats, ordered: bool) -> Floats:
    """`odds[j, i]`: word j given word i of the other side; `alone[j]`: given none, which makes no jump."""
    length, width = odds.shape
    out = np.empty((length, width), np.float32)
    if not ordered:
        for j in range(length):
            total = alone[j]
            for i in range(width):
                total += odds[j, i]
            for i in range(width):
                out[j, i] = odds[j, i] / total
        return out
    # A word may also be linked to any other and make no jump, as a verb at the end of a German clause is.
    alone = alone.copy()
    for j in range(length):
        for i in range(width):
            alone[j] += odds[j, i] * _ASIDE / width
    jumps = np.empty((width + 1, width + 1), np.float32)  # from before the first word, and to after the last
    for old in range(width + 1):
        total = _f(0)
        for new in range(width + 1):
            jump = new - old + 1
            jumps[old, new] = _JUMPS[jump + 3] if -3 <= jump <= 5 else _f(0.003 + 0.06 / abs(jump - 1))
            total += jumps[old, new]
        for new in range(width + 1):
            jumps[old, new] /= total
    forward, linked = np.zeros((length + 1, width + 1), np.float32), np.zeros((length, width), np.float32)
    forward[0, 0] = 1
    for j in range(length):
        for old in range(width + 1):
            for new in range(width):
                linked[j, new] += forward[j, old] * jumps[old, new]
        total = _NO_LINK * alone[j]
        for i in range(width):
            linked[j, i] *= odds[j, i]
            total += linked[j, i]
        for i in range(width + 1):
            forward[j + 1, i] = (_NO_LINK * alone[j] * forward[j, i] + (linked[j, i - 1] if i else 0)) / total
    backward, onward = jumps[:, width].copy(), np.empty(width, np.float32)
    for j in range(length - 1, -1, -1):
        total = _f(1e-30)
        for i in range(width + 1):
            total += _NO_LINK * alone[j] * forward[j, i] * backward[i]
        for i in range(width):
            total += linked[j, i] * backward[i + 1]
        for i in range(width):
            out[j, i], onward[i] = linked[j, i] * backward[i + 1] / total, odds[j, i] * backward[i + 1]
        stays = max(0, 1 - out[j].sum()) * _ASIDE / width / alone[j]
        for i in range(width):
            out[j, i] += stays * odds[j, i]
        for old in range(width + 1):
            value = _NO_LINK * alone[j] * backward[old]
            for new in range(width):
                value += jumps[old, new] * onward[new]
            backward[old] = min(value / total, 1e20)
    return out


@exact
def both_ways(odds: Floats, alone: Floats, copies: Ids, ordered: bool) -> tuple[Floats, Floats]:
    """Each link's probability in each direction, as `[target, source]`.

    `odds[0]` are of target words given source words, and `odds[1]` the reverse. `alone` has the target's
    words and then the source's. `copies` has each target word's source word, or a negative number.
    """
    length, width = odds.shape[1:]
    for j in range(length):
        if copies[j] >= 0:
            for direction in range(2):
                for i in range(width):
                    odds[direction, j, i] = 1e-9
                for other in range(length):
                    odds[direction, other, copies[j]] = 1e-9
                odds[direction, j, copies[j]] = 1
    return _posteriors(odds[0], alone[:length], ordered), _posteriors(
        odds[1].T.copy(), alone[length:], ordered
    ).T.copy()


@exact
def symmetrize(forward: Floats, backward: Floats) -> NDArray[np.bool_]:
    """The links of both directions, then neighbours that link a new word, then links of two new words."""
    length, width = forward.shape
    links = np.zeros((length, width), np.bool_)
    has_target, has_source = np.zeros(length, np.bool_), np.zeros(width, np.bool_)
    stage = 0
    while stage < 3:
        grown = False
        for j in range(length):
            for i in range(width):
                if links[j, i] or max(forward[j, i], backward[j, i]) < _LEAST_LINK:
                    continue
                wanted = min(forward[j, i], backward[j, i]) >= _LEAST_LINK
                if stage == 1 and not (has_target[j] and has_source[i]):
                    for near_j in range(max(0, j - 1), min(length, j + 2)):
                        for near_i in range(max(0, i - 1), min(width, i + 2)):
                            wanted |= links[near_j, near_i]
                if wanted or (stage == 2 and not has_target[j] and not has_source[i]):
                    links[j, i] = has_target[j] = has_source[i] = grown = True
        stage += stage != 1 or not grown
    return links


@exact
def _cells(source: Side, target: Side, offsets: Keys) -> tuple[Ids, Keys]:
    """For each pair of places in each sentence pair, the number of their pair of words; and those pairs."""
    cells, pairs = np.empty(offsets[-1], np.int32), np.empty(1 << 12, np.int64)
    table, count = np.full(2 * len(pairs), -1, np.int32), 0
    for sentence in range(len(offsets) - 1):
        cell = offsets[sentence]
        for j in range(target.starts[sentence], target.starts[sentence + 1] - 1):
            for i in range(source.starts[sentence], source.starts[sentence + 1] - 1):
                first = count
                if count == len(pairs):
                    pairs, table, first = np.concatenate((pairs, pairs)), np.full(4 * count, -1, np.int32), 0
                pairs[count] = np.int64(source.ids[i]) << 32 | target.ids[j]
                for number in range(first, count + 1):
                    place = mix(0, pairs[number]) >> 20 & len(table) - 1
                    while table[place] >= 0 and pairs[table[place]] != pairs[number]:
                        place = place + 1 & len(table) - 1
                    if table[place] < 0:
                        table[place] = number
                cells[cell], cell, count = table[place], cell + 1, count + (table[place] == count)
    return cells, pairs[:count]


class _Work(NamedTuple):
    source: Side
    target: Side
    copies: Ids
    offsets: Keys
    cells: Ids


@exact
def _count(
    work: _Work, odds: Floats, alone: Floats, ordered: bool, first: int, last: int, linked: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """Some sentences' expected links, and words with none. If `linked` has room, it gets the links."""
    source, target, copies, offsets, cells = work
    counts, lonely = np.zeros(len(odds), np.float32), np.zeros(alone.shape, np.float32)
    for sentence in range(first, last):
        old, new = source.starts[sentence], target.starts[sentence]
        width, length = source.starts[sentence + 1] - 1 - old, target.starts[sentence + 1] - 1 - new
        local, own = np.empty((2, length, width), np.float32), np.empty(length + width, np.float32)
        mine = cells[offsets[sentence] : offsets[sentence + 1]].reshape(length, width)
        for j in range(length):
            own[j] = alone[0, target.ids[new + j]]
            for i in range(width):
                local[0, j, i], local[1, j, i] = odds[mine[j, i], 0], odds[mine[j, i], 1]
                own[length + i] = alone[1, source.ids[old + i]]
        forward, backward = both_ways(local, own, copies[new : new + length] - old, ordered)
        links = symmetrize(forward, backward) if len(linked) else np.zeros((0, 0), np.bool_)
        for j in range(length):
            lonely[0, target.ids[new + j]] += 1
            for i in range(width):
                counts[mine[j, i]] += forward[j, i] * backward[j, i] + 0.02 * (forward[j, i] + backward[j, i])
                lonely[0, target.ids[new + j]] -= forward[j, i]
                lonely[1, source.ids[old + i]] += (j == 0) - backward[j, i]
                if len(linked):
                    linked[offsets[sentence] + j * width + i] = links[j, i]
    return counts, lonely


def _shares(counts: Any, owners: Keys) -> Any:
    """Each count as a share of its owner's. The constant keeps a rare word from explaining all beside it."""
    return np.maximum(counts / (np.bincount(owners, counts) + 0.3)[owners], 1e-7)


def align(
    source: Side,
    target: Side,
    stems: tuple[Ids, Ids],
    copies: Ids,
    threads: Executor,
    advance: Callable[[], None],
) -> tuple[Ids, Ids]:
    """The links, as places in the source and in the target. `stems` has a code for each id of each side."""
    codes, numbers = np.unique(np.concatenate(stems), return_inverse=True)
    sides = [
        side._replace(ids=own.astype(np.int32)[side.ids])
        for side, own in zip((source, target), np.split(numbers, [len(stems[0])]), strict=True)
    ]
    widths, lengths = (np.diff(side.starts).astype(np.int64) - 1 for side in sides)
    offsets = np.append(0, np.cumsum(widths * lengths))
    cells, pairs = _cells(sides[0], sides[1], offsets)
    work, owners = _Work(sides[0], sides[1], copies, offsets, cells), (pairs >> 32, pairs & 0xFFFFFFFF)
    alike = (owners[0] == owners[1]).astype(np.float32)
    odds, alone = np.stack([1 + 9 * alike] * 2, 1), np.ones((2, len(codes)), np.float32)
    bounds = np.searchsorted(offsets, np.linspace(0, offsets[-1], _SHARES + 1))
    linked = np.zeros(0, np.bool_)
    usual = [(np.bincount(side.ids, minlength=len(codes)) + 0.01) / len(side.ids) for side in sides[::-1]]
    for number, ordered in enumerate((*ROUNDS, True)):
        linked = np.zeros(len(cells), np.bool_) if number == len(ROUNDS) else linked
        parts = [
            threads.submit(_count, work, odds, alone, ordered, *part, linked) for part in pairwise(bounds)
        ]
        counts, lonely = (np.sum([part.result()[which] for part in parts], 0) for which in (0, 1))
        odds = np.stack([_shares(counts * (1 + alike), each) for each in owners], 1).astype(np.float32)
        lonely = np.maximum(lonely, 0) + 0.01
        # No more than by chance, or a verb that is far from its source would settle for having none.
        alone = np.minimum(lonely / lonely.sum(1, keepdims=True), usual).astype(np.float32)
        advance()
    found = np.flatnonzero(linked)
    sentences = np.searchsorted(offsets, found, "right") - 1
    rows, columns = np.divmod(found - offsets[sentences], widths[sentences])
    return (source.starts[sentences] + columns).astype(np.int32), (target.starts[sentences] + rows).astype(
        np.int32
    )
