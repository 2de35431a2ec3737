"""Adapters in our networks against peft's, and the gradients by which they are trained."""

from functools import cache

import pytest
import torch

from latticemt import Translator
from latticemt.models.cpu.backend import CpuBackend
from latticemt.models.packing import packed_checkpoint
from latticemt.models.rows import Row
from support import T5, tiny, tiny_decoders
from support.adapters import examples, random_lora, with_adapter
from support.backends import BACKENDS, CUDA, open_on

SOURCE, TEXTS = "The file was not found.", ["Die Datei wurde nicht gefunden.", "Die Akte", "Haus " * 9 + "."]
lora_of = cache(random_lora)


def scores(translator):
    return [each.model_score for each in translator.score(SOURCE, TEXTS)]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("family", [*tiny.FAMILIES, *tiny_decoders.FAMILIES])
def test_scores_equal_those_of_peft(tiny_folder, family, backend):
    translator, lora = open_on(backend, tiny_folder(family), "float32"), lora_of(tiny_folder(family))
    base, before = translator.model, scores(translator)
    batch = examples(translator, SOURCE, TEXTS)
    with torch.no_grad():
        expected, padded = [-float(lora.loss([each])) for each in batch], -float(lora.loss(batch))
    translator.model = with_adapter(base, lora)
    assert scores(translator) == pytest.approx(expected, abs=0.005)
    assert padded == pytest.approx(sum(expected), abs=0.005)
    assert before != pytest.approx(expected, abs=0.02)
    translator.model = base  # a prompt's start, which is kept, must not be the adapter's
    assert scores(translator) == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("family", ["marian", "qwen3"])
def test_int8_stays_close(tiny_folder, family, backend):
    found = []
    for dtype in ("float32", "int8"):
        translator = open_on(backend, tiny_folder(family), dtype)
        translator.model = with_adapter(translator.model, lora_of(tiny_folder(family)))
        found.append([each.model_score / each.tokens for each in translator.score(SOURCE, TEXTS)])
    assert found[1] == pytest.approx(found[0], abs=0.08)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("family", ["t5", "llama"])
def test_rows_of_several_adapters_share_a_scorer(tiny_folder, family, backend):
    translator = open_on(backend, folder := tiny_folder(family), "float32")
    base = translator.model
    models = [base, *(with_adapter(base, lora_of(folder, seed), str(seed)) for seed in (0, 1))]

    def run(*chosen):
        sources = [each.source(SOURCE, translator.direction) for each in chosen]
        rows = [Row(each, None, 0) for each in sources]
        base.scorer.run(rows)
        base.scorer.run(rows := [Row(each.source, each, 5, range(4, 9), True) for each in rows])
        return [list(each.scores) for each in rows]

    alone = [run(each)[0] for each in models]
    for together, expected in zip(run(*models), alone, strict=True):
        assert together == pytest.approx(expected, abs=1e-4)
    assert alone[1] != pytest.approx(alone[2], abs=1e-3)


def gradient(lora, batch):
    return torch.cat(
        [each.flatten() for each in torch.autograd.grad(lora.loss(batch), [*lora.weights.values()])]
    )


@pytest.mark.parametrize("device", ["int8", CUDA])
def test_the_quick_gradient_points_the_way_of_the_exact_one(device):
    translator = Translator(T5, "en", "de", device="cpu")
    batch = examples(
        translator, "Cannot lock the branch.", ["Kann den Branch nicht sperren.", "Branch gesperrt"]
    )
    int8 = packed_checkpoint(T5, "int8", CpuBackend("int8", 1)).network
    quick = random_lora(T5, int8=int8) if device == "int8" else random_lora(T5, device=device)
    exact = random_lora(T5)
    assert torch.cosine_similarity(gradient(quick, batch).cpu(), gradient(exact, batch), 0) > 0.85
    unlikely = examples(
        translator, "Zebra.", ["Quark Xylophon Ypsilon Jodeln"]
    )  # its rivals are spread widely
    assert quick.loss(unlikely).item() == pytest.approx(exact.loss(unlikely).item(), rel=0.03)
