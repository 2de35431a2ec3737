"""The kernels that build a lattice's places, and the units that lead from one to the next."""

import numpy as np

from latticemt.jit import int64, leaf
from latticemt.lattice.graph import Bytes
from latticemt.search.automaton import (
    JOIN_HEAP,
    PLACE_KEY,
    SORTING_HEAP,
    SPELLING_KEY,
    STATE_HEAP,
    UNIT_KEY,
    Automaton,
    answer_to,
)
from latticemt.search.tables import mix, next_row, pop, push, row_of
from latticemt_client.errors import TooLargeError

MAX_JOINED_WORDS = 2048
"""The most words in one unit."""

_JOINS = 2 * MAX_JOINED_WORDS
"""Words that join can spell exponentially many units. Each place tries this many joins, the best first."""

_TOO_MANY_JOINS = f"a path joins more than {MAX_JOINED_WORDS} words with no space, which is the limit"


@leaf
def _first_word(text: Bytes, start: int, end: int) -> tuple[int, int, int, int]:
    """The first word of `text[start:end]`: its start, end, hash and number of characters. It may be empty."""
    while start < end and (text[start] == 32 or 9 <= text[start] <= 13):
        start += 1
    at, key, characters = start, int64(SPELLING_KEY), int64(0)
    while at < end and not (text[at] == 32 or 9 <= text[at] <= 13):
        key = mix(key, int64(text[at]))
        characters += text[at] >> 6 != 2
        at += 1
    return start, at, key, characters


@leaf
def _sort_phrases(automaton: Automaton, first: int) -> float:
    """Put on the sorting heap the arcs with words that can follow a state and its epsilon arcs.

    Returns the loss of ending there.
    """
    states, phrases = automaton.heaps[STATE_HEAP], automaton.heaps[SORTING_HEAP]
    states[0, 0], end_loss, latest = 0, np.inf, -1
    push(states, (float(first), 0.0, 0.0, 0.0))
    while states[0, 0]:
        number, reached, _, _ = pop(states)
        state = int(number)
        if state == latest:
            continue
        latest, end_loss = state, min(end_loss, reached + automaton.final_losses[state])
        for arc in range(automaton.offsets[state], automaton.offsets[state + 1]):
            loss = automaton.losses[arc] + reached
            if loss > automaton.slack:
                continue
            if _first_word(automaton.text, automaton.spans[arc, 0], automaton.spans[arc, 1])[3]:
                push(phrases, (loss, float(arc), 0.0, 0.0))
            else:
                push(states, (float(automaton.targets[arc]), loss, 0.0, 0.0))
    return end_loss


@leaf
def place_at(automaton: Automaton, start: int, end: int, state: int, spacing: int) -> int:
    """The place before the words `text[start:end]` and `state`, or 0 while it waits for spellings."""
    text, answers, counts = automaton.text, automaton.answers, automaton.counts[0]
    key, words, characters, at = mix(mix(int64(PLACE_KEY), state), spacing), 0, 0, start
    while True:
        _, at, word, length = _first_word(text, at, end)
        if not length:
            break
        key, words, characters = mix(key, word), words + 1, characters + length
    row = row_of(automaton.known, key)
    waiting = -len(automaton.answered)  # a mark that holds until there are more answers
    if automaton.known[row, 1] > 0 or automaton.known[row, 1] == waiting:
        return int64(max(0, automaton.known[row, 1]))

    phrases = automaton.heaps[SORTING_HEAP]
    phrases[0, 0], end_loss = 0, np.inf
    if words:
        push(phrases, (0.0, 0.0, 0.0, 0.0))
    else:
        end_loss = _sort_phrases(automaton, state)
    moves_before, least, target, has_joins, waits = counts.moves, end_loss, state, False, False
    while phrases[0, 0]:
        loss, number, _, _ = pop(phrases)
        if not words:
            arc = int(number)
            start, end, target = automaton.spans[arc, 0], automaton.spans[arc, 1], automaton.targets[arc]
        first, last, word, _ = _first_word(text, start, end)
        answer = answer_to(automaton, mix(word, spacing), (int64(0), first, last, spacing))
        waits |= not answer
        spelling = answer + 1
        for _spelling in range(answers[answer]):
            counts.moves = next_row(counts.moves, len(automaton.moves))
            move = automaton.moves[counts.moves]
            move.loss, move.spelling, move.place = loss, spelling, 0
            move.start, move.end, move.state = last, end, target
            if answers[spelling]:
                has_joins = True
            else:
                least = min(least, loss)
            spelling += 3 + answers[spelling + 2]
    if waits:
        counts.moves, automaton.known[row, 1] = moves_before, waiting
        return 0
    automaton.known[row, 1] = counts.places = next_row(counts.places, len(automaton.places))
    place = automaton.places[counts.places]
    place.order, place.loss, place.end_loss = state * len(text) - words, least, end_loss
    place.most_tokens = automaton.longest[state] + characters + words + 1
    place.first_move, place.last_move = moves_before + 1, counts.moves
    place.has_joins, place.has_units, place.first_unit = has_joins, False, 0
    return int64(counts.places)


@leaf
def find_units(automaton: Automaton, origin: int) -> None:
    """Link the units that can start at the place `origin`, unless they wait for spellings."""
    places, moves, units, answers = automaton.places, automaton.moves, automaton.units, automaton.answers
    heap, counts, place = automaton.heaps[JOIN_HEAP], automaton.counts[0], places[origin]
    heap[0, 0], units_before, pushed, waits = 0, counts.units, 0.0, False
    counts.stamp += 1
    for each in range(place.first_move, place.last_move + 1):
        if not answers[moves[each].spelling]:
            push(heap, (moves[each].loss, float(each), float(each), 0.0))
    for _try in range(int(heap[0, 0]) + _JOINS):
        if not heap[0, 0]:
            break
        loss, _, last_move, last_unit = pop(heap)
        move, before = moves[int(last_move)], int(last_unit)
        if not move.place:
            move.place = place_at(automaton, move.start, move.end, move.state, answers[move.spelling + 1])
        after = move.place
        if not after:
            waits = True
            continue
        text, words = (units[before].text, units[before].words + 1) if before else (UNIT_KEY, 1)
        for at in range(move.spelling + 3, move.spelling + 3 + answers[move.spelling + 2]):
            text = mix(int64(text), answers[at])
        row = row_of(automaton.known, mix(int64(text), -after))
        if automaton.known[row, 1] == counts.stamp:
            continue
        automaton.known[row, 1] = counts.stamp
        counts.units = next_row(counts.units, len(units))
        unit = units[counts.units]
        unit.loss, unit.future_cost, unit.place, unit.next = loss, loss + places[after].loss, after, 0
        unit.before, unit.spelling, unit.words, unit.text = before, move.spelling, words, text
        if not places[after].has_joins:
            continue
        if words >= MAX_JOINED_WORDS and not waits:
            raise TooLargeError(_TOO_MANY_JOINS)
        for each in range(places[after].first_move, places[after].last_move + 1):
            if answers[moves[each].spelling]:
                # Among equal losses the newest comes first, so that the budget reaches the best unit.
                pushed -= 1
                push(heap, (loss + moves[each].loss, pushed, float(each), float(counts.units)))
    if waits:
        counts.units = units_before
        return

    heap[0, 0] = 0
    for each in range(units_before + 1, counts.units + 1):
        if units[each].future_cost < np.inf:
            push(heap, (-units[each].future_cost, -float(each), 0.0, 0.0))
    while heap[0, 0]:
        costliest = -int(pop(heap)[1])
        units[costliest].next, place.first_unit = place.first_unit, costliest
    place.has_units = True
