"""Reading lattices on one core."""

import gzip
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import ROUNDS, report, timed
from latticemt import read_lattices
from support import DATA


def _count_arcs(path: Path) -> int:
    return sum(lattice.arc_count for lattice in read_lattices(path))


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


CASES = {"moses": moses}
