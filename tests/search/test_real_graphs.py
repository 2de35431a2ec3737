"""Real Moses graphs with the real model. These skip without the evaluation data."""

from itertools import islice

import pytest
from sacrebleu import corpus_bleu

from latticemt import Translator
from latticemt.lattice.reading import read_acceptors
from latticemt.text.escapes import unescape
from latticemt_client.files import read_lines, read_pairs
from support import T5, graphs


def pairs(data, name, count=None):
    return list(islice(read_pairs(data / f"{name}.en", data / f"{name}.graph.gz"), count))


@pytest.mark.parametrize(("name", "least"), [("software/test", 49.1), ("medical/test", 34.0)])
def test_bleu(t5_int8, data, name, least):
    texts = [result.text for result in t5_int8.translate_many(pairs(data, name))]
    assert corpus_bleu(texts, [list(read_lines(data / f"{name}.de"))]).score >= least


@pytest.mark.parametrize("name", ["software/test", "medical/test"])
def test_no_model_gives_mosess_best_but_for_ties(no_model, data, name):
    results = no_model.translate_many(pairs(data, name), tokenized=True, nbest=12)
    same = 0
    for result, line in zip(results, read_lines(data / f"{name}.moses"), strict=True):
        scores = {each.text: each.lattice_score for each in result.hypotheses}
        same += result.text == line.strip()
        assert scores[line.strip()] > max(scores.values()) - 0.02
    assert same > 0.96 * len(pairs(data, name))


def test_medical_scores_equal_forced_decoding(t5, t5_reference, data):
    items = pairs(data, "medical/test")[::4]
    for (source, _), result in zip(items, t5.translate_many(items), strict=True):
        expected = t5_reference.log_probabilities(source, result.text)
        assert result.hypotheses[0].tokens == len(expected)
        assert result.hypotheses[0].model_score == pytest.approx(sum(expected), abs=0.001 * len(expected))


def test_every_answer_is_a_path(t5_int8, data):
    lattices = list(islice(read_acceptors(data / "medical/dev.graph.gz"), 60))
    items = zip(read_lines(data / "medical/dev.en"), lattices, strict=False)
    for result, lattice in zip(t5_int8.translate_many(items, tokenized=True, nbest=2), lattices, strict=True):
        assert all(graphs.spells(lattice, each.text.split(" ")) for each in result.hypotheses)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8"])
def test_a_text_depends_neither_on_batch_mates_nor_on_scores_being_asked(data, dtype):
    translator, items = Translator(T5, "en", "de", dtype=dtype, device="cpu"), pairs(data, "software/dev", 60)
    together = [result.text for result in translator.translate_many(items)]
    assert [result.text for result in translator.translate_many(items, text_only=True)] == together
    assert [translator.translate(*item, text_only=True).text for item in items] == together


def test_a_reference_beats_its_first_half_and_a_lone_unspellable_word(t5_int8, data):
    sources, references = (list(read_lines(data / f"software/dev.{side}")) for side in ("en", "de"))
    rivals = [[" ".join(text.split()[: len(text.split()) // 2]), "🙂"] for text in references]
    lattices = [graphs.sausage([text, *others]) for text, others in zip(references, rivals, strict=True)]
    results = t5_int8.translate_many(zip(sources, lattices, strict=True))
    won = sum(
        unescape(result.text).replace(" ", "") == text.replace(" ", "")
        for result, text in zip(results, references, strict=True)
    )
    assert won >= 0.95 * len(references)
