"""Reading lattices on one core."""

import gzip
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.common import ROUNDS, report, timed
from latticemt import Dialect, write_lattices
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.phrases import phrases
from latticemt.lattice.reading import read_acceptors
from latticemt.lattice.shapes import with_one_end
from latticemt.lattice.writing import WRITTEN_FORMATS
from latticemt_client.files import UNSETTLED, read_bytes
from support import DATA


def _count_arcs(path: Path, dialect: Dialect = UNSETTLED) -> int:
    return sum(lattice.arc_count for lattice in read_acceptors(path, dialect))


def moses() -> None:
    """From the file to arranged arrays: cutting, parsing, sorting and backward scores."""
    for name in (
        "software/test.graph.gz",
        "formats/moses/dev10.default-size.gz",
        "formats/moses/large.graph.gz",
    ):
        with tempfile.NamedTemporaryFile() as plain:
            size = plain.write(gzip.decompress((DATA / name).read_bytes()))
            plain.flush()
            seconds = [
                min(timed(partial(_count_arcs, path))[0] for _ in range(ROUNDS))
                for path in (Path(plain.name), DATA / name)
            ]
        report(name, MB=size / 1e6, MB_a_second=size / 1e6 / seconds[0], gzipped=size / 1e6 / seconds[1])


def _rates(label: str, path: Path, dialect: Dialect = UNSETTLED) -> None:
    files = list(path.iterdir()) if path.is_dir() else [path]
    size = sum(len(read_bytes(each)) for each in files)
    seconds, arcs = min(timed(partial(_count_arcs, path, dialect)) for _ in range(ROUNDS))
    report(label, MB=size / 1e6, MB_a_second=size / 1e6 / seconds, million_arcs_a_second=arcs / 1e6 / seconds)


def _end_to_end(lattices: Sequence[Acceptor]) -> Acceptor:
    arcs, start = [], 0
    for each in map(with_one_end, lattices):
        arcs += [
            (start + source, start + target, *rest) for source, target, *rest in each.rows(phrases(each))
        ]
        start += each.state_count - 1
    return Acceptor.from_arcs(arcs, [start])


def formats() -> None:
    """The graphs of software/dev in each format: as they are, and 30 or 300 of them end to end."""
    lattices = list(read_acceptors(DATA / "software/dev.graph.gz"))
    inputs = {"300 lattices": lattices, "1 x": [_end_to_end(lattices[:30])], "10 x": [_end_to_end(lattices)]}
    for format, (label, given) in product(WRITTEN_FORMATS, inputs.items()):
        with tempfile.TemporaryDirectory() as folder:
            write_lattices(given, Path(folder, "out"), format)
            _rates(f"{format}, {label}", Path(folder, "out"))
    words = (DATA / "software/train.de").read_text().translate(dict.fromkeys(b"()|\\")).split()
    for label, count in (("1 x", 30_000), ("10 x", 300_000)):
        with tempfile.NamedTemporaryFile("w") as file:
            print(
                *(f"({words[i]}|{words[i + 1]}|) {words[i + 2]}" for i in range(0, count, 3)),
                file=file,
                flush=True,
            )
            _rates(f"alternatives, {label}", Path(file.name), Dialect("alternatives"))


def public() -> None:
    """Files that other programs wrote."""
    for name, weights in (
        ("software/test.nbest.gz", ""),
        ("formats/moses/dev10.extended.gz", ""),
        ("formats/public/moses-hypergraph/denseonly/hg.gz", "dense.weights"),
        ("formats/hierarchical/11.gz", "weights.ini"),
        ("formats/public/plf/fisher_dev.es.plf", ""),
    ):
        with tempfile.NamedTemporaryFile() as plain:
            Path(plain.name).write_bytes(read_bytes(DATA / name))
            _rates(
                name,
                Path(plain.name),
                Dialect(weights=read_bytes((DATA / name).with_name(weights)) if weights else b""),
            )


CASES = {"moses": moses, "formats": formats, "public": public}
