"""The list of commands, and how errors end them."""

import os
import sys
from functools import cache
from typing import Annotated

import typer

from latticemt import __version__
from latticemt.caches import forward_notices
from latticemt_cli import approve, evaluate, export, health, info, learn, serve, steps, train, translate, tune
from latticemt_cli.command import Command
from latticemt_cli.groups import with_groups
from latticemt_cli.lattice import best, convert, draw
from latticemt_cli.lattice import info as lattice_info
from latticemt_cli.output import complain
from latticemt_client import FileError
from latticemt_client.errors import LatticeMTError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_COMMANDS = translate.translate, approve.approve, train.train, learn.learn, export.export
for command in (*_COMMANDS, evaluate.evaluate, tune.tune, serve.serve, info.info, health.health):
    app.command(cls=Command)(with_groups(command))
lattice = typer.Typer(no_args_is_help=True, help="Look at lattices, and convert them.")
for subcommand in (best.best, lattice_info.info, convert.convert, draw.draw):
    lattice.command(cls=Command)(with_groups(subcommand))
app.add_typer(lattice, name="lattice")
app.add_typer(steps.app, name="step")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"latticemt {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and stop.")
    ] = False,
) -> None:
    """Neural translation along lattices."""
    if context.invoked_subcommand != "serve" and not os.environ.get("LATTICEMT_QUIET"):
        forward_notices(_tell_once)


@cache
def _tell_once(notice: str) -> None:
    """Several workers may do the same work."""
    complain(notice)


def run() -> None:
    try:
        app(prog_name="latticemt")
    except (LatticeMTError, FileError) as error:
        complain(str(error))
        sys.exit(2)
    except OSError as error:
        complain(f"cannot write {error.filename or 'the output'}: {error.strerror or error}")
        os._exit(2)  # without another attempt to flush
