"""Moses's phrase-based search graphs, plain (`-output-search-graph`) and extended."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from latticemt.jit import exact
from latticemt.lattice import shapes
from latticemt.lattice.arrays import EMPTY, Acceptor, assemble, check_size
from latticemt.lattice.formats.scanning import ParseError, at, copy, decimal, number
from latticemt.lattice.graph import BAR, EQUALS, NEWLINE, SPACE, Bytes, Indices, Scores, as_array
from latticemt.lattice.phrases import phrases
from latticemt.lattice.words import without_bars
from latticemt.limits import MAX_ARCS
from latticemt.text.escapes import MOSES
from latticemt_client.files import Dialect

_NAMES = ("hyp", "back", "recombined", "forward", "transition", "out", "scores", "covered")
_HYP, _BACK, _RECOMBINED, _FORWARD, _TRANSITION, _OUT, _SCORES, _COVERED = range(8)
_KEYS = tuple(int.from_bytes(name.encode()[-7:]) for name in _NAMES)
_NEEDED = (_HYP, _BACK, _TRANSITION, _FORWARD, _OUT)

_FINE, _NO_NUMBER, _OTHER_SENTENCE, _MISSING, _NOT_A_NUMBER, _EXTENDED, _SECOND_START = range(7)
_PROBLEMS = {
    _NO_NUMBER: "expected a sentence number and fields such as hyp=0",
    _OTHER_SENTENCE: "a second sentence starts here; give each sentence its own lattice",
    _MISSING: "the field {}= is missing",
    _NOT_A_NUMBER: "the field {}= has no valid number",
    _EXTENDED: 'expected out="source|target"; if the source has factors, check --source-factors',
    _SECOND_START: "a second graph starts here; give each sentence its own lattice",
}
_SHORTEST_ARC = len("0 hyp=1 back=0 transition=0 forward=1 out=")
_QUOTE, _HYPHEN = b'"-'


@exact
def _target_side(data: Bytes, i: int, end: int, words: int, factors: int) -> tuple[int, int]:
    """Where the target stands in `"source|target"`, or -1. The source has so many words and factors."""
    while at(data, end - 1) <= SPACE:
        end -= 1
    if at(data, i) != _QUOTE or at(data, end - 1) != _QUOTE:
        return -1, end
    spaces = words - 1 if factors > 1 else 0
    while i < end - 1 and factors:
        if spaces > 0:
            spaces -= at(data, i) == SPACE
        else:
            factors -= at(data, i) == BAR
        i += 1
    return -1 if factors else i, end - 1


@exact
def _parse(
    data: Bytes, factors: int, states: Indices, scores: Scores, spans: Indices, text: Bytes
) -> tuple[int, int, int, int]:
    """Fill in the arcs: each one's source, target and finality in `states`, and its words in `text`.

    Returns the problem, the field that has it, the offset of its line, and the number of arcs.
    """
    values = np.zeros(_OUT)
    sentence, started = -1.0, False
    i = arcs = written = 0
    while i < len(data) and arcs < len(scores):
        if at(data, i) <= SPACE:
            i += 1
            continue
        line = i
        found, i = number(data, i)
        if not found >= 0:
            return _NO_NUMBER, 0, line, arcs
        if found != sentence >= 0:
            return _OTHER_SENTENCE, 0, line, arcs
        sentence, seen, words = found, 0, 1
        spans[arcs, 0] = written
        while at(data, i) != NEWLINE:
            i += 1
            key = 0
            while at(data, i) > SPACE and at(data, i) != EQUALS:
                key = (key & 0xFFFFFFFFFFFF) << 8 | at(data, i)
                i += 1
            if at(data, i) != EQUALS:
                continue
            field = 0
            while field < len(_KEYS) and key != _KEYS[field]:
                field += 1
            seen |= 1 << field
            i += 1
            if field < _OUT:
                value, i = number(data, i)
                if not (abs(value) < 1e15 and (field == _TRANSITION or value == np.floor(value))):
                    return _NOT_A_NUMBER, field, line, arcs
                values[field] = value
            elif field == _OUT:
                start = i
                while at(data, i) != NEWLINE:
                    i += 1
                end = i
                if seen & 1 << _SCORES:
                    start, end = _target_side(data, start, i, words, factors)
                if start < 0:
                    return _EXTENDED, 0, line, arcs
                written = copy(data, start, end, text, written)
            elif field == _SCORES:  # up to the quotation mark that ends it
                while at(data, i) != NEWLINE and not (at(data, i + 1) == _QUOTE and at(data, i + 2) <= SPACE):
                    i += 1
                i += at(data, i) != NEWLINE
            elif field == _COVERED and factors > 1:
                first, i = decimal(data, i)
                last, i = decimal(data, i + (at(data, i) == _HYPHEN))
                words = int(last - first) + 1 if 0 <= last - first < 1000 else 1
            while at(data, i) > SPACE:
                i += 1
        if seen & 1 << _HYP and values[_HYP] == 0 and not seen & 1 << _BACK:
            if started:
                return _SECOND_START, 0, line, arcs
            started = True
            continue
        for field in _NEEDED:
            if not seen & 1 << field:
                return _MISSING, field, line, arcs
        states[0, arcs] = values[_BACK]
        states[1, arcs] = values[_RECOMBINED if seen & 1 << _RECOMBINED else _HYP]
        states[2, arcs] = values[_FORWARD] == -1
        scores[arcs], spans[arcs, 1] = values[_TRANSITION], written
        text[written] = NEWLINE
        written += 1
        arcs += 1
    return _FINE, 0, written, arcs


def read(data: bytes, dialect: Dialect) -> Acceptor:
    room = min(len(data) // _SHORTEST_ARC + 1, MAX_ARCS + 1)
    states, scores, spans = np.empty((3, room), np.int64), np.empty(room), np.empty((room, 2), np.int64)
    buffer, factors = np.empty(len(data) + 1, np.uint8), dialect.source_factors or 1
    problem, field, offset, count = _parse(as_array(data), factors, states, scores, spans, buffer)
    if problem:
        raise ParseError(offset, _PROBLEMS[problem].format(_NAMES[field]))
    check_size(count)
    if not count:
        return EMPTY
    sources, targets, ends = states[:, :count]
    text, finals = buffer[:offset].tobytes(), targets[ends != 0]
    scores, spans = scores[:count], spans[:count]
    lattice = assemble(sources, targets, scores, text, spans, finals, np.zeros(len(finals)), 0)
    return without_bars(replace(lattice, escaped=True, tuned=True), dialect)


def write(lattice: Acceptor, number: int) -> Iterator[str]:
    """A search graph's lines. A state is named after its best arc; `stack` counts arcs; `covered` is 0-0."""
    lattice = shapes.escaped(shapes.with_one_end(lattice), MOSES)
    arcs, count = list(lattice.rows(phrases(lattice))), lattice.state_count
    names, totals, stacks, forward = [0] * count, [0.0, *[-np.inf] * count], [0] * count, [-1] * count
    for name, ((source, target, _, score), loss) in enumerate(zip(arcs, lattice.losses, strict=True), 1):
        stacks[target] = max(stacks[target], stacks[source] + 1)
        forward[source] = forward[source] if loss else name
        if totals[source] + score > totals[target]:
            names[target], totals[target] = name, totals[source] + score
    yield f"{number} hyp=0 stack=0\n"
    for name, (source, target, words, score) in sorted(enumerate(arcs, 1), key=lambda arc: stacks[arc[1][1]]):
        merged = "" if names[target] == name else f" recombined={names[target]}"
        yield (
            f"{number} hyp={name} stack={stacks[target]} back={names[source]} "
            f"score={totals[source] + score:.3f} transition={score:.12g}{merged} forward={forward[target]} "
            f"fscore={lattice.to_go[target]:.3f} covered=0-0 out={words}\n"
        )
