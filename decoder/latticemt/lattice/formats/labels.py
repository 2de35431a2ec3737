"""OpenFST's labels: from numbers to words and back, and what a bar in one means."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from latticemt.lattice import shapes
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.graph import Indices, as_array, line_spans
from latticemt.lattice.phrases import lines, phrases
from latticemt.lattice.words import without_bars
from latticemt_client.errors import LatticeError, quote
from latticemt_client.files import Dialect

EPSILON = "<eps>"
_DELETION = 999_999_999
"""HiFST's label for a source word that is translated by nothing."""
_PAPERS_END = b"</eos>"


def spell(ids: Indices, symbols: Mapping[int, bytes] | None) -> tuple[bytes, Indices]:
    """The text and the spans for labels. Without a table, the numbers stay."""
    if _DELETION not in (symbols or ()):
        ids = np.where(ids == _DELETION, 0, ids)
    distinct, inverse = np.unique(ids, return_inverse=True)
    try:
        words = [
            b"" if not each else b"%d" % each if symbols is None else symbols[each]
            for each in distinct.tolist()
        ]
    except KeyError as error:
        raise LatticeError(
            f"the label {error} is not in the symbol table; give the table that the lattice was made with"
        ) from None
    text = b"".join(word.replace(b"\n", b" ") + b"\n" for word in words)
    return text, line_spans(as_array(text))[inverse]


def finish(lattice: Acceptor, dialect: Dialect, numbered: bool) -> Acceptor:
    """Settle what bars mean. The converter of Khayrallah et al. has phrases in them, and Moses's scores."""
    papers = _PAPERS_END in lattice.text
    lattice = replace(lattice, escaped=True, tuned=papers, numbered=numbered)
    if dialect.bars or dialect.factor or dialect.factor_delimiter:
        return without_bars(lattice, dialect)
    if papers:
        return without_bars(lattice, replace(dialect, bars="phrases"))
    if b"|" in lattice.text and (word := re.search(rb"(?<!\S)[^\s|]++\|[^\s|]\S*+", lines(lattice))):
        raise LatticeError(
            f"the label {quote(word[0].decode())} can be a phrase, a word with factors, or plain text; "
            "say which with --bars phrases, --bars factors or --bars text"
        )
    return lattice


def labelled(lattice: Acceptor) -> tuple[Acceptor, list[str]]:
    """`lattice` with at most a word an arc, and each arc's word."""
    lattice = shapes.escaped(shapes.word_by_word(lattice), "|<")
    return lattice, phrases(lattice)
