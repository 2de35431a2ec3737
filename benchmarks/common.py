"""Data, servers and reporting."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from sacrebleu import corpus_bleu

from latticemt_client import Client
from latticemt_client.files import Payload, read_lines, read_pairs
from support import DATA, T5
from support.servers import Served, serve

ROUNDS = 3
LANGUAGES = ("--source-lang", "en", "--target-lang", "de")


def lines(name: str, side: str = "en") -> list[str]:
    return list(read_lines(DATA / f"{name}.{side}"))


def bitext(name: str) -> list[tuple[str, str]]:
    """A set's English sentences, each with its German one."""
    return list(zip(lines(name), lines(name, "de"), strict=True))


def pairs(name: str, count: int | None = None) -> Iterator[tuple[str, Payload | None]]:
    """Read from the gzipped file as they are needed."""
    return islice(read_pairs(DATA / f"{name}.en", DATA / f"{name}.graph.gz"), count)


def bleu(name: str, texts: Sequence[str]) -> float:
    return corpus_bleu(list(texts), [lines(name, "de")[: len(texts)]]).score


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    started = time.perf_counter()
    value = work()
    return time.perf_counter() - started, value


def report(label: str, **figures: Any) -> None:
    shown = (
        f"{name} {value:.2f}" if isinstance(value, float) else f"{name} {value}"
        for name, value in figures.items()
    )
    print(f"  {label}: " + ", ".join(shown).replace("_", " "), flush=True)


@contextmanager
def fresh_server(model: str = T5, dtype: str = "int8", *flags: object) -> Iterator[tuple[Served, Client]]:
    """The `serve` command at its defaults. It has seen some other text, and none that is measured."""
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(folder, "--model", model, "--dtype", dtype, "--device", "cpu", *LANGUAGES, *flags) as server,
        Client(server.address) as client,
    ):
        list(client.translate_many(pairs("general/dev", 60)))
        yield server, client
