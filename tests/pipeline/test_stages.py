"""Each stage, and the evidence that it leaves, with a scripted scorer in place of a model."""

from dataclasses import replace

import pytest

from latticemt import Glossary, GuaranteeError, Item, LatticeBuilder, Settings, Term
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.domains.domain import Domain
from latticemt.models.model import no_model
from latticemt.pipeline.domain import DomainPipeline
from latticemt.pipeline.request import prepare
from latticemt.pipeline.unconstrained import ModelPipeline
from latticemt.settings import SettingsFiles
from latticemt.smt.sentence import SmtSentence
from support import ROOT, memory
from support.scripted import run, scripted


@pytest.fixture(scope="module")
def git(domain):
    return Domain.load(domain)


def through(kind, setup, source, *terms):
    rules = SegmentConstraints("en", "de", [Glossary(terms)] if terms else [])
    pipeline = kind(setup.settled(has_lattice=False), SentenceConstraints(source, rules))
    return run(setup, pipeline.run), pipeline.evidence


def test_the_memory_answers_before_any_search(git):
    setup, (source, target) = scripted({}, domain=git), memory.PAIRS[0]
    result = run(setup, prepare(setup, Item(source)))
    assert (result.text, result.origin, result.rows) == (target, "memory", 0)


def test_a_close_match_needs_no_draft(git):
    source, target = memory.HELD_OUT[0]
    result, evidence = through(DomainPipeline, scripted({source: {target: 1}}, domain=git), source)
    assert (result.text, list(evidence.attempts), evidence.draft) == (target, ["lattice"], "")
    assert result.match == evidence.match > 70


def test_the_draft_gives_the_lattice_a_word_that_the_domain_lacks(git):
    source, draft = "Cannot push the window right now.", "Kann das Fenster gerade nicht drücken."
    setup = scripted({source: {draft: 0.9, "Kann das Fenster gerade nicht pushen.": 0.1}}, domain=git)
    result, evidence = through(DomainPipeline, setup, source)
    assert (result.text, result.origin) == ("Kann das Fenster gerade nicht pushen.", "mixed")
    assert evidence.draft == draft and "fenster" in evidence.drafted_words


def test_the_model_goes_first_where_the_domain_knows_nothing(git):
    setup = scripted({"Grandmother bakes cakes.": {"Oma backt Kuchen.": 1}}, domain=git)
    result, evidence = through(DomainPipeline, setup, "Grandmother bakes cakes.")
    assert (result.text, result.origin, list(evidence.attempts)) == (
        "Oma backt Kuchen.",
        "model",
        ["model first"],
    )
    assert evidence.familiarity < 0.8


def test_a_text_that_fails_the_check_is_searched_for_again(git):
    source = "Cannot lock the file right now, if possible."
    setup = scripted({}, domain=git, settings=Settings(fallback=False))
    result, evidence = through(DomainPipeline, setup, source, Term("file", "Datei", "forbidden"))
    assert list(evidence.attempts) == ["lattice", "missing terms"]
    assert "Datei" in evidence.attempts["lattice"].text and "Datei" not in result.text


@pytest.fixture
def lattices(monkeypatch):
    """The draft of each lattice that is built."""
    drafts, build = [], SmtSentence.lattice

    def noted(sentence, draft, *others):
        drafts.append(draft)
        return build(sentence, draft, *others)

    monkeypatch.setattr(SmtSentence, "lattice", noted)
    return drafts


def test_a_term_that_the_domain_uses_constrains_nothing(git, lattices):
    source, target = "Cannot open the branch right now.", "Kann den Branch gerade nicht öffnen."
    setup = scripted({source: {target: 1}}, domain=git)
    result, evidence = through(DomainPipeline, setup, source, Term("branch", "Branch"))
    assert (result.text, list(evidence.attempts), lattices) == (target, ["lattice"], [""])


def test_a_term_that_the_domain_translates_otherwise_takes_one_draft_and_one_lattice(git, lattices):
    source, target = "Cannot open the branch right now.", "Kann den Zweig gerade nicht öffnen."
    setup = scripted({each: {target: 1} for each in (source, source.replace("branch", "Zweig"))}, domain=git)
    result, evidence = through(DomainPipeline, setup, source, Term("branch", "Zweig"))
    assert (result.text, list(evidence.attempts), lattices) == (target, ["lattice"], [target])


def test_a_lattice_that_lacks_a_term_is_not_searched(git, lattices):
    setup = scripted({}, domain=git, settings=Settings(fallback=False))
    source = "Cannot open the window right now."
    result, evidence = through(DomainPipeline, setup, source, Term("window", "Fenster"))
    assert "Fenster" in result.text
    assert (list(evidence.attempts), len(lattices)) == (["lattice"], 2)


def test_the_model_is_shown_a_term_only_if_it_does_not_use_it():
    script = {"the file": {"die Datei": 1}, "the Akte": {"die Akte": 1}}
    for target, attempts in (("Datei", ["without terms"]), ("Akte", ["without terms", "model"])):
        result, evidence = through(ModelPipeline, scripted(script), "the file", Term("file", target, "exact"))
        assert (result.text, list(evidence.attempts)) == (f"die {target}", attempts)


def test_the_model_sees_a_mask_for_a_placeholder():
    result, _ = through(ModelPipeline, scripted({"Open X now": {"Jetzt X öffnen": 1}}), "Open %1$s now")
    assert result.text == "Jetzt %1$s öffnen"


def test_the_sentence_fails_when_every_attempt_does():
    with pytest.raises(GuaranteeError, match="no translation was found"):
        through(ModelPipeline, scripted({"a file": {"Datei": 1}}), "a file", Term("", "Datei", "forbidden"))


def test_the_scorer_chooses_among_the_paths_of_a_built_lattice():
    lattice = LatticeBuilder().choose(("Der", -0.1), ("Die", -2)).add("Datei").build()
    setup = scripted({"the file": {"Die Datei": 1}})
    result = run(setup, prepare(setup, Item("the file", lattice)))
    assert (result.text, result.hypotheses[0].lattice_score, result.size_before.arcs) == ("Die Datei", -2, 3)


def test_the_order_in_which_settings_win(git):
    files = SettingsFiles(
        Settings(beam=2, prune=2), Settings(prune=3, margin=3.5), Settings(margin=4, length_bonus=4)
    )
    setup = scripted({}, domain=git, files=files, settings=Settings(beam=1))
    assert setup.settled(has_lattice=False).settings.tuned() == {
        "beam": 1,
        "prune": 2,
        "margin": 3.5,
        "length_bonus": 4,
        "lattice_weight": 7,
        "fallback": True,
    }
    assert setup.settled(has_lattice=True).settings.tuned() == {
        "beam": 1,
        "prune": 2,
        "margin": 4,
        "length_bonus": 4,
    }
    paper = setup.with_settings(preset="paper").settled(has_lattice=False).settings
    assert (paper.beam, paper.prune, paper.fallback) == (1, 0.25, False)
    assert scripted({}, files=files).settled(has_lattice=False).settings == Settings()


def test_a_model_gets_the_wide_lattice_of_a_two_step_domain():
    domain = Domain.load(ROOT / "tests/twostep/format-2")
    source, sizes = "The working tree has local changes.", []
    for model in (no_model(), scripted({}).model):
        setup = replace(scripted({}, domain=domain, settings=Settings(fallback=False)), model=model)
        sizes.append(through(DomainPipeline, setup, source)[0].size_before.arcs)
    assert sizes[1] > 1.5 * sizes[0]
