"""Confidence and the closest match: their parts, each way to translate, and the command."""

import json
import math
import random
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu import sentence_chrf

from latticemt import Hypothesis, Item, Lattice, Result, Term, Translator, train
from latticemt.domains.calibration.consensus import with_paths, with_text
from latticemt.domains.calibration.estimator import Calibration, defaults
from latticemt.domains.calibration.features import OF_TEXT, OF_WORDS, Observation, features_of
from latticemt.domains.calibration.regression import Regression, sigmoid
from latticemt.domains.manifest import read_manifest
from latticemt.domains.memory import remember
from latticemt.formats.memories.entries import Pair
from latticemt.lattice.arrays import Acceptor
from latticemt.pipeline.confidence import of_parts
from support import T5, memory
from support.servers import LATTICEMT, STORED_DOMAIN

FOREIGN = "Heavy rain flooded several villages along the northern coast yesterday."


@pytest.fixture(scope="module")
def git(domain):
    return Translator("none", domain=domain)


@pytest.mark.parametrize(
    ("text", "other"),
    [
        ("die datei fehlt", "die größte datei fehlte"),
        ("ja", "ja, gern"),
        ("文件 丢失", "文件未找到"),
        ("a", ""),
    ],
)
def test_agreement_is_chrf(text, other):
    assert 100 * with_text(text, other).chrf == pytest.approx(sentence_chrf(text, [other]).score, abs=2)


def test_paths_are_drawn_by_their_scores():
    def agreement(loss):
        arcs = [(0, 1, "abcdefgh", 0), (0, 1, "stuvwxyz", -loss), (1, 2, "12345678", 0)]
        return with_paths("abcdefgh 12345678", Acceptor.from_arcs(arcs, [2]), 1.0)

    assert agreement(20).chrf == 1 and 0.45 < agreement(0).chrf < 0.85
    assert 0.1 < agreement(0).characters[3] < 0.75 and agreement(0).characters[-1] == 1


def test_a_word_has_the_doubt_of_its_own_pieces():
    scores = [
        (" Die", 0.0),
        (" ", math.log(0.5)),
        ("Dat", math.log(0.5)),
        ("ei", 0.0),
        (".", 0.0),
        ("", -1.0),
    ]
    found = features_of(Observation("The file %s.", "Die Datei %s.", token_scores=scores)).of_words
    assert found[:, OF_WORDS.index("model_doubt")].tolist() == pytest.approx([0, 0.75, 0, 0])
    assert found[:, OF_WORDS.index("is_unscored")].tolist() == [0, 0, 1, 0]


@settings(max_examples=60)
@given(st.text(st.characters(), max_size=30), st.text("ab \0\ufdd0\xa0ä<>%s1", max_size=12))
def test_any_text_has_features(git, text, draft):
    sentence = git.domain.sentence("open the file")
    seen = Observation("open the file", text + draft, draft=draft, token_scores=[(draft, -1.0)])
    found = features_of(seen._replace(lattice=sentence.lattice()[0], sentence=sentence))
    assert found.of_words.shape == (len(found.words), len(OF_WORDS)) and len(found.of_text) == len(OF_TEXT)
    assert math.isfinite(defaults().domain.logit(found))


def test_a_regression_finds_its_weights():
    inputs = np.random.default_rng(0).normal(3, 2, (4000, 2))
    fitted = Regression.fitted(inputs, sigmoid(inputs @ [1, -0.5] - 1))
    assert fitted.weights[:, 0] == pytest.approx([1, -0.5, -1], abs=0.05)
    bent = Regression.fitted(inputs, sigmoid(abs(inputs[:, 0] - 3) - 2), 4, np.ones(4000))
    assert bent(np.array([[0, 3], [3, 3], [6, 3]])) == pytest.approx([1, -2, 1], abs=0.4)


def test_parts_count_by_length_and_a_warning_is_not_hidden():
    sure, weak = Result([Hypothesis("x" * 90)], confidence=0.9), Result([Hypothesis("x")], confidence=0.1)
    assert 0.85 < of_parts([sure, weak]) < 0.9
    assert of_parts([sure, Result(weak.hypotheses, confidence=0.1, warnings=["lost"])]) == 0.1


def test_a_stored_text_is_sure_unless_it_breaks_the_glossary(git):
    source, target = memory.PAIRS[0]
    stored = git.translate(source)
    assert stored.confidence > 0.8 and (stored.closest.source, stored.closest.target) == (source, target)
    assert git.translate(source, glossary=[Term("commit", "Eintrag")]).confidence < stored.confidence - 0.1


def test_a_stored_text_is_as_sure_as_its_translators_agree():
    def pairs(source, *targets, context=""):
        return [Pair(source, each, 0, "", context) for each in targets]

    steady = (
        pairs("Yes", *["Ja"] * 4) + pairs("Once", "Einmal") + pairs("Thanks", "Danke", "Besten Dank", "Merci")
    )
    stored = remember(
        steady + pairs("Open", "Öffnen", context="verb") + pairs("Open", "Offen", context="state")
    )
    assert stored.confidence("Yes") > stored.confidence("Once") == 0.95 > 0.5 > stored.confidence("Thanks")
    assert stored.confidence("Open", "verb") == 0.95 > stored.confidence("Open")
    varied = [each for at in range(100) for each in pairs(f"{at}", "Gut", "Gut" if at % 2 else "Schön")]
    assert remember(steady + varied).confidence("Once") == pytest.approx(0.54, abs=0.01)
    assert remember(steady + list(dict.fromkeys(varied))).confidence("Once") == 0.95


