"""Moses's n-best lists."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from latticemt.lattice import shapes
from latticemt.lattice.arrays import MAX_SCORE, Lattice
from latticemt.lattice.formats.scanning import Fault
from latticemt.lattice.ranking import best_paths
from latticemt.lattice.sharing import from_texts
from latticemt.lattice.words import without_bars
from latticemt.text.escapes import MOSES
from latticemt_client.files import Dialect
from latticemt_client.files.settling import OWN_FEATURE

LENGTH = 100
"""The most texts that are written for a sentence, unless more are asked for."""

_SPAN_MARKER = re.compile(rb"(?<!\S)\|\d++-\d++(?:,[^|\n]{0,999}+)?\|(?!\S)")
_LINES = re.compile(rb"\S.*+")


def read(data: bytes, dialect: Dialect) -> Lattice:
    scores: dict[bytes, float] = {}
    sentence = None
    for line in _LINES.finditer(data):
        try:
            number, text, _, total = line[0].split(b"|||", 4)[:4]
            found, score = int(number), float(total)
        except ValueError:
            raise Fault(line.start(), "expected `number ||| text ||| features ||| score`") from None
        if not abs(score) <= MAX_SCORE:
            raise Fault(line.start(), f"the score must be a number within ±{MAX_SCORE:g}")
        if sentence not in (None, found):
            raise Fault(line.start(), "a second sentence starts here; give each sentence its own lattice")
        sentence = found
        text = b" ".join([*(_SPAN_MARKER.sub(b"", text) if b"|" in text else text).split(), b""])
        if score > scores.get(text, -math.inf):
            scores[text] = score
    return without_bars(replace(from_texts(scores), escaped=True, tuned=True), dialect)


def write(lattice: Lattice, number: int, length: int = LENGTH) -> Iterator[str]:
    for each in best_paths(shapes.escaped(lattice, MOSES), length):
        score = f"{each.score:.12g}"
        yield f"{number} ||| {each.text} ||| {OWN_FEATURE.decode()}= {score} ||| {score}\n"
