"""Inputs that change their meaning unless something stops it, with a real model and a real domain."""

import json
import re
import shutil
from pathlib import Path

import pytest
from benchmarks.meaning import minimal_pairs

from latticemt import Translator
from latticemt.evaluation.slips import slips_of
from latticemt_client.files import read_lines
from support import T5

FAULTS = [
    json.loads(line) for path in sorted(Path(__file__).parent.glob("*.jsonl")) for line in read_lines(path)
]


def names(fault):
    return fault["kind"]


@pytest.fixture(scope="module")
def software(software_folder):
    return Translator(T5, domain=software_folder, dtype="int8", device="cpu", threads=1)


def check(translator, fault):
    result = translator.translate(fault["source"], glossary=fault.get("glossary"))
    assert re.search(fault.get("must", ""), result.text), result
    assert not re.search(fault.get("must_not", "(?!)"), result.text), result


@pytest.mark.parametrize("fault", FAULTS, ids=names)
def test_the_model_alone(t5_int8, fault):
    check(t5_int8, fault)


@pytest.mark.parametrize("fault", FAULTS, ids=names)
def test_a_domain(software, fault):
    check(software, fault)


def test_minimal_pairs(data, software):
    pairs = list(zip(*(read_lines(data / f"software/train.{side}") for side in ("en", "de")), strict=True))
    changes = minimal_pairs(pairs, "de")
    results = software.translate_many([each.source for each in changes], text_only=True)
    wrong = [
        (each.source, got.text) for each, got in zip(changes, results, strict=True) if each.is_wrong(got.text)
    ]
    assert len(changes) == 300 and len(wrong) <= 3, wrong


def test_slips_and_warnings_are_rare(data, software):
    sources, references = (list(read_lines(data / f"software/dev.{side}")) for side in ("en", "de"))
    results = list(software.translate_many(sources, text_only=True))
    rows = zip(sources, results, references, strict=True)
    slips = [
        kind for source, each, right in rows for kind in slips_of(source, each.text, [right], ("en", "de"))
    ]
    assert len(slips) <= 4 and "negation" not in slips
    assert sum(bool(each.warnings) for each in results) <= len(sources) / 20


def test_french_elides_before_a_term():
    french = Translator(T5, "en", "fr", dtype="int8", device="cpu", threads=1)
    assert "l'utilisateur" in french.translate(
        "Delete the account now.", glossary=[("account", "utilisateur")]
    ).text.replace("’", "'")


@pytest.mark.parametrize(
    "source", ["NEVER share your password.", "The show starts at 9:15 pm.", "ok, i see."]
)
def test_a_score_is_for_the_source_as_it_was_given(t5, source):
    (best,) = t5.translate(source).hypotheses
    assert best.model_score == pytest.approx(t5.score(source, [best.text])[0].model_score, abs=0.01)


@pytest.mark.parametrize(
    ("word", "correction", "terms"),
    [
        ("writable", ("The folder is not writable.", "Der Ordner ist schreibgeschützt."), []),
        ("discouraged", ("This option is discouraged.", "Diese Option wird nicht empfohlen."), []),
        ("account", ("Could not delete the account.", "Der Benutzer konnte nicht gelöscht werden."), []),
        (
            "account",
            ("Could not delete the account.", "Der Zugang konnte nicht gelöscht werden."),
            ["Zugang"],
        ),
    ],
)
def test_a_reworded_correction_changes_no_term(software_folder, tmp_path, word, correction, terms):
    translator = Translator("none", domain=shutil.copytree(software_folder, tmp_path / "domain"))
    translator.learn([correction])
    assert [each.term.target for each in translator.domain.changed_terms.in_sentence([word])] == terms
