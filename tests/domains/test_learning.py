"""A correction is used at once, survives folding and training, and can be forgotten."""

import shutil
import subprocess
import sys
from compression import zstd
from dataclasses import fields, replace
from functools import cached_property
from itertools import product

import numpy as np
import pytest

from latticemt import Correction, DomainError, Item, Translator, export, train
from latticemt.domains import following, overlay, terms
from latticemt.domains.corrections import learner
from latticemt.domains.domain import Domain
from latticemt.domains.folding import fold
from latticemt.domains.texts import PAIRS
from latticemt.formats.memories.reading import gather
from latticemt.smt.extending import Extension
from latticemt.smt.index import suffixes_of
from latticemt.smt.model import SmtModel
from latticemt.text.tokenizer import tokenize
from support import ROOT, memory

NEW = "Cannot open the wombat right now.", "Kann den Plumpbeutler gerade nicht öffnen."
LIKE_NEW = "Cannot delete the wombat right now."
CHANGED = "Cannot open the file right now.", "Kann die Akte gerade nicht öffnen."
LIKE_CHANGED = "You must lock the file within 7 seconds."


@pytest.fixture
def folder(domain, tmp_path):
    return shutil.copytree(domain, tmp_path / "domain")


def opened(folder):
    return Translator("none", domain=folder)


def contents(folder):
    """All that the files of a domain hold, with their packed text."""
    arrays = Domain.stored(folder).base.arrays
    packed = zstd.decompress(arrays[PAIRS].data) if PAIRS in arrays else b""
    return b"".join(each.read_bytes() for each in folder.rglob("*") if each.is_file()) + packed


def exported(folder, complain=pytest.fail):
    export(folder, folder.parent / "out.tmx", complain)
    pairs = gather([folder.parent / "out.tmx"], (), "en", "de").pairs
    return {(each.source, each.target, each.context, each.form) for each in pairs}


@pytest.mark.parametrize("state", ["overlay", "aligned again", "folded", "trained again"])
def test_a_correction_serves_as_exact_match_close_match_and_term(folder, tmp_path, monkeypatch, state):
    if state == "aligned again":
        monkeypatch.setattr(overlay, "_GROWTH", 10_000)
    writer, reader = opened(folder), opened(folder)
    assert "Datei" in reader.translate(LIKE_CHANGED).text
    version = writer.learn([NEW, CHANGED]).domain_version
    assert reader.translate(NEW[0]).domain_version == version
    if state == "folded":
        assert not fold(folder, least=1000) and fold(folder) and not fold(folder)
    elif state == "trained again":
        train(folder, "en", "de", parallel=[memory.write(tmp_path)])
    for each in (reader, opened(folder)):
        assert (each.translate(CHANGED[0]).text, each.translate(NEW[0]).origin) == (CHANGED[1], "memory")
        close = each.translate(LIKE_NEW)
        assert close.text == "Kann den Plumpbeutler gerade nicht löschen."
        assert (close.closest.source, close.closest.target) == NEW
        assert "Akte" in each.translate(LIKE_CHANGED).text


def test_a_later_correction_takes_a_term_back(folder):
    translator = opened(folder)
    translator.learn([CHANGED, ("Cannot read the file right now.", "Kann die Datei jetzt nicht lesen.")])
    assert "Datei" in translator.translate(LIKE_CHANGED).text


def routine(verbs, other=""):
    """Corrections with the memory's nouns, or with the noun `other` for each."""
    return [
        (f"Cannot {verb} the {noun} now.", f"Kann {other or usual} nicht {own}.")
        for verb, own in verbs
        for noun, usual in memory.NOUNS[:3]
    ]


@pytest.mark.parametrize(
    ("varies", "again", "later", "term"),
    [(True, 0, 3, "Akte"), (True, 0, 24, "Datei"), (True, 1, 24, "Akte"), (False, 0, 24, "Akte")],
)
def test_among_corrections_that_vary_a_single_change_lapses(folder, varies, again, later, term):
    earlier = routine([("see", "sehen")], "das Ding" * varies) + routine([("use", "nutzen")])
    second = [("Cannot read the file right now.", "Kann die Akte gerade nicht lesen.")] * again
    (translator := opened(folder)).learn([*earlier, CHANGED, *second, *routine(memory.VERBS)[:later]])
    assert term in translator.translate(LIKE_CHANGED).text


def changed_terms(folder, *corrections):
    (translator := opened(folder)).learn(corrections)
    found = translator.domain.changed_terms.in_sentence(tokenize("the file's next must protected"))
    return [each.term.target for each in found]


def test_a_correction_of_two_sentences_does_not_repeat_itself(folder, monkeypatch):
    monkeypatch.setattr(terms, "_TRIAL", -1)
    monkeypatch.setattr(terms.Variation, "is_common_before", lambda *_: True)
    assert not changed_terms(folder, (f"{CHANGED[0]} Please.", f"{CHANGED[1]} Bitte."))
    assert changed_terms(folder, ("Cannot read the file.", "Kann die Akte nicht lesen.")) == ["Akte"]


