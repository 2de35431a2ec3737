"""`latticemt translate`: translates text or catalogues, locally or through a server."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from latticemt.formats.paths import is_catalogue
from latticemt.saving import check_outputs, write_file
from latticemt.text.labelled import segments
from latticemt_cli.catalogues import pretranslate
from latticemt_cli.groups import path_option
from latticemt_cli.options import Formats, Machine, ModelChoice, Remote, SearchOptions
from latticemt_cli.output import OutputFormat, complain, progress, render, warn
from latticemt_client import Result
from latticemt_client.errors import SettingsError
from latticemt_client.files import open_bytes, read_pairs


def translate(
    *,
    source: Annotated[
        str | None,
        path_option(
            "One sentence a line, by default on standard input; or PO, POT, XLIFF, or a folder of them."
        ),
    ] = None,
    lattices: Annotated[str | None, path_option("A file of lattices, or a folder of numbered files.")] = None,
    out: Annotated[
        str | None, path_option("Default: standard output. Catalogues need it; it may be the source.")
    ] = None,
    output_format: Annotated[OutputFormat, typer.Option(case_sensitive=False)] = OutputFormat.TEXT,
    choice: ModelChoice,
    search: SearchOptions,
    formats: Formats,
    machine: Machine,
    remote: Remote,
) -> None:
    """Translate sentences, along their lattices if they have them. Results come in order, one a line."""
    source, out = (None if each == "-" else each for each in (source, out))
    if choice.domain and lattices:
        raise SettingsError("a domain builds its own lattices; give --domain or --lattices, not both")
    if choice.model == "none" and lattices is None and not choice.domain:
        raise SettingsError(
            "the model 'none' only picks a lattice's best path; give --lattices, --domain, or another model"
        )
    if choice.glossary and lattices:
        raise SettingsError("a supplied lattice cannot follow a glossary; use a domain, or the model alone")
    options = vars(replace(search.given, text_only=output_format == OutputFormat.TEXT))
    if source and is_catalogue(source):
        if not out or lattices or output_format != OutputFormat.TEXT:
            raise SettingsError(
                f"{source} holds catalogues; give --out, and no --lattices or --output-format"
            )
        raise typer.Exit(1 if pretranslate(source, out, choice, options, machine, remote) else 0)
    check_outputs([out], [source, lattices, choice.glossary, search.settings])
    options = options | choice.options(remote)
    places = deque[str]()
    pairs = _placed(source, places) if choice.domain else read_pairs(source, lattices, formats.dialect())
    typed = source is None and sys.stdin.isatty()
    first = [] if typed else list(islice(pairs, 1))  # so that a wrong file is reported before a model loads
    failed: list[int] = []
    with (
        choice.connected(machine, remote) as client,
        closing(client.translate_many(chain(first, pairs), **options)) as results,
        progress(partial(_count_lines, source), wanted=not typed) as advance,
    ):
        lines = _lines(results, output_format, source, places, failed, advance)
        if out:
            write_file((f"{line}\n".encode() for line in lines), out)
        for line in lines:
            print(line, flush=True)
    raise typer.Exit(1 if failed else 0)


def _place(source: str | None, number: int) -> str:
    return f"{source}, line {number}" if source else f"line {number}"


def _placed(source: str | None, places: deque[str]) -> Iterator[tuple[str, None]]:
    """The source's lines, or sentences of CoNLL-U. The place of each is appended to `places`."""
    for number, segment in segments(source):
        places.append(_place(source, number))
        yield segment, None


def _lines(
    results: Iterable[Result],
    format: OutputFormat,
    source: str | None,
    places: deque[str],
    failed: list[int],
    advance: Callable[[], None],
) -> Iterator[str]:
    for index, result in enumerate(results):
        place = places.popleft() if places else ""
        if result.error is not None:
            failed.append(index)
            complain(f"{place or _place(None, index + 1)}: {result.error}")
        warn(place or _place(source, index + 1), result)
        yield render(result, index, format)
        advance()


def _count_lines(source: str | None) -> int | None:
    if source is None or not Path(source).is_file():
        return None
    with open_bytes(source) as file:
        return sum(1 for _ in file)
