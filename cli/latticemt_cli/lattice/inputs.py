"""What the subcommands read, and how they go on past a lattice that fails."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from latticemt.settings import Settings
from latticemt.text.labelled import segments
from latticemt_cli.groups import group, option, path_option
from latticemt_cli.options import Formats
from latticemt_cli.output import complain
from latticemt_client.errors import LatticeMTError, SettingsError
from latticemt_client.files import read_all, read_pairs

if TYPE_CHECKING:
    from latticemt.domains.domain import Domain
    from latticemt.lattice.arrays import Acceptor

File = Annotated[
    str | None,
    typer.Argument(
        help="A file of lattices, a folder of numbered files, or - for standard input.", metavar="FILE"
    ),
]
Out = Annotated[str | None, path_option("Default: standard output. A folder, if each sentence needs a file.")]
type Reader = Callable[[], Acceptor]


@group("Source and domain")
class Origin:
    """The options that give the source sentences, and a domain to build their lattices."""

    source: str | None = option(
        None, "The source sentences. The spacing of symbols follows them.", metavar="FILE"
    )
    domain: str = option(
        "", "In place of FILE: build the lattices of --source with this domain.", metavar="FOLDER"
    )


@group("Finished text")
class TextOptions:
    """The options that turn a path's words into finished text."""

    source_lang: str = option("", "Such as en.")
    target_lang: str = option("", "Such as de; it sets the rules of spacing.")
    tokenized: bool = option(
        False, "Use the lattice's own tokens; other files are tokenized too.", "--tokenized"
    )


def readers(
    file: str | None, origin: Origin, formats: Formats, loaded: Domain | None = None
) -> Iterator[tuple[str | None, Reader]]:
    """Each sentence's source line, if there is a source, and the call that gives its lattice."""
    from latticemt.lattice.reading import parse

    if bool(file) == bool(origin.domain):
        raise SettingsError("give either a file of lattices, or --domain and --source")
    if file == "-" and origin.source:
        raise SettingsError("with --source, the lattices must be a file or a folder")
    if origin.domain:
        from latticemt.domains.domain import Domain

        domain = loaded or Domain.load(origin.domain)
        return ((line, partial(domain.lattice, line)) for _, line in segments(origin.source))
    if origin.source is None:
        payloads = read_all(None if file == "-" else file, formats.dialect())
        return ((None, partial(parse, each)) for each in payloads)
    pairs = read_pairs(origin.source, file, formats.dialect())
    return ((line, partial(parse, each or b"")) for line, each in pairs)


class Failures:
    """A count of the sentences that failed, which reports each and sets the exit status."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, index: int, error: Exception) -> None:
        self.count += 1
        complain(f"sentence {index + 1}: {error}")

    def read(self, index: int, reader: Reader, prune: float | None = None) -> Acceptor | None:
        Settings(prune=prune)
        try:
            lattice = reader()
        except LatticeMTError as error:
            self.add(index, error)
            return None
        return lattice if prune is None else lattice.pruned(prune)

    def exit(self) -> None:
        raise typer.Exit(1 if self.count else 0)
