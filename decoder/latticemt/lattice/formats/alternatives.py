"""Alternatives written by hand: `Die (Datei|Akte) wurde (nicht |)gefunden`."""

import numpy as np

from latticemt.jit import exact
from latticemt.lattice.arrays import Acceptor, assemble, check_size
from latticemt.lattice.formats.scanning import ParseError, at
from latticemt.lattice.graph import BAR, NEWLINE, SPACE, Bytes, Indices, as_array
from latticemt.lattice.pieces import joined
from latticemt_client.files import Dialect

_FINE, _UNOPENED, _UNCLOSED, _LONE_BAR, _SECOND_LINE = range(5)
_PROBLEMS = {
    _UNOPENED: r"this bracket closes nothing; write \) for the character",
    _UNCLOSED: r"this bracket is never closed; write \( for the character",
    _LONE_BAR: r"alternatives stand in brackets, as in (a|b); write \| for the character",
    _SECOND_LINE: "a second line starts here; give each sentence its own lattice",
}
_OPEN, _CLOSE, _BACKSLASH = b"()\\"
_TEXT, _CHOICE = range(2)


@exact
def _is_escape(data: Bytes, i: int) -> bool:
    return at(data, i) == _BACKSLASH and at(data, i + 1) in (_OPEN, _CLOSE, BAR, _BACKSLASH)


@exact
def _roles(data: Bytes) -> tuple[int, int, Bytes]:
    """The problem, its offset, and each byte's role. Brackets with no bar between them are text."""
    roles, opened, i = np.zeros(len(data), np.uint8), [0][:0], 0
    while i < len(data):
        if data[i] == _OPEN:
            opened.append(i)
        elif data[i] == NEWLINE or (data[i] in (BAR, _CLOSE) and not opened):
            problem = _SECOND_LINE if data[i] == NEWLINE else _LONE_BAR if data[i] == BAR else _UNOPENED
            return problem, i, roles
        elif data[i] == BAR:
            roles[i] = roles[opened[-1]] = _CHOICE
        elif data[i] == _CLOSE:
            roles[i] = roles[opened.pop()]
        i += 1 + _is_escape(data, i)
    return (_UNCLOSED, opened[-1], roles) if opened else (_FINE, 0, roles)


@exact
def _arcs(data: Bytes, roles: Bytes, most: int) -> tuple[Indices, Bytes]:
    """An arc for the text before each bracket or bar, and before the end, which is state 1."""
    arcs, text = np.empty((most, 4), np.int64), np.empty(len(data), np.uint8)
    groups = [(0, 1)]
    i = count = written = start = state = 0
    states = 2
    while i <= len(data):
        if i < len(data) and roles[i] == _TEXT:
            i += _is_escape(data, i)
            text[written] = SPACE if 9 <= data[i] <= 13 else data[i]
            written += 1
        elif at(data, i) == _OPEN and start == written:
            groups.append((state, states))
            states += 1
        else:
            target = states if at(data, i) == _OPEN else groups[-1][1]
            arcs[count, 0], arcs[count, 1], arcs[count, 2], arcs[count, 3] = state, target, start, written
            count, start = count + 1, written
            if at(data, i) == _OPEN:
                groups.append((states, states + 1))
                states += 2
            state = groups[-1][0] if at(data, i) in (_OPEN, BAR) else groups.pop()[1]
        i += 1
    return arcs[:count], text[:written]


def read(data: bytes, dialect: Dialect) -> Acceptor:
    array = as_array(data.strip())
    problem, offset, roles = _roles(array)
    if problem:
        raise ParseError(offset + len(data) - len(data.lstrip()), _PROBLEMS[problem])
    most = int(np.count_nonzero(roles)) + 1
    check_size(most)
    arcs, text = _arcs(array, roles, most)
    scores, end = np.zeros(len(arcs)), np.array([1])
    return joined(assemble(arcs[:, 0], arcs[:, 1], scores, text.tobytes(), arcs[:, 2:], end, np.zeros(1), 0))
