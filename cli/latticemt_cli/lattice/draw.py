"""`latticemt lattice draw`: a picture of one lattice."""

import subprocess
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from latticemt.saving import write_file
from latticemt_cli.groups import file_option
from latticemt_cli.lattice.inputs import File, Origin, readers
from latticemt_cli.options import Formats, Machine, ModelChoice, Remote, SearchOptions
from latticemt_client.errors import SettingsError


class Picture(StrEnum):
    """The file format of a drawing."""

    SVG = "svg"
    DOT = "dot"


def draw(
    file: File = None,
    *,
    sentence: Annotated[int, typer.Option(help="Which sentence, from 1.", min=1)] = 1,
    out: Annotated[str | None, file_option("Default: standard output.")] = None,
    to: Annotated[
        Picture | None,
        typer.Option(case_sensitive=False, help="Default: dot for a .dot or .gv file, else svg."),
    ] = None,
    arcs: Annotated[int, typer.Option(help="Thin a larger lattice to this many arcs.", min=1, max=2000)] = 50,
    source: Annotated[str | None, file_option("The source sentences, which a model needs.")] = None,
    formats: Formats,
    choice: ModelChoice,
    search: SearchOptions,
    machine: Machine,
    remote: Remote,
) -> None:
    """Draw one lattice with its own best path marked, and with --model or --server the model's too."""
    from latticemt.lattice.drawing import to_dot
    from latticemt.text.spacing import detokenize

    suffix = Path(out or "").suffix.lower()
    if to is None and suffix not in ("", ".svg", ".dot", ".gv"):
        raise SettingsError(f"cannot draw a {suffix} file; name an .svg or a .dot file")
    found = next(islice(readers(file, Origin(source, choice.domain), formats), sentence - 1, None), None)
    if found is None:
        raise SettingsError(f"{file or source} has no sentence {sentence}; --sentence counts from 1")
    line, reader = found
    lattice, translation = reader(), None
    if search.given.prune is not None:
        lattice = lattice.pruned(search.given.prune)
    if choice.domain and remote.server:
        raise SettingsError("a domain is drawn from its folder; use --model, not --server")
    if choice.model or remote.server:
        if line is None:
            raise SettingsError("a model needs the source sentences; give them with --source")
        with choice.connected(machine, remote) as client:
            given = None if choice.domain else reader.args[0]  # type: ignore[attr-defined]
            translation = client.translate(line, given, **choice.options(remote), **vars(search.given)).text
        if search.tokenized:
            translation = detokenize(translation, choice.target_lang)
    picture = to_dot(lattice, line or "", translation, arcs).encode()
    if to == Picture.SVG or (to is None and suffix in ("", ".svg")):
        try:
            picture = subprocess.run(["dot", "-Tsvg"], input=picture, capture_output=True, check=True).stdout
        except FileNotFoundError, subprocess.CalledProcessError:
            raise SettingsError("SVG needs a working `dot`; install Graphviz, or use --to dot") from None
    write_file([picture], out)
