import math
import random

import pytest

from latticemt import Lattice, LatticeError
from latticemt.lattice.arrays import Acceptor
from support import graphs


@pytest.mark.parametrize("seed", range(30))
def test_building_keeps_every_path_whatever_the_states_numbers(seed):
    rng = random.Random(seed)
    arcs, finals = graphs.random_arcs(rng)
    name = rng.sample(range(-5, 10 ** rng.choice([1, 12])), 8)
    renamed = [(name[source], name[target], *rest) for source, target, *rest in arcs]
    lattice = Acceptor.from_arcs(renamed, {name[state]: score for state, score in finals.items()}, name[0])
    expected = graphs.best_of_each((" ".join(words), score) for words, score in graphs.paths(arcs, finals))
    assert graphs.language(lattice) == pytest.approx(expected)
    assert lattice.best_score == pytest.approx(max(expected.values()))
    assert (lattice.sources < lattice.targets).all()


@pytest.mark.parametrize("seed", range(30))
def test_pruning_keeps_just_the_arcs_of_good_paths(seed):
    rng = random.Random(seed)
    arcs, finals = graphs.random_arcs(rng)
    arcs = [(source, target, f"w{i}", score) for i, (source, target, _, score) in enumerate(arcs)]
    lattice, threshold = Acceptor.from_arcs(arcs, finals), rng.choice([0, 0.5, 2, math.inf])
    good = [
        words for words, score in graphs.paths(arcs, finals) if score >= lattice.best_score - threshold - 1e-9
    ]
    kept = graphs.arcs_of(lattice.pruned(threshold))[0]
    assert {phrase for _, _, phrase, _ in kept} == {word for words in good for word in words}


@pytest.mark.parametrize(
    ("arcs", "finals", "message"),
    [
        ([(0, 7, "a", 0), (7, 8, "b", 0), (8, 7, "c", 0)], [8], "cycle through state 7"),
        ([(0, 0, "a", 0)], [0], "cycle through state 0"),
        ([(0, 1, "a", 0)], [2], "no path from its start, state 0"),
        ([(0, 1, "a", 0)], [], "no path"),
        ([(0, 1, "a", -math.inf)], [1], "no path"),
        ([(0, 1, "a", 0), (0, 1, "b", math.nan)], [1], "arc 1 has the score nan"),
        ([(0, 1, "a", math.inf)], [1], "arc 0 has the score inf"),
    ],
)
def test_a_wrong_lattice_names_its_fault(arcs, finals, message):
    with pytest.raises(LatticeError, match=message):
        Acceptor.from_arcs(arcs, finals)


def test_an_impossible_arc_is_absent():
    lattice = Acceptor.from_arcs([(0, 1, "a", -math.inf), (1, 2, "b", 0), (0, 2, "c", -1)], [2])
    assert (graphs.language(lattice), lattice.state_count) == ({"c": -1}, 2)


def test_columns_must_be_of_one_length():
    with pytest.raises(LatticeError, match="2 sources, 1 targets"):
        Acceptor.of(Lattice(sources=[0, 1], targets=[1], words=["a"], finals=[1]))
