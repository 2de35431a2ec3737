"""The time from start to exit for one line, and a worker's memory at rest, with warm caches.

`LATTICEMT_OTHER` may name another checkout, which is then measured in turn with this one.
`LATTICEMT_START_DOMAIN` may name a trained domain; otherwise one is trained on `software/train`.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from statistics import median

from benchmarks.common import LANGUAGES, lines, report, timed
from latticemt_client import Client
from support import DATA, ROOT, T5
from support.servers import LATTICEMT, serve

ROUNDS = 7
_UNTIL_AT_REST = 4
LINE = "The merge failed because %s is locked."
_LIBRARY = """import latticemt, sys
print(latticemt.Translator(sys.argv[1], domain=sys.argv[2]).translate(input()).text)"""


@cache
def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def checkouts() -> dict[str, dict[str, str]]:
    """The environment that runs each checkout."""
    roots = {"this": ROOT, "other": os.environ.get("LATTICEMT_OTHER")}
    packages = "decoder", "client", "server", "cli"
    return {
        name: os.environ
        | {"PYTHONPATH": os.pathsep.join(str(Path(root, each).resolve()) for each in packages)}
        for name, root in roots.items()
        if root
    }


@cache
def domain() -> str:
    """The other checkout trains it, since an older one may not read a newer one's."""
    if given := os.environ.get("LATTICEMT_START_DOMAIN"):
        return given
    out, files = f"{scratch().name}/software", (DATA / f"software/train.{side}" for side in ("en", "de"))
    command = [*LATTICEMT, "train", *LANGUAGES, "--parallel", *files, "--out", out]
    subprocess.run(command, env=[*checkouts().values()][-1], capture_output=True, check=True)
    return out


def _run(command: list[str], environment: dict[str, str]) -> tuple[float, float, str]:
    """The seconds on the clock and on all cores, and the output."""
    run = partial(subprocess.run, command, input=f"{LINE}\n", env=environment, text=True, check=True)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, done = timed(partial(run, stdout=subprocess.PIPE))
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def line() -> None:
    translate = [*LATTICEMT, "translate", "--model", T5]
    for label, command in (
        ("translate --domain", [*translate, "--domain", domain()]),
        ("translate", [*translate, *LANGUAGES]),
        ("library, with the domain", [sys.executable, "-c", _LIBRARY, T5, domain()]),
    ):
        rounds = [{name: _run(command, own) for name, own in checkouts().items()} for _ in range(1 + ROUNDS)]
        for name in checkouts():
            seconds, busy, texts = zip(*(each[name] for each in rounds[1:]), strict=True)
            report(
                f"{label}, {name}", seconds=median(seconds), CPU_seconds=median(busy), text=texts[0].strip()
            )


def memory() -> None:
    """Two workers that have translated 200 sentences. Shared pages count half in the proportional size."""
    flags = "--model", T5, "--dtype", "int8", "--device", "cpu", "--workers", 2, "--threads", 1, *LANGUAGES
    for label, name in (("model alone", ""), ("with a domain", "software")):
        own_flags = ("--domain", f"{name}={domain()}") if name else ()
        for checkout, environment in checkouts().items():
            for _ in range(2):  # the first start fills the caches
                with (
                    serve(scratch().name, *flags, *own_flags, env=environment) as server,
                    Client(server.address) as client,
                ):
                    ready = max(each.memory_info().rss for each in server.workers())
                    list(client.translate_many(lines("software/dev")[:200], domain=name))
                    time.sleep(_UNTIL_AT_REST)
                    used = max(
                        (each.memory_full_info() for each in server.workers()), key=lambda own: own.rss
                    )
            sizes = {
                "ready_MB": ready,
                "after_work_MB": used.rss,
                "proportional_MB": used.pss,
                "private_MB": used.uss,
            }
            report(f"{label}, {checkout}", **{key: round(size / 1e6) for key, size in sizes.items()})


CASES = {"line": line, "memory": memory}
