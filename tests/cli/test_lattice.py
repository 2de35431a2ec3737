import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

from latticemt import Dialect
from latticemt.lattice.reading import read_acceptors
from latticemt.lattice.writing import WRITTEN_FORMATS
from support import EXAMPLES, T5, graphs
from support.samples import SAMPLES, SYMBOLS, WEIGHTS
from support.servers import LATTICEMT, output_of, program, serve

GRAPH = EXAMPLES / "git.graph"


def run(*arguments, status=0, **options):
    done = subprocess.run(
        [*LATTICEMT, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stderr
    return done


def test_best_prints_what_translate_does():
    flags = "--source", EXAMPLES / "git.en", "--target-lang", "de", "--nbest", 3
    expected = run(
        "translate", "--model", "none", "--lattices", GRAPH, "--output-format", "nbest", *flags
    ).stdout
    assert run("lattice", "best", GRAPH, *flags).stdout == expected and expected.count("\n") == 12


def test_best_keeps_a_line_for_an_empty_and_a_broken_lattice():
    done = run("lattice", "best", "-", input="\n((('a',-1,1),),)\n()\n\n((('b',\n((('c',0,1),),)\n", status=1)
    assert done.stdout == "\na\n\n\n\nc\n"
    assert re.fullmatch(r"latticemt: sentence 5: PLF, line 5, column 8: expected a number .*\n", done.stderr)


def test_info(tmp_path):
    (tmp_path / "de").write_text("Die Akte wurde nicht gefunden.\n")
    flags = "lattice", "info", "-", "--reference", tmp_path / "de"
    text = "Die (Datei|Akte) wurde (|nicht) (gefunden|gesehen) ."
    lattice, totals = map(json.loads, run(*flags, "--json", input=text).stdout.splitlines())
    assert 10 ** lattice["log10_paths"] == pytest.approx(8)
    assert totals["oracle_bleu"] == 100 > totals["best_path_bleu"]
    assert "oracle BLEU: 100" in run(*flags, input=text).stdout
    assert "has 1 lines for 2 lattices" in run(*flags, input=f"{text}\n{text}", status=2).stderr


@pytest.mark.parametrize("format", WRITTEN_FORMATS)
def test_convert_keeps_every_sentence_and_tells_of_a_new_weight(tmp_path, format):
    done = run("lattice", "convert", GRAPH, "--to", format, "--out", tmp_path / "out", "--shortest", 1000)
    assert ("--lattice-weight 8" in done.stderr) == (format not in ("moses", "hypergraph", "nbest"))
    for new, old in zip(read_acceptors(tmp_path / "out"), read_acceptors(GRAPH), strict=True):
        assert graphs.language(new) == pytest.approx(graphs.language(old), abs=1e-3)


def test_prepared_lattices_open_in_openfsts_own_programs(tmp_path):
    steps = "--prune", 0.5, "--remove-epsilons", "--determinize", "--minimize", "--sort"
    run("lattice", "convert", GRAPH, "--to", "fst", "--out", tmp_path / "fst", *steps)
    info = dict(re.findall(r"^(.*?)  +(\S+)$", output_of("fstinfo", tmp_path / "fst/0.fst"), re.MULTILINE))
    assert [
        info[name] for name in ("input deterministic", "top sorted", "input label sorted", "acceptor")
    ] == ["y"] * 4
    assert info["# of input epsilons"] == "0"
    run(
        "lattice",
        "convert",
        "fst/0.fst",
        "--to",
        "fst-text",
        "--out",
        "text",
        "--write-symbols",
        "words",
        cwd=tmp_path,
    )
    output_of("fstcompile", "--isymbols=words", "--osymbols=words", "text", "again", cwd=tmp_path)
    (again,) = read_acceptors(tmp_path / "again", Dialect(symbols=(tmp_path / "words").read_bytes()))
    assert graphs.language(again) == pytest.approx(
        graphs.language(next(read_acceptors(GRAPH)).pruned(0.5)), abs=1e-3
    )


def test_convert_never_damages_what_is_there(tmp_path):
    (tmp_path / "old").write_text("kept")
    broken = GRAPH.read_text() * 2
    assert (
        "never repeat"
        in run(
            "lattice", "convert", "-", "--to", "plf", "--out", tmp_path / "old", input=broken, status=2
        ).stderr
    )
    assert (
        "new or empty folder"
        in run("lattice", "convert", GRAPH, "--to", "fst", "--out", tmp_path, status=2).stderr
    )
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("old", "kept")]


def test_draw_marks_both_paths():
    flags = (
        "--source",
        EXAMPLES / "git.en",
        "--model",
        T5,
        "--source-lang",
        "en",
        "--target-lang",
        "de",
        "--workers",
        1,
    )
    dot = run("lattice", "draw", GRAPH, "--sentence", 4, "--to", "dot", "--arcs", 8, *flags).stdout
    colors = dict(re.findall(r'COLOR="black">([^<]*)<.*color="(#\w+)"', dot))
    assert colors["Führen Sie"] == colors["den Hook"] != colors["Führt"] == colors["der Hook"]
    assert "Haken" not in dot and "of 10 arcs are shown" in dot


def test_words_stay_text_in_a_picture():
    program("dot")
    words = ["<script>", "&amp;", '"];', "\\G\\N", "</FONT>"]
    lattice = json.dumps({"sources": [0] * 6, "targets": [1] * 6, "words": [*words, "a\0b"], "finals": [1]})
    svg = ElementTree.fromstring(run("lattice", "draw", "-", input=lattice).stdout)
    assert set(words) <= {each.text for each in svg.iter("{http://www.w3.org/2000/svg}text")}


def test_tables_reach_a_server(tmp_path):
    files = {
        "weights": WEIGHTS,
        "symbols": SYMBOLS,
        "all/1.hg": SAMPLES["forest"][0].encode(),
        "ids": SAMPLES["ids"][0].encode(),
    }
    (tmp_path / "all").mkdir()
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with serve(tmp_path, "--model", "none", "--workers", 1) as server:
        command = "translate", "--server", server.address, "--lattices"
        options = {"cwd": tmp_path, "input": "x\n"}
        assert run(*command, "all", "--weights", "weights", **options).stdout == "Hund und der Katz\n"
        assert run(*command, "ids", "--symbols", "symbols", **options).stdout == "das Haus\n"
        assert "--weights" in run(*command, "all", status=2, **options).stderr