def test_a_compound_for_two_words_is_the_term_of_neither(folder):
    pair = "Cannot open the index file right now.", "Kann die Indexliste gerade nicht öffnen."
    assert not changed_terms(folder, pair)


def test_a_function_word_is_no_term(folder):
    assert not changed_terms(folder, ("You must lock the file.", "Sie dürfen die Datei sperren."))


def test_a_collocation_or_a_form_that_the_memory_knows_changes_no_term(tmp_path):
    pairs = [
        (f"Please next {verb} the {noun}.", f"Bitte danach {theirs} {own}.")
        for (verb, own), (noun, theirs) in product(memory.VERBS, memory.NOUNS)
    ]
    pairs += [(f"It is next to the {each}.", f"Es ist neben dem {each.title()}.") for each in ("hook", "tag")]
    pairs += [(f"Keep the {noun} protected.", f"Halte {theirs} geschützt.") for noun, theirs in memory.NOUNS]
    train(tmp_path / "domain", "en", "de", parallel=[memory.write(tmp_path, memory.PAIRS + pairs)])
    pair = "Please open the file next to the index.", "Bitte die Datei neben dem Index öffnen."
    form = "Cannot open the protected file right now.", "Kann die geschützte Datei gerade nicht öffnen."
    assert not changed_terms(tmp_path / "domain", pair, form)


def test_a_glossary_outweighs_a_changed_term(folder):
    (translator := opened(folder)).learn([CHANGED])
    assert "Datei" in translator.translate(LIKE_CHANGED, glossary=[("file", "Datei")]).text


def test_a_hierarchical_domain_learns(tmp_path):
    train(tmp_path / "domain", "en", "de", parallel=[memory.write(tmp_path)], hierarchical=True)
    (translator := opened(tmp_path / "domain")).learn([NEW])
    assert "Plumpbeutler" in translator.translate(LIKE_NEW).text


def test_a_two_step_domain_learns_terms_and_forgets_trained_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(overlay, "SMALL", 0)
    train(folder := tmp_path / "domain", "en", "de", parallel=[memory.write(tmp_path)], two_step=True)
    (translator := opened(folder)).learn([NEW, CHANGED])
    for _ in ("overlay", "folded"):
        assert translator.translate(LIKE_NEW).text == "Kann den Plumpbeutler gerade nicht löschen."
        assert "Akte" in translator.translate(LIKE_CHANGED).text
        fold(folder)
        translator = opened(folder)
    assert translator.forget([NEW, memory.PAIRS[0]]).forgotten == 2
    assert all(each.encode() not in contents(folder) for each in ("wombat", *memory.PAIRS[0]))


def test_an_extended_model_has_all_that_its_base_has_found(folder):
    model = Extension.of(Domain.stored(folder).system).with_pairs([tuple(map(tokenize, NEW))]).model()
    cached = {name for name, each in vars(SmtModel).items() if isinstance(each, cached_property)}
    taken_over = vars(model).keys() - {each.name for each in fields(model)}
    assert taken_over == cached - {"by_first_factors", "sorted_words"}, "these two take milliseconds"
    for name in taken_over - {"counterparts", "linked_index"}:
        assert len(getattr(model, name)) == len(getattr(replace(model), name))


def test_an_extended_index_is_sorted_as_a_built_one(folder):
    (translator := opened(folder)).learn([NEW, CHANGED, ("Stop. Wait for %s!", "Halt. Warte auf %s!")])
    index = translator.domain.system.index
    for ids, suffixes, buckets in (
        (index.source, index.source_suffixes, index.source_buckets),
        (index.target, index.target_suffixes, index.target_buckets),
    ):
        runs = [ids[at : at + 16].tolist() for at in suffixes]
        runs = [each[: each.index(0) + 1] if 0 in each else each for each in runs]
        assert runs == sorted(runs) and sorted(suffixes) == list(range(len(ids)))
        assert np.array_equal(buckets, suffixes_of(ids, len(buckets) - 1)[1])


def test_the_outcome_does_not_depend_on_how_corrections_arrive(tmp_path):
    train(tmp_path / "empty", "en", "de")
    translator = opened(tmp_path / "empty")
    for pair in memory.PAIRS[::9]:
        translator.learn([pair])
        stepwise = translator.domain.system.index
    assert all(map(np.array_equal, stepwise, Domain.load(tmp_path / "empty").system.index, strict=True))


def test_contexts_and_plural_forms_keep_their_own(folder):
    (translator := opened(folder)).learn(
        [
            ("Open", "Öffnen"),
            Correction("Open", "Offen", "state"),
            Correction(memory.PAIRS[0][0], "Nein.", "x"),
        ]
    )
    items = ["Open", Item("Open", context="state"), Item("Open", context="menu"), memory.PAIRS[0][0]]
    assert [each.text for each in translator.translate_many(items)] == [
        "Öffnen",
        "Offen",
        "Öffnen",
        memory.PAIRS[0][1],
    ]


