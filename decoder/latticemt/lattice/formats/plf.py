"""PLF, the Python lattice format of Moses, cdec and Joshua. It is scanned, never evaluated."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from latticemt.jit import exact
from latticemt.lattice import shapes
from latticemt.lattice.arrays import Acceptor, assemble, check_size
from latticemt.lattice.formats.scanning import ParseError, at, decimal
from latticemt.lattice.formats.weights import Weights, weight_of, weight_table
from latticemt.lattice.graph import EQUALS, NEWLINE, SPACE, Bytes, Indices, Scores, as_array
from latticemt.lattice.phrases import phrases
from latticemt.lattice.words import without_bars
from latticemt_client.files import Dialect
from latticemt_client.files.tables import KEPT_TABLES, parse_weights

_FINE, _BRACKET, _WORD, _VALUE, _DISTANCE, _NEGATIVE, _TOO_FAR, _LEFT_OVER = range(8)
_PROBLEMS = {
    _BRACKET: "expected ( or )",
    _WORD: "expected a word in quotation marks",
    _VALUE: "expected a number",
    _DISTANCE: "an arc must end in its distance, a whole number from 1",
    _NEGATIVE: "a probability cannot be negative; use --plf-values logs",
    _TOO_FAR: "this arc leads past the last node",
    _LEFT_OVER: "expected the end of the lattice; give each sentence its own",
}
_OPEN, _CLOSE, _COMMA, _COLON, _BRACE, _UNBRACE, _SINGLE, _DOUBLE, _BACKSLASH = b"(),:{}'\"\\"
_EPSILON = int.from_bytes(b"*EPS*")
_FLOOR = -100.0
"""Moses's log of the probability 0."""
_BY_PLACE = re.compile(rb"(InputFeature0|LatticeCost)(?:_(\d{1,2}))?")


@lru_cache(KEPT_TABLES)
def _weights(data: bytes) -> tuple[Weights, Scores]:
    """The weights by name, and by place: Moses counts an arc's values from 1, and cdec from 0."""
    weights, by_place = parse_weights(data) if data else {}, np.zeros(100)
    for name, weight in weights.items():
        if found := _BY_PLACE.fullmatch(name):
            by_place[max(0, int(found[2] or 0) - (found[1] == b"InputFeature0"))] = weight
    return weight_table(weights), by_place if data else by_place[:0]


@exact
def _next(data: Bytes, i: int) -> int:
    while i < len(data) and (at(data, i) <= SPACE or at(data, i) == _COMMA):
        i += 1
    return i


@exact
def _quoted(data: Bytes, i: int, text: Bytes, written: int) -> tuple[int, int]:
    """Copy the string at `i`. Returns where it ends, or -1 if there is none, and where the copy ends."""
    mark, start, key = at(data, i), written, 0
    if mark != _SINGLE and mark != _DOUBLE:
        return -1, written
    i += 1
    while at(data, i) != mark:
        key = (key & 0xFFFFFFFFFF) << 8 | at(data, i)
        i += at(data, i) == _BACKSLASH
        if at(data, i) == NEWLINE:
            return -1, written
        text[written] = at(data, i)
        i, written = i + 1, written + 1
    return i + 1, start if key == _EPSILON and written - start == 5 else written


