"""What the subcommands read, and how they go on past a lattice that fails."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from latticemt.errors import LatticeMTError, SettingsError
from latticemt.settings import Settings
from latticemt_cli.groups import option
from latticemt_cli.options import Formats
from latticemt_cli.output import complain
from latticemt_client.files import Payload, read_all, read_pairs

if TYPE_CHECKING:
    from latticemt import Lattice

File: TypeAlias = Annotated[
    str,
    typer.Argument(
        help="A file of lattices, a folder of numbered files, or - for standard input.", metavar="FILE"
    ),
]


@dataclass(frozen=True)
class Text:
    """Finished text."""

    source: str | None = option(None, "The source sentences, whose spacing symbols follow.", metavar="FILE")
    source_lang: str = option("", "Such as en.")
    target_lang: str = option("", "Such as de; it sets the rules of spacing.")
    tokenized: bool = option(
        False, "Use the lattice's own tokens; other files are tokenized too.", "--tokenized"
    )


def payloads(file: str, formats: Formats, source: str | None = None) -> Iterator[tuple[str | None, Payload]]:
    """Each sentence's source line, if there is a source, and its part of the file."""
    if source is None:
        return ((None, each) for each in read_all(None if file == "-" else file, formats.dialect()))
    if file == "-":
        raise SettingsError("with --source, the lattices must be a file or a folder")
    return ((line, each or Payload(b"")) for line, each in read_pairs(source, file, formats.dialect()))


class Failures:
    """Reports each sentence that fails, and at the end sets the exit status."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, index: int, error: Exception) -> None:
        self.count += 1
        complain(f"sentence {index + 1}: {error}")

    def parse(self, index: int, payload: Payload, prune: float | None = None) -> "Lattice | None":
        from latticemt.lattice.reading import parse

        Settings(prune=prune)
        try:
            lattice = parse(payload)
        except LatticeMTError as error:
            self.add(index, error)
            return None
        return lattice if prune is None else lattice.pruned(prune)

    def exit(self) -> None:
        raise typer.Exit(1 if self.count else 0)
