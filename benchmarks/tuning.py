"""What `tune` chooses on each `dev` set, what that scores on `test`, and what it costs."""

import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.common import bleu, fresh_server, report, timed
from benchmarks.domains import domain_flag
from latticemt import write_lattices
from latticemt.lattice.reading import read_acceptors
from support import DATA, T5
from support.servers import LATTICEMT

_SETS = {"software": "software", "medical": "medical", "general": "software"}


def _command(address: str, *arguments: object) -> str:
    return subprocess.check_output([*LATTICEMT, *map(str, arguments), "--server", address], text=True)


def _compare(address: str, label: str, name: str, dev: list[object], test: list[object]) -> None:
    translate = partial(_command, address, "translate", "--source")
    with tempfile.NamedTemporaryFile(suffix=".toml") as out:
        files = "--source", DATA / f"{name}/dev.en", "--reference", DATA / f"{name}/dev.de", "--out", out.name
        once = timed(partial(translate, DATA / f"{name}/dev.en", *dev))[0]
        seconds, printed = timed(partial(_command, address, "tune", *files, *dev))
        before, after = (
            bleu(f"{name}/test", translate(DATA / f"{name}/test.en", *test, *more).splitlines())
            for more in ((), ("--settings", out.name))
        )
    report(label, defaults=before, tuned=after, translations=seconds / once, it=printed.splitlines()[-3])


def lattices(factors: tuple[float, ...] = (1,)) -> None:
    with fresh_server() as (server, _), tempfile.TemporaryDirectory() as folder:
        for name in _SETS:
            for factor in factors:
                paths = [DATA / f"{name}/{part}.graph.gz" for part in ("dev", "test")]
                for at, path in enumerate(paths if factor != 1 else ()):
                    paths[at] = Path(folder, path.stem)
                    scaled = (
                        replace(
                            each,
                            scores=each.scores * factor,
                            finals=each.finals * factor,
                            to_go=each.to_go * factor,
                        )
                        for each in read_acceptors(path)
                    )
                    write_lattices(scaled, paths[at], "moses")
                dev, test = (["--lattices", path] for path in paths)
                _compare(server.address, f"{name}, scores times {factor}", name, dev, test)


def domains() -> None:
    with fresh_server(T5, "int8", domain_flag("software"), domain_flag("medical")) as (server, _):
        for name, domain in _SETS.items():
            _compare(server.address, f"{name}, the {domain} domain", name, *[["--domain", domain]] * 2)


CASES = {"lattices": lattices, "scaled": partial(lattices, (20, 0.05)), "domains": domains}
