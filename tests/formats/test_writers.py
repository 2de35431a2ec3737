"""Write-then-read, on random lattices, and against OpenFST itself."""

import random

import pytest

from latticemt import Dialect, LatticeError, Payload, TooLargeError
from latticemt.lattice import shapes
from latticemt.lattice.arrays import EMPTY, Acceptor
from latticemt.lattice.preparing import Preparer, Steps
from latticemt.lattice.ranking import best_paths
from latticemt.lattice.reading import parse
from latticemt.lattice.writing import WRITTEN_FORMATS, serialize
from support import graphs
from support.servers import output_of

AWKWARD = [
    "a|b",
    "|||",
    "[0]",
    "<eps>",
    "*EPS*",
    "it's",
    "\\",
    "&amp;",
    "&",
    "0",
    "7",
    "#",
    "Ärger",
    "|0-1|",
    "x=1",
]


def again(lattice, format):
    return shapes.unescaped(
        parse(serialize(lattice, format, **{"length": 10**6} if format == "nbest" else {}))
    )


def random_lattice(seed, words=graphs.WORDS):
    return Acceptor.from_arcs(*graphs.random_arcs(random.Random(seed), words=words))


@pytest.mark.parametrize("format", WRITTEN_FORMATS)
@pytest.mark.parametrize("words", [graphs.WORDS, AWKWARD, ["0", "1"]], ids=["plain", "awkward", "numerals"])
def test_paths_and_scores_are_kept(format, words):
    for lattice in (random_lattice(seed, words) for seed in range(25)):
        assert graphs.language(again(lattice, format)) == pytest.approx(graphs.language(lattice), abs=1e-5)


@pytest.mark.parametrize("format", WRITTEN_FORMATS)
def test_the_smallest_lattices(format):
    assert again(EMPTY, format).is_empty
    for word, score in (("0", 0), ("a", 1), ("(a|b)", 0.5)):
        assert graphs.language(again(graphs.sausage([(word, score)]), format)) == {word: score}


def test_every_format_gives_one_translation_with_the_same_scores(t5):
    slots = [("Der", -0.25), ("Die", -1.5)], [("Datei „ %s “", -0.5), ("Akte [ 1 ]", -1)], "fehlt ."
    lattices = [
        graphs.sausage(*slots),
        *(serialize(graphs.sausage(*slots), each) for each in WRITTEN_FORMATS),
    ]
    first, *others = (
        t5.translate('The file "%s" is missing.', each, lattice_weight=1, nbest=4) for each in lattices
    )
    assert first.text == "Die Datei „%s“ fehlt."
    assert [each.hypotheses for each in others] == [first.hypotheses] * len(WRITTEN_FORMATS)


@pytest.fixture(scope="module")
def openfst():
    return pytest.importorskip("pywrapfst")


@pytest.mark.parametrize("seed", range(25))
def test_pruning_and_best_paths_agree_with_openfst(openfst, seed):
    rng = random.Random(seed)
    lattice, threshold = Acceptor.from_arcs(*graphs.random_arcs(rng, 8)), rng.choice([0.1005, 0.5005, 2.0005])
    fst = openfst.Fst.read_from_string(serialize(lattice, "fst"))
    pruned = parse(fst.copy().prune(weight=threshold).write_to_string())
    assert graphs.language(pruned) == pytest.approx(graphs.language(lattice.pruned(threshold)), abs=1e-5)
    shortest = parse(openfst.shortestpath(fst.rmepsilon(), nshortest=5, unique=True).write_to_string())
    ours = list(best_paths(lattice, 5))
    assert sorted(graphs.language(shortest).values())[::-1] == pytest.approx(
        [each.score for each in ours], abs=1e-4
    )
    assert all(each.score == pytest.approx(graphs.language(lattice)[each.text]) for each in ours)


@pytest.mark.parametrize("step", ["remove_epsilons", "determinize", "minimize", "sort"])
def test_preparation_keeps_texts_and_scores(openfst, step):
    with Preparer(Steps(**{step: True})) as preparer:
        for lattice in (EMPTY, *(random_lattice(seed, AWKWARD) for seed in range(20))):
            prepared = shapes.unescaped(preparer.prepare(lattice))
            assert graphs.language(prepared) == pytest.approx(graphs.language(lattice), abs=1e-3)
            arcs = graphs.arcs_of(prepared)[0]
            assert step == "sort" or all(words for _, _, words, _ in arcs)
            assert step not in ("determinize", "minimize") or len({arc[::2] for arc in arcs}) == len(arcs)


def exploding(depth):
    """Texts with an a `depth` words before the end. A deterministic lattice must remember each a."""
    arcs = [
        (state, state + 1, word, 0) for state in (*range(depth), *range(100, 100 + depth)) for word in "ab"
    ]
    return Acceptor.from_arcs(arcs + [(state, 100, "a", 0) for state in range(depth)], [100 + depth])


@pytest.mark.parametrize(
    ("seconds", "message"), [(30, "takes more than 10\\d,\\d+ states"), (0.01, "took more than")]
)
def test_a_determinization_that_explodes_is_stopped(openfst, seconds, message):
    with (
        Preparer(Steps(determinize=True), seconds) as preparer,
        pytest.raises(TooLargeError, match=message + ".*--prune"),
    ):
        preparer.prepare(exploding(40))


@pytest.mark.parametrize(
    "kind", [["--fst_type=vector"], ["--fst_type=const"], ["--fst_type=const", "--fst_align"]]
)
@pytest.mark.parametrize("arcs", ["standard", "log", "log64"])
def test_the_files_of_openfsts_own_programs(tmp_path, kind, arcs):
    lattice = random_lattice(3)
    (tmp_path / "ours").write_bytes(serialize(lattice, "fst"))
    printed = output_of("fstprint", "--save_osymbols=symbols", "ours", cwd=tmp_path)
    tables = ["--isymbols=symbols", "--osymbols=symbols", "--keep_isymbols", "--keep_osymbols"]
    output_of("fstcompile", f"--arc_type={arcs}", *tables, "-", "compiled", input=printed, cwd=tmp_path)
    output_of("fstconvert", *kind, "compiled", "theirs", cwd=tmp_path)
    for data in (printed.encode(), (tmp_path / "theirs").read_bytes()):
        assert graphs.language(parse(data)) == pytest.approx(graphs.language(lattice), abs=1e-5)


def test_a_binary_file_that_is_cut_anywhere():
    data = serialize(graphs.sausage(["a", "b"], "c"), "fst")
    for size in range(4, len(data)):
        with pytest.raises(LatticeError, match="holds less than it says"):
            parse(Payload(data[:size], Dialect("fst")))
