"""`latticemt train`: makes a domain from past translations."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from latticemt.adaptation.report import MINUTES, AdapterReport
from latticemt.smt.twostep.design import KEPT_FORMS, PATHS, PRUNE, SEARCHED_PRUNE, TwoStep
from latticemt_cli.groups import file_option, group, option, path_option
from latticemt_cli.output import complain
from latticemt_client.errors import SettingsError

_TWO_FILES = "SRC TGT"
_LINE_SECONDS = 30.0


@group("Adapting the model")
class AdapterOptions:
    """The options for a domain's adapter."""

    adapt: bool = option(False, "Also train the model on these pairs. It takes many minutes.", "--adapt")
    adapt_minutes: float | None = option(None, f"The most time for that. Default: {MINUTES:g}.")
    device: str = option("auto", "Where to train it: auto, cpu, cuda or cuda:N.")
    prompt: str | None = option(None, "The wording of a decoder-only model's prompt.", metavar="FILE")
    keep_adapter: bool = option(True, "Without --adapt, keep the adapter of the domain that is replaced.")


@group("With --two-step")
class TwoStepOptions:
    """The options that make a `TwoStep` design."""

    tags: str = option(TwoStep.tags, "The middle language's tags: reduced (MOT1), full (MOT0) or none.")
    tag_set: str = option(
        "", "prague or ud. Default: as the files show; of CoNLL-U, Prague tags if it has them."
    )
    kept_forms: int | None = option(
        None, f"So many frequent forms stand in place of their lemmas. Default: up to {KEPT_FORMS}."
    )
    middle: str = option(
        TwoStep.middle, "Lemma and tag as one token (joined), or with a language model each (factors)."
    )
    source_tags: bool = option(
        False, "Use the source's tags. The domain then takes labelled text.", "--source-tags"
    )
    tag_lm: bool = option(True, "Give step two a language model of tags.")
    backoff: bool = option(True, "Offer a lemma's forms that were never seen with the tag.")
    between: str = option(TwoStep.between, "What step one hands on: lattice, paths or string.")
    prune: float | None = option(
        None, f"Keep the paths within this of the best. Default: {PRUNE:g}; for a model, {SEARCHED_PRUNE:g}."
    )
    paths: int | None = option(None, f"How many, with --between paths. Default: {PATHS}.")
    arc_weight: float | None = option(
        None, "The weight of step one's scores. Default: tuned on what it hands on."
    )

    def design(self, two_step: bool) -> TwoStep | bool:
        if two_step:
            return TwoStep(**vars(self))
        for name, value in vars(self).items():
            if value != getattr(TwoStepOptions, name):
                flag = "no-" * (value is False) + name.replace("_", "-")
                raise SettingsError(f"--{flag} goes with --two-step")
        return False


@contextmanager
def _progress() -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal, and otherwise a line for each stage. One with details is repeated now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda stage, share: bar.update(task, description=stage, completed=share)
        return
    told: dict[str, float] = {}

    def report(stage: str, _: float) -> None:
        name, is_detailed, _detail = stage.partition(":")
        is_due = name not in told or (is_detailed and time.monotonic() > told[name] + _LINE_SECONDS)
        if is_due and stage != "reading":  # an error in a file is then the only line
            told[name] = time.monotonic()
            complain(stage)

    yield report


def _print_adapter(report: AdapterReport) -> None:
    print(
        f"adapted the model for {report.epochs:.1f} epochs in {report.seconds / 60:.1f} minutes"
        f"{', with those of an earlier run' * report.was_resumed}: "
        f"held-out loss {report.loss_before:.2f} before, and {report.loss_after:.2f} after"
    )
    if not report.sentences:
        print("kept the default search for the adapter: the time was up")
        return
    print(
        f"on {report.sentences:,} held-out sentences, with the model: "
        f"BLEU {report.bleu_before:.1f} without the adapter, and {report.bleu_after:.1f} with it"
    )
    if not report.is_used:
        print("the adapter did not help, so it is used only where --adapter names it")


