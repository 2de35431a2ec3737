"""The kernel that determinizes a lattice over tokens, one state at a time.

Entries with the same tokens still to read before the same place form a group, which keeps its best texts.
"""

import numpy as np

from latticemt.jit import int64, leaf
from latticemt.search.automaton import (
    CHOICE_KEY,
    ENTRY_HEAP,
    ENTRY_KEY,
    TEXT_KEY,
    TOKENS_KEY,
    Automaton,
    answer_to,
)
from latticemt.search.places import find_units, place_at
from latticemt.search.tables import Table, mix, next_row, pop, push, row_of

START = 1
"""The place where texts start, which is the first to be built."""


@leaf
def _new_entry(
    automaton: Automaton, loss: float, path: tuple[int, int, int], rest: tuple[int, int, int]
) -> int:
    counts = automaton.counts[0]
    counts.entries = next_row(counts.entries, len(automaton.entries))
    entry = automaton.entries[counts.entries]
    entry.loss, entry.next = loss, 0
    entry.text, entry.before, entry.unit = path
    entry.start, entry.end, entry.place = rest
    return int64(counts.entries)


@leaf
def _key(automaton: Automaton, number: int) -> int:
    entry = automaton.entries[number]
    key = mix(int64(ENTRY_KEY), entry.place)
    for at in range(entry.start, entry.end):
        key = mix(key, automaton.answers[at])
    return key


@leaf
def _queue(automaton: Automaton, number: int, since: int) -> None:
    """Put an entry on the heap, beside the others of its group.

    Groups within a unit come first, and endings last. Those at a place come in order of place, because a
    unit with no tokens leads straight to a later place.
    """
    entry, order = automaton.entries[number], np.inf
    if entry.place:
        order = -np.inf if entry.start < entry.end else automaton.places[entry.place].order
    row = row_of(automaton.known, _key(automaton, number))
    if automaton.known[row, 1] <= since:
        automaton.counts[0].stamp += 1
        automaton.known[row, 1] = automaton.counts[0].stamp
    push(automaton.heaps[ENTRY_HEAP], (order, float(automaton.known[row, 1]), entry.loss, float(number)))


@leaf
def _offer(automaton: Automaton, number: int, end_token: int) -> None:
    """Read an entry's next token, and add the entry to the state after that token."""
    entry, choices, counts = automaton.entries[number], automaton.choices, automaton.counts[0]
    token, loss, most_tokens = end_token, entry.loss, 0
    if entry.place:
        place, token = automaton.places[entry.place], automaton.answers[entry.start]
        entry.start += 1
        loss, most_tokens = loss + place.loss, entry.end - entry.start + place.most_tokens
    row = row_of(automaton.known, mix(int64(CHOICE_KEY), token))
    known = automaton.known[row, 1]
    if 0 < known <= counts.choices and choices[known].token == token:
        choice = choices[known]
        automaton.entries[choice.last].next = number
    else:
        automaton.known[row, 1] = counts.choices = next_row(counts.choices, len(choices))
        choice = choices[counts.choices]
        choice.token, choice.first, choice.loss, choice.most_tokens = token, number, np.inf, 0
    choice.last, choice.most_tokens, entry.next = number, max(choice.most_tokens, most_tokens), 0
    if loss < choice.loss:
        choice.loss, choice.future = loss, _key(automaton, number)


@leaf
def _pop_group(automaton: Automaton, nbest: int) -> int:
    """Take the next group off the heap, link its `nbest` distinct texts, and return the best entry."""
    heap, entries = automaton.heaps[ENTRY_HEAP], automaton.entries
    group, first, last, kept = heap[1, 1], 0, 0, 0
    while heap[0, 0] and heap[1, 1] == group:
        number = int(pop(heap)[3])
        if kept == nbest:
            continue
        if nbest > 1:
            row = row_of(automaton.known, mix(int64(TEXT_KEY), entries[number].text))
            if automaton.known[row, 1] == group:
                continue
            automaton.known[row, 1] = int(group)
        if last:
            entries[last].next = number
        else:
            first = number
        last, kept = number, kept + 1
    return first


@leaf
def _leave(automaton: Automaton, first: int, limit: float, since: int, end_token: int) -> None:
    """Extend a group's entries, which have reached their place, by each unit and ending within `limit`."""
    entries, counts, origin = automaton.entries, automaton.counts[0], automaton.entries[first].place
    place, room, none = automaton.places[origin], limit - entries[first].loss, int64(0)
    number = first
    while number:
        entry = entries[number]
        if place.end_loss <= room and place.end_loss < np.inf:
            path = entry.text, entry.before, entry.unit
            _queue(
                automaton, _new_entry(automaton, entry.loss + place.end_loss, path, (none, none, none)), since
            )
        counts.paths = next_row(counts.paths, len(automaton.paths))
        pointer = automaton.paths[counts.paths]
        pointer.before, pointer.unit, entry.before = entry.before, entry.unit, counts.paths
        number = entry.next
    if not place.has_units:
        find_units(automaton, origin)
    following = place.first_unit
    while following and automaton.units[following].future_cost <= room:
        unit = automaton.units[following]
        key = mix(unit.text, TOKENS_KEY + (origin == START))
        answer = answer_to(automaton, key, (following, int64(origin == START), none, none))
        rest, number = (answer + 1, answer + 1 + automaton.answers[answer], unit.place), first
        while answer and number:
            entry = entries[number]
            path = mix(mix(entry.text, none), unit.text), entry.before, following
            longer = _new_entry(automaton, entry.loss + unit.loss, path, rest)
            if automaton.answers[answer]:
                _offer(automaton, longer, end_token)
            else:
                _queue(automaton, longer, since)
            number = entry.next
        following = unit.next


@leaf
def expand(
    automaton: Automaton, state: Table, first: int, limit: float, nbest: int, end_token: int
) -> tuple[int, int, int]:
    """Fill `choices` and `entries` with what follows a state.

    The state's entries are linked from `state[first]`. With no `first`, it is the start. A path may lose
    `limit` at most. Returns the number of open requests, of choices, and of entries. Unless the first is 0,
    the others are incomplete.
    """
    counts, heap, none = automaton.counts[0], automaton.heaps[ENTRY_HEAP], int64(0)
    since, paths_before = counts.stamp, counts.paths
    heap[0, 0], counts.entries, counts.choices = 0, 0, 0
    if not first and place_at(automaton, none, none, none, none):
        _queue(automaton, _new_entry(automaton, 0.0, (none, none, none), (none, none, int64(START))), since)
    while first:
        old = state[first]
        path, rest = (old.text, old.before, old.unit), (old.start, old.end, old.place)
        _queue(automaton, _new_entry(automaton, old.loss, path, rest), since)
        first = old.next
    while heap[0, 0]:
        is_at_place, number = np.isfinite(heap[1, 0]), _pop_group(automaton, nbest)
        if is_at_place:
            _leave(automaton, number, limit, since, end_token)
            continue
        while number:
            following = automaton.entries[number].next
            _offer(automaton, number, end_token)
            number = following
    requests = counts.requests + 1 - len(automaton.answered)
    if requests:
        counts.paths = paths_before
    return requests, counts.choices, counts.entries
