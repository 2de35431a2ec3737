"""`latticemt train`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from latticemt_cli.output import complain

_TWO_FILES = "SRC TGT"


@contextmanager
def _progress() -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal, and otherwise a line for each stage."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda stage, share: bar.update(task, description=stage, completed=share)
        return
    stages: list[str] = []

    def report(stage: str, _: float) -> None:
        if stage not in stages and stage != "reading":  # an error in a file is then the only line
            stages.append(stage)
            complain(stage)

    yield report


def train(
    *,
    source_lang: Annotated[str, typer.Option(help="Such as en.")],
    target_lang: Annotated[str, typer.Option(help="Such as de, or de-CH.")],
    out: Annotated[
        str, typer.Option(help="A new or empty folder, or a domain to replace.", metavar="FOLDER")
    ],
    corpus: Annotated[
        list[str] | None,
        typer.Option(
            help="TMX, XLIFF, PO, MO, CSV, TSV, or a folder of them. Repeat it; the first wins.",
            metavar="PATH",
        ),
    ] = None,
    parallel: Annotated[
        tuple[str, str] | None,
        typer.Option(help="Two text files that match line by line.", metavar=_TWO_FILES),
    ] = None,
    monolingual: Annotated[
        list[str] | None,
        typer.Option(help="More text in the target language, a sentence a line.", metavar="FILE"),
    ] = None,
    tune: Annotated[
        tuple[str, str] | None,
        typer.Option(help="Tune on these, and not on pairs held out.", metavar=_TWO_FILES),
    ] = None,
    mix_variants: Annotated[
        bool, typer.Option("--mix-variants", help="Take every regional variant of the target language.")
    ] = False,
    seed: Annotated[int, typer.Option(help="It chooses the pairs that are held out.")] = 0,
) -> None:
    """Turn past translations into a domain."""
    from latticemt.domains import training

    with _progress() as progress:
        done = training.train(
            out,
            source_lang,
            target_lang,
            corpora=corpus or (),
            parallel=[parallel] if parallel else (),
            monolingual=monolingual or (),
            tune=tune,
            mix_variants=mix_variants,
            seed=seed,
            progress=progress,
        )
    print(f"took {done.pairs:,} pairs, and skipped {sum(done.skipped.values()):,}")
    for reason, count in done.skipped.items():
        print(f"  {count:,} {reason}")
    print(f"learnt phrases from {done.aligned:,} distinct pairs")
    print(
        f"tuned on {done.tuned_on:,} sentences"
        if done.tuned_on
        else "kept the default weights: too few sentences to tune on"
    )
    print(f"wrote {out}, version {done.version}")
