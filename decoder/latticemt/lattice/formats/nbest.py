"""Moses's n-best lists."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from latticemt.jit import exact
from latticemt.lattice import shapes
from latticemt.lattice.arrays import MAX_SCORE, Acceptor
from latticemt.lattice.formats.scanning import ParseError, at, copy, decimal, skip_blanks, skip_word
from latticemt.lattice.graph import BAR, NEWLINE, SPACE, Bytes, Scores, as_array
from latticemt.lattice.ranking import best_paths
from latticemt.lattice.sharing import from_texts
from latticemt.lattice.words import without_bars
from latticemt.text.escapes import MOSES
from latticemt_client.files import Dialect
from latticemt_client.files.settling import OWN_FEATURE

LENGTH = 100
"""The most texts that are written for a sentence, unless more are asked for."""

_FINE, _FIELDS, _OTHER_SENTENCE = range(3)
_PROBLEMS = {
    _FIELDS: "expected `number ||| text ||| features ||| score`",
    _OTHER_SENTENCE: "a second sentence starts here; give each sentence its own lattice",
}
_SPAN_MARKER = re.compile(rb"(?<!\S)\|\d++-\d++(?:,[^|\n]{0,999}+)?\| ")


@exact
def _next_field(data: Bytes, i: int) -> int:
    """The place after the next `|||` on this line, or -1."""
    while at(data, i) != NEWLINE:
        if at(data, i) == BAR and at(data, i + 1) == BAR and at(data, i + 2) == BAR:
            return i + 3
        i += 1
    return -1


@exact
def _parse(data: Bytes, most: int) -> tuple[int, int, Scores, Bytes]:
    """The problem, its offset, the scores, and the texts, with a space after each word."""
    scores, text = np.empty(most), np.empty(len(data), np.uint8)
    i = count = written = 0
    sentence = -1.0
    while i < len(data):
        line = i = skip_blanks(data, i)
        if at(data, i) != NEWLINE:
            found, i = decimal(data, i)
            words = _next_field(data, i)
            features = _next_field(data, words) if words == skip_blanks(data, i) + 3 else -1
            total = _next_field(data, features) if features >= 0 else -1
            if total < 0 or not found >= 0:
                return _FIELDS, line, scores, text
            if found != sentence >= 0:
                return _OTHER_SENTENCE, line, scores, text
            i = skip_blanks(data, words)
            while i < features - 3:
                end = min(skip_word(data, i), features - 3)
                written = copy(data, i, end, text, written) + 1
                text[written - 1], i = SPACE, skip_blanks(data, end)
            scores[count], i = decimal(data, skip_blanks(data, total))
            if not abs(scores[count]) <= MAX_SCORE or at(data, skip_blanks(data, i)) not in (NEWLINE, BAR):
                return _FIELDS, line, scores, text
            text[written] = NEWLINE
            sentence, count, written = found, count + 1, written + 1
            while at(data, i) != NEWLINE:
                i += 1
        i += 1
    return _FINE, 0, scores[:count], text[:written]


def read(data: bytes, dialect: Dialect) -> Acceptor:
    problem, offset, scores, array = _parse(as_array(data), len(data) // len("0|||||||||0") + 1)
    if problem or not len(scores):
        raise ParseError(offset, _PROBLEMS[problem or _FIELDS])
    text = array.tobytes()
    texts = (_SPAN_MARKER.sub(b"", text) if b"|" in text else text).split(b"\n")
    best = {texts[line]: scores.item(line) for line in scores.argsort().tolist()}
    return without_bars(replace(from_texts(best), escaped=True, tuned=True), dialect)


def write(lattice: Acceptor, number: int, length: int = LENGTH) -> Iterator[str]:
    for each in best_paths(shapes.escaped(lattice, MOSES), length):
        score = f"{each.score:.12g}"
        yield f"{number} ||| {each.text} ||| {OWN_FEATURE.decode()}= {score} ||| {score}\n"
