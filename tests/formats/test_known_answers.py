"""Other programs' files, with the answers that they gave. These skip without the evaluation data."""

from collections import defaultdict
from itertools import islice

import pytest

from latticemt import Dialect
from latticemt.lattice.ranking import best_paths
from latticemt.lattice.reading import read_acceptors
from latticemt_client.files import read_lines
from support import graphs


@pytest.fixture(scope="module")
def public(data):
    return data / "formats/public"


def nbest(path):
    lists = defaultdict(dict)
    for line in read_lines(path):
        number, text, _, score = line.split("|||")
        lists[int(number)].setdefault(text.strip(), float(score))
    return list(lists.values())


def test_forests_give_mosess_best_and_its_lists(no_model, data):
    folder = data / "formats/hierarchical"
    dialect = Dialect(weights=(folder / "weights.ini").read_bytes())
    results = list(no_model.translate_files(folder / "source.en", folder, dialect, tokenized=True, nbest=20))
    assert [each.text for each in results] == [line.strip() for line in read_lines(folder / "best.moses")]
    for lattice, expected in zip(
        read_acceptors(folder, dialect), nbest(folder / "20best.nbest"), strict=True
    ):
        found = {each.text: each.score for each in best_paths(lattice, 25)}
        assert {text: found[text] for text in expected} == pytest.approx(expected, abs=0.005)
        assert list(found.values())[: len(expected)] == pytest.approx(list(expected.values()), abs=0.005)


def test_a_phrase_based_hypergraph(public):
    folder = public / "moses-hypergraph/denseonly"
    (lattice,) = read_acceptors(folder / "hg.gz", Dialect(weights=(folder / "dense.weights").read_bytes()))
    expected = next(read_lines(folder / "results.txt")).removeprefix("STDOUT_1=").split()
    assert ["<s>", *lattice.best_words(), "</s>"] == expected
    assert (lattice.state_count, lattice.arc_count, round(lattice.best_score, 3)) == (2240, 5342, -111.283)


def test_extended_graphs_are_the_plain_ones(data):
    extended, plain = (
        read_acceptors(data / name) for name in ("formats/moses/dev10.extended.gz", "software/dev.graph.gz")
    )
    pairs = list(zip(extended, plain, strict=False))
    assert len(pairs) == 10
    for pair in pairs:
        one, other = (sorted(arc[2:] for arc in graphs.arcs_of(each)[0]) for each in pair)
        assert one == other


@pytest.mark.parametrize("name", ["mert-example", "mert-extractor"])
def test_nbest_lists(public, name):
    path = public / f"nbest/{name}.nbest"
    for lattice, expected in zip(read_acceptors(path), nbest(path), strict=True):
        assert graphs.language(lattice) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "answers"), [("standard/1.lat", "standard"), ("lexicographic/1", "lexicographic")]
)
def test_hifsts_thousand_best(public, name, answers):
    (lattice,) = read_acceptors(public / f"openfst/hifst/{name}.fst.gz")
    rows = (line.split("\t") for line in read_lines(public / f"openfst/hifst/{answers}/1000best.txt"))
    expected = {text.strip(): -float(cost.partition(",")[0]) for text, cost in islice(rows, 1000)}
    found = {each.text: each.score for each in best_paths(lattice, len(expected) + 50)}
    assert {text: found[text] for text in expected} == pytest.approx(expected, abs=0.02)
    assert lattice.best_words() == next(iter(expected)).split()


def test_hifsts_sizes_symbols_and_transducers(public):
    folder = public / "openfst/hifst"
    (lattice,) = read_acceptors(folder / "standard")
    assert (lattice.state_count, lattice.arc_count, round(lattice.best_score, 2)) == (2002, 3144, -298.27)
    small = list(read_acceptors(folder / "small", Dialect(symbols=(folder / "sunmap.syms").read_bytes())))
    assert len(small) == 4 and small[0].best_words()[:2] == ["u2576", "u5328"]
    assert next(read_acceptors(folder / "transducer")).best_words()[:3] == ["1", "2576", "5328"]
    assert next(read_acceptors(folder / "epsilon")).best_words()[:3] == ["1", "7591", "1398"]


def test_fisher(public):
    lattices = list(read_acceptors(public / "plf/fisher_dev.es.plf"))
    pairs = zip(lattices, read_lines(public / "plf/fisher_dev.asr-1best.es"), strict=True)
    assert sum(each.is_empty for each in lattices) == 6
    tops = ((list(best_paths(each, 2)), line) for each, line in pairs if not each.is_empty)
    tied = (any(each.text == line and each.score > top[0].score - 1e-9 for each in top) for top, line in tops)
    assert sum(tied) == 1487


@pytest.mark.parametrize(
    ("name", "values", "start"),
    [
        ("cdec-compounds.de", "", ["in", "china"]),
        ("cdec-features", "logs", ["A", "B"]),
        ("moses-lattice-distortion", "probabilities", ["A", "B"]),
        ("moses-lattice-surface", "probabilities", ["damit", "ist"]),
    ],
)
def test_other_plf(public, name, values, start):
    lattices = list(read_acceptors(public / f"plf/{name}.plf", Dialect(plf_values=values)))
    assert lattices[0].best_words()[:2] == start and len(lattices) > 1
