"""`latticemt evaluate`: compares ways of translating a test set."""

from typing import Annotated

import typer

from latticemt.saving import check_outputs, write_file
from latticemt.settings import Settings
from latticemt_cli import judging
from latticemt_cli.groups import file_option, path_option
from latticemt_cli.judging import Adapter, Json, References, ScoringOptions, Source
from latticemt_cli.options import Formats, Machine, Remote, Tunable
from latticemt_cli.output import complain

_LISTED = 10


def evaluate(
    *,
    source: Source,
    reference: References,
    lattices: Annotated[
        list[str] | None, path_option("A file or folder of lattices. Repeat it for more rows.")
    ] = None,
    domain: Annotated[
        list[str] | None,
        typer.Option(help="A domain's folder; with --server, its name. Repeat it for more rows."),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="A model, or an ensemble such as A+B. Repeat it for more rows.")
    ] = None,
    adapter: Adapter = "",
    rescore: Annotated[int, typer.Option(help="How many best texts are rescored; 0 leaves that out.")] = 500,
    json_file: Json = None,
    report: Annotated[str | None, file_option("Write a page of HTML.")] = None,
    text: ScoringOptions,
    search: Tunable,
    formats: Formats,
    machine: Machine,
    remote: Remote,
) -> None:
    """Compare lattice search with the lattice's own best, the model alone and n-best rescoring."""
    from latticemt.evaluation.comparing import COLUMNS, Comparison
    from latticemt.evaluation.report import page
    from latticemt.evaluation.table import notes, tables

    metrics, given = text.metrics(), search.given.tuned()
    Settings(rescore=rescore)
    check_outputs([json_file, report], [source, *reference, *(lattices or ()), search.settings])
    candidates = judging.read_candidates(
        source, reference, lattices or (), domain or (), formats, text, remote
    )
    sentences = candidates[0].sentences
    with judging.evaluation_setup(model or (), adapter, candidates, text, machine, remote) as ready:
        comparison = Comparison(ready.runner, metrics, rescore, given)
        rows = [
            comparison.row(each, name, own)
            for each in ready.candidates
            for name in ready.models
            for own in ("", *ready.adapters[name])
        ]
    for table in tables(rows):
        judging.print_table(*table)
    print("\n".join(notes(rows, len(sentences))))
    results = {"sentences": len(sentences), "rescore": rescore, "rows": [row.as_json() for row in rows]}
    judging.write_json(json_file, results)
    if report:
        write_file([page(rows, sentences, metrics).encode()], report)
    failures = {
        (line, error): f"line {line} ({row.lattices}, {COLUMNS[name]}): {error}"
        for row in rows[::-1]
        for name, cell in reversed(row.cells.items())
        for line, error in cell.errors.items()
    }
    for key in sorted(failures)[:_LISTED]:
        complain(failures[key])
    if len(failures) > _LISTED:
        complain(f"and {len(failures) - _LISTED:,} more failures, which --json lists")
    raise typer.Exit(1 if failures else 0)