def train(
    *,
    source_lang: Annotated[str, typer.Option(help="Such as en.")],
    target_lang: Annotated[str, typer.Option(help="Such as de, or de-CH.")],
    out: Annotated[
        str, typer.Option(help="A new or empty folder, or a domain to replace.", metavar="FOLDER")
    ],
    corpus: Annotated[
        list[str] | None,
        path_option(
            "TMX, XLIFF, PO, MO, Qt, .xcstrings, a table, or a folder of them. Repeat it; the first wins."
        ),
    ] = None,
    parallel: Annotated[
        list[tuple[str, str]] | None,
        typer.Option(
            help="String files or folders, paired by key; or text files, line by line. Repeat it for more.",
            metavar=_TWO_FILES,
        ),
    ] = None,
    monolingual: Annotated[
        list[str] | None, file_option("More text in the target language, a sentence a line.")
    ] = None,
    tune: Annotated[
        tuple[str, str] | None,
        typer.Option(help="Tune on these, and not on pairs held out.", metavar=_TWO_FILES),
    ] = None,
    mix_variants: Annotated[
        bool, typer.Option("--mix-variants", help="Take every regional variant of the target language.")
    ] = False,
    glossary: Annotated[
        str | None, file_option("Terms that translations must use: CSV, TSV, a spreadsheet or TBX.")
    ] = None,
    settings: Annotated[
        str | None, file_option("A file that tune wrote. Default: those of the domain that is replaced.")
    ] = None,
    model: Annotated[
        str, typer.Option(help="The model to take where none is named. Default: the one for the languages.")
    ] = "",
    keep_glossary: Annotated[
        bool, typer.Option(help="Keep the terms of the domain that is replaced.")
    ] = True,
    force: Annotated[bool, typer.Option("--force", help="Replace a domain of over twice the pairs.")] = False,
    seed: Annotated[int, typer.Option(help="It chooses the pairs that are held out.")] = 0,
    hierarchical: Annotated[
        bool, typer.Option("--hierarchical", help="Translate by rules with gaps, and a chart decoder.")
    ] = False,
    two_step: Annotated[
        bool, typer.Option("--two-step", help="Translate into lemmas, then inflect. Files may be labelled.")
    ] = False,
    adapting: AdapterOptions,
    steps: TwoStepOptions,
) -> None:
    """Turn past translations into a domain."""
    from latticemt import training

    with _progress() as progress:
        done = training.train(
            out,
            source_lang,
            target_lang,
            corpora=corpus or (),
            parallel=parallel or (),
            monolingual=monolingual or (),
            tune=tune,
            mix_variants=mix_variants,
            hierarchical=hierarchical,
            two_step=steps.design(two_step),
            glossary=glossary,
            settings=settings,
            model=model,
            keep_glossary=keep_glossary,
            force=force,
            seed=seed,
            progress=progress,
            **vars(adapting),
        )
    print(f"took {done.pairs:,} pairs, and skipped {sum(done.skipped.values()):,}")
    for reason, count in done.skipped.items():
        print(f"  {count:,} {reason}")
    print(f"learnt phrases from {done.aligned:,} distinct pairs")
    if done.tuned_on:
        print(f"tuned on {done.tuned_on:,} sentences")
    else:
        print("kept the default weights: too few sentences to tune on")
    if quality := done.quality:
        print(
            f"on {quality.sentences:,} {'tuning' if tune else 'held-out'} sentences, with no neural model: "
            f"BLEU {quality.bleu:.1f}, chrF {quality.chrf:.1f}; "
            f"{quality.little_changed:.0%} have a chrF of 80 or more"
        )
    print("calibrated confidence on those" if done.is_calibrated else "kept the default confidence")
    if done.adapter:
        _print_adapter(done.adapter)
    if done.kept_adapter:
        print("kept the adapter as it was; --adapt trains it again, and --no-keep-adapter drops it")
    if done.model:
        print(f"recorded the model {done.model}")
    print(f"wrote {out}, version {done.version}")
