"""The same paths in the shapes that some formats need."""

import re
from dataclasses import replace

import numpy as np

from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.graph import as_array, line_spans
from latticemt.lattice.phrases import lines, rewritten
from latticemt.text.escapes import escape, unescape


def with_one_end(lattice: Acceptor) -> Acceptor:
    """The same paths with one final state: the last, with the score 0."""
    ends = np.flatnonzero(lattice.finals > -np.inf)
    if len(ends) == 1 and not lattice.finals[-1]:
        return lattice
    end, leaves = lattice.state_count, np.diff(lattice.offsets) == 0
    into_leaf, inner = leaves[lattice.targets], ends[~leaves[ends] | (ends == 0)]
    sources = np.append(lattice.sources, inner)
    targets = np.append(np.where(into_leaf, end, lattice.targets), np.full(len(inner), end))
    scores = lattice.scores + np.where(into_leaf, lattice.finals[lattice.targets], 0)
    scores = np.append(scores, lattice.finals[inner])
    spans = np.concatenate([lattice.spans, np.zeros((len(inner), 2), np.int64)])
    return lattice.with_arcs(sources, targets, scores, lattice.text, spans, np.array([end]), np.zeros(1))


def word_by_word(lattice: Acceptor) -> Acceptor:
    """The same paths with at most one word an arc. A phrase's score goes to its first."""
    text = lines(lattice)
    if b" " not in text:
        return lattice
    breaks = as_array(re.sub(rb"[^ \n]+", b"", text))
    last = breaks == ord("\n")
    first, inner = np.roll(last, 1), lattice.state_count + np.arange(len(last))
    sources, targets, scores = inner - 1, inner, np.zeros(len(last))
    sources[first], targets[last], scores[first] = lattice.sources, lattice.targets, lattice.scores
    text, ends = text.replace(b" ", b"\n"), np.flatnonzero(lattice.finals > -np.inf)
    spans = line_spans(as_array(text))
    return lattice.with_arcs(sources, targets, scores, text, spans, ends, lattice.finals[ends])


def unescaped(lattice: Acceptor) -> Acceptor:
    if not lattice.escaped:
        return lattice
    return replace(rewritten(lattice, lambda text: unescape(text.decode()).encode()), escaped=False)


def escaped(lattice: Acceptor, characters: str) -> Acceptor:
    """`lattice` with Moses's escapes for at least `characters`."""
    text = rewritten(lattice, lambda text: escape(text.decode(), characters, lattice.escaped).encode())
    return replace(text, escaped=True)
