"""`latticemt lattice convert`: lattices in another format, pruned or optimized on the way."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from latticemt.saving import write_file
from latticemt_cli.groups import file_option, group, option
from latticemt_cli.lattice.inputs import Failures, File, Origin, Out, readers
from latticemt_cli.options import Formats
from latticemt_cli.output import complain
from latticemt_client.errors import LatticeMTError, SettingsError

if TYPE_CHECKING:
    from latticemt.lattice.arrays import Acceptor


@group("Preparation, in this order")
class Preparation:
    """The options that prepare a lattice before it is written, in the order in which they apply."""

    prune: float | None = option(None, "Drop arcs that lie on no path within this of the best.")
    remove_epsilons: bool = option(False, "Remove the arcs with no word.", "--remove-epsilons")
    shortest: int | None = option(
        None, "Keep this many best texts. Default: all, or 100 for nbest.", metavar="N"
    )
    determinize: bool = option(False, "Leave one path for each text.", "--determinize")
    minimize: bool = option(False, "Determinize, and merge states with the same suffixes.", "--minimize")
    sort: bool = option(False, "Sort states topologically, and arcs by label.", "--sort")


def convert(
    file: File = None,
    *,
    to: Annotated[
        str, typer.Option(help="moses, hypergraph, nbest, fst, fst-text, plf or json.", metavar="FORMAT")
    ],
    out: Out = None,
    write_symbols: Annotated[
        str | None, file_option("With fst-text: also write a table for fstcompile.")
    ] = None,
    preparation: Preparation,
    origin: Origin,
    formats: Formats,
) -> None:
    """Write lattices in another format. One that fails keeps its place as an empty lattice."""
    from latticemt.lattice import writing
    from latticemt.lattice.arrays import EMPTY
    from latticemt.lattice.formats import labels, nbest
    from latticemt.lattice.preparing import Preparer, Steps
    from latticemt.search.defaults import TUNED_WEIGHT

    to, failures = writing.check_format(to), Failures()
    if write_symbols and to != "fst-text":
        raise SettingsError("--write-symbols goes with --to fst-text; a binary file has its symbols inside")
    steps = Steps(**{name: value for name, value in vars(preparation).items() if name != "prune"})
    options = {"length": steps.shortest or nbest.LENGTH} if to == "nbest" else {}
    tuned: set[bool] = set()
    words: set[str] = set()

    def prepared(preparer: Preparer) -> Iterator[Acceptor]:
        for index, (_, reader) in enumerate(readers(file, origin, formats)):
            lattice = failures.read(index, reader, preparation.prune) or EMPTY
            try:
                lattice = preparer.prepare(lattice)
            except LatticeMTError as error:
                failures.add(index, error)
                lattice = EMPTY
            tuned.update([] if lattice.is_unweighted() else [lattice.tuned])
            words.update(labels.labelled(lattice)[1] if write_symbols else ())
            yield lattice

    with Preparer(Steps() if to == "nbest" else steps) as preparer:  # a list has no shape to prepare
        writing.write_lattices(prepared(preparer), None if out == "-" else out, to, **options)
    if write_symbols:
        rows = enumerate(sorted(words | {""}))
        write_file((f"{word or labels.EPSILON}\t{at}\n".encode() for at, word in rows), write_symbols)
    if tuned - {is_tuned := to in writing.TUNED_FORMATS}:
        old, new = (1, TUNED_WEIGHT) if is_tuned else (TUNED_WEIGHT, 1)
        complain(
            f"the default lattice weight is {new:g} for {to}, and was {old:g}; "
            f"translate with --lattice-weight {old:g} for the same results"
        )
    failures.exit()
