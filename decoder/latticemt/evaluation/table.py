"""A comparison as tables of text, for a terminal or a page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from latticemt.evaluation.comparing import COLUMNS, Cell, ComparisonRow
from latticemt.evaluation.scoring import Score
from latticemt.evaluation.slips import SLIPS

SIGNIFICANT = 0.05
_UNCOUNTED = "n/a"


class Table(NamedTuple):
    """A titled table of text cells."""

    title: str
    headings: list[str]
    lines: list[list[str]]
    labels: int
    """How many of the first columns are text. The rest are numbers."""


def _score(score: Score) -> str:
    mark = "*" if score.p_value is not None and score.p_value < SIGNIFICANT else ""
    return f"{score.score:.1f} ±{score.interval:.1f}{mark}"


def _speed(cell: Cell) -> str:
    rate = cell.sentences_a_second
    return "" if rate is None else f"{rate:.0f}" if rate >= 10 else f"{rate:.2g}"


def _slips(kind: str, cell: Cell) -> str:
    return _UNCOUNTED if (count := cell.slips.kinds[kind]) is None else str(count)


def _kinds_shown(row: ComparisonRow) -> list[str]:
    """The kinds of slip that some cell has, or that are not counted."""
    return [kind for kind in SLIPS if any(cell.slips.kinds[kind] != 0 for cell in row.cells.values())]


def tables(rows: Sequence[ComparisonRow]) -> list[Table]:
    columns = [name for name in COLUMNS if any(name in row.cells for row in rows)]
    labels, headings = ["Lattices", "Model"], [COLUMNS[name] for name in columns]

    def line(row: ComparisonRow, show: Callable[[Cell], str], *more_labels: str) -> list[str]:
        cells = (show(row.cells[name]) if name in row.cells else "" for name in columns)
        return [row.lattices, row.model_label, *more_labels, *cells]

    def table(title: str, show: Callable[[Cell], str]) -> Table:
        return Table(title, labels + headings, [line(row, show) for row in rows], len(labels))

    by_kind = [line(row, partial(_slips, kind), kind) for row in rows for kind in _kinds_shown(row)]
    found = [
        table("BLEU", lambda cell: _score(cell.bleu)),
        table("chrF", lambda cell: _score(cell.chrf)),
        table("Sentences with a slip", lambda cell: str(len(cell.slips.sentences))),
        Table("Slips by kind", [*labels, "Kind", *headings], by_kind, len(labels) + 1),
        table("Sentences with warnings", lambda cell: str(len(cell.warnings))),
        table("Sentences a second", _speed),
    ]
    if any(cell.errors for row in rows for cell in row.cells.values()):
        found.append(table("Failed sentences", lambda cell: str(len(cell.errors))))
    return [each for each in found if each.lines]


def notes(rows: Sequence[ComparisonRow], sentences: int) -> list[str]:
    baselines = " or ".join(dict.fromkeys(f"“{COLUMNS[row.baseline]}”" for row in rows))
    failed = len({line for row in rows for cell in row.cells.values() for line in cell.errors})
    signatures = (f"{name}: {row.signatures[name.lower()]}" for row in rows for name in ("BLEU", "chrF"))
    lacks_negation = any(row.cells[row.baseline].slips.kinds["negation"] is None for row in rows)
    uncounted = (
        f"{_UNCOUNTED}: negation is not counted, since a language is not named or has no list of negations."
    )
    return [
        f"{sentences:,} sentences; {failed:,} failed. ± is the 95% confidence interval.",
        f"* differs from {baselines} in its row, with p < {SIGNIFICANT} by paired bootstrap resampling.",
        "A slip is a difference from the source that no reference has. Failed sentences have none.",
        *[uncounted] * lacks_negation,
        *dict.fromkeys(signatures),
    ]
