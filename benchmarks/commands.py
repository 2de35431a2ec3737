"""The same 500 sentences through each interface, and how soon the command starts."""

import subprocess
from functools import partial
from statistics import median

from benchmarks.common import LANGUAGES, ROUNDS, fresh_server, pairs, report, timed
from support import DATA, T5
from support.servers import LATTICEMT

_FILES = ("--source", DATA / "software/test.en", "--lattices", DATA / "software/test.graph.gz")


def _seconds(*arguments: object, rounds: int = ROUNDS) -> float:
    run = partial(
        subprocess.run, [*LATTICEMT, *map(str, arguments)], input=b"\n", capture_output=True, check=True
    )
    return median(timed(run)[0] for _ in range(rounds))


def interfaces() -> None:
    from latticemt import Translator

    with fresh_server() as (server, client):
        stream = partial(client.translate_many, text_only=True)
        served = median(timed(lambda: list(stream(pairs("software/test"))))[0] for _ in range(ROUNDS))
        report("client", seconds=served)
        report("translate --server", seconds=_seconds("translate", "--server", server.address, *_FILES))
        report(
            "translate --server, one empty line",
            seconds=_seconds("translate", "--server", server.address, rounds=9),
        )
    local = _seconds("translate", "--model", T5, "--device", "cpu", "--dtype", "int8", *LANGUAGES, *_FILES)
    report("translate", seconds=local, more_than_the_server=local - served)
    report("--help", seconds=_seconds("--help", rounds=9))
    translate = partial(Translator(T5, "en", "de", dtype="int8", device="cpu").translate_many, text_only=True)
    report(
        "library",
        seconds=median(timed(lambda: list(translate(pairs("software/test"))))[0] for _ in range(ROUNDS)),
    )


CASES = {"interfaces": interfaces}
