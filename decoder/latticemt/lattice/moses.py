"""The reader of Moses's phrase-based search graphs (`-output-search-graph`)."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from latticemt.errors import LatticeError, quote
from latticemt.jit import exact
from latticemt.lattice.arrays import Lattice, assemble, check_size
from latticemt.lattice.graph import Indices, Scores
from latticemt.limits import MAX_ARCS

Bytes: TypeAlias = NDArray[np.uint8]

_NAMES = ("hyp", "back", "recombined", "forward", "transition", "out", "scores")
_HYP, _BACK, _RECOMBINED, _FORWARD, _TRANSITION, _OUT, _SCORES = range(7)
_KEYS = tuple(int.from_bytes(name.encode()[-7:]) for name in _NAMES)
_NEEDED = (_HYP, _BACK, _TRANSITION, _FORWARD, _OUT)

_FINE, _NO_NUMBER, _OTHER_SENTENCE, _MISSING, _NOT_A_NUMBER, _EXTENDED, _SECOND_START = range(7)
_PROBLEMS = {
    _NO_NUMBER: "expected a sentence number and fields such as hyp=0",
    _OTHER_SENTENCE: "a second sentence starts here; give each sentence its own lattice",
    _MISSING: "the field {}= is missing",
    _NOT_A_NUMBER: "the field {}= has no valid number",
    _EXTENDED: "this is an extended search graph; have Moses write a plain one with -output-search-graph",
    _SECOND_START: "a second graph starts here; give each sentence its own lattice",
}
_SHORTEST_ARC = len("0 hyp=1 back=0 transition=0 forward=1 out=")
_NEWLINE, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _EQUALS = b"\n +-.09="
_POWERS = 10.0 ** np.arange(23)


@exact
def _at(data: Bytes, i: int) -> int:
    return np.int64(data[np.uint64(i)]) if i < len(data) else _NEWLINE  # type: ignore[return-value]


@exact
def _number(data: Bytes, i: int) -> tuple[float, int]:
    """The decimal number at `i`, or NaN if there is none, and where it ends."""
    sign = -1.0 if _at(data, i) == _MINUS else 1.0
    i += _at(data, i) == _MINUS or _at(data, i) == _PLUS
    value, digits, decimals = 0.0, 0, -1
    while True:
        byte = _at(data, i)
        if _ZERO <= byte <= _NINE:
            value = value * 10 + (byte - _ZERO)
            digits += 1
            decimals += decimals >= 0
        elif byte == _POINT and decimals < 0:
            decimals = 0
        else:
            break
        i += 1
    power = -max(decimals, 0)
    if byte | 32 == ord("e"):
        direction = -1 if _at(data, i + 1) == _MINUS else 1
        i += 1 + (_at(data, i + 1) == _MINUS or _at(data, i + 1) == _PLUS)
        exponent, first = 0, i
        while _ZERO <= _at(data, i) <= _NINE and i < first + 3:
            exponent = exponent * 10 + _at(data, i) - _ZERO
            i += 1
        power += direction * exponent
        digits *= i > first
    if not digits or _at(data, i) > _SPACE:
        return np.nan, i
    return sign * (value / _POWERS[-power] if 0 <= -power < len(_POWERS) else value * 10.0**power), i


@exact
def _parse(
    data: Bytes, states: Indices, scores: Scores, spans: Indices, text: Bytes
) -> tuple[int, int, int, int]:
    """Fill in the arcs: each one's source, target and finality in `states`, and its words in `text`.

    Returns the problem, the field that has it, the offset of its line, and the number of arcs.
    """
    values = np.zeros(_OUT)
    sentence, started = -1.0, False
    i = arcs = written = 0
    while i < len(data) and arcs < len(scores):
        if _at(data, i) <= _SPACE:
            i += 1
            continue
        line = i
        number, i = _number(data, i)
        if not number >= 0:
            return _NO_NUMBER, 0, line, arcs
        if number != sentence >= 0:
            return _OTHER_SENTENCE, 0, line, arcs
        sentence, seen = number, 0
        spans[arcs, 0] = written
        while _at(data, i) != _NEWLINE:
            i += 1
            key = 0
            while _at(data, i) > _SPACE and _at(data, i) != _EQUALS:
                key = (key & 0xFFFFFFFFFFFF) << 8 | _at(data, i)
                i += 1
            if _at(data, i) != _EQUALS:
                continue
            field = 0
            while field < len(_KEYS) and key != _KEYS[field]:
                field += 1
            seen |= 1 << field
            i += 1
            if field < _OUT:
                value, i = _number(data, i)
                if not (abs(value) < 1e15 and (field == _TRANSITION or value == np.floor(value))):
                    return _NOT_A_NUMBER, field, line, arcs
                values[field] = value
            elif field == _OUT:
                while _at(data, i) != _NEWLINE:
                    text[np.uint64(written)] = _at(data, i)
                    written += 1
                    i += 1
            elif field == _SCORES:
                return _EXTENDED, 0, line, arcs
            while _at(data, i) > _SPACE:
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
        text[written] = _NEWLINE
        written += 1
        arcs += 1
    return _FINE, 0, written, arcs


def read(data: bytes, first_line: int = 1) -> Lattice:
    """One sentence's graph. `first_line` is the number that messages give to the first line of `data`."""

    def fail(offset: int, problem: str) -> LatticeError:
        start = data.rfind(b"\n", 0, offset) + 1
        line = data[start : start + 200].partition(b"\n")[0].decode(errors="replace")
        number = first_line + data.count(b"\n", 0, offset)
        return LatticeError(f"search graph, line {number}: {problem} (found {quote(line)})")

    room = min(len(data) // _SHORTEST_ARC + 1, MAX_ARCS + 1)
    states, scores, spans = np.empty((3, room), np.int64), np.empty(room), np.empty((room, 2), np.int64)
    buffer = np.empty(len(data) + 1, np.uint8)
    problem, field, offset, count = _parse(np.frombuffer(data, np.uint8), states, scores, spans, buffer)
    if problem:
        raise fail(offset, _PROBLEMS[problem].format(_NAMES[field]))
    check_size(count)
    text = buffer[:offset].tobytes()
    try:
        text.decode()
    except UnicodeDecodeError as error:
        phrase = text[text.rfind(b"\n", 0, error.start) + 1 : text.find(b"\n", error.start)]
        raise fail(data.find(b"out=" + phrase), "the words are not UTF-8; save the file as UTF-8") from None
    sources, targets, ends = states[:, :count]
    finals = targets[ends != 0]
    try:
        lattice = assemble(
            sources, targets, scores[:count], text, spans[:count], finals, np.zeros(len(finals)), 0
        )
    except LatticeError as error:
        raise LatticeError(f"search graph at line {first_line}: {error}") from None
    return replace(lattice, escaped=True, tuned=True)
