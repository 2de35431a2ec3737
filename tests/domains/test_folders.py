"""A domain on disk, in a server and on the command line."""

import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from latticemt import DomainError, FileError, Translator, train
from latticemt.domains.domain import Domain
from latticemt.saving import replacing
from latticemt.smt.reordering import reordering_costs
from latticemt_client import Client, InvalidRequestError, UnknownModelError
from support import memory
from support.servers import LATTICEMT, eventually, serve

STORED = Path(__file__).with_name("format-2")
SOURCE, TARGET = memory.HELD_OUT[0]


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def retrain(folder, word):
    pairs = [(source, target.replace("Branch", word)) for source, target in memory.PAIRS[:80]]
    return train(folder, "en", "de", parallel=[memory.write(folder.parent, pairs)], force=True).version


def run(*arguments, **options):
    return subprocess.run(
        [*LATTICEMT, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )


def test_a_stored_domain_opens():
    """It was trained on examples/git.po. Users have such folders, so this one is never written again."""
    translator = Translator("none", domain=STORED)
    results = translator.translate_many(["The index is empty.", "The working tree has local changes."])
    assert [(each.text, each.origin) for each in results] == [
        ("Der Index ist leer.", "memory"),
        ("Das Arbeitsverzeichnis hat lokale Änderungen.", "lattice"),
    ]


def test_a_stored_model_of_order_means_what_it_meant():
    """Its weights are found by hashes of cues, so the cues are part of the format."""
    system = Domain.load(STORED).system
    found = reordering_costs(system.order, system.sentence("Cannot push the tag").ids)
    assert (found - found.T)[np.triu_indices(4, 1)] == pytest.approx(
        [-4.58, -5.53, -2.99, 1.98, 1.18, -2.22], abs=0.01
    )


def test_the_same_files_and_seed_give_the_same_domain(tmp_path):
    files = memory.write(tmp_path)
    done = [train(tmp_path / name, "en", "de", parallel=[files], tune=files) for name in "ab"]
    assert done[0].tuned_on == len(memory.PAIRS) and contents(tmp_path / "a") == contents(tmp_path / "b")


def test_pairs_that_are_held_out_for_tuning_are_learnt_all_the_same(tmp_path):
    pairs = [
        (f"{source} w{'abc'[n]}", f"{target} v{'abc'[n]}")
        for source, target in memory.PAIRS
        for n in range(3)
    ]
    done = train(tmp_path / "domain", "en", "de", parallel=[memory.write(tmp_path, pairs)])
    assert (
        done.tuned_on >= 100 and len(Domain.load(tmp_path / "domain").system.index.starts) == len(pairs) + 1
    )


def test_only_a_domain_is_replaced_and_a_failure_leaves_it_whole(domain, tmp_path, monkeypatch):
    files, folder = memory.write(tmp_path), shutil.copytree(domain, tmp_path / "domain")
    for other in (tmp_path, files[0]):
        with pytest.raises(DomainError, match="is no domain, so it is left alone"):
            train(other, "en", "de", parallel=[files])
    with pytest.raises(FileError):
        train(folder, "en", "de", parallel=[files[::-1]])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("os.fsync", lambda _: signal.default_int_handler(signal.SIGINT, None))
        retrain(folder, "Zweig")
    assert contents(folder) == contents(domain)

    old = Translator("none", domain=folder)
    (folder / "notes.txt").write_text("mine")
    retrain(folder, "Zweig")
    assert len(contents(folder)) == 3 and old.translate(SOURCE).text == TARGET
    assert "Zweig" in Translator("none", domain=folder).translate(SOURCE).text


@pytest.mark.parametrize(
    ("pattern", "change", "message"),
    [
        (
            "*.json",
            lambda data: data.replace(b'"format": 2', b'"format": 3'),
            "has format 3, .* upgrade latticemt",
        ),
        ("*.json", lambda data: data.replace(b'"format": 2', b'"format": 1'), "format 1, .* train it again"),
        ("*.json", lambda data: data[:-9], "damaged: domain.json cannot be read"),
        ("*.json", lambda data: data.replace(b'"<i4"', b'"<i8"'), "damaged: domain.json has been changed"),
        ("*.arrays", lambda data: data[:-1], "damaged: .* is not as it was written"),
        ("*.arrays", lambda data: b"\1" + data[1:], "damaged: .* is not as it was written"),
        ("*.arrays", None, "damaged: .* cannot be read"),
        ("*", None, "is no domain"),
    ],
)
def test_a_damaged_domain(domain, tmp_path, pattern, change, message):
    for path in shutil.copytree(domain, tmp_path / "domain").glob(pattern):
        path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(DomainError, match=message):
        Domain.load(tmp_path / "domain")


def test_training_again_keeps_the_glossary_and_the_permissions(tmp_path):
    files, folder = memory.write(tmp_path), tmp_path / "domain"
    (tmp_path / "terms.csv").write_text("en,de\nbranch,Zweig\n")
    train(folder, "en", "de", parallel=[files], glossary=tmp_path / "terms.csv")
    for path in folder.iterdir():
        path.chmod(0o600)
    train(folder, "en", "de", parallel=[memory.write(tmp_path, memory.PAIRS[1:])])
    assert [path.stat().st_mode & 0o777 for path in folder.iterdir()] == [0o600] * 2
    assert "Zweig" in Translator("none", domain=folder).translate(SOURCE).text
    train(folder, "en", "de", parallel=[files], keep_glossary=False)
    assert Translator("none", domain=folder).translate(SOURCE).text == TARGET


def test_a_few_pairs_replace_a_large_domain_only_by_force(domain, tmp_path):
    few, folder = memory.write(tmp_path, memory.PAIRS[:3]), shutil.copytree(domain, tmp_path / "domain")
    with pytest.raises(DomainError, match=rf"has {len(memory.PAIRS)} pairs, .* one of 3; .* --force"):
        train(folder, "en", "de", parallel=[few])
    assert contents(folder) == contents(domain)
    assert train(folder, "en", "de", parallel=[few], force=True).pairs == 3


@pytest.mark.parametrize("is_new", [True, False])
def test_the_next_run_clears_what_a_killed_one_left_and_not_what_a_live_one_holds(domain, tmp_path, is_new):
    folder = tmp_path / "domain" if is_new else shutil.copytree(domain, tmp_path / "domain")
    place = tmp_path if is_new else folder
    killed = (
        "import os, pathlib, sys; from latticemt.saving import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as path: path.write_text('half'); os.kill(os.getpid(), 9)"
    )
    with replacing(place / "live.txt") as live:
        live.write_text("whole")
        subprocess.run([sys.executable, "-c", killed, place / "killed.txt"])
        assert len(list(place.glob(".latticemt-*"))) == 2
        retrain(folder, "Zweig")
        assert list(place.glob(".latticemt-*")) == [live.parent]
    assert (place / "live.txt").read_text() == "whole"


def test_a_server_takes_up_a_new_version_and_keeps_it_if_the_next_is_damaged(domain, tmp_path):
    folder = tmp_path / "live"
    versions = {retrain(folder, "Zweig"): TARGET.replace("Branch", "Zweig")}
    flags = "--model", "none", "--workers", 1, "--domain", f"git={domain}", "--domain", folder
    with serve(tmp_path, *flags) as server, Client(server.address) as client, ThreadPoolExecutor() as threads:
        assert client.translate(SOURCE, domain="git").text == TARGET
        assert client.translate(memory.PAIRS[0][0], domain="git").origin == "memory"
        with pytest.raises(UnknownModelError, match=r"no domain .*; use one of: git, live"):
            client.translate(SOURCE, domain=str(domain))
        with pytest.raises(InvalidRequestError, match="translates en to de"):
            client.translate(SOURCE, domain="git", target_lang="fr")

        items = iter(lambda: None if server.events("domain refused") else SOURCE, None)
        stream = threads.submit(
            lambda: {(each.domain_version, each.text) for each in client.translate_many(items, domain="live")}
        )
        eventually(lambda: server.metric("sentences_total") > 2)
        versions[new := retrain(folder, "Ast")] = TARGET.replace("Branch", "Ast")
        server.process.send_signal(signal.SIGHUP)
        eventually(lambda: client.info().domains[1].version == new)
        next(folder.glob("*.arrays")).write_bytes(b"")
        server.process.send_signal(signal.SIGHUP)
        assert stream.result() == set(versions.items())

        server.workers()[0].kill()
        assert client.translate(SOURCE, domain="live").text == versions[new]
        assert server.metric("domain_reloads_total") == 4


def test_the_commands(tmp_path):
    (tmp_path / "memory.tsv").write_text(
        "".join(f"{source}\t{target}\n" for source, target in [*memory.PAIRS, ("x", "")])
    )
    (tmp_path / "en").write_text(f"{SOURCE}\n\n")
    (tmp_path / "de").write_text(f"{TARGET}\n\n")
    done = run(
        "train",
        "--source-lang",
        "en",
        "--target-lang",
        "de",
        "--corpus",
        "memory.tsv",
        "--out",
        "git",
        cwd=tmp_path,
    )
    assert done.stdout.startswith(f"took {len(memory.PAIRS)} pairs, and skipped 1\n  1 untranslated\n")

    def printed(*arguments):
        done = run(*arguments, "--domain", "git", "--source", "en", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert printed("translate", "--model", "none") == printed("lattice", "best") == f"{TARGET}\n\n"
    assert (
        run("lattice", "best", "-", input=printed("lattice", "convert", "--to", "json")).stdout
        == f"{TARGET}\n\n"
    )
    assert (
        json.loads(printed("lattice", "info", "--reference", "de", "--json").splitlines()[-1])["oracle_bleu"]
        == 100
    )
    assert TARGET in printed("lattice", "draw", "--to", "dot")
    done = run("translate", "--model", "none", "--domain", tmp_path, input="x\n")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "is no domain" in done.stderr