def test_a_domain_is_surer_of_its_own_kind_of_text(git):
    own = list(git.translate_many(source for source, _ in memory.HELD_OUT[:20]))
    assert min(each.confidence for each in own) > 0.5 > 0.2 > git.translate(FOREIGN).confidence
    assert all((each.closest.source, each.closest.target) in memory.PAIRS for each in own)


@pytest.mark.parametrize(
    "source",
    [
        "Cannot open the branch right now.\nSee section 3.1 to read the file.",
        "{n, plural, one {Cannot open the branch} other {Cannot open # branches}}",
        "CANNOT OPEN THE BRANCH",
    ],
)
def test_a_segment_of_parts_has_both(git, source):
    result = git.translate(source)
    assert 0 < result.confidence < 1 and (result.closest.source, result.closest.target) in memory.PAIRS


def test_only_an_empty_source_has_none(git):
    assert [each.confidence for each in git.translate_many(["", "%s: %d"])] == [None, 0.99]


def test_a_stored_domain_has_the_defaults():
    translator = Translator("none", domain=STORED_DOMAIN)
    assert Calibration.of(translator.domain.manifest.design) == Calibration()
    assert 0 < translator.translate("Cannot open the old branch.").confidence < 1


def test_a_lattice_is_surer_where_its_paths_agree(no_model):
    def confidence(rivals):
        words = ["Die", "Datei", "konnte", "nicht", "gelesen", "werden"]
        arcs = [(at, at + 1, word, 0) for at, word in enumerate(words)]
        arcs += [(at, at + 1, "irgendwas", -rivals) for at in range(len(words))]
        return no_model.translate("The file could not be read", Lattice.from_arcs(arcs, [6])).confidence

    assert 0.8 > confidence(9) > confidence(0.1) + 0.15


def test_training_calibrates_to_its_translators(tmp_path):
    """The same translations are less sure where the references are mostly worded otherwise."""

    def trained(name, references):
        (folder := tmp_path / name).mkdir()
        tune = memory.write(folder, list(zip(dict(memory.HELD_OUT), references, strict=True)))
        done = train(folder / "domain", "en", "de", parallel=[memory.write(tmp_path)], tune=tune)
        assert done.is_calibrated and done.quality.sentences == len(references)
        return done.quality, Calibration.of(read_manifest(folder / "domain").design)

    texts, chance = [target for _, target in memory.HELD_OUT], random.Random(0)
    steady, own = trained("steady", texts)
    free, other = trained(
        "free", [each + " Ganz anders gesagt, wohlgemerkt." * (chance.random() < 0.8) for each in texts]
    )
    assert steady.chrf > 95 and steady.little_changed > 0.9 and free.little_changed < 0.4
    assert sigmoid(own(2.0)) > 0.85 and sigmoid(other(2.0)) < 0.5
    assert Calibration.of({"calibration": {**other._asdict(), "defaults": "older"}}) == Calibration()


@pytest.mark.parametrize("way", ["alone", "domain", "lattice"])
def test_text_only_has_the_same_confidence(t5_int8, domain, way):
    translator = Translator(T5, domain=domain, dtype="int8", device="cpu") if way == "domain" else t5_int8
    lattice = Lattice.from_arcs([(0, 1, "Danke", 0), (0, 1, "Dank", -1), (1, 2, ".", 0)], [2])
    sources = ["Thank you.", FOREIGN, "Cannot open the old branch. It is gone."]
    items = [Item("Thanks.", lattice)] if way == "lattice" else sources
    full, short = (
        [each.confidence for each in translator.translate_many(items, text_only=flag)]
        for flag in (False, True)
    )
    assert full == pytest.approx(short, abs=0.005) and all(0 < each < 1 for each in full)
    assert way == "lattice" or full[0] > full[1]


def test_the_command_leaves_weak_lines_empty(domain):
    def run(*flags):
        command = [*LATTICEMT, "translate", "--model", "none", "--domain", domain, "--min-confidence", *flags]
        return subprocess.run(
            command, input=f"{memory.HELD_OUT[0][0]}\n\n{FOREIGN}\n", capture_output=True, text=True
        )

    done = run("0.5", "--output-format", "jsonl")
    sure, _, weak = map(json.loads, done.stdout.splitlines())
    assert [each["hypotheses"][0]["text"] for each in (sure, weak)] == [memory.HELD_OUT[0][1], ""]
    assert done.returncode == 0 and weak["confidence"] < 0.2 and sure["closest"]["target"]
    assert done.stderr.splitlines()[-1].split() == ["0.0", "to", "0.2", "1", "50%", "10", "1"]
    done = run("70")
    assert done.returncode == 2 and "from 0 to 1" in done.stderr
