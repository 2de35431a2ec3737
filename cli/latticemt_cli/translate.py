"""`latticemt translate`: translates text, catalogues or string files, locally or through a server."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import typer

from latticemt.formats.paths import is_catalogue, required_format
from latticemt.formats.registry import XCSTRINGS, format_of, refuse_unreadable
from latticemt.localisation.bands import Bands, check_min_confidence, is_too_weak
from latticemt.saving import check_outputs, write_file
from latticemt.text.labelled import segments
from latticemt_cli import catalogues
from latticemt_cli.groups import path_option
from latticemt_cli.languages import Connection, ModelChoices, with_language
from latticemt_cli.options import Formats, Machine, ModelChoice, Remote, SearchOptions
from latticemt_cli.output import OutputFormat, complain, progress, render, warn
from latticemt_cli.sizes import is_small
from latticemt_client import Hypothesis, Result
from latticemt_client.errors import LanguageError, SettingsError
from latticemt_client.files import FileError, open_bytes, read_pairs


def translate(
    *,
    source: Annotated[
        str | None,
        path_option(
            "One sentence a line, by default on standard input; or a catalogue, a string file, Markdown, "
            "HTML, SRT, or a folder of them."
        ),
    ] = None,
    lattices: Annotated[str | None, path_option("A file of lattices, or a folder of numbered files.")] = None,
    out: Annotated[
        str | None, path_option("Default: standard output. All but lines need it, and add to what it has.")
    ] = None,
    output_format: Annotated[OutputFormat, typer.Option(case_sensitive=False)] = OutputFormat.TEXT,
    renew: Annotated[
        bool, typer.Option("--renew", help="Translate again the drafts that no one has edited or approved.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit with 1 if an entry is missing or broken.")
    ] = False,
    min_confidence: Annotated[
        float, typer.Option(help="Leave entries and lines empty below this confidence, from 0 to 1.")
    ] = 0.0,
    model: ModelChoices,
    search: SearchOptions,
    formats: Formats,
    machine: Machine,
    remote: Remote,
) -> None:
    """Translate sentences, along their lattices if they have them, or fill catalogues and string files."""
    source, out = (None if each == "-" else each for each in (source, out))
    choices = model.choices()
    _check_choice(choices[0], lattices, check)
    check_min_confidence(min_confidence)
    options = vars(replace(search.given, text_only=output_format == OutputFormat.TEXT))
    has_entries = bool(source and is_catalogue(source))
    if (renew or check) and source and not has_entries:
        required_format(Path(source))
    if (renew or check) and not source:
        raise SettingsError("--renew and --check are for catalogues and string files; give one as --source")
    if renew and check:
        raise SettingsError("--check writes nothing; give --renew or --check, not both")
    out = out or (source if check else None)
    if has_entries and (not out or lattices or output_format != OutputFormat.TEXT):
        raise SettingsError(f"{source} holds entries; give --out, and no --lattices or --output-format")
    if len(choices) > 1:
        _check_languages(source, out, lattices, has_entries)
    outs = [out and with_language(out, each.target_lang) for each in choices]
    if source and not has_entries:
        refuse_unreadable(Path(source))
    if not has_entries:
        check_outputs(outs, [source, lattices, search.settings, *(each.glossary for each in choices)])
    status = 0
    with Connection(choices, machine, remote, is_small(source)) as connection:
        for choice, own in zip(choices, outs, strict=True):
            label = f"{choice.target_lang}: " * (len(choices) > 1)
            try:
                if not (has_entries and source and own):
                    job = source, lattices, own, output_format, formats, min_confidence
                    failed = _translate_lines(*job, choice, options, connection)
                elif check:
                    failed = catalogues.check(source, own, choice, remote, label)
                else:
                    failed = catalogues.pretranslate(
                        source, own, choice, options, connection, renew, min_confidence, label
                    )
                status = max(status, 1 if failed else 0)
            except (FileError, LanguageError) as error:
                if not label:
                    raise
                complain(f"{label}{error}")
                status = 2
    raise typer.Exit(status)


def _check_choice(choice: ModelChoice, lattices: str | None, check: bool) -> None:
    if choice.domain and lattices:
        raise SettingsError("a domain builds its own lattices; give --domain or --lattices, not both")
    if choice.model == "none" and lattices is None and not choice.domain and not check:
        raise SettingsError(
            "the model 'none' only picks a lattice's best path; give --lattices, --domain, or another model"
        )
    if choice.glossary and lattices:
        raise SettingsError("a supplied lattice cannot follow a glossary; use a domain, or the model alone")


def _check_languages(source: str | None, out: str | None, lattices: str | None, has_entries: bool) -> None:
    """Each of several languages needs the source anew, and a place of its own."""
    if lattices or not source or not (has_entries or Path(source).is_file() or not Path(source).exists()):
        raise SettingsError("several target languages need a file or folder as --source, and no --lattices")
    in_place = Path(source).is_dir() and Path(source).resolve() == Path(out or "").resolve()
    if "{lang}" not in (out or "") and not in_place and format_of(Path(source)) != XCSTRINGS:
        raise SettingsError("each target language needs an output of its own; put {lang} in --out")


def _translate_lines(
    source: str | None,
    lattices: str | None,
    out: str | None,
    output_format: OutputFormat,
    formats: Formats,
    min_confidence: float,
    choice: ModelChoice,
    options: dict[str, Any],
    connection: Connection,
) -> int:
    """Results come in order, one a line. Counts the lines that failed."""
    options = options | choice.options(connection.remote)
    places = deque[str]()
    pairs = _placed(source, places) if choice.domain else read_pairs(source, lattices, formats.dialect())
    typed = source is None and sys.stdin.isatty()
    first = [] if typed else list(islice(pairs, 1))  # so that a wrong file is reported before a model loads
    failed: list[int] = []
    sources, bands = deque[str](), Bands()
    items = _noted(chain(first, pairs), sources)
    with (
        closing(connection.translate_many(choice, items, **options)) as results,
        progress(partial(_count_lines, source), wanted=not typed) as advance,
    ):
        kept = _sifted(results, sources, min_confidence, bands)
        lines = _lines(kept, output_format, source, places, failed, advance)
        if out:
            write_file((f"{line}\n".encode() for line in lines), out)
        for line in lines:
            print(line, flush=True)
    if out or min_confidence or (sys.stderr.isatty() and not typed):  # a filter in a pipe stays silent
        for line in bands.table("lines"):
            print(line, file=sys.stderr)
    return len(failed)


def _noted[T](pairs: Iterable[tuple[str, T]], sources: deque[str]) -> Iterator[tuple[str, T]]:
    for pair in pairs:
        sources.append(pair[0])
        yield pair


def _sifted(results: Iterable[Result], sources: deque[str], least: float, bands: Bands) -> Iterator[Result]:
    """`results`, counted in `bands`, and with no text where the confidence is below `least`."""
    for result in results:
        is_weak = bool(result.text) and is_too_weak(result.confidence, least)
        bands.add(result.confidence, sources.popleft(), is_weak)
        yield replace(result, hypotheses=[Hypothesis()], warnings=[], broken_terms=[]) if is_weak else result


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
