"""Restricting a lattice to the paths that have a sentence's terms."""

import random

import numpy as np
import pytest

from latticemt import LatticeBuilder, Term
from latticemt.constraints.terms.forms import target_of
from latticemt.constraints.terms.paths import having_terms
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.counting import with_at_least
from support import graphs


def restricted(choices, target, count=1):
    builder = LatticeBuilder()
    for each in choices:
        builder.choose(*each.items())
    wanted = {(target_of(Term("term", target), "de"),): count}
    lattice, lacking = having_terms(Acceptor.of(builder.build()), wanted)
    return set(graphs.language(lattice)), bool(lacking)


@pytest.mark.parametrize("seed", range(30))
def test_counting_keeps_just_the_paths_with_enough_and_their_scores(seed):
    lattice, least = Acceptor.from_arcs(*graphs.random_arcs(random.Random(seed))), 1 + seed % 2
    word = next(iter(lattice.best_words()), "")
    counts = np.array([lattice.words(arc).count(word) for arc in range(lattice.arc_count)], np.int64)
    texts = graphs.language(lattice).items()
    expected = {text: score for text, score in texts if text.split().count(word) >= least}
    kept = with_at_least(lattice, counts, least)
    assert (graphs.language(kept) if kept else {}) == pytest.approx(expected)


def test_an_inflection_or_a_compound_counts():
    choices = [{"die Dateien": 0, "die Akten": -0.5, "die Krankenakte": -0.6}]
    assert restricted(choices, "Akte") == ({"die Akten", "die Krankenakte"}, False)


def test_a_term_stands_as_often_as_it_is_wanted():
    choices = [{"Datei": 0, "Akte": -0.2}, {"oder Datei": 0, "oder Akte": -0.2}]
    assert restricted(choices, "Akte", 2) == ({"Akte oder Akte"}, False)


def test_the_words_of_a_term_may_lie_on_several_arcs():
    choices = [{"leerer": 0, "freier": -0.2}, {"Raum": 0, "Platz": -0.2}]
    assert restricted(choices, "freier Platz") == ({"freier Platz"}, False)
    choices = [{"hört": 0, "bricht": -0.2}, {"ab": 0}]
    assert restricted(choices, "abbrechen") == ({"bricht ab"}, False)


@pytest.mark.parametrize("other", [{"Mappe": -0.1}, {"Akte": -1.5}])
def test_a_term_that_no_good_path_has_is_lacking(other):
    assert restricted([{"Datei": 0} | other], "Akte") == ({"Datei", *other}, True)
