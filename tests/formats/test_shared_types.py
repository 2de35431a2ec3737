"""The library and the client have one set of types, so a lattice or a result of one serves the other."""

import pytest

import latticemt
import latticemt_client
from latticemt import LatticeBuilder, combine_outputs, read_lattices, write_lattices
from latticemt.lattice.writing import WRITTEN_FORMATS
from latticemt_client import Client
from support import EXAMPLES, T5
from support.servers import config, serving

SOURCE = "The file is missing."
BUILT = LatticeBuilder().choose(("Der", -0.25), ("Die", -1.5)).add("Datei fehlt .").build()


@pytest.fixture(scope="module")
def client():
    with serving(config(T5, dtype="float32")) as server, Client(server.address) as connected:
        yield connected


@pytest.fixture(params=["t5", "client"])
def translator(request):
    return request.getfixturevalue(request.param)


def scores(result):
    return {each.text: each.score for each in result.hypotheses}


def test_a_name_in_both_packages_is_one_object():
    shared = set(latticemt.__all__) & set(latticemt_client.__all__)
    assert shared >= {"Lattice", "LatticeBuilder", "Result", "Hypothesis", "Item", "Term", "LatticeMTError"}
    assert [name for name in shared if getattr(latticemt, name) is not getattr(latticemt_client, name)] == []


def test_built_lattices_are_translated(translator):
    result = translator.translate(SOURCE, BUILT, nbest=2)
    assert isinstance(result, latticemt.Result)
    assert [each.text for each in result.hypotheses] == ["Die Datei fehlt.", "Der Datei fehlt."]
    mixed = combine_outputs(["Die Akte fehlt.", "Der Datei fehlt."])
    assert set(scores(translator.translate(SOURCE, mixed, nbest=5))) == {
        "Die Akte fehlt.",
        "Der Datei fehlt.",
    }


def test_a_faulty_lattice_raises_one_error(translator):
    cyclic = latticemt.Lattice.from_arcs([(0, 1, "a", 0), (1, 0, "b", 0)], [1])
    with pytest.raises(latticemt.LatticeError, match="cycle") as raised:
        translator.translate(SOURCE, cyclic)
    assert isinstance(raised.value, latticemt_client.ClientError)


def test_a_moses_lattice_that_was_read_gives_what_its_file_does(translator, t5):
    files = EXAMPLES / "git.en", EXAMPLES / "git.graph"
    items = zip(files[0].read_text().splitlines(), read_lattices(files[1]), strict=True)
    results = list(translator.translate_many(items, nbest=3))
    assert [each.lattice_weight for each in results] == [8] * 4
    for result, expected in zip(results, t5.translate_files(*files, nbest=3), strict=True):
        assert result.text == expected.text
        assert scores(result) == pytest.approx(scores(expected), abs=1e-3)


def test_moses_escapes_of_a_lattice_that_was_read_are_undone_once(translator, tmp_path):
    (tmp_path / "list").write_text("0 ||| Tom &amp; Jerry &amp;amp; Co ||| LM0= -1 ||| -1\n")
    (lattice,) = read_lattices(tmp_path / "list")
    from_file = translator.translate("Tom and Jerry", (tmp_path / "list").read_bytes()).text
    assert translator.translate("Tom and Jerry", lattice).text == from_file == "Tom & Jerry &amp; Co"


@pytest.mark.parametrize("format", WRITTEN_FORMATS)
def test_built_and_read_lattices_are_written(format, no_model, tmp_path):
    lattices = [BUILT, next(read_lattices(EXAMPLES / "git.graph"))]
    write_lattices(lattices, tmp_path / "out", format)
    for new, old in zip(read_lattices(tmp_path / "out"), lattices, strict=True):
        found, expected = (scores(no_model.translate(SOURCE, each, nbest=2)) for each in (new, old))
        assert len(found) == 2 and found == pytest.approx(expected, abs=1e-4)
