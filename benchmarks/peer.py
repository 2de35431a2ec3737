"""CTranslate2 translating the same sentences with no lattice, at beam 4."""

import tempfile
from collections.abc import Sequence
from functools import cache, partial
from itertools import product
from statistics import median

import ctranslate2
import transformers

from benchmarks.common import report, timed
from latticemt.machine import usable_cores

PROMPT = "translate English to German: "
_FOLDER = tempfile.TemporaryDirectory()

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@cache
def _converted(model: str) -> str:
    return ctranslate2.converters.TransformersConverter(model).convert(
        tempfile.mkdtemp(dir=_FOLDER.name), force=True
    )


class Peer:
    def __init__(
        self, model: str, dtype: str, replicas: int, threads: int, batch: int, device: str = "cpu"
    ) -> None:
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        self.engine = ctranslate2.Translator(
            _converted(model), device, compute_type=dtype, inter_threads=replicas, intra_threads=threads
        )
        self.layout, self.batch = f"{replicas} x {threads} threads", batch
        self.translate(["Warm up."] * 2 * replicas, max_batch_size=1, max_decoding_length=8)

    def tokens(self, texts: Sequence[str], prompt: str = "") -> list[list[str]]:
        encoded = self.tokenizer([prompt + text for text in texts]).input_ids
        return list(map(self.tokenizer.convert_ids_to_tokens, encoded))

    def translate(self, sources: Sequence[str], **options: int) -> list[str]:
        options = {"beam_size": 4, "max_batch_size": self.batch} | options
        results = self.engine.translate_batch(self.tokens(sources, PROMPT), **options)
        ids = [self.tokenizer.convert_tokens_to_ids(each.hypotheses[0]) for each in results]
        return list(self.tokenizer.batch_decode(ids, skip_special_tokens=True))


def best_for_bulk(model: str, dtype: str, sources: Sequence[str]) -> Peer:
    """Threads are chosen on a sample. Then the batch doubles, on all sentences, for as long as that helps."""
    cores = usable_cores()
    peers = [
        Peer(model, dtype, cores // threads, threads, 16) for threads in (1, 2, 4, 8) if cores % threads == 0
    ]
    peer = min(peers, key=lambda each: timed(partial(each.translate, sources[: 32 * cores]))[0])
    seconds: dict[int, float] = {}
    for peer.batch in (16, 32, 64, 128, 256):
        seconds[peer.batch] = timed(partial(peer.translate, sources))[0]
        if seconds[peer.batch] > min(seconds.values()):
            break
    peer.batch = min(seconds, key=seconds.__getitem__)
    report("CTranslate2's best", layout=peer.layout, batch=peer.batch)
    return peer


def best_for_one(model: str, dtype: str, sources: Sequence[str]) -> Peer:
    counts = [threads for threads in (1, 2, 4, 8) if threads <= usable_cores()]
    peers = [Peer(model, dtype, *layout, 1) for layout in product([1], counts)]
    peer = min(
        peers, key=lambda each: median(timed(partial(each.translate, [one]))[0] for one in sources[:15])
    )
    report("CTranslate2's best", layout=peer.layout)
    return peer
