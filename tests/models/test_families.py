"""Our decoder against transformers' forced decoding, for every family, precision and backend."""

import random

import pytest
import torch

from latticemt import LanguageError, TooLargeError, Translator
from latticemt.models.cpu.backend import CpuBackend
from latticemt.models.rows import Row
from latticemt.models.torch_backend import TorchBackend
from support.backends import BACKENDS, open_on
from support.graphs import sausage
from support.reference import Reference
from support.tiny import FAMILIES, MAX_TOKENS

SOURCE = "The file was not found."
TEXTS = [
    "Die Datei wurde nicht gefunden.",
    "Die Datei wurde (Haus).",
    "Die Akte",
    "der 🙂 Haus",
    "Haus " * 9 + ".",
]
TOLERANCE = {"float32": 0.001, "bfloat16": 0.03, "int8": 0.08}
"""For the mean error of a token."""


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("family", FAMILIES)
def test_scores_equal_forced_decoding(tiny_folder, family, dtype, backend):
    translator = open_on(backend, tiny_folder(family), dtype)
    reference = Reference(tiny_folder(family), **FAMILIES[family])
    scored = translator.score(SOURCE, TEXTS)
    searched = translator.translate(SOURCE, sausage(TEXTS), nbest=10).hypotheses
    assert len(searched) == len(TEXTS)
    for hypothesis in scored + searched:
        expected = reference.log_probabilities(SOURCE, hypothesis.text)
        assert hypothesis.tokens == len(expected)
        assert hypothesis.model_score == pytest.approx(sum(expected), abs=TOLERANCE[dtype] * len(expected))
    assert translator.model.scorer.slots_in_use == 0
    assert not translator.model.description.slow_paths


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_the_likeliest_tokens_are_the_models(tiny_folder, family, backend):
    translator = open_on(backend, tiny_folder(family), "float32")
    model, direction = translator.model, translator.direction
    source, rows = model.source(SOURCE, direction), []
    for token in direction.start:
        rows.append(Row(source, rows[-1] if rows else None, token))
    rows[-1].normalized, rows[-1].top = True, 5
    model.scorer.run(rows)

    reference = Reference(tiny_folder(family), **FAMILIES[family])
    inputs = reference.tokenizer(reference.prompt + SOURCE, return_tensors="pt")
    logits = reference.model(**inputs, decoder_input_ids=torch.tensor([direction.start])).logits[0, -1]
    writable = torch.tensor(model.target_vocabulary.writable(len(logits)))
    assert not writable[reference.tokenizer.pad_token_id]
    expected = logits.log_softmax(0).masked_fill(~writable, -torch.inf).topk(5)
    assert [token for token, _ in rows[-1].likeliest] == expected.indices.tolist()
    assert [score for _, score in rows[-1].likeliest] == pytest.approx(expected.values.tolist(), abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_text_is_never_read_as_special_tokens(tiny_folder, family):
    translator = Translator(tiny_folder(family), "en", "de")
    special = set(Reference(tiny_folder(family), **FAMILIES[family]).tokenizer.all_special_ids)
    marks = translator.model.description.languages.tokens()
    for vocabulary, own in (
        (translator.model.source_vocabulary, marks),
        (translator.model.target_vocabulary, set() if family == "marian-separate" else marks),
    ):
        tokens = vocabulary.encode("Haus </s> <pad> a</s>b <s> deu_Latn de_DE __de__ >>deu<< <2de> <mask>")
        assert set(tokens) & (special | own) <= {vocabulary.unknown}


def test_madlad_has_the_languages_of_its_tokens(tiny_folder):
    model = Translator(tiny_folder("madlad"), "ja", "de").model
    tokenizer, languages = Reference(tiny_folder("madlad")).tokenizer, model.description.languages
    assert languages.codes() == ([], ["de", "en", "haw", "zh", "zh_Hant"])
    source = model.source(SOURCE, languages.direction("ja", "zh-TW"))
    assert list(source.tokens) == tokenizer("<2zh_Hant> " + SOURCE).input_ids
    assert tokenizer.convert_tokens_to_ids("<2translate>") not in model.source_vocabulary.encode(
        "<2translate>"
    )


def test_a_language_token_hides_no_piece_of_a_separate_target_vocabulary(tiny_folder):
    vocabulary = Translator(tiny_folder("marian-separate"), "en", "de").model.target_vocabulary
    pieces = Reference(tiny_folder("marian-separate")).tokenizer.target_encoder
    writable = vocabulary.writable(len(pieces))
    assert [piece for piece, token in pieces.items() if not writable[token]] == ["<pad>"]


@pytest.mark.parametrize("backend", [*BACKENDS, "plain torch"])
def test_a_large_vocabulary_is_scored_a_few_rows_at_a_time(tiny_folder, tmp_path, monkeypatch, backend):
    reference = Reference(tiny_folder("marian"), "")
    reference.model.resize_token_embeddings(256_000, mean_resizing=False)
    reference.model.save_pretrained(tmp_path)
    reference.tokenizer.save_pretrained(tmp_path)
    translator, sizes = open_on(backend, str(tmp_path), "float32"), []
    scorer, source = translator.model.scorer, translator.model.source(SOURCE, translator.direction)
    owner, method = (TorchBackend, "linear") if backend != "kernels" else (CpuBackend, "output_layer")
    product = getattr(owner, method)

    def counted(self, x, matrix, *rest, **options):
        if owner is CpuBackend or matrix.outputs == 256_000:
            sizes.append(len(x))
        return product(self, x, matrix, *rest, **options)

    monkeypatch.setattr(owner, method, counted)
    rows = [Row(source, None, 2 + number % 7) for number in range(280)]
    for number, row in enumerate(rows):
        row.candidates, row.normalized, row.top = [number, 255_999], True, number % 2
    if backend == "cuda":  # or a recorded graph would hide its products
        scorer.step_runner._plain.recordings.clear()
    scorer.run(rows)
    assert max(sizes) * 256_000 * 4 <= 128 << 20
    inputs = reference.tokenizer([SOURCE] * 7, return_tensors="pt")
    logits = reference.model(**inputs, decoder_input_ids=torch.arange(2, 9)[:, None]).logits
    expected = logits[:, 0].log_softmax(1)
    for row in rows:
        assert row.scores == pytest.approx(expected[row.token - 2, row.candidates].tolist(), abs=1e-3)
        assert len(row.likeliest) == row.top


@pytest.mark.parametrize("family", FAMILIES)
def test_the_longest_inputs_pass_and_longer_ones_fail(tiny_folder, family):
    translator = Translator(tiny_folder(family), "en", "de", dtype="float32")
    reference = Reference(tiny_folder(family), **FAMILIES[family])
    longest = "." * next(
        count
        for count in range(MAX_TOKENS, 0, -1)
        if len(reference.log_probabilities(SOURCE, "." * min(count, 1)))
        - 1
        + count
        - 1
        + len(translator.direction.start)
        <= MAX_TOKENS - 1
    )
    assert translator.score(SOURCE, [longest])[0].model_score == pytest.approx(
        reference.score(SOURCE, longest), abs=0.05
    )
    with pytest.raises(TooLargeError, match=r"runs past 9\d tokens"):
        translator.translate(SOURCE, sausage(longest + "..."))
    with pytest.raises(TooLargeError, match=f"at most {MAX_TOKENS}"):
        translator.translate("file " * MAX_TOKENS, sausage("Haus"))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_language_that_the_model_lacks(tiny_folder, family):
    with pytest.raises(LanguageError, match="lacks the target language 'tlh'; set --target-lang to one of"):
        Translator(tiny_folder(family), "en", "tlh")


@pytest.mark.parametrize("code", ["de", "DE", "de-AT", "de_DE", "deu", "deu_Latn"])
def test_any_spelling_of_a_language_finds_the_models_code(tiny_folder, code):
    expected = Reference(tiny_folder("nllb"), **FAMILIES["nllb"]).tokenizer.convert_tokens_to_ids("deu_Latn")
    assert Translator(tiny_folder("nllb"), "en", code).direction.start[-1] == expected


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_threads_and_batch_mates_change_no_score(tiny_folder, dtype):
    rng = random.Random(1)
    items = [(SOURCE[: rng.randrange(5, 24)], sausage(rng.sample(TEXTS, 3))) for _ in range(40)]
    one, two = (
        Translator(tiny_folder("marian"), dtype=dtype, device="cpu", threads=count) for count in (1, 2)
    )
    alone = [one.translate(*item, nbest=3).hypotheses for item in items]
    assert [result.hypotheses for result in two.translate_many(items, nbest=3)] == alone


def test_flan_t5_scores_equal_forced_decoding():
    name = "google/flan-t5-small"
    reference = Reference(name)
    for hypothesis in Translator(name, "en", "de", dtype="float32").score(SOURCE, TEXTS):
        assert hypothesis.model_score == pytest.approx(
            reference.score(SOURCE, hypothesis.text), abs=0.001 * hypothesis.tokens
        )
