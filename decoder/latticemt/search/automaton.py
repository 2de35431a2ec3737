"""The arrays of a lattice's token automaton, which kernels fill only where the search goes.

Kernels know no rule of spelling and no tokenizer. They list *requests* for a word's spellings or a unit's
tokens, and are called again once Python has appended the answers.
"""

from array import array
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import leaf
from latticemt.lattice import graph
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.graph import Bytes, Indices, Scores
from latticemt.search import tables
from latticemt.search.tables import HashMap, Table, next_row, record, row_of

FIRST_ROWS = 256
"""The rows that each table starts with."""

STATE_HEAP, SORTING_HEAP, JOIN_HEAP, ENTRY_HEAP = _HEAPS = range(4)

PLACE_KEY, SPELLING_KEY, TOKENS_KEY, UNIT_KEY, ENTRY_KEY, TEXT_KEY, CHOICE_KEY = (
    pow(0x9E3779B97F4A7C15, each, 2**61 - 1) for each in range(1, 8)
)
"""The seeds that keep the kinds of keys in `Automaton.known` apart."""

PLACE = record("order loss end_loss", "most_tokens first_move last_move has_joins has_units first_unit")
"""A point between two words: the rest of an arc's words, the state after them, and the spacing.

`order` rises along every path. `loss` is the least from here to the end, if no word joins the text so far.
"""

MOVE = record("loss", "spelling start end state place")
"""A way to read one word. `spelling` is in `answers`, and the arc's other words are `text[start:end]`.

`place` is the one after it, once that is built.
"""

UNIT = record("loss future_cost", "before spelling words text place next")
"""A run of words with no space: the run `before`, and one more `spelling`. `text` is a hash.

`future_cost` is `loss`, and the least loss after `place`. `next` links a place's units in that order.
"""

PATH = record("", "before unit")
"""A back pointer: a path's last unit, and the path before that."""

ENTRY = record("loss", "text before unit start end place next")
"""A path that spells a token prefix, and has `answers[start:end]` still to read before `place`.

`text` is a hash of its text. One that has ended has no place. `next` links a state's entries.
"""

CHOICE = record("loss", "token first last future most_tokens")
"""A next token, with the `first` and `last` entry of the state after it.

`future` is a hash of the best entry's place, and of the tokens that it has still to read.
"""

REQUEST = record("", "unit start end spacing")
"""A request for the spellings of `text[start:end]` after `spacing`, or for the tokens of `unit`.

With a unit, `start` says whether it opens the text.
"""

_RECORDS = {
    "places": PLACE,
    "moves": MOVE,
    "units": UNIT,
    "paths": PATH,
    "entries": ENTRY,
    "choices": CHOICE,
    "requests": REQUEST,
}
_COUNTS = record("", " ".join((*_RECORDS, "stamp")))


class Automaton(NamedTuple):
    """A lattice, and the tables of what has been built of its token automaton."""

    offsets: Indices
    targets: Indices
    losses: Scores
    final_losses: Scores
    text: Bytes
    spans: Indices
    longest: Indices
    slack: float
    """An arc that loses more than this against its state's best path is left out."""
    answers: array[int]
    """An answer is a count, and then so many tokens or spellings.

    A spelling is whether it joins the text before it, the spacing after it, its length, and its code points.
    """
    answered: array[int]
    """Where the answer to each request starts."""
    counts: Table
    """One record: each table's last row in use, and a rising `stamp` that tells old values from new."""
    known: HashMap
    heaps: NDArray[np.float64]
    places: Table
    moves: Table
    units: Table
    paths: Table
    entries: Table
    """Those of the latest expansion only, as with `choices`."""
    choices: Table
    requests: Table


def new_automaton(lattice: Acceptor, slack: float) -> Automaton:
    """An automaton of which nothing is built yet. Its arrays have the same types for every lattice."""
    return Automaton(
        np.ascontiguousarray(lattice.offsets, np.int64),
        np.ascontiguousarray(lattice.targets, np.int64),
        np.ascontiguousarray(lattice.losses, np.float64),
        np.ascontiguousarray(lattice.final_losses, np.float64),
        graph.as_array(lattice.text),
        np.ascontiguousarray(lattice.spans, np.int64),
        graph.longest(lattice.offsets, lattice.targets, lattice.spans),
        float(slack),
        array("q", [0]),
        array("q", [0]),
        np.zeros(1, _COUNTS),
        tables.new_hash_map(8 * FIRST_ROWS),
        tables.new_heaps(len(_HEAPS), FIRST_ROWS),
        *[np.empty(FIRST_ROWS, each) for each in _RECORDS.values()],
    )


def with_room(automaton: Automaton) -> Automaton:
    """`automaton` after a `TableFullError`, with more rows where they are running out."""
    counts = automaton.counts[0]
    grown: dict[str, Any] = {
        name: tables.table_with_room(getattr(automaton, name), counts[name]) for name in _RECORDS
    }
    known, heaps = tables.hash_map_with_room(automaton.known), tables.heaps_with_room(automaton.heaps)
    return automaton._replace(known=known, heaps=heaps, **grown)


@leaf
def answer_to(automaton: Automaton, key: int, request: tuple[int, int, int, int]) -> int:
    """Where the answer to `request` starts, or 0 if it is still to come. Equal requests have one `key`."""
    known, counts = automaton.known, automaton.counts[0]
    row = row_of(known, key)
    if not known[row, 1]:
        known[row, 1] = counts.requests = next_row(counts.requests, len(automaton.requests))
        new = automaton.requests[counts.requests]
        new.unit, new.start, new.end, new.spacing = request
    number: int = known[row, 1]
    return automaton.answered[number] if number < len(automaton.answered) else 0
