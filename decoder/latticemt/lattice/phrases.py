"""The words of all arcs as one text, a line for each arc, so that they can be rewritten at once."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from latticemt.jit import exact
from latticemt.lattice.arrays import FLAGS, Acceptor
from latticemt.lattice.graph import NEWLINE, SPACE, Bytes, Indices, as_array, line_spans
from latticemt_client.items import Lattice


@exact
def _gather(text: Bytes, spans: Indices) -> Bytes:
    size = written = 0
    for arc in range(len(spans)):
        size += spans[arc, 1] - spans[arc, 0] + 1
    out = np.empty(size, np.uint8)
    for arc in range(len(spans)):
        first, gap = written, False
        for byte in text[spans[arc, 0] : spans[arc, 1]]:
            if byte == SPACE or 9 <= byte <= 13:
                gap = written > first
                continue
            out[written] = SPACE
            written += gap
            out[written], gap = byte, False
            written += 1
        out[written] = NEWLINE
        written += 1
    return out[:written]


def lines(lattice: Acceptor) -> bytes:
    """Each arc's words as a line, with one space between them and a line feed at the end."""
    return _gather(as_array(lattice.text), lattice.spans).tobytes()


def as_lattice(acceptor: Acceptor) -> Lattice:
    """`acceptor` in the form that callers build and send."""
    ends = np.flatnonzero(acceptor.finals > -np.inf)
    return Lattice(
        sources=acceptor.sources.tolist(),
        targets=acceptor.targets.tolist(),
        words=phrases(acceptor),
        scores=acceptor.scores.tolist(),
        finals=ends.tolist(),
        final_scores=acceptor.finals[ends].tolist(),
        **{name: getattr(acceptor, name) for name in FLAGS},
    )


def phrases(lattice: Acceptor) -> list[str]:
    return lines(lattice).decode().split("\n")[:-1]


def with_lines(lattice: Acceptor, text: bytes) -> Acceptor:
    return replace(lattice, text=text, spans=line_spans(as_array(text)))


def rewritten(lattice: Acceptor, change: Callable[[bytes], bytes]) -> Acceptor:
    """`lattice` with `change` applied to its `lines`, whose number it must keep."""
    return with_lines(lattice, change(lines(lattice)))