def test_an_empty_domain_guides_the_model(tmp_path, t5_int8):
    train(tmp_path / "empty", "en", "de")
    translator = Translator("none", domain=tmp_path / "empty")
    translator.model, translator.direction = t5_int8.model, t5_int8.direction
    source = "What is the reason for the appointment?"
    assert "Termin" not in translator.translate(source).text
    translator.learn([("What is the name for the appointment?", "Was ist der Name für den Termin?")])
    assert translator.translate(source).text == "Was ist der Grund für den Termin?"


@pytest.mark.parametrize("place", ["log", "folded", "base"])
def test_a_forgotten_pair_is_in_no_result_and_no_file(folder, tmp_path, place):
    if place == "base":
        (tmp_path / "more.tsv").write_text("en\tde\n" + "\t".join(NEW) + "\n")
        train(folder, "en", "de", corpora=[tmp_path / "more.tsv"], parallel=[memory.write(tmp_path)])
    writer, reader = opened(folder), opened(folder)
    if place != "base":
        writer.learn([NEW, CHANGED])
    assert place != "folded" or fold(folder)
    assert "Plumpbeutler" in reader.translate(LIKE_NEW).text
    assert writer.forget([(NEW[0], "Etwas anderes.")]).forgotten == 0
    assert writer.forget([NEW]).forgotten == 1
    for source in (NEW[0], LIKE_NEW):
        assert "Plumpbeutler" not in repr(reader.translate(source))
    assert b"Plumpbeutler" not in contents(folder) and b"wombat" not in contents(folder)
    assert place == "base" or reader.translate(CHANGED[0]).text == CHANGED[1]


def test_forgetting_a_correction_brings_back_what_it_replaced(folder):
    source, target = memory.PAIRS[0]
    (translator := opened(folder)).learn([(source, "Das geht nicht.")])
    fold(folder)
    translator.forget([(source, "Das geht nicht.")])
    assert translator.translate(source).text == target
    assert translator.forget([(source, "")]).forgotten == 1
    assert translator.translate(source).origin != "memory"


def test_corrections_are_folded_in_as_they_grow(folder, monkeypatch):
    for module in (learner, following):
        monkeypatch.setattr(module, "FOLD_AT", 20)
    (translator := opened(folder)).learn(memory.HELD_OUT[:25])
    assert translator.domain.manifest.folded == 25 and not translator.domain.overlay.waiting


def test_export_gives_the_memory_back(folder):
    odd = Correction("<b>A</b> & ]]>\r\n%d file", "<b>A</b> & ]]>\r\n%d Dateien", 'a "<menu>"', form=1)
    opened(folder).learn([(memory.PAIRS[0][0], "Nein."), odd])
    expected = {(*each, "", None) for each in [(memory.PAIRS[0][0], "Nein."), *memory.PAIRS[1:]]}
    assert exported(folder) == expected | {(*odd[:3], 1)}


def test_a_domain_of_the_first_release_learns_exports_and_forgets(tmp_path):
    folder = shutil.copytree(
        next((ROOT / "tests/domains/format-2").rglob("domain.json")).parent, tmp_path / "old"
    )
    told, translator = [], opened(folder)
    pairs = [each[:2] for each in sorted(exported(folder, told.append))]
    stored = [each for each in pairs if translator.domain.memory.translation(each[0]) == each[1]]
    assert "train it again" in told[0] and len(stored) > 0.7 * len(pairs)
    translator.learn([NEW])
    assert translator.forget(stored[:1]).forgotten == 1
    assert translator.translate(stored[0][0]).origin != "memory"
    assert [translator.translate(each[0]).text for each in (stored[1], NEW)] == [stored[1][1], NEW[1]]
    assert stored[0] not in {each[:2] for each in exported(folder, told.append)}


def test_train_does_not_mix_corrections_with_other_languages(folder):
    opened(folder).learn([NEW])
    with pytest.raises(DomainError, match="corrections in other languages"):
        train(folder, "en", "fr", force=True)


def test_the_command_refuses_bad_lines_alone(folder, tmp_path):
    (tmp_path / "a.en").write_text(f"{NEW[0]}\nOpen %s\nClose\n")
    (tmp_path / "a.de").write_text(f"{NEW[1]}\nÖffnen\n\n")
    command = [
        sys.executable,
        "-m",
        "latticemt_cli",
        "learn",
        "--domain",
        folder,
        "--parallel",
        "a.en",
        "a.de",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "learnt 1 pairs, refused 2, and skipped 0")
    assert "'Open %s': the placeholders" in done.stderr and "'Close': the translation is empty" in done.stderr
    assert opened(folder).translate(NEW[0]).text == NEW[1]
