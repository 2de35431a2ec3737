"""Decoder-only models: their agreement with transformers, SmolLM2's quality and speed, and a model of 1.7B.

`LATTICEMT_START_DOMAIN` may name a trained domain; otherwise one is trained on `software/train`.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import psutil
import torch
import transformers
from safetensors.torch import save_file

from benchmarks import generators
from benchmarks.common import LANGUAGES, ROUNDS, bleu, fresh_server, lines, pairs, report, timed
from benchmarks.start import domain
from latticemt import Translator
from latticemt.lattice.reading import read_acceptors
from latticemt.models.wording import filled
from latticemt_client import Client
from support import DATA, SMOL, graphs, tiny_decoders
from support.servers import LATTICEMT
from support.tiny_decoders import ChatReference

TEST = "software/test"
_SAMPLE = 96
_LARGE = {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 24, "head_dim": 64}
_LARGE |= {"num_attention_heads": 32, "num_key_value_heads": 32}
"""The shape of SmolLM2-1.7B."""

transformers.logging.disable_progress_bar()


def _message(translator: Translator, source: str) -> str:
    values = {"source": source, "source_lang": "English", "target_lang": "German"}
    return filled(translator.model.prompter.wording.text, values)


def scores() -> None:
    """The largest error of a token's score, over texts of real sentences. The tiny windows are 12 tokens."""
    with tempfile.TemporaryDirectory() as folder:
        models = {each: tiny_decoders.make(each, Path(folder, each)) for each in tiny_decoders.FAMILIES}
        for label, name in (models | {"SmolLM2": SMOL}).items():
            translator, reference = (
                Translator(name, "en", "de", dtype="float32", device="cpu"),
                ChatReference(name),
            )
            errors = []
            for source, text in zip(lines("software/dev")[:20], lines("software/dev", "de"), strict=False):
                expected = reference.log_probabilities(_message(translator, source), text)
                errors.append(
                    abs(translator.score(source, [text])[0].model_score - sum(expected)) / len(expected)
                )
            report(label, worst_text_per_token=f"{max(errors):.0e}")


def greedy(count: int = 30) -> None:
    """Sentences of plain words, with loops not blocked, against the first line that `generate` writes."""
    translator, reference = Translator(SMOL, "en", "de", dtype="float32", device="cpu"), ChatReference(SMOL)
    sources = [
        each for each in lines("general/dev") if each[:-1].replace(" ", "").isalpha() and each[-1] == "."
    ]
    sources = sorted(sources, key=len)[:count]
    with patch("latticemt.pipeline.unconstrained.has_loop", return_value=True):
        results = list(translator.translate_many(sources, beam=1))
    same = ended = 0
    for source, result in zip(sources, results, strict=True):
        tokens = reference.generate(_message(translator, source), 40)
        line, end, _ = reference.tokenizer.decode(tokens).replace("<|im_end|>", "\n").partition("\n")
        is_same = result.text == line if end else result.text.startswith(line.rstrip("\ufffd"))
        same, ended = same + is_same, ended + bool(end)
        if not is_same:
            print(f"    ours: {result.text!r}\n    generate: {line!r}")
    report("beam 1", sentences=len(sources), the_same=same, lines_that_end_within_40_tokens=ended)


def lattices() -> None:
    translator = Translator(SMOL, "en", "de", dtype="int8", device="cpu")
    results = list(translator.translate_many(pairs(TEST), text_only=True))
    words = translator.translate_many(pairs(TEST), text_only=True, tokenized=True)
    graphs_read = read_acceptors(DATA / f"{TEST}.graph.gz")
    paths = sum(
        graphs.spells(graph, each.text.split(" ")) for graph, each in zip(graphs_read, words, strict=True)
    )
    best = Translator("none", "en", "de").translate_many(pairs(TEST))
    report(
        "Moses's graphs",
        BLEU=bleu(TEST, [each.text for each in results]),
        model_none=bleu(TEST, [each.text for each in best]),
        paths=f"{paths} of {len(results)}",
        rows=mean(each.rows for each in results),
    )


def quality() -> None:
    for name in ("none", SMOL):
        translator = Translator(name, domain=domain(), dtype="int8", device="cpu")
        results = [each.checked() for each in translator.translate_many(lines(TEST), text_only=True)]
        texts, rows = [each.text for each in results], mean(each.rows for each in results)
        report(f"the domain, {name}", BLEU=bleu(TEST, texts), rows=rows)
    tasks = _tasks(texts)
    fixed = translator.model.source("a", translator.direction).fixed
    own = mean(len(each.prompt) for each in tasks) - fixed
    report("tokens", fixed_start=fixed, rest_of_prompt=own, written=mean(each.length for each in tasks))


