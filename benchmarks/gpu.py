"""Throughput on a GPU, with no network: seeded random weights of t5-small's shape, on real graphs.

The texts mean nothing, so the peers are held to the lengths of ours. The case `rehearsal` runs the same
code on a few sentences and the CPU.
"""

import importlib.util
import itertools
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean

import torch
import transformers as hf

from benchmarks.common import LANGUAGES, lines, pairs, report, timed
from latticemt_client import Client
from latticemt_client.files import read_pairs
from support import DATA, EXAMPLES
from support.servers import serve
from support.tiny import train_pieces

_PROMPT = "translate English to German: "


def _random_t5(folder: Path, text: list[str]) -> tuple[hf.PreTrainedModel, hf.PreTrainedTokenizerBase]:
    pieces = train_pieces([*text, _PROMPT], folder / "pieces", size=8000)
    tokenizer = hf.T5Tokenizer([("<pad>", 0), ("</s>", 0), ("<unk>", 0), *pieces], extra_ids=0)
    torch.manual_seed(0)
    model = hf.T5ForConditionalGeneration(hf.T5Config(decoder_start_token_id=0))
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return model.eval(), tokenizer


def _best_rate(
    run: Callable[[list[str], int], object], work: Sequence[tuple[str, int]], batches: Sequence[int]
) -> float:
    """Sorted by length, and each batch decoded to its mean length."""
    ordered = sorted(work, key=lambda each: each[1])

    def at(size: int) -> None:
        for start in range(0, len(ordered), size):
            sources, lengths = zip(*ordered[start : start + size], strict=True)
            run(list(sources), round(mean(lengths)))

    run([ordered[0][0]], 4)
    return len(work) / min(timed(partial(at, size))[0] for size in batches)


def compare(device: str, dtype: str, count: int, batches: Sequence[int]) -> None:
    if DATA.is_dir():
        items, text = list(pairs("software/test")), lines("software/train") + lines("software/train", "de")
    else:
        print("  the evaluation data is absent, so these are the example's small graphs")
        items = list(read_pairs(EXAMPLES / "git.en", EXAMPLES / "git.graph"))
        text = [each.read_text() for each in EXAMPLES.glob("git.??")]
    items = list(itertools.islice(itertools.cycle(items), count))
    with tempfile.TemporaryDirectory() as folder:
        model, tokenizer = _random_t5(Path(folder), text)
        with (
            serve(folder, "--model", folder, "--device", device, "--dtype", dtype, *LANGUAGES) as server,
            Client(server.address) as client,
        ):
            list(client.translate_many(items[: count // 4]))
            seconds, results = timed(lambda: [each.checked() for each in client.translate_many(items)])
        ours, work = (
            count / seconds,
            [(item[0], each.hypotheses[0].tokens) for item, each in zip(items, results, strict=True)],
        )
        report(
            "latticemt, random weights",
            sentences_a_second=ours,
            rows_a_sentence=mean(each.rows for each in results),
        )
        model.to(device, getattr(torch, dtype))

        def generate(sources: list[str], length: int) -> None:
            inputs = tokenizer([_PROMPT + each for each in sources], padding=True, return_tensors="pt")
            model.generate(
                **inputs.to(device), num_beams=4, min_new_tokens=length, max_new_tokens=length
            ).cpu()

        peers = {"generate": generate}
        if importlib.util.find_spec("ctranslate2"):
            from benchmarks.peer import Peer

            peer = Peer(folder, dtype, 1, 0, max(batches), device)
            peers["CTranslate2"] = lambda sources, length: peer.engine.translate_batch(
                peer.tokens(sources, _PROMPT),
                beam_size=4,
                min_decoding_length=length,
                max_decoding_length=length,
            )
        for name, run in peers.items():
            theirs = _best_rate(run, work, batches)
            report(name, sentences_a_second=theirs, ratio=ours / theirs)


CASES = {
    "cuda": partial(compare, "cuda", "bfloat16", 2000, (64, 256)),
    "rehearsal": partial(compare, "cpu", "float32", 16, (8,)),
}
