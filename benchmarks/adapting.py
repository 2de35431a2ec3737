"""Domains with an adapter, against the same domains without it.

Each is trained at default settings, which takes up to 25 minutes. `LATTICEMT_ADAPTED` names a folder in which
they are kept for later runs.
"""

import os
import random
import tempfile
from functools import partial
from itertools import batched, product
from pathlib import Path
from statistics import median

from benchmarks import whole_weights
from benchmarks.common import bitext, bleu, fresh_server, lines, report, timed
from benchmarks.domains import train_by_command
from benchmarks.meaning import minimal_pairs
from benchmarks.memory import processes
from latticemt.evaluation.slips import slips_of
from latticemt_client import Client
from support import SMOL, T5

_SCRATCH = tempfile.TemporaryDirectory()
_FOLDER = Path(os.environ.get("LATTICEMT_ADAPTED") or _SCRATCH.name)
_WAYS = {"unadapted": "none", "adapted": ""}
_TURN = 100


def adapted(name: str, size: int | None = None, model: str = T5, *flags: str) -> Path:
    folder = _FOLDER / f"{name}{size or ''}{'' if model == T5 else '-' + Path(model).name}"
    if not folder.joinpath("domain.json").exists():
        pairs = random.Random(0).sample(bitext(f"{name}/train"), size) if size else bitext(f"{name}/train")
        seconds, megabytes = train_by_command(folder, pairs, "--adapt", "--model", model, *flags)
        report(f"training {folder.name}", minutes=seconds / 60, peak_MB=megabytes)
    return folder


def _compare(client: Client, name: str, count: int | None = None) -> None:
    """The two take turns on parts of the set, so that they meet the same load on the machine."""
    sources, references = lines(name)[:count], lines(name, "de")[:count]
    results, seconds = {way: [] for way in _WAYS}, {way: [] for way in _WAYS}
    for part, way in product(batched(sources, _TURN, strict=False), _WAYS):
        taken, own = timed(partial(client.translate_batch, part, domain="own", adapter=_WAYS[way]))
        results[way] += own
        seconds[way].append(taken)
    for way, own in results.items():
        rows = zip(sources, own, references, strict=True)
        slips = [
            any(slips_of(source, each.text, [reference], ("en", "de"))) for source, each, reference in rows
        ]
        report(
            f"{name}, {way}",
            BLEU=bleu(name, [each.text for each in own]),
            with_a_slip=sum(slips),
            warned_of=sum(bool(each.warnings) for each in own),
            speed=median(base / ours for base, ours in zip(seconds["unadapted"], seconds[way], strict=True)),
        )


def quality(name: str, *more: str) -> None:
    changes = minimal_pairs(bitext(f"{name}/train"), "de")
    with fresh_server(T5, "int8", f"--domain=own={adapted(name)}") as (_, client):
        for way, adapter in _WAYS.items():
            results = client.translate_many([each.source for each in changes], domain="own", adapter=adapter)
            wrong = sum(each.is_wrong(result.text) for each, result in zip(changes, results, strict=True))
            report(f"minimal pairs, {way}", pairs=len(changes), wrong=wrong)
        for each in (name, *more):
            _compare(client, f"{each}/test")


def small(name: str, size: int) -> None:
    with fresh_server(T5, "int8", f"--domain=own={adapted(name, size)}") as (_, client):
        _compare(client, f"{name}/test")


def decoder_only() -> None:
    folder = adapted("software", 2000, SMOL, "--adapt-minutes=4")
    with fresh_server(SMOL, "int8", f"--domain=own={folder}") as (_, client):
        _compare(client, "software/test", 200)


def memory(count: int = 10) -> None:
    """A worker's growth when it first uses each of several copies of a domain with its adapter."""
    flags = [f"--domain={number}={adapted('software', 200)}" for number in range(count)]
    with fresh_server(T5, "int8", "--workers=1", *flags) as (server, client):
        sizes = []
        for adapter in _WAYS.values():
            for number in range(count):
                client.translate_batch(lines("software/dev")[:8], domain=str(number), adapter=adapter)
            sizes.append(processes(server)[1].memory_full_info().pss / 1e6)
    (file,) = adapted("software", 200).glob("*.safetensors")
    report("each adapter", MB_in_a_worker=(sizes[1] - sizes[0]) / count, stored_MB=file.stat().st_size / 1e6)


CASES = {"software": partial(quality, "software", "general")}
CASES |= {name: partial(quality, name) for name in ("medical", "chat")}
CASES |= {
    f"{name}{size}": partial(small, name, size)
    for name, size in product(("software", "medical"), (200, 2000))
}
CASES |= {"memory": memory, "decoder-only": decoder_only, "whole-weights": whole_weights.compare}