@exact
def _values(
    data: Bytes, i: int, logs: bool, weights: Weights, by_place: Scores, scratch: Bytes
) -> tuple[int, int, float, int]:
    """An arc after its word: the problem, where it ends, its score and its distance."""
    score, count, place, braces = 0.0, 0, 0, False
    while True:
        start = i = _next(data, i)
        if at(data, i) == (_UNBRACE if braces else _BRACE):
            braces, i = not braces, i + 1
            continue
        weight = by_place[place] if place < len(by_place) else 0.0
        if braces:
            i, length = _quoted(data, i, scratch, 0)
            if i < 0 or at(data, _next(data, i)) != _COLON:
                return _WORD, start, 0.0, 0
            weight, i = weight_of(weights, scratch, 0, length), _next(data, _next(data, i) + 1)
        else:
            while at(data, i) > _CLOSE and at(data, i) != _COMMA and at(data, i) != EQUALS:
                i += 1
            if at(data, i) == EQUALS:
                weight, i = weight_of(weights, data, start, i), i + 1
            else:
                i = start
        named = i > start
        value, end = decimal(data, i)
        i = _next(data, end)
        if not abs(value) < 1e15 or (i == end and at(data, i) != (_UNBRACE if braces else _CLOSE)):
            return _VALUE, start, 0.0, 0
        if not braces and at(data, i) == _CLOSE:
            if named or value < 1 or value % 1:
                return _DISTANCE, start, 0.0, 0
            return _FINE, i + 1, score, int(value)
        if not len(by_place):
            weight = 0.0 if count else 1.0
        if weight and weight == weight:
            if not logs and (not named or not len(by_place)):
                if value < 0:
                    return _NEGATIVE, start, 0.0, 0
                value = max(np.log(value), _FLOOR)
            score += weight * value
        count, place = count + 1, place + (not named)


@exact
def _parse(
    data: Bytes, logs: bool, weights: Weights, by_place: Scores, most: int
) -> tuple[int, int, Indices, Scores, Bytes]:
    """The problem, its offset or the final node, each arc's source, target and span, scores and text."""
    arcs, scores, text = np.empty((most, 4), np.int64), np.empty(most), np.empty(len(data), np.uint8)
    i = node = count = written = depth = farthest = culprit = problem = 0
    while not problem:
        start = i = _next(data, i)
        if at(data, i) == _CLOSE and depth:
            i, depth, node = i + 1, depth - 1, node + (depth == 2)
            if not depth:
                break
        elif at(data, i) != _OPEN:
            problem = _BRACKET
        elif depth < 2:
            i, depth = i + 1, depth + 1
        else:
            i, end = _quoted(data, _next(data, i + 1), text, written)
            if i < 0:
                problem, i = _WORD, start
                break
            problem, i, scores[count], distance = _values(data, i, logs, weights, by_place, text[end:])
            arcs[count, 0], arcs[count, 1] = node, node + distance
            arcs[count, 2], arcs[count, 3] = written, end
            text[end] = NEWLINE
            count, written = count + 1, end + 1
            if node + distance > farthest:
                farthest, culprit = node + distance, start
    if not problem and _next(data, i) < len(data):
        problem, i = _LEFT_OVER, _next(data, i)
    elif not problem and farthest > node:
        problem, i = _TOO_FAR, culprit
    return problem, i if problem else node, arcs[:count], scores[:count], text[:written]


def read(data: bytes, dialect: Dialect) -> Acceptor:
    most = data.count(b"(")
    check_size(most // 2)
    logs = dialect.plf_values == "logs"
    problem, end, arcs, scores, text = _parse(as_array(data), logs, *_weights(dialect.weights), most)
    if problem:
        raise ParseError(end, _PROBLEMS[problem])
    endings = np.array([end]), np.zeros(1)
    lattice = assemble(arcs[:, 0], arcs[:, 1], scores, text.tobytes(), arcs[:, 2:], *endings, 0, escaped=True)
    return without_bars(lattice, dialect)


def write(lattice: Acceptor, number: int) -> Iterator[str]:
    """A lattice's line, with logs as values. A minus sign shows that, so zero is written with one."""
    lattice = shapes.escaped(shapes.word_by_word(shapes.with_one_end(lattice)), "|")
    nodes: list[list[str]] = [[] for _ in range(lattice.state_count - 1)]
    for source, target, word, score in lattice.rows(phrases(lattice)):
        quoted = re.sub(r"(?=['\\]|^\*EPS\*$)", r"\\", word) or "*EPS*"
        nodes[source].append(f"('{quoted}',{score or -0.0:.12g},{target - source}),")
    if nodes and lattice.scores.min() > 0:
        nodes.append(["('*EPS*',-0,1),"])
    yield f"({''.join('(' + ''.join(arcs) + '),' for arcs in nodes)})\n"
