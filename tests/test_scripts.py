"""The set-up scripts, on a machine that lacks what they need."""

import shutil
import subprocess

import pytest

from support import ROOT


@pytest.mark.parametrize("has_uv", [False, True])
def test_with_no_usable_python_one_line_says_what_to_install(tmp_path, has_uv):
    for name in ("bash", "mktemp", "rm"):
        (tmp_path / name).symlink_to(shutil.which(name))
    if has_uv:  # one that finds no Python, and can download none
        (tmp_path / "uv").symlink_to(shutil.which("false"))
    command = [ROOT / "scripts/install", tmp_path / "venv", "cpu", "."]
    done = subprocess.run(command, env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "install Python 3.14" in done.stderr if has_uv else "install uv" in done.stderr
