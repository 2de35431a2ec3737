"""Domains trained from the raw `train` files at default settings, with no `--tune`."""

import os
import random
import re
import subprocess
import tempfile
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from benchmarks.common import LANGUAGES, bitext, bleu, fresh_server, lines, report, timed
from latticemt_client import Client
from support import T5
from support.servers import LATTICEMT

_FOLDER = tempfile.TemporaryDirectory()
_SMALL = (200, 2000, 20_000)


def train_by_command(
    folder: Path, pairs: Sequence[tuple[str, str]], *flags: str, env: dict[str, str] | None = None
) -> tuple[float, float]:
    """The command's seconds and peak megabytes."""
    files = [folder.with_suffix(side) for side in (".en", ".de")]
    for file, side in zip(files, zip(*pairs, strict=True), strict=True):
        file.write_text("".join(line + "\n" for line in side))
    command = [*LATTICEMT, "train", *LANGUAGES, "--parallel", *files, "--out", folder, *flags]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=env) as process:
        seconds, (_, status, usage) = timed(partial(os.wait4, process.pid, 0))
    assert not status
    return seconds, usage.ru_maxrss / 1000


@cache
def domain_flag(name: str, size: int | None = None) -> str:
    pairs = random.Random(0).sample(bitext(f"{name}/train"), size) if size else bitext(f"{name}/train")
    train_by_command(folder := Path(_FOLDER.name, f"{name}{size or ''}"), pairs)
    return f"--domain={folder.name}={folder}"


def _texts(client: Client, name: str, **options: str) -> list[str]:
    return [each.checked().text for each in client.translate_many(lines(name), **options)]


def quality() -> None:
    small = [("software", size) for size in _SMALL] + [("medical", size) for size in _SMALL[:2]]
    with fresh_server(
        T5, "int8", domain_flag("software"), domain_flag("medical"), *(domain_flag(*each) for each in small)
    ) as (
        _,
        client,
    ):
        for name in ("software", "medical", "general"):
            test, domain = f"{name}/test", name.replace("general", "software")
            results = [each.checked() for each in client.translate_many(lines(test), domain=domain)]
            report(
                f"{test}, the {domain} domain",
                BLEU=bleu(test, [each.text for each in results]),
                no_fallback=bleu(test, _texts(client, test, domain=domain, fallback=False)),
                model_none=bleu(test, _texts(client, test, domain=domain, model="none")),
                model_alone=bleu(test, _texts(client, test)),
                **Counter(each.origin for each in results),
            )
        for name, size in small:
            report(
                f"{name}/test, {size} pairs",
                BLEU=bleu(f"{name}/test", _texts(client, f"{name}/test", domain=f"{name}{size}")),
            )


def training() -> None:
    """For ten times the size, each further copy spells a third of the words in a way of its own."""

    def respelled(text: str, copy: int) -> str:
        return re.sub(
            r"[^\W\d]{4,}",
            lambda word: (
                "qxzjkvwybg"[copy] * (zlib.crc32(word[0].lower().encode()) % 3 == copy % 3) + word[0]
            ),
            text,
        )

    pairs = bitext("software/train")
    larger = pairs + [
        (respelled(source, copy), respelled(target, copy))
        for copy in range(1, 10)
        for source, target in pairs
    ]
    with tempfile.TemporaryDirectory() as empty:
        for label, given in (("first, compiling", pairs), ("again", pairs), ("ten times", larger)):
            folder = Path(_FOLDER.name, "timed")
            seconds, megabytes = train_by_command(folder, given, env=os.environ | {"NUMBA_CACHE_DIR": empty})
            stored = sum(each.stat().st_size for each in folder.iterdir()) / 1e6
            report(label, pairs=len(given), seconds=seconds, peak_MB=megabytes, stored_MB=stored)


CASES = {"quality": quality, "training": training}
