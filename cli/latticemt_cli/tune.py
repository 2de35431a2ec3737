"""`latticemt tune`: chooses search settings on a development set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from latticemt.saving import check_outputs, write_file
from latticemt.settings import Settings
from latticemt.settings_file import IN_DOMAIN, settings_text
from latticemt_cli import judging
from latticemt_cli.groups import file_option, path_option
from latticemt_cli.judging import Adapter, Json, References, ScoringOptions, Source
from latticemt_cli.options import Formats, Machine, Remote
from latticemt_cli.output import complain
from latticemt_client.errors import SettingsError

if TYPE_CHECKING:
    from latticemt.evaluation.trials import Trial, Trials


def tune(
    *,
    source: Source,
    reference: References,
    lattices: Annotated[str, path_option("A file or folder of lattices.")] = "",
    domain: Annotated[str, typer.Option(help="A domain's folder; with --server, its name.")] = "",
    model: Annotated[str, typer.Option(help="A model, or an ensemble such as A+B.")] = "",
    adapter: Adapter = "",
    out: Annotated[str | None, file_option("The settings file. Default: a domain folder's own.")] = None,
    cross_validate: Annotated[
        int | None, typer.Option(help="Run the paper's search in so many folds.", metavar="FOLDS")
    ] = None,
    json_file: Json = None,
    text: ScoringOptions,
    formats: Formats,
    machine: Machine,
    remote: Remote,
) -> None:
    """Find the best search settings on a development set, and of equally good ones the fastest."""
    from latticemt.evaluation.folds import check_folds
    from latticemt.evaluation.trials import Trials

    if domain and lattices:
        raise SettingsError("a domain builds its own lattices; give --domain or --lattices, not both")
    if not out and cross_validate is None and domain and not remote.server:
        out = str(Path(domain, IN_DOMAIN))
    elif out and domain and Path(out).resolve() == Path(domain).resolve():
        out = str(Path(out, IN_DOMAIN))
    metrics = text.metrics()
    files, domains = ([name] if name else [] for name in (lattices, domain))
    candidates = judging.read_candidates(source, reference, files, domains, formats, text, remote)
    if cross_validate is not None:
        check_folds(cross_validate, len(candidates[0].sentences))
    elif not out:
        raise SettingsError("name the settings file to write, as in --out settings.toml")
    check_outputs([out, json_file], [source, *reference, lattices])
    with judging.evaluation_setup(
        [model] if model else [], adapter, candidates, text, machine, remote
    ) as ready:
        tuned = replace(ready.candidates[0], options=ready.candidates[0].options | {"adapter": adapter})
        trials = Trials(ready.runner, metrics, tuned, ready.models[0])
        results = _tune(trials, out) if out else {}
        if cross_validate is not None:
            results["cross_validation"] = _validate(trials, cross_validate)
    judging.write_json(json_file, results)
    errors = trials.log[0].done.errors
    if errors:
        line = min(errors)
        complain(f"{len(errors):,} sentences failed, and were scored as empty; line {line}: {errors[line]}")
    raise typer.Exit(1 if errors else 0)


def _print(title: str, trials: Sequence[Trial]) -> None:

    lines = [[each.name, f"{each.bleu:.2f}", f"{sum(each.rows) / len(each.rows):.1f}"] for each in trials]
    judging.print_table(title, ["Settings", "BLEU", "Rows a sentence"], lines, labels=1)


def _tune(trials: Trials, out: str) -> dict[str, Any]:
    from latticemt.evaluation import tuning

    chosen = tuning.tune(trials)
    before = trials.log[0]
    _print("Tried", trials.log)
    summary = (
        f"BLEU {chosen.bleu:.2f} on {len(chosen.texts):,} sentences, against {before.bleu:.2f} before; "
        f"{sum(chosen.rows) / max(1, sum(before.rows)):.2f} times the decoder rows"
    )
    content = settings_text(Settings(**chosen.settings), f"Written by latticemt tune.\n{summary}.")
    write_file([content.encode()], out)
    print(f"chose {chosen.name}\n{summary}\nwrote {out}")
    return {"chosen": chosen.as_json(), "trials": [each.as_json() for each in trials.log]}


def _validate(trials: Trials, folds: int) -> dict[str, Any]:
    from latticemt.evaluation.folds import cross_validate

    found = cross_validate(trials, folds)
    _print("The paper's search", found.trials)
    for fold, choice in enumerate(found.choices, 1):
        print(f"fold {fold}: {choice.name}")
    print(f"held-out BLEU: {found.held_out_bleu:.2f}")
    return {
        "held_out_bleu": found.held_out_bleu,
        "folds": [each.settings for each in found.choices],
        "trials": [each.as_json() for each in found.trials],
        "translations": found.texts,
    }
