"""A comparison as one HTML page that needs no other file."""

import heapq
import math
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2

from latticemt.evaluation.comparing import COLUMNS, ComparisonRow
from latticemt.evaluation.scoring import MetricSettings
from latticemt.evaluation.sets import Sentences
from latticemt.evaluation.slip_counts import SlippedSentence, Slips
from latticemt.evaluation.table import notes, tables

_SHOWN = 5
"""Of the gains, and as many of the losses."""
_SHOWN_SLIPS = 10
"""Of each kind."""
_WIDTH, _HEIGHT, _LEFT, _TOP = 520, 260, 50, 15
_RIVALS = ("model_alone", "lattice_best")
_PIECE = re.compile(r"\w+|\s+|.", re.DOTALL)


class Change(NamedTuple):
    """A sentence that two systems translate differently, with its gain in chrF."""

    line: int
    gain: float
    source: str
    references: list[str]
    before: list[tuple[str, bool]]
    after: list[tuple[str, bool]]
    """Stretches of text, and whether the other lacks each."""


def _marked(before: str, after: str) -> list[list[tuple[str, bool]]]:
    sides = _PIECE.findall(before), _PIECE.findall(after)
    steps: Sequence[Any] = SequenceMatcher(str.isspace, *sides, autojunk=len(sides[1]) > 1000).get_opcodes()
    return [
        [("".join(part), step[0] != "equal") for step in steps if (part := side[step[at] : step[at + 1]])]
        for side, at in zip(sides, (1, 3), strict=True)
    ]


def changes(
    sentences: Sentences, before: Sequence[str], after: Sequence[str], metrics: MetricSettings
) -> list[Change]:
    """The largest gains in a sentence's chrF, and then the largest losses."""
    chrf, gains = metrics.chrf(), {}
    for index, pair in enumerate(zip(before, after, strict=True)):
        if pair[0] != pair[1]:
            old, new = (chrf.sentence_score(text, sentences.references_of(index)).score for text in pair)
            gains[index] = new - old
    best = heapq.nlargest(_SHOWN, (index for index in gains if gains[index] >= 0), key=gains.__getitem__)
    worst = heapq.nsmallest(_SHOWN, (index for index in gains if gains[index] < 0), key=gains.__getitem__)
    found = []
    for at in best + worst:
        marked = _marked(before[at], after[at])
        found.append(Change(at + 1, gains[at], sentences.sources[at], sentences.references_of(at), *marked))
    return found


def listed(slips: Slips) -> list[SlippedSentence]:
    """The first sentences of each kind, so that a common kind hides no rare one."""
    by_kind = ([each for each in slips.sentences if kind in each.kinds] for kind in slips.kinds)
    return list({each.line: each for found in by_kind for each in found[:_SHOWN_SLIPS]}.values())


def _plot(row: ComparisonRow) -> dict[str, Any]:
    """BLEU over speed, on a logarithmic scale. The oracle, which has no speed, is a line."""
    cells = row.cells.values()
    powers = [math.log10(cell.sentences_a_second) for cell in cells if cell.sentences_a_second]
    left, right = math.floor(min(powers) - 0.1), math.ceil(max(powers) + 0.1)
    lowest = min(cell.bleu.score - cell.bleu.interval for cell in cells)
    highest = max(cell.bleu.score + cell.bleu.interval for cell in cells)
    step = next(each for each in (1, 2, 5, 10, 25, 50) if highest - lowest <= 7 * each)
    bottom, top = step * math.floor(max(0, lowest) / step), step * (math.floor(highest / step) + 1)

    def x(power: float) -> float:
        return round(_LEFT + _WIDTH * (power - left) / (right - left), 1)

    def y(bleu: float) -> float:
        return round(_TOP + _HEIGHT * (top - max(bleu, bottom)) / (top - bottom), 1)

    return {
        "left": x(left),
        "right": x(right),
        "top": y(top),
        "bottom": y(bottom),
        "speeds": [(x(power), f"{10.0**power:g}") for power in range(left, right + 1)],
        "levels": [(y(level), level) for level in range(bottom, top + 1, step)],
        "oracle": y(row.cells["oracle"].bleu.score),
        "points": [
            {
                "name": name,
                "x": x(math.log10(cell.sentences_a_second)),
                "y": [y(cell.bleu.score + sign * cell.bleu.interval) for sign in (0, -1, 1)],
                "cell": cell,
            }
            for name, cell in row.cells.items()
            if cell.sentences_a_second
        ],
    }


def page(rows: Sequence[ComparisonRow], sentences: Sentences, metrics: MetricSettings) -> str:
    sections = []
    for row in rows:
        after = row.cells[row.baseline].translations
        others = [name for name in _RIVALS if name in row.cells and name != row.baseline]
        changed = {name: changes(sentences, row.cells[name].translations, after, metrics) for name in others}
        slipped = listed(row.cells[row.baseline].slips)
        sections.append({"row": row, "plot": _plot(row), "slipped": slipped, "changes": changed})
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(files(__package__).joinpath("report.html").read_text("utf-8"))
    summary = {"tables": tables(rows), "notes": notes(rows, len(sentences))}
    return template.render(summary, name=sentences.name, sections=sections, columns=COLUMNS)
