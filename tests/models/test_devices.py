"""GPUs that torch counts and cannot use. They are simulated, here and in the processes of a server."""

import json
import logging
import os
import subprocess
import sys
import warnings

import pytest
import torch

from latticemt import SettingsError, Translator
from latticemt_server import placement
from support.servers import config

TOO_OLD = "CUDA error: no kernel image is available for execution on the device"


def break_gpus(monkeypatch, count, broken):
    def ones(*shape, device=None, real=torch.ones, **options):
        if device in broken:
            warnings.warn("A GPU is not compatible\nwith this installation", stacklevel=1)
            raise RuntimeError(f"{TOO_OLD}\nFor debugging, consider this")
        return real(*shape, **options)

    monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
    monkeypatch.setattr(torch, "ones", ones)


def test_auto_takes_the_cpu_and_says_why_in_one_line(tiny_folder, monkeypatch, caplog, recwarn):
    folder = tiny_folder("t5")
    break_gpus(monkeypatch, 2, ["cuda:0", "cuda:1"])
    assert Translator(folder, "en", "de").model.description.device == "cpu"
    (record,) = (each for each in caplog.records if each.name.startswith("latticemt"))
    assert record.levelno == logging.WARNING and TOO_OLD in record.message and "\n" not in record.message
    assert not any("compatible" in str(each.message) for each in recwarn)


@pytest.mark.parametrize("device", ["cuda", "cuda:0"])
def test_a_named_gpu_is_an_error(tiny_folder, monkeypatch, device):
    break_gpus(monkeypatch, 1, ["cuda:0"])
    with pytest.raises(SettingsError, match=f"cuda:0 cannot be used .{TOO_OLD}.*--device cpu"):
        Translator(tiny_folder("t5"), "en", "de", device=device)


def test_a_gpu_that_works_is_taken_after_one_that_does_not(monkeypatch):
    from latticemt.models.devices import choose_device

    break_gpus(monkeypatch, 2, ["cuda:0"])
    assert choose_device("auto") == choose_device("cuda") == "cuda:1"


@pytest.mark.parametrize("command", ["translate", "serve"])
def test_the_command_and_the_server_say_why(tmp_path, command):
    (tmp_path / "torch.py").write_text(
        "import types\ncuda = types.SimpleNamespace(device_count=lambda: 1)\n"
        f"def ones(*shape, device): raise RuntimeError({TOO_OLD!r})"
    )
    (tmp_path / "source").write_text("house\n")
    (tmp_path / "lattices").mkdir()
    (tmp_path / "lattices/0.txt").write_text("0 1 Haus\n1\n")
    script = (
        "import ctypes; from latticemt_cli.main import main; real = ctypes.CDLL\n"
        "ctypes.CDLL = lambda name, *a, **k: real(None if name == 'libcuda.so.1' else name, *a, **k)\n"
        "main()"
    )
    options = ["--port", "0"] if command == "serve" else ["--source", "source", "--lattices", "lattices"]
    with subprocess.Popen(
        [sys.executable, "-P", "-c", script, command, "--model", "none", "--workers", "1", *options],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *filter(None, sys.path)])},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as child:
        try:
            line = child.stderr.readline()
            if command == "serve":
                assert TOO_OLD in json.loads(line)["reason"]
                assert (
                    next(each for each in map(json.loads, child.stderr) if "device" in each)["device"]
                    == "cpu"
                )
            else:
                assert line.startswith("latticemt: running on the CPU") and TOO_OLD in line
                assert (child.stdout.read(), child.wait()) == ("Haus\n", 0)
        finally:
            child.terminate()


@pytest.mark.parametrize(
    ("settings", "cores", "gibibytes", "expected"),
    [
        ({}, 16, [79], ["cuda:0"] * 12),
        ({}, 128, [139], ["cuda:0"] * 12),
        ({}, 4, [79], ["cuda:0"] * 2),
        ({}, 16, [23], ["cuda:0"] * 5),
        ({}, 1, [4], ["cuda:0"]),
        ({}, 8, [79, 79], ["cuda:0", "cuda:1"] * 2),
        ({}, 16, [79, 7], ["cuda:0", "cuda:1"]),
        ({"device": "cuda:1"}, 6, [4, 79], ["cuda:1"] * 4),
        ({"device": "cuda:2"}, 6, [79], ["cuda:2"]),
        ({"workers": 3}, 2, [4], ["cuda:0"] * 3),
    ],
)
def test_a_gpus_workers_follow_the_cores_and_its_free_memory(
    monkeypatch, settings, cores, gibibytes, expected
):
    gpus = {f"cuda:{index}": placement._Gpu("", size << 30) for index, size in enumerate(gibibytes)}
    monkeypatch.setattr(placement, "_gpus", lambda: gpus)
    monkeypatch.setattr(placement, "usable_cores", lambda: cores)
    places = placement.place_here(config(**{"workers": None, "device": "auto"} | settings))
    assert [each.device for each in places] == expected
