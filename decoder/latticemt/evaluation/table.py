"""A comparison as tables of text, for a terminal or a page."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from latticemt.evaluation.comparing import COLUMNS, Cell, ComparisonRow
from latticemt.evaluation.scoring import Score

SIGNIFICANT = 0.05


class Table(NamedTuple):
    """A titled table of text cells."""

    title: str
    headings: list[str]
    lines: list[list[str]]


def _score(score: Score) -> str:
    mark = "*" if score.p_value is not None and score.p_value < SIGNIFICANT else ""
    return f"{score.score:.1f} ±{score.interval:.1f}{mark}"


def _speed(cell: Cell) -> str:
    rate = cell.sentences_a_second
    return "" if rate is None else f"{rate:.0f}" if rate >= 10 else f"{rate:.2g}"


def tables(rows: Sequence[ComparisonRow]) -> list[Table]:
    columns = [name for name in COLUMNS if any(name in row.cells for row in rows)]
    kinds = {
        "BLEU": lambda cell: _score(cell.bleu),
        "chrF": lambda cell: _score(cell.chrf),
        "Sentences a second": _speed,
    }
    if any(cell.errors for row in rows for cell in row.cells.values()):
        kinds["Failed sentences"] = lambda cell: str(len(cell.errors))
    headings = ["Lattices", "Model", *(COLUMNS[name] for name in columns)]

    def line(row: ComparisonRow, show: Callable[[Cell], str]) -> list[str]:
        cells = (show(row.cells[name]) if name in row.cells else "" for name in columns)
        return [row.lattices, row.model, *cells]

    return [Table(title, headings, [line(row, show) for row in rows]) for title, show in kinds.items()]


def notes(rows: Sequence[ComparisonRow], sentences: int) -> list[str]:
    baselines = " or ".join(dict.fromkeys(f"“{COLUMNS[row.baseline]}”" for row in rows))
    failed = len({line for row in rows for cell in row.cells.values() for line in cell.errors})
    signatures = (f"{name}: {row.signatures[name.lower()]}" for row in rows for name in ("BLEU", "chrF"))
    return [
        f"{sentences:,} sentences; {failed:,} failed. ± is the 95% confidence interval.",
        f"* differs from {baselines} in its row, with p < {SIGNIFICANT} by paired bootstrap resampling.",
        *dict.fromkeys(signatures),
    ]
