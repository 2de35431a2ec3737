"""Pieces, forests and n-best lists against enumeration; case; and lattices built in code."""

import itertools
import random

import pytest

from latticemt import Dialect, Payload
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.reading import parse
from latticemt.lattice.sharing import from_texts
from latticemt.lattice.words import plain
from latticemt_client import Client, LatticeBuilder, combine_outputs
from support import graphs
from support.servers import config, serving


@pytest.mark.parametrize(
    ("kind", "pieces", "join"),
    [
        ("bpe", ["a@@", "b@@", "a", "c"], lambda text: (text + " ").replace("@@ ", "")),
        ("sentencepiece", ["▁a", "▁", "b", "c"], lambda text: text.replace(" ", "").replace("▁", " ")),
    ],
)
def test_pieces_are_joined_across_arcs(kind, pieces, join):
    for seed in range(200):
        lattice = Acceptor.from_arcs(*graphs.random_arcs(random.Random(seed), words=pieces))
        texts = ((" ".join(join(text).split()), score) for text, score in graphs.language(lattice).items())
        assert graphs.language(plain(lattice, kind)) == pytest.approx(graphs.best_of_each(texts))


def test_a_small_forest_gives_all_its_derivations():
    for rng in map(random.Random, range(100)):
        texts, lines = [], []
        for node in range(5):
            lines.append("2")
            texts.append([])
            for _ in range(2):
                parts = [rng.choice([*range(node), "a", "b c"]) for _ in range(rng.randrange(3))]
                score = rng.randrange(-9, 3)
                lines.append(
                    " ".join(f"[{p}]" if isinstance(p, int) else p for p in parts) + f" ||| Lattice0={score}"
                )
                choices = (texts[part] if isinstance(part, int) else [(part, 0)] for part in parts)
                texts[node] += [
                    (" ".join(" ".join(text for text, _ in each).split()), score + sum(s for _, s in each))
                    for each in itertools.product(*choices)
                ]
        lattice = parse(Payload("\n".join(["5 10", *lines]).encode(), Dialect("hypergraph")))
        assert graphs.language(lattice) == graphs.best_of_each(texts[-1])


def test_texts_share_their_starts_and_their_ends():
    lattice = from_texts(
        {b"%s %s c " % pair: -sum(pair[0] + pair[1]) for pair in itertools.product([b"a", b"b"], repeat=2)}
    )
    assert (lattice.state_count, lattice.arc_count) == (4, 5)
    for rng in map(random.Random, range(100)):
        texts = {
            " ".join(rng.choices(["a", "ab", "b"], k=rng.randrange(5))): -rng.randrange(3) for _ in range(20)
        }
        lattice = from_texts({(text and text + " ").encode(): float(score) for text, score in texts.items()})
        assert graphs.language(lattice) == texts


@pytest.mark.parametrize(
    ("source", "words", "recase", "expected"),
    [
        (
            "The file was not found.",
            "die datei wurde nicht gefunden .",
            "",
            "Die Datei wurde nicht gefunden.",
        ),
        (
            "The file was not found.",
            "die Datei wurde nicht gefunden .",
            "",
            "Die Datei wurde nicht gefunden.",
        ),
        (
            "The file was not found.",
            "die datei wurde nicht gefunden .",
            "off",
            "die datei wurde nicht gefunden.",
        ),
        (
            "The file was not found.",
            "die datei wurde nicht gefunden .",
            "first",
            "Die datei wurde nicht gefunden.",
        ),
        ("cannot open the file", "kann die datei nicht öffnen", "", "kann die datei nicht öffnen"),
        ("cannot open the file", "kann die datei nicht öffnen", "all", "kann die Datei nicht öffnen"),
        (
            "Start the PostgreSQL server at %H.",
            "starten sie den postgresql-server um %h .",
            "",
            "Starten Sie den PostgreSQL-Server um %H.",
        ),
        ("The change is small.", "die änderung ist klein .", "", "Die Änderung ist klein."),
    ],
)
def test_case_comes_back(t5, source, words, recase, expected):
    assert t5.translate(source, graphs.moses(words), recase=recase).text == expected


def test_a_lattice_made_in_code_with_any_capital_keeps_its_case(t5):
    assert (
        t5.translate("The file is missing.", graphs.sausage("die Datei fehlt .")).text == "die Datei fehlt."
    )


def test_tokenized_output_keeps_the_lattices_case_and_the_model_sees_its_own(t5):
    result = t5.translate("The file is missing .", graphs.sausage("die datei fehlt ."), tokenized=True)
    assert result.text == "die datei fehlt ."
    assert (
        result.hypotheses[0].model_score
        == t5.score("The file is missing.", ["Die Datei fehlt."])[0].model_score
    )


@pytest.fixture(scope="module")
def texts_of():
    with serving(config()) as server, Client(server.address) as client:
        yield lambda lattice: {
            each.text: each.lattice_score for each in client.translate("x", lattice, nbest=50).hypotheses
        }


def test_the_builder(texts_of):
    part = LatticeBuilder("die").choose("Akte", ("Mappe", -1))
    builder = LatticeBuilder().choose("die Datei", (part, -2)).add("fehlt").optional(("nicht", -4)).add(".")
    assert texts_of(builder.build()) == {
        f"die {noun} fehlt{end}": score + more
        for noun, score in (("Datei", 0), ("Akte", -2), ("Mappe", -3))
        for end, more in ((".", 0), (" nicht.", -4))
    }


def test_systems_outputs_come_out_as_they_went_in_and_can_be_mixed(texts_of):
    outputs = ["Wert / Zeit fehlt .", "Der Wert / Zeit geht ."]
    assert texts_of(combine_outputs(outputs, [-1, -3], mix=False)) == dict(
        zip(outputs, [-1, -3], strict=True)
    )
    assert texts_of(combine_outputs(outputs, [-1, -3])) == {
        outputs[0]: -1,
        outputs[1]: -3,
        "Der Wert / Zeit fehlt .": -2,
        "Wert / Zeit geht .": -2,
    }
    assert texts_of(combine_outputs(["a", "a"], [-2, -1])) == {"a": -1}
