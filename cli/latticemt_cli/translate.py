"""`latticemt translate`."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from latticemt.errors import SettingsError
from latticemt.text.labelled import segments
from latticemt_cli.options import Formats, Machine, ModelChoice, Remote, Search
from latticemt_cli.output import OutputFormat, complain, progress, render
from latticemt_client.files import open_bytes, read_pairs

if TYPE_CHECKING:
    from latticemt_client import Result


def translate(
    *,
    source: Annotated[
        str | None, typer.Option(help="One sentence a line. Default: standard input.", metavar="FILE")
    ] = None,
    lattices: Annotated[
        str | None, typer.Option(help="A file of lattices, or a folder of numbered files.", metavar="PATH")
    ] = None,
    output_format: Annotated[OutputFormat, typer.Option(case_sensitive=False)] = OutputFormat.TEXT,
    choice: ModelChoice,
    search: Search,
    formats: Formats,
    machine: Machine,
    remote: Remote,
) -> None:
    """Translate sentences, along their lattices if they have them. Results come in order, one a line."""
    source = None if source == "-" else source
    if choice.domain and lattices:
        raise SettingsError("a domain builds its own lattices; give --domain or --lattices, not both")
    if choice.model == "none" and lattices is None and not choice.domain:
        raise SettingsError(
            "the model 'none' only picks a lattice's best path; give --lattices, --domain, or another model"
        )
    places = deque[str]()
    pairs = _placed(source, places) if choice.domain else read_pairs(source, lattices, formats.dialect())
    typed = source is None and sys.stdin.isatty()
    first = [] if typed else list(islice(pairs, 1))  # so that a wrong file is reported before a model loads
    with choice.connected(machine, remote) as client:
        options = vars(choice) | vars(replace(search.given, text_only=output_format == OutputFormat.TEXT))
        results = client.translate_many(chain(first, pairs), **options)
        with closing(results):
            failed = _print(results, output_format, source, typed, places)
    raise typer.Exit(1 if failed else 0)


def _placed(source: str | None, places: deque[str]) -> Iterator[tuple[str, None]]:
    """Lines, or sentences of CoNLL-U. `places` is told where each is."""
    for number, segment in segments(source):
        places.append(f"{source}, line {number}" if source else f"line {number}")
        yield segment, None


def _print(
    results: Iterable["Result"], format: OutputFormat, source: str | None, typed: bool, places: deque[str]
) -> int:
    """Returns the number of sentences that failed."""
    failed = 0
    with progress(partial(_count_lines, source), wanted=not typed) as advance:
        for index, result in enumerate(results):
            place = places.popleft() if places else f"line {index + 1}"
            if result.error is not None:
                failed += 1
                complain(f"{place}: {result.error}")
            print(render(result, index, format), flush=True)
            advance()
    return failed


def _count_lines(source: str | None) -> int | None:
    if source is None or not Path(source).is_file():
        return None
    with open_bytes(source) as file:
        return sum(1 for _ in file)
