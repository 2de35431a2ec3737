"""The search against enumeration, and against the paper's algorithm."""

import math
import random

import pytest

from latticemt import Translator
from latticemt.lattice.arrays import Acceptor
from support import graphs
from support.reference import Reference
from support.tiny import FAMILIES

SOURCE = "The file was not found."
WIDE = {"beam": 2000, "margin": math.inf, "recase": "off"}


@pytest.fixture(scope="module", params=["t5", "marian", "nllb"])
def pair(request, tiny_folder):
    folder = tiny_folder(request.param)
    return Translator(folder, "en", "de", dtype="float32"), Reference(folder, **FAMILIES[request.param])


@pytest.mark.parametrize("seed", range(12))
def test_a_wide_search_finds_the_true_best_texts(pair, seed):
    translator, reference = pair
    rng = random.Random(seed)
    arcs, finals = graphs.random_arcs(rng)
    weight, bonus = rng.choice([0, 1, 8]), rng.choice([0, 0.5, 6])
    expected = {}
    for text, lattice_score in graphs.texts(arcs, finals, SOURCE).items():
        scores = reference.log_probabilities(SOURCE, text)
        expected[text] = (
            sum(scores) + weight * lattice_score + bonus * len(scores),
            sum(scores),
            lattice_score,
        )
    ranked = sorted((score for score, _, _ in expected.values()), reverse=True)
    for nbest in (1, 7):
        settings = {"nbest": nbest, "lattice_weight": weight, "length_bonus": bonus, **WIDE}
        found = translator.translate(SOURCE, Acceptor.from_arcs(arcs, finals), **settings).hypotheses
        assert [each.score for each in found] == pytest.approx(ranked[:nbest], abs=0.01)
        for each in found:
            assert (each.score, each.model_score, each.lattice_score) == pytest.approx(
                expected[each.text], abs=0.01
            )


@pytest.mark.parametrize("seed", range(40))
def test_no_model_gives_the_lattices_own_best_texts(no_model, seed):
    arcs, finals = graphs.random_arcs(random.Random(seed), states=8)
    expected = graphs.texts(arcs, finals)
    found = no_model.translate("x", Acceptor.from_arcs(arcs, finals), nbest=9).hypotheses
    assert [each.lattice_score for each in found] == pytest.approx(
        sorted(expected.values(), reverse=True)[:9]
    )
    assert [expected[each.text] for each in found] == pytest.approx([each.lattice_score for each in found])


@pytest.mark.parametrize("seed", range(40))
def test_narrow_searches_answer_with_paths_and_fill_their_lists(tiny, seed):
    rng = random.Random(seed)
    arcs, finals = graphs.random_arcs(rng, states=9)
    lattice, texts = Acceptor.from_arcs(arcs, finals), graphs.texts(arcs, finals, SOURCE)
    settings = {
        "beam": rng.choice([None, 1, 3]),
        "margin": rng.choice([None, 0, 2]),
        "nbest": rng.choice([1, 1, 5, 30]),
        "lattice_weight": rng.choice([None, 0, 8]),
    }
    found = [each.text for each in tiny.translate(SOURCE, lattice, **settings).hypotheses]
    assert len(set(found)) == len(found) == min(settings["nbest"], len(texts))
    assert set(found) <= set(texts)
    assert [
        each.text for each in tiny.translate(SOURCE, lattice, text_only=True, **settings).hypotheses
    ] == found
    assert tiny.model.scorer.slots_in_use == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_papers_preset_agrees_with_algorithm_1(pair, seed):
    translator, reference = pair
    lattice = Acceptor.from_arcs(*graphs.random_arcs(random.Random(seed), states=5))
    text, score = reference.algorithm_1(SOURCE, lattice.pruned(2), beam=500)
    best = translator.translate(SOURCE, lattice, preset="paper", prune=2, beam=500, recase="off").hypotheses[
        0
    ]
    assert (best.text, best.score) == (text, pytest.approx(score, abs=0.01))


def test_stack_statistics_add_up(tiny):
    lattice = graphs.sausage(*[["die", "der", "Haus", "Akte", "nicht"]] * 5)
    result = tiny.translate(SOURCE, lattice, beam=3, margin=math.inf, prune=1)
    assert max(stack.kept for stack in result.stacks) == 3
    assert all(stack.offered == stack.kept + stack.pruned for stack in result.stacks)
    assert any(stack.pruned for stack in result.stacks)
    assert (result.size_before.arcs, result.size_after.states, result.origin) == (25, 6, "lattice")