def _tasks(texts: Sequence[str]) -> list[generators.Task]:
    """For each sentence our prompt, and the number of tokens in our text with its end of turn."""
    translator = Translator(SMOL, "en", "de", dtype="int8", device="cpu")
    prompts = (translator.model.source(each, translator.direction).tokens for each in lines(TEST))
    lengths = (len(translator.model.target_vocabulary.encode(each)) + 1 for each in texts)
    return list(map(generators.Task, prompts, lengths, strict=True))


def _texts(client: Client, sources: Sequence[str], **options: bool) -> list[str]:
    return [each.checked().text for each in client.translate_many(sources, domain="software", **options)]


def speed(peer: str) -> None:
    """A fresh server for each round. The peer runs between two, in the layout that is best on a sample."""

    def ours(text_only: bool = True) -> tuple[float, list[str]]:
        with fresh_server(SMOL, "int8", f"--domain=software={domain()}") as (_, client):
            _texts(client, lines("software/dev")[:16])
            return timed(partial(_texts, client, lines(TEST), text_only=text_only))

    first, texts = ours()
    tasks, layouts = _tasks(texts), getattr(generators, f"{peer}_layouts")(SMOL)
    # Neighbours in length, as a batch of the whole set has.
    sample = sorted(tasks, key=lambda each: len(each.prompt))[(len(tasks) - _SAMPLE) // 2 :][:_SAMPLE]
    theirs = generators.seconds_of(generators.fastest(peer, layouts, sample), tasks)
    seconds = median([first, *(ours()[0] for _ in range(ROUNDS - 1))])
    report(
        f"{TEST}, the domain",
        sentences_a_second=len(tasks) / seconds,
        the_peers=len(tasks) / theirs,
        ratio=theirs / seconds,
        ratio_with_scores=theirs / ours(text_only=False)[0],
    )


def _save_large(folder: Path) -> None:
    """A random Llama in bfloat16, with SmolLM2's tokenizer."""
    transformers.AutoTokenizer.from_pretrained(SMOL).save_pretrained(folder)
    config = transformers.AutoConfig.from_pretrained(SMOL, **_LARGE)
    config.save_pretrained(folder)
    with torch.device("meta"):
        shapes = {name: each.shape for name, each in transformers.LlamaForCausalLM(config).named_parameters()}
    noise = (0.02 * torch.randn(2 * max(each.numel() for each in shapes.values()))).bfloat16()
    weights = {
        name: noise[97 * at :][: shape.numel()].view(shape) + (len(shape) == 1)
        for at, (name, shape) in enumerate(shapes.items())
    }
    save_file(weights, folder / "model.safetensors")
    report("a random Llama", billions_of_weights=sum(each.numel() for each in shapes.values()) / 1e9)


def _peak_megabytes(command: Sequence[object], source: str) -> float:
    """The most that a command's processes hold together. Pages that several map count once."""
    with subprocess.Popen(
        list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
    ) as process:
        process.stdin.write(source.encode())
        process.stdin.close()
        peak, own = 0, psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(each.memory_full_info().pss for each in (own, *own.children(recursive=True)))
                )
            time.sleep(0.05)
    assert not process.returncode
    return peak / 1e6


def large(count: int = 100) -> None:
    """Its memory from the command, with nothing packed and then warm; and its speed on Moses's graphs."""
    with tempfile.TemporaryDirectory() as name, patch.dict(os.environ, LATTICEMT_CACHE_DIR=f"{name}/cache"):
        _save_large(model := Path(name, "model"))
        Path(name, "graph").write_bytes(graphs.moses("Die", ["Datei", "Akte"], "fehlt"))
        command = [
            *LATTICEMT,
            "translate",
            "--model",
            model,
            "--dtype",
            "int8",
            "--device",
            "cpu",
            *LANGUAGES,
        ]
        command += "--lattices", Path(name, "graph")
        first, again = (_peak_megabytes(command, "The file is missing.\n") for _ in range(2))
        packed = max(each.stat().st_size for each in Path(name, "cache/models").glob("*/archive")) / 1e6
        report("int8", packed_MB=packed, first_load_MB=first, later_MB=again, times_packed=first / packed)
        if not count:
            return
        translator = Translator(model, "en", "de", dtype="int8", device="cpu")
        translator.translate(*next(pairs("software/dev")))
        seconds, results = timed(lambda: list(translator.translate_many(pairs(TEST, count), text_only=True)))
        report("Moses's graphs", sentences_a_second=count / seconds, rows=mean(each.rows for each in results))


CASES = {
    "scores": scores,
    "greedy": greedy,
    "lattices": lattices,
    "quality": quality,
    "ctranslate2": partial(speed, "ctranslate2"),
    "llama_cpp": partial(speed, "llama_cpp"),
    "large": large,
}
ONLY_BY_NAME = {"large_memory": partial(large, 0)}
