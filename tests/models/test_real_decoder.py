"""SmolLM2, a real Llama that hardly knows German: alone, on lattices and with a domain."""

import shutil
from dataclasses import astuple
from itertools import islice

import pytest

from latticemt import Translator, train
from latticemt.domains.manifest import read_manifest
from latticemt.lattice.reading import read_acceptors
from latticemt.models.model import Model
from latticemt.pipeline import competence
from latticemt.pipeline.setup import Setup
from latticemt_client.files import read_lines
from latticemt_client.results import Result
from support import SMOL, graphs, memory
from support.scripted import run
from support.tiny_decoders import ChatReference

SOURCES = ["Good morning!", "I like music."]


def test_at_beam_1_it_writes_the_tokens_of_generate(tmp_path):
    (tmp_path / "prompt").write_text("Translate from {source_lang} into {target_lang}:\n{source}")
    translator, reference = (
        Translator(SMOL, "en", "fr", prompt=tmp_path / "prompt", dtype="float32"),
        ChatReference(SMOL),
    )
    for source, result in zip(SOURCES, translator.translate_many(SOURCES, beam=1), strict=True):
        message = f"Translate from English into French:\n{source}"
        *tokens, end = reference.generate(message, 30)
        assert (result.text, end) == (reference.tokenizer.decode(tokens), reference.tokenizer.eos_token_id)
        expected = reference.log_probabilities(message, result.text)
        assert result.hypotheses[0].model_score == pytest.approx(sum(expected), abs=0.001 * len(expected))


def test_every_answer_is_a_path(smol, data):
    lattices = list(islice(read_acceptors(data / "software/dev.graph.gz"), 4))
    items = zip(read_lines(data / "software/dev.en"), lattices, strict=False)
    for result, lattice in zip(smol.translate_many(items, tokenized=True, nbest=2), lattices, strict=True):
        assert all(graphs.spells(lattice, each.text.split(" ")) for each in result.hypotheses)


def test_a_model_that_cannot_translate_only_decides_close_calls(domain, monkeypatch):
    translator, graph = Translator(SMOL, domain=domain), graphs.moses(["Die", "Der"], "Datei")
    result = translator.translate("Cannot open the giraffe %s right now.")
    assert result.origin == "lattice" and "giraffe" in result.text.lower()
    assert (
        result.lattice_weight
        == translator.translate("The file", graph).lattice_weight
        == competence.WEAK.lattice_weight
    )
    assert translator.translate("Cannot open the giraffe.", lattice_weight=5).lattice_weight == 5
    assert translator.translate("The file", graph, lattice_weight=5).lattice_weight == 5
    monkeypatch.setattr(competence, "_measurements", {})
    monkeypatch.setattr(competence, "_share", None)  # another process has it from the cache
    assert translator.translate("The file", graph).lattice_weight == competence.WEAK.lattice_weight


def test_a_model_that_can_translate_passes_the_test(t5_int8):
    setup = Setup(t5_int8.model, t5_int8.direction)

    def measuring():
        measurement = competence._Measurement("t5-small", ("en", "de"))
        return Result(confidence=(yield from measurement.competence(setup)))

    result = run(setup, measuring)
    assert result.rows and result.confidence > competence._ENOUGH + 0.2


def test_the_prompt_carries_the_closest_matches_and_the_terms(tiny_folder, domain, monkeypatch):
    translator, directions, source = Translator(tiny_folder("llama"), domain=domain), [], Model.source
    monkeypatch.setattr(
        Model, "source", lambda own, *given: directions.append(given[1]) or source(own, *given)
    )
    sentence = "Cannot open the merge %s right now."
    (result,) = translator.translate_many([sentence], glossary=[("merge", "Fusion")], fallback=True)
    assert "Fusion" in result.text and "%s" in result.text
    assert {each.terms for each in directions} == {(("merge", "Fusion"),)}
    (matches,) = {each.matches for each in directions}
    assert len(matches) == 2 and matches[-1] == astuple(result.closest)


def test_a_domain_records_its_model_and_keeps_it_through_training(tiny_folder, domain, tmp_path, caplog):
    assert read_manifest(domain).model == "tencent/Hy-MT2-1.8B"
    shutil.copytree(domain, own := tmp_path / "domain")
    for model in (tiny_folder("qwen2"), ""):
        assert train(own, "en", "de", parallel=[memory.write(tmp_path)], model=model).model == tiny_folder(
            "qwen2"
        )
    assert Translator(domain=own).model.description.family == "qwen2"
    assert f"using the domain's model, {tiny_folder('qwen2')}" in caplog.text
