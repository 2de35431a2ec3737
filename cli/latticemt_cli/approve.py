"""`latticemt approve`: accepts the machine's drafts as they are."""

from typing import Annotated

import typer


def approve(
    path: Annotated[str, typer.Argument(help="A file that translate has filled, or a folder of them.")],
    keys: Annotated[list[str] | None, typer.Argument(help="The entries to approve. Default: all.")] = None,
) -> None:
    """Accept drafts as they are, so that train learns them and translate never replaces them.

    A draft that you have edited needs no approval.
    """
    from latticemt.localisation import approving

    print(f"entries: {approving.approve(path, keys or ()):,} approved")
