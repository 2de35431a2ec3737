"""The cache of packed models."""

import json
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from latticemt import Translator
from support.servers import LATTICEMT, serve
from support.tiny import FAMILIES, make

SOURCE, TEXT = "The file was not found. 🙂 </s>", "Die Datei wurde nicht gefunden."
SCORING = f"""
import sys
from latticemt import Translator
for folder in sys.argv[1:]:
    print(Translator(folder, "en", "de", device="cpu").score({SOURCE!r}, [{TEXT!r}])[0].model_score)
assert not {{"torch", "transformers"}} & sys.modules.keys()
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LATTICEMT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("LATTICEMT_QUIET")
    return tmp_path / "cache"


@pytest.fixture
def packings(caplog):
    caplog.set_level(logging.INFO, "latticemt.caches")
    return lambda: sum(each.startswith("packing the model") for each in caplog.messages)


def score(folder, dtype="auto"):
    return Translator(folder, "en", "de", dtype=dtype, device="cpu").score(SOURCE, [TEXT])[0].model_score


def scoring(*folders):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", SCORING, *folders], text=True, **pipes)


def test_every_family_loads_without_torch(tiny_folder):
    folders = [tiny_folder(family) for family in FAMILIES]
    expected = "".join(f"{score(folder)}\n" for folder in folders)
    assert scoring(*folders).communicate() == (expected, "")


def test_two_processes_pack_at_once_quietly_and_keep_no_torch(tiny_folder, cache, packings):
    children = [scoring(tiny_folder("marian")) for _ in range(2)]
    outputs = [child.communicate() for child in children]
    assert outputs == [(f"{score(tiny_folder('marian'))}\n", "")] * 2
    assert len(list(cache.glob("models/*/*"))) == 1 and not packings()


def test_a_changed_folder_replaces_its_entry_and_each_dtype_has_one(tmp_path, cache, packings):
    (folder := tmp_path / "model").mkdir()
    first = score(make("t5", folder))
    (folder / "notes.log").write_text("no file of the model")
    assert (score(folder), packings()) == (first, 1)
    assert score(make("t5", folder, seed=1)) != first
    assert len(list(cache.glob("models/*/*"))) == 1
    score(folder, "bfloat16")
    assert (len(list(cache.glob("models/*/*"))), packings()) == (2, 3)


def test_a_new_revision_on_the_hub_replaces_its_entry(tmp_path, cache, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    (refs := tmp_path / "models--org--name/refs").mkdir(parents=True)
    for seed in (0, 1):
        (snapshot := refs.parent / "snapshots" / (str(seed) * 40)).mkdir(parents=True)
        (refs / "main").write_text(snapshot.name)
        expected = score(make("t5", snapshot, seed))
        assert score("org/name") == expected
    assert len(list(cache.glob("models/*/*"))) == 3


def test_a_damaged_entry_is_packed_again(tiny_folder, cache, packings):
    expected = score(tiny_folder("t5"))
    (archive,) = cache.glob("models/*/*")
    data = bytearray(archive.read_bytes())
    data[len(data) // 2] ^= 1
    archive.write_bytes(data)
    assert (score(tiny_folder("t5")), packings()) == (expected, 2)


def test_the_weights_are_mapped_read_only(tiny_folder, cache):
    translator = Translator(tiny_folder("t5"), "en", "de", device="cpu")
    modes = [
        line.split()[1] for line in Path("/proc/self/maps").read_text().splitlines() if str(cache) in line
    ]
    assert translator and modes == ["r--s"]


def test_the_command_says_what_it_packs_once(tiny_folder, cache):
    command = [*LATTICEMT, "translate", "--model", tiny_folder("marian"), "--device", "cpu", "--workers", "2"]
    first, second = (subprocess.run(command, input="\n", capture_output=True, text=True) for _ in range(2))
    assert first.stderr.count(f"latticemt: packing the model {tiny_folder('marian')} in ") == 1
    assert (second.returncode, second.stderr) == (0, "")


def test_a_server_logs_it_as_json(tiny_folder, cache, tmp_path):
    with serve(tmp_path, "--model", tiny_folder("marian"), "--device", "cpu", "--workers", 1) as server:
        assert any(each["work"].startswith("packing the model") for each in server.events("preparing"))
        assert all(map(json.loads, server.log.read_text().splitlines()))
        assert "libtorch" not in Path(f"/proc/{server.workers()[0].pid}/maps").read_text()


def test_the_packing_process_gives_its_error(tiny_folder, tmp_path):
    folder = shutil.copytree(tiny_folder("t5"), tmp_path / "model")
    os.truncate(folder / "config.json", 5)
    assert "ModelError: cannot load the model" in scoring(folder).communicate()[1].splitlines()[-1]
