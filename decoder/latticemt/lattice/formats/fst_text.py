"""OpenFST's text format."""

import re
from collections.abc import Iterator

import numpy as np

from latticemt.jit import exact
from latticemt.lattice.arrays import Acceptor, assemble, check_size
from latticemt.lattice.formats import labels
from latticemt.lattice.formats.scanning import ParseError, at, copy, decimal, skip_blanks, skip_word, whole
from latticemt.lattice.graph import NEWLINE, Bytes, Indices, Scores, as_array, line_spans
from latticemt.limits import MAX_ARCS
from latticemt_client.files import Dialect
from latticemt_client.files.tables import parse_symbols

MAX_STATE = 999_999_999

_FINE, _STATE, _HUGE_STATE, _COLUMNS, _COST, _LABEL, _COMMA_COST = range(7)
_PROBLEMS = {
    _STATE: "expected a state's number",
    _HUGE_STATE: f"a state's number can be at most {MAX_STATE:,}; renumber the states",
    _COLUMNS: "an arc has 3 or 4 columns with --fst-kind acceptor, and 4 or 5 with --fst-kind transducer",
    _COST: "expected a cost: a number, or a total and one more; if it is a label, use --fst-kind transducer",
    _LABEL: "expected a label's number; if the labels are words, use --labels words",
    _COMMA_COST: "this cost seems to have a decimal comma; write it with a point",
}
_EPSILONS = (labels.EPSILON.encode(), b"<epsilon>")
_COMMA = ord(",")
_INF, _INFINITY = int.from_bytes(b"inf"), int.from_bytes(b"infinity")


@exact
def _cost(data: Bytes, start: int, end: int) -> tuple[float, bool]:
    """A cost, or NaN; and whether it is a pair. HiFST writes the total, a comma and a part of it."""
    value, i = decimal(data, start)
    if value != value:
        key = 0
        while i < end and at(data, i) != _COMMA and i < start + 8:
            key, i = key << 8 | at(data, i) | 32, i + 1
        value = np.inf if key in (_INF, _INFINITY) and at(data, start) | 32 == ord("i") else np.nan
    paired = at(data, i) == _COMMA
    if paired:
        i = end if value == np.inf else decimal(data, i + 1)[1]
    return (value if i == end and (abs(value) < 1e30 or value == np.inf) else np.nan), paired


@exact
def _parse(data: Bytes, column: int, ids: bool, most: int) -> tuple[int, int, Indices, Scores, Bytes]:
    """The problem, its offset, each line's source, target (-1 if final) and label, scores, and words."""
    rows, scores, text = np.empty((most, 3), np.int64), np.zeros(most), np.empty(len(data) + 1, np.uint8)
    starts, ends = np.zeros(6, np.int64), np.zeros(6, np.int64)
    i = count = written = problem = 0
    first_pair, fractions = -1, False
    while i < len(data) and not problem and count < most:
        columns, i = 0, skip_blanks(data, i)
        while columns < 6 and at(data, i) != NEWLINE:
            starts[columns], ends[columns] = i, skip_word(data, i)
            columns, i = columns + 1, skip_blanks(data, ends[columns])
        i += 1
        if not columns:
            continue
        is_arc = columns > 2
        rows[count, 0] = whole(data, starts[0], ends[0])
        rows[count, 1] = whole(data, starts[1], ends[1]) if is_arc else -1
        place = column + 1 if is_arc else 1
        if rows[count, 0] < 0 or (is_arc and rows[count, 1] < 0):
            problem = _STATE
        elif max(rows[count, 0], rows[count, 1]) > MAX_STATE:
            problem = _HUGE_STATE
        elif not place <= columns <= place + 1:
            problem = _COLUMNS
        elif columns > place:
            cost, paired = _cost(data, starts[place], ends[place])
            scores[count], problem = -cost, _FINE if cost == cost else _COST
            first_pair = starts[0] if paired and cost and first_pair < 0 else first_pair
            fractions |= cost != np.floor(cost)
        if is_arc and not problem and ids:
            rows[count, 2] = whole(data, starts[column], ends[column])
            problem = _LABEL if rows[count, 2] < 0 else _FINE
        elif is_arc and not problem:
            written = copy(data, starts[column], ends[column], text, written) + 1
            text[written - 1] = NEWLINE
        count += 1
    if not problem and first_pair >= 0 and not fractions:
        problem, starts[0] = _COMMA_COST, first_pair
    return problem, starts[0], rows[:count], scores[:count], text[:written]


def read(data: bytes, dialect: Dialect) -> Acceptor:
    ids, symbols = dialect.labels == "ids", parse_symbols(dialect.symbols) if dialect.symbols else None
    most = min(data.count(b"\n") + 1, 2 * MAX_ARCS + 2)
    column = 2 + (dialect.fst_kind == "transducer")
    problem, offset, rows, scores, words = _parse(as_array(data), column, ids, most)
    if problem:
        raise ParseError(offset, _PROBLEMS[problem])
    if not len(rows):
        raise ParseError(0, _PROBLEMS[_STATE])
    is_arc = rows[:, 1] >= 0
    sources, targets, numbers = rows[is_arc].T
    check_size(max(len(sources), len(rows) - len(sources) - 1))
    if ids:
        text, spans = labels.spell(numbers, symbols)
    else:
        text = words.tobytes()
        for name in {*_EPSILONS, (symbols or {}).get(0, _EPSILONS[0])}:
            text = re.sub(rb"%s(?<![^\n]%s)$" % (2 * (re.escape(name),)), b"", text, flags=re.MULTILINE)
        spans = line_spans(as_array(text))
    endings = rows[~is_arc, 0], scores[~is_arc]
    lattice = assemble(sources, targets, scores[is_arc], text, spans, *endings, rows[0, 0])
    return labels.finish(lattice, dialect, numbered=ids and symbols is None)


def write(lattice: Acceptor, number: int) -> Iterator[str]:
    """The lines of a transducer with every cost, which leaves no doubt about the columns."""
    lattice, words = labels.labelled(lattice)
    epsilon, first = "0" if lattice.numbered else labels.EPSILON, lattice.state_count
    if not lattice.numbered and words and all(map(str.isdigit, words[:20])):
        yield f"{first}\t0\t{epsilon}\t{epsilon}\t0\n"  # shows that numerals are words
    for source, target, word, score in lattice.rows(words):
        yield f"{source}\t{target}\t{word or epsilon}\t{word or epsilon}\t{0 - score:.12g}\n"
    for state in np.flatnonzero(lattice.finals > -np.inf):
        yield f"{state}\t{0 - lattice.finals[state]:.12g}\n"
