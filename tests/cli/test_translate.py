import gzip
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from support import T5
from support.graphs import moses
from support.servers import LATTICEMT, free_port, serve

GRAPHS = [
    moses(["Ärger 🙂", ("Freude", -1)], number=0),
    b"2 hyp=0 stack=0\n2 hyp=1 back=oops\n",
    moses("» %s « &#124; &#124; &#124;", number=3),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("server"), "--model", "none", "--target-lang", "de") as server:
        yield server.address


@pytest.fixture
def files(tmp_path):
    (tmp_path / "en.gz").write_bytes(gzip.compress(b"anger\n\nbroken\nquoted\n"))
    (tmp_path / "graphs").write_bytes(b"".join(GRAPHS))
    return ["--source", tmp_path / "en.gz", "--lattices", tmp_path / "graphs"]


def translate(*flags, **options):
    options.setdefault("input", "")
    return subprocess.run([*LATTICEMT, "translate", *flags], capture_output=True, encoding="utf-8", **options)


@pytest.mark.parametrize("remote", [True, False])
def test_one_line_for_each_line_and_a_failure_stays_alone(server, files, remote):
    where = ["--server", server] if remote else ["--model", "none", "--target-lang", "de"]
    done = translate(*where, *files, env=os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stdout) == (1, "Ärger 🙂\n\n\n»%s« | | |\n")
    assert done.stderr.startswith(
        "latticemt: line 3: search graph, line 5: the field back= has no valid number"
    )
    assert done.stderr.count("\n") == 1


def test_jsonl(server, files):
    done = translate("--server", server, *files, "--output-format", "jsonl", "--nbest", "5")
    first, empty, failed, _ = map(json.loads, done.stdout.splitlines())
    assert first["hypotheses"] == [
        {"text": "Ärger 🙂", "score": 0, "lattice_score": 0},
        {"text": "Freude", "score": -1, "lattice_score": -1},
    ]
    assert (first["size_before"], first["origin"]) == ({"states": 2, "arcs": 2}, "ORIGIN_LATTICE")
    assert first["stacks"][0] == {"offered": 2, "kept": 2, "pruned": 0, "best_score": 0}
    assert (empty["hypotheses"], failed["error"]["kind"]) == ([{"text": ""}], "ERROR_KIND_LATTICE")


def test_nbest(server, files):
    done = translate("--server", server, *files, "--output-format", "nbest", "--nbest", "5")
    rows = [[field.strip() for field in line.split("|||")] for line in done.stdout.splitlines()]
    assert [row[0] for row in rows] == list("00123")
    assert rows[1] == ["0", "Freude", "Lattice0= -1", "-1"]


def test_results_before_a_mismatch_are_printed(server, files):
    done = translate("--server", server, *files[2:], input="anger\n")
    assert (done.returncode, done.stdout) == (2, "Ärger 🙂\n")
    assert "more lattices than the 1 lines of standard input" in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--server {server} --source absent", "cannot read absent: No such file"),
        ("--server {server} --lattices {source}", "lattices: the format is not recognised"),
        ("--server {server} --model other", "the server has no model 'other'"),
        ("--server {server} --dtype int8", "--dtype is the server's to choose"),
        ("--server {server} --beam -1", "beam is -1"),
        ("--server 127.0.0.1:{closed}", "cannot reach a latticemt server at 127.0.0.1:"),
        ("--model none", "give --lattices"),
        ("", "name a model with --model"),
        (
            f"--model {T5} --workers 1 --source-lang en",
            "needs a target language; set --target-lang to one of: de, fr, ro",
        ),
    ],
)
def test_wrong_usage_gets_one_line(server, tmp_path, flags, message):
    (tmp_path / "lattices").write_text("Just a sentence.\n")
    done = translate(
        *flags.format(server=server, closed=free_port(), source=tmp_path / "lattices").split(), input="a\n"
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_terminal_gets_a_progress_bar_and_the_results_stay_clean(server, files):
    terminal, ours = pty.openpty()
    command = [*LATTICEMT, "translate", "--server", server, *files]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=ours, env=os.environ | {"TERM": "xterm"})
    os.close(ours)
    shown = b""
    with suppress(OSError), open(terminal, "rb", buffering=0) as file:
        while part := file.read(4096):
            shown += part
    assert b"4/4" in shown
    assert done.stdout.decode() == "Ärger 🙂\n\n\n»%s« | | |\n"


def test_a_reader_that_leaves_ends_it_quietly(server, tmp_path):
    (tmp_path / "en").write_text("\n" * 200_000)
    command = [*LATTICEMT, "translate", "--server", server, "--source", tmp_path / "en"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_calling_a_server_loads_no_model_stack(server, files):
    command = [sys.executable, "-X", "importtime", *LATTICEMT[1:], "translate", "--server", server, *files]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "grpc" in imported
    assert not imported & {"torch", "numba", "numpy", "transformers"}


def test_info(server):
    done = subprocess.run([*LATTICEMT, "info", "--server", server], capture_output=True, check=True)
    assert json.loads(done.stdout)["limits"]["arcs"] == 5_000_000
