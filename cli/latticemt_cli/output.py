"""Results on standard output, and messages and progress on standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum

from latticemt_client import Result

# Some readers end a line at these, and a terminal acts on the rest.
_LINE_BREAKS = dict.fromkeys(map(ord, "\n\r\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"), " ")
_JSON_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_CONTROLS = dict.fromkeys((*range(0x20), *range(0x7F, 0xA0)), " ")


class OutputFormat(StrEnum):
    """The form in which results are printed."""

    TEXT = "text"
    JSONL = "jsonl"
    NBEST = "nbest"


def complain(message: str) -> None:
    print(f"latticemt: {message.translate(_CONTROLS)}", file=sys.stderr)


def warn(place: str, result: Result) -> None:
    """Print the terms that a result breaks, and each of its warnings."""
    if result.broken_terms:
        broken = ", ".join(map(str, result.broken_terms))
        complain(f"{place}: the stored translation breaks the glossary: {broken}")
    for warning in result.warnings:
        complain(f"{place}: warning: {warning}")


def render(result: Result, index: int, format: OutputFormat) -> str:
    """What is printed for the sentence at `index`, from 0, without the last line feed."""
    if format == OutputFormat.JSONL:
        from latticemt_client.json_mapping import as_dictionary
        from latticemt_client.messages import result_message

        return json.dumps(as_dictionary(result_message(result)), ensure_ascii=False).translate(_JSON_BREAKS)
    if format == OutputFormat.TEXT:
        return result.text.translate(_LINE_BREAKS)
    lines = []
    for each in result.hypotheses:
        scores = {"Model0": each.model_score, "Lattice0": each.lattice_score, "Tokens0": each.tokens}
        features = " ".join(f"{name}= {value:.7g}" for name, value in scores.items() if value is not None)
        text = each.text.translate(_LINE_BREAKS).replace("|||", "&#124;" * 3)
        lines.append(f"{index} ||| {text} ||| {features} ||| {each.score or 0:.7g}")
    return "\n".join(lines) or f"{index} |||  |||  ||| 0"


@contextmanager
def progress(
    count: Callable[[], int | None], wanted: bool = True, name: str = ""
) -> Iterator[Callable[[], None]]:
    """A bar on a terminal, and the call that advances it. `count` gives the total, if it is known."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich import progress as bars
    from rich.console import Console

    label = bars.TextColumn("{task.description}", markup=False)
    counts = bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    columns = bars.SpinnerColumn(), label, bars.BarColumn(), *counts
    console = Console(stderr=True, soft_wrap=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(name, total=count())
        yield lambda: bar.advance(task)
