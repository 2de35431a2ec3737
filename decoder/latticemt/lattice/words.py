"""Turning a decoder's tokens into plain words: factors, boundary words and the pieces of words."""

import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.graph import Indices, Scores
from latticemt.lattice.phrases import lines, rewritten, with_lines
from latticemt.lattice.pieces import joined
from latticemt.text.spacing import GLUE
from latticemt_client.errors import LatticeError, TooLargeError, quote
from latticemt_client.files import Dialect

_OPENING, _CLOSING = (b"<s>",), (b"</s>", b"</eos>")
_BPE_JOINT = re.compile(rb"(?<=\S)@@(?=\s)")
_SPACE_MARK = "▁".encode()
_UNKNOWN_FACTOR = b"UNK"


def without_bars(lattice: Acceptor, dialect: Dialect) -> Acceptor:
    """`lattice` with its bars resolved. By default they divide factors if every word has one."""
    bar = dialect.factor_delimiter.encode() or b"|"
    if dialect.bars == "text" or not (dialect.factor or bar in lattice.text):
        return lattice
    if dialect.bars == "phrases":
        return rewritten(lattice, lambda text: text.replace(bar, b" "))
    text = lines(lattice)
    factors = {word: word.split(bar) for word in set(text.split())}
    for boundary in (*_OPENING, *_CLOSING):
        factors.pop(boundary, None)
    asked = dialect.bars or dialect.factor or dialect.factor_delimiter
    if not asked and not all(len(parts) > 1 and parts[0] for parts in factors.values()):
        return lattice
    if short := [word for word, parts in factors.items() if len(parts) <= dialect.factor]:
        word = quote(min(short).decode())
        raise LatticeError(f"the word {word} has no factor {dialect.factor}; --factor counts from 0")
    chosen = {  # Moses copies an unknown word to its first factor alone
        word: parts[0 if parts[dialect.factor] == _UNKNOWN_FACTOR else dialect.factor]
        for word, parts in factors.items()
    }
    return with_lines(lattice, re.sub(rb"\S+", lambda word: chosen.get(word[0], word[0]), text))


def plain(lattice: Acceptor, pieces: str = "") -> Acceptor:
    """`lattice` without boundary words at the ends of paths, and with the pieces of words joined."""
    if lattice.plain or lattice.verbatim:
        return lattice
    if any(word in lattice.text for word in (*_OPENING, *_CLOSING)):
        lattice = _without_boundaries(rewritten(lattice, bytes))
    pieces = pieces or _kind_of_pieces(lattice)
    if pieces == "bpe":
        lattice = joined(rewritten(lattice, _spell_bpe))
    elif pieces == "sentencepiece":
        lattice = joined(rewritten(lattice, lambda text: text.replace(b" ", b"").replace(_SPACE_MARK, b" ")))
    return replace(lattice, plain=True)


def unglued(lattice: Acceptor) -> Acceptor:
    """A domain's lattice with whole words, as a file can hold them."""
    glue = b" " + GLUE.encode()
    spelled = rewritten(lattice, lambda text: re.sub(rb"(?m)^(?=.)", b" ", text).replace(glue, b""))
    return replace(joined(spelled), glued=False)


def in_whole_words(lattice: Acceptor, threshold: float) -> Acceptor:
    """`unglued`, pruned to `threshold`, or further where that is needed."""
    while True:
        try:
            return unglued(lattice.pruned(threshold))
        except TooLargeError:  # a long run of signs with no space can be spelled in too many ways
            if not threshold:
                raise
            threshold = round(threshold / 4, 1)


def _spell_bpe(text: bytes) -> bytes:
    return re.sub(_BPE_JOINT.pattern + b" ", b"", re.sub(rb"(?<=\S)\n", b" \n", text))


def _kind_of_pieces(lattice: Acceptor) -> str:
    if _SPACE_MARK in lattice.text and "".join(lattice.best_words()[:1]).startswith("▁"):
        return "sentencepiece"
    return "bpe" if b"@@" in lattice.text and _BPE_JOINT.search(lines(lattice)) else "none"


@exact
def _at_the_ends(offsets: Indices, targets: Indices, finals: Scores, spans: Indices) -> NDArray[np.bool_]:
    """For each state, whether a path can get there with no word, and whether one can end with no more."""
    ends = np.zeros((2, len(finals)), np.bool_)
    ends[0, 0] = True
    for state in range(len(finals)):
        for arc in range(offsets[state], offsets[state + 1]):
            ends[0, targets[arc]] |= ends[0, state] and spans[arc, 0] == spans[arc, 1]
    for state in range(len(finals) - 1, -1, -1):
        ends[1, state] = finals[state] > -np.inf
        for arc in range(offsets[state], offsets[state + 1]):
            ends[1, state] |= ends[1, targets[arc]] and spans[arc, 0] == spans[arc, 1]
    return ends


def _without_boundaries(lattice: Acceptor) -> Acceptor:
    first, last = _at_the_ends(lattice.offsets, lattice.targets, lattice.finals, lattice.spans)
    text, spans = lattice.text, lattice.spans.copy()
    for arc in np.flatnonzero(first[lattice.sources]):
        if (word := text[spans[arc, 0] : spans[arc, 1]].partition(b" ")[0]) in _OPENING:
            spans[arc, 0] += len(word)
    for arc in np.flatnonzero(last[lattice.targets]):
        if (word := text[spans[arc, 0] : spans[arc, 1]].rpartition(b" ")[2]) in _CLOSING:
            spans[arc, 1] -= len(word)
    return replace(lattice, spans=spans)
