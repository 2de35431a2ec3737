"""`latticemt step`: each step of a two-step domain alone."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from latticemt.saving import write_file
from latticemt.text import labelled
from latticemt_cli.command import Command
from latticemt_cli.groups import file_option, path_option, with_groups
from latticemt_cli.lattice.inputs import Failures, Out, Reader
from latticemt_cli.options import Formats
from latticemt_client.errors import DomainError, SettingsError
from latticemt_client.files import FileError, read_all, read_lines

if TYPE_CHECKING:
    from latticemt.smt.twostep.model import TwoStepModel

_Domain = Annotated[str, typer.Option(help="A folder that train --two-step wrote.", metavar="FOLDER")]
_To = Annotated[
    str,
    typer.Option(help="text, or a format of lattices: moses, plf, json, fst and so on.", metavar="FORMAT"),
]


def _system(folder: str) -> TwoStepModel:
    from latticemt.domains.domain import Domain
    from latticemt.smt.twostep.model import TwoStepModel

    if not isinstance(system := Domain.load(folder).system, TwoStepModel):
        raise DomainError(f"the domain {folder} has one step; train it with --two-step")
    return system


def _write(readers: Iterable[Reader], to: str, out: str | None, text: Callable[[list[str]], str]) -> None:
    """Write lattices, or the `text` of their best paths. One that fails keeps its place."""
    from latticemt.lattice import writing
    from latticemt.lattice.arrays import EMPTY

    failures, out = Failures(), None if out == "-" else out
    lattices = (failures.read(index, reader) or EMPTY for index, reader in enumerate(readers))
    if to.lower() == "text":
        write_file((f"{text(each.best_words())}\n".encode() for each in lattices), out)
    else:
        writing.write_lattices(lattices, out, to)
    failures.exit()


def reduce(
    file: Annotated[
        str | None,
        typer.Argument(help="Text in the target language. Default: standard input.", metavar="FILE"),
    ] = None,
    *,
    domain: _Domain,
) -> None:
    """Write text in the middle language: to train an outside decoder on, or to test step two."""
    from latticemt.smt.twostep import alone

    system, text = _system(domain), labelled.TextFile(None if file == "-" else file)
    if text.is_labelled and not system.design.tag_set:
        raise FileError(
            f"{text.start}: this is labelled text, and the domain was trained on raw text; give raw text"
        )
    reducer = alone.Reducer(system)
    for sentence in labelled.Reader(system.languages[1], system.design.tag_set).read(text):
        print(alone.written(system, reducer(sentence)))


def one(
    *,
    domain: _Domain,
    source: Annotated[str | None, file_option("One sentence a line. Default: standard input.")] = None,
    to: _To = "text",
    out: Out = None,
) -> None:
    """Translate into the middle language: the best string, or what step two would be given."""
    from latticemt.smt.twostep import alone, middle

    system = _system(domain)
    sources = labelled.segments(None if source == "-" else source)
    readers = (partial(alone.first_step, system, segment) for _, segment in sources)
    _write(readers, to, out, lambda words: alone.written(system, list(map(middle.Middle.read, words))))


def two(
    file: Annotated[
        str | None,
        typer.Argument(help="Strings of the middle language. Default: standard input.", metavar="FILE"),
    ] = None,
    *,
    domain: _Domain,
    lattices: Annotated[str | None, path_option("In place of FILE: lattices of the middle language.")] = None,
    source: Annotated[str | None, file_option("The source sentences. They help to choose forms.")] = None,
    arc_weight: Annotated[
        float | None,
        typer.Option(help="The weight of the lattices' scores. Default: the domain's.", min=0, max=1000),
    ] = None,
    to: _To = "text",
    out: Out = None,
    formats: Formats,
) -> None:
    """Inflect strings or lattices of the middle language."""
    from latticemt.lattice.reading import parse
    from latticemt.smt.twostep import alone

    if file and lattices:
        raise SettingsError("give either a file of strings, or --lattices")
    system, dialect = _system(domain), replace(formats.dialect(), bars=formats.bars or "text")
    path = None if (lattices or file) == "-" else lattices or file
    middles: Iterable[Callable[[], Any]] = (partial(str, each) for each in read_lines(path))
    if lattices:
        middles = (partial(parse, each) for each in read_all(path, dialect))

    def paired() -> Iterator[Reader]:
        sources = labelled.segments(source) if source else None
        mismatch = FileError(
            f"{source} and {path or 'standard input'} differ in length; give a source for each sentence"
        )
        for middle in middles:
            if (segment := next(sources, None) if sources else (0, "")) is None:
                raise mismatch
            yield lambda: alone.second_step(system, middle(), segment[1], arc_weight)  # noqa: B023
        if sources and any(segment.strip() for _, segment in sources):
            raise mismatch

    _write(paired(), to, out, " ".join)


app = typer.Typer(no_args_is_help=True, help="Run one step of a two-step domain alone.")
for command in (one, two, reduce):
    app.command(cls=Command)(with_groups(command))
