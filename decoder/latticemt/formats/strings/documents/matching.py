"""Matching the items of two sequences, by what they are and by the order of their kinds."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

type Match = tuple[int, int]
_ROUNDS = 16


def gaps(matches: Sequence[Match], sizes: Match) -> Iterator[tuple[range, range]]:
    """What each sequence has before, between and after `matches`, which are in order."""
    for before, after in zip([(-1, -1), *matches], [*matches, sizes], strict=True):
        yield range(before[0] + 1, after[0]), range(before[1] + 1, after[1])


def _increasing(matches: Sequence[Match]) -> list[Match]:
    """The most of `matches` that are in order on both sides."""
    ends: list[int] = []
    lengths = []
    for _, right in matches:
        lengths.append(length := bisect_left(ends, right))
        ends[length : length + 1] = [right]
    chosen: list[Match] = []
    for match, length in zip(reversed(matches), reversed(lengths), strict=True):
        if length == len(ends) - len(chosen) - 1:
            chosen.append(match)
    return chosen[::-1]


def unique_matches(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[Match]:
    """The items that each sequence has once. None matches nothing."""
    counts = Counter(left), Counter(right)
    places = {item: at for at, item in enumerate(right) if item is not None and counts[1][item] == 1}
    return [(at, places[item]) for at, item in enumerate(left) if item in places and counts[0][item] == 1]


def _numbered(items: Sequence[Hashable]) -> list[Hashable]:
    seen = Counter[Hashable]()
    numbered: list[Hashable] = []
    for item in items:
        seen[item] += 1
        numbered.append((item, seen[item]))
    return numbered


def equal_matches(left: Sequence[Hashable], right: Sequence[Hashable], rounds: int = _ROUNDS) -> list[Match]:
    """Equal items in order, as patience diff finds them."""
    size, first, last = min(len(left), len(right)), 0, 0
    while first < size and left[first] == right[first]:
        first += 1
    while first + last < size and left[-1 - last] == right[-1 - last]:
        last += 1
    ours, theirs = left[first : len(left) - last], right[first : len(right) - last]
    unique = unique_matches(ours, theirs) if rounds else []
    found = _increasing(unique or unique_matches(_numbered(ours), _numbered(theirs)))
    for a, b in list(gaps(found, (len(ours), len(theirs)))) if unique else ():
        inner = equal_matches(ours[a.start : a.stop], theirs[b.start : b.stop], rounds - 1) if a and b else []
        found += [(a[i], b[j]) for i, j in inner]
    ends = [(at, at) for at in range(first)] + [
        (len(left) - at, len(right) - at) for at in range(1, last + 1)
    ]
    return sorted(ends + [(first + i, first + j) for i, j in found])


def split_moved(matches: Sequence[Match]) -> tuple[list[Match], list[Match]]:
    """The matches that are in order, and the others."""
    ordered = _increasing(sorted(matches))
    return ordered, sorted(set(matches) - set(ordered))


def first_embedding(short: Sequence[Hashable], long: Sequence[Hashable]) -> list[int]:
    """The earliest places in `long` that have all of `short` in order; empty if there are none."""
    places: list[int] = []
    for at, item in enumerate(long):
        if len(places) < len(short) and item == short[len(places)]:
            places.append(at)
    return places if len(places) == len(short) else []


def certain_matches(left: Sequence[Hashable], right: Sequence[Hashable]) -> list[Match]:
    """If one sequence is the other with insertions, the matches that every such reading has."""
    if len(left) > len(right):
        return [(j, i) for i, j in certain_matches(right, left)]
    first, last = first_embedding(left, right), first_embedding(left[::-1], right[::-1])[::-1]
    return [(at, place) for at, place in enumerate(first) if place == len(right) - 1 - last[at]]
