"""`latticemt export`: gives a domain's memory back."""

from typing import Annotated

import typer

from latticemt_cli.output import complain


def export(
    *,
    domain: Annotated[str, typer.Option(help="A folder that train wrote.", metavar="FOLDER")],
    out: Annotated[
        str, typer.Option(help="The TMX file to write; gzipped if it ends in .gz.", metavar="FILE")
    ],
) -> None:
    """Write a domain's memory, with its corrections, as TMX."""
    from latticemt.domains import exporting

    complain(f"wrote {exporting.export(domain, out, complain):,} pairs to {out}")
