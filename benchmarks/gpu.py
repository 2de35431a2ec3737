"""A GPU's throughput against the peers', the launches and copies of a step, and the gain from more workers.

`cuda` needs no network: it has seeded random weights of t5-small's shape. Its texts mean nothing, so the
peers are held to the lengths of ours. `rehearsal` runs the same code on a few sentences and the CPU.
"""

import importlib.util
import itertools
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import psutil
import torch
import transformers as hf

from benchmarks.common import LANGUAGES, ROUNDS, bleu, lines, pairs, report, timed
from benchmarks.domains import domain_flag
from latticemt import Translator
from latticemt_client import Client, Result
from latticemt_client.files import read_pairs
from support import DATA, EXAMPLES, T5
from support.backends import device_calls
from support.servers import serve
from support.tiny import train_pieces

type Work = tuple[Sequence[Any], dict[str, str]]
"""Items, and the options of their call."""

type Translate = Callable[[list[str], int, int], list[str]]
"""A peer, which translates one batch at beam 4, into texts with a least and a greatest number of tokens."""

_TEST = "software/test"
_HELD_OUT = (_TEST, "software/dev", "software/tune")
_REPLICAS = (1, 2, 4)
_MOST_TOKENS = 128
_PROMPT = "translate English to German: "


def _random_t5(folder: Path, text: list[str]) -> None:
    pieces = train_pieces([*text, _PROMPT], folder / "pieces", size=8000)
    tokenizer = hf.T5Tokenizer([("<pad>", 0), ("</s>", 0), ("<unk>", 0), *pieces], extra_ids=0)
    torch.manual_seed(0)
    model = hf.T5ForConditionalGeneration(hf.T5Config(decoder_start_token_id=0))
    for part in (model, tokenizer):
        part.save_pretrained(folder)


def _repeated[T](items: Sequence[T], count: int) -> list[T]:
    return list(itertools.islice(itertools.cycle(items), count))


def _workloads(count: int) -> dict[str, Work]:
    sources = _repeated([line for name in _HELD_OUT for line in lines(name)], count)
    return {
        "Moses's graphs": (_repeated(list(pairs(_TEST, count)), count), {}),
        "a domain": (sources, {"domain": "software"}),
        "the model alone": (sources, {}),
    }


def _report_slow_paths(reasons: Iterable[str]) -> None:
    """A server's log is thrown away, and a slow path's figures must not pass for those of the fast one."""
    for reason in sorted(set(reasons)):
        print(f"  {reason}", flush=True)


@contextmanager
def _serving(model: str, device: str, *flags: object) -> Iterator[Client]:
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(folder, "--model", model, "--device", device, *LANGUAGES, *flags) as server,
        Client(server.address) as client,
    ):
        _report_slow_paths(each["reason"] for each in server.events("gpu slow path"))
        yield client


def _cpu_seconds() -> Counter[str]:
    """Those of this process, which is the client, and of its servers' processes by their part."""
    seconds, this = Counter[str](), psutil.Process()
    for each in (this, *this.children(recursive=True)):
        with suppress(psutil.Error):
            command = " ".join(each.cmdline())
            part = next((name for name in ("worker", "model_process") if f".{name}" in command), "front")
            seconds["client" if each == this else part] += sum(each.cpu_times()[:2])
    return seconds


def _our_rate(client: Client, label: str, work: Work, scored: bool = True) -> tuple[float, list[Result]]:
    """The median of the rounds, after a quarter of the items as a warm-up."""
    items, options = work

    def run(count: int) -> list[Result]:
        return [each.checked() for each in client.translate_many(items[:count], **options)]

    run(len(items) // 4)
    before = _cpu_seconds()
    rounds = [timed(partial(run, len(items))) for _ in range(ROUNDS)]
    busy, total = _cpu_seconds() - before, sum(seconds for seconds, _ in rounds)
    rates, results = [len(items) / seconds for seconds, _ in rounds], rounds[0][1]
    report(
        f"latticemt, {label}",
        workers=len(client.info().devices),
        sentences_a_second=median(rates),
        lowest=min(rates),
        highest=max(rates),
        rows_a_sentence=mean(float(each.rows) for each in results),
        **{f"{part}_cores": seconds / total for part, seconds in busy.items()},
        **(_bleu([each.text for each in results]) if scored else {}),
    )
    return median(rates), results


def _bleu(texts: Sequence[str]) -> dict[str, float]:
    return {"BLEU": bleu(_TEST, texts[: len(lines(_TEST))])}


def _peers(name: str, device: str) -> Iterator[tuple[str, Translate, int]]:
    """Each peer's name, and how many batches it takes at a time."""
    dtype = "float32" if device == "cpu" else "bfloat16"
    tokenizer = hf.AutoTokenizer.from_pretrained(name)
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(name).to(device, getattr(torch, dtype))

    def generate(sources: list[str], least: int, most: int) -> list[str]:
        inputs = tokenizer([_PROMPT + each for each in sources], padding=True, return_tensors="pt").to(device)
        tokens = model.generate(**inputs, num_beams=4, min_new_tokens=least, max_new_tokens=most)
        return tokenizer.batch_decode(tokens.tolist(), skip_special_tokens=True)

    def ctranslate2(peer: Any, sources: list[str], least: int, most: int) -> list[str]:
        return peer.translate(sources, max_batch_size=0, min_decoding_length=least, max_decoding_length=most)

    if importlib.util.find_spec("ctranslate2"):
        from benchmarks.peer import Peer

        own = dtype if device == "cpu" else "float16"
        for count in _REPLICAS:
            peer = Peer(name, own, count, 0, 0, device)
            # One more than its replicas, so that none waits while a batch is tokenized.
            yield f"CTranslate2, {own}, {count} replicas", partial(ctranslate2, peer), count + 1
    yield f"generate, {dtype}", generate, 1


def _peer_rate(
    run: Translate,
    threads: int,
    sources: Sequence[str],
    lengths: Sequence[int] | None,
    batches: Sequence[int],
) -> tuple[float, int, list[str]]:
    """The best rate, its batch size and its texts. With `lengths`, a batch is decoded to their mean."""
    order = sorted(range(len(sources)), key=lambda index: lengths[index] if lengths else len(sources[index]))

    def translate(batch: Sequence[int]) -> Iterable[tuple[int, str]]:
        limits = [round(mean(lengths[each] for each in batch))] * 2 if lengths else [0, _MOST_TOKENS]
        return zip(batch, run([sources[each] for each in batch], *limits), strict=True)

    def at(size: int) -> list[str]:
        with ThreadPoolExecutor(threads) as pool:
            done = pool.map(translate, itertools.batched(order[::-1], size, strict=False))
            return [text for _, text in sorted(itertools.chain.from_iterable(done))]

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda _: run(list(sources[: batches[-1]]), 4, 4), range(threads)))
    (seconds, texts), size = min((timed(partial(at, size)), size) for size in batches)
    return len(sources) / seconds, size, texts


