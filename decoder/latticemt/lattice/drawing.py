"""A lattice as a picture, in Graphviz's DOT language."""

import html
import math
import textwrap

from latticemt.lattice import shapes
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.excerpts import select_arcs

ARCS = 50
"""About the most arcs that can be read."""

_MODEL, _BEST, _OTHER = "#d55e00", "#0072b2", "#777777"
_BOX = 'shape=box, style=rounded, height=0, margin="0.07,0.04"'
_CONTROLS = dict.fromkeys((*range(0x20), 0x7F, 0xFFFE, 0xFFFF), " ")


def _text(text: str, color: str, width: int) -> str:
    """`text` as a label in Graphviz's HTML-like form, where a backslash still names the graph or edge."""
    rows = textwrap.wrap(text[:2000].translate(_CONTROLS), width) or [" "]
    body = "<BR/>".join(html.escape(row).replace("\\", "\\\\") for row in rows)
    return f'<FONT COLOR="{color}">{body}</FONT>'


def to_dot(lattice: Acceptor, source: str = "", translation: str | None = None, most: int = ARCS) -> str:
    """The DOT source of a picture, with the lattice's best path blue and the model's `translation` orange.

    Past `most` arcs, only those paths and the next best distinct texts that fit are drawn.
    """
    lattice = shapes.unescaped(lattice)
    best, own, chosen, shown = select_arcs(lattice, translation or "", most)

    legend = [(f"source: {source}", "black")] if source else []
    legend += [(f"lattice's best: {best}", _BEST)]
    legend += [] if translation is None else [(f"model's choice: {translation}", _MODEL)]
    if len(shown) < lattice.arc_count:
        legend += [(f"{len(shown)} of {lattice.arc_count:,} arcs are shown", _OTHER)]
    rows = "".join(f'<TR><TD ALIGN="LEFT" BALIGN="LEFT">{_text(*each, 140)}</TD></TR>' for each in legend)
    out = [
        "digraph lattice {",
        '  graph [rankdir=LR, ranksep=0.18, nodesep=0.12, fontname="Helvetica", labelloc=t, labeljust=l,',
        f'    label=<<TABLE BORDER="0">{rows}</TABLE>>]',
        '  node [shape=circle, label="", width=0.12, color="#777777", fontname="Helvetica", fontsize=12]',
        f'  edge [color="{_OTHER}"]',
        "  0 [style=filled]",
    ]
    for state in sorted({int(lattice.targets[arc]) for arc in shown}):
        if (score := lattice.finals[state]) > -math.inf:
            out.append(f"  {state} [shape=doublecircle" + (f', xlabel="{score:.2f}"]' if score else "]"))
    for arc in sorted(shown):
        colors = ":".join(color for color, arcs in ((_BEST, own), (_MODEL, chosen)) if arc in arcs)
        label = _text(" ".join(lattice.words(arc)) or "ε", "black", 28)
        if score := lattice.scores[arc]:
            label += f'<BR/><FONT POINT-SIZE="9" COLOR="{_OTHER}">{score:.2f}</FONT>'
        border = f', color="{colors.rpartition(":")[2]}", penwidth=2' if colors else ""
        line = f', color="{colors}", penwidth=2, weight=8' if colors else ""
        out += [
            f"  a{arc} [{_BOX}, label=<{label}>{border}]",
            f"  {lattice.sources[arc]} -> a{arc} [arrowhead=none{line}]",
            f"  a{arc} -> {lattice.targets[arc]} [arrowsize=0.5{line}]",
        ]
    return "\n".join([*out, "}\n"])