def _report_steps(label: str, translator: Translator, work: Callable[[], object]) -> None:
    """Times come from one run, and counts from another, under the profiler."""
    scorer, seconds, rows = translator.model.scorer, list[float](), list[int]()
    run = scorer.run

    def counted(batch: Sequence[Any]) -> None:
        seconds.append(timed(partial(run, batch))[0])
        rows.append(len(batch))

    work()
    scorer.run = counted
    total, _ = timed(work)
    del scorer.run
    report(
        f"a step, {label}",
        rows=sum(rows) / len(rows),
        ms=1000 * total / len(seconds),
        ms_in_the_scorer=1000 * mean(seconds),
        **{name: count / len(seconds) for name, count in device_calls(work).items()},
    )


def _steps(model: str, device: str, items: Sequence[Any]) -> None:
    translator = Translator(model, "en", "de", device=device, threads=1)
    _report_steps("in bulk", translator, lambda: list(translator.translate_many(items)))
    _report_steps("one sentence", translator, lambda: [translator.translate(*each) for each in items[:10]])


def random_weights(device: str, count: int, batches: Sequence[int]) -> None:
    if DATA.is_dir():
        items, text = list(pairs(_TEST, count)), lines("software/train") + lines("software/train", "de")
    else:
        print("  the evaluation data is absent, so these are the example's small graphs")
        items = list(read_pairs(EXAMPLES / "git.en", EXAMPLES / "git.graph"))
        text = [each.read_text() for each in EXAMPLES.glob("git.??")]
    items = _repeated(items, count)
    with tempfile.TemporaryDirectory() as folder:
        _random_t5(Path(folder), text)
        with _serving(folder, device) as client:
            ours, results = _our_rate(client, "random weights", (items, {}), scored=False)
        sources, lengths = [each[0] for each in items], [each.hypotheses[0].tokens for each in results]
        for name, run, threads in _peers(folder, device):
            theirs, batch, _ = _peer_rate(run, threads, sources, lengths, batches)
            report(name, batch=batch, sentences_a_second=theirs, ratio=ours / theirs)
        _steps(folder, device, items[:500])


def real_weights(device: str, count: int) -> None:
    workloads = _workloads(count)
    with _serving(T5, device, domain_flag("software")) as client:
        for label, work in workloads.items():
            _our_rate(client, label, work)


def peers(device: str, count: int, batches: Sequence[int]) -> None:
    sources, _ = _workloads(count)["the model alone"]
    for name, run, threads in _peers(T5, device):
        theirs, batch, texts = _peer_rate(run, threads, sources, None, batches)
        report(name, batch=batch, sentences_a_second=theirs, **_bleu(texts))


def steps(device: str, count: int) -> None:
    _steps(T5, device, list(pairs(_TEST, count)))


def workers(device: str, count: int, counts: Sequence[int]) -> None:
    """The servers start together, and are timed one at a time."""
    workloads, domain = _workloads(count), domain_flag("software")
    with ExitStack() as stack, ThreadPoolExecutor(len(counts)) as threads:
        servers = [_serving(T5, device, domain, "--workers", each) for each in counts]
        for client in list(threads.map(stack.enter_context, servers)):
            for label, (items, options) in workloads.items():
                share = max(1, count * len(client.info().devices) // max(counts))
                _our_rate(client, label, (items[:share], options), scored=False)


CASES = {
    "cuda": partial(random_weights, "cuda", 2000, (256, 1024)),
    "t5-small": partial(real_weights, "cuda", 7200),
    "peers": partial(peers, "cuda", 7200, (256, 1024)),
    "steps": partial(steps, "cuda", 500),
    "workers": partial(workers, "cuda", 6000, (1, 2, 4, 8, 12)),
    "rehearsal": partial(random_weights, "cpu", 16, (8,)),
}
