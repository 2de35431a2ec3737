"""Archives, their entries in the cache, and the cache of kernels."""

import errno
import importlib.util
import logging
import os
import tempfile
from typing import NamedTuple

import numba
import numpy as np
import pytest

from latticemt import machine
from latticemt.caches import entries, sources
from latticemt.caches.archives import read_archive, write_archive
from latticemt.caches.entries import cached, cached_value


class Pair(NamedTuple):
    first: object
    second: object


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LATTICEMT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    return tmp_path / "cache"


def test_an_archive_keeps_values_and_makes_only_the_classes_named():
    array = np.arange(6, dtype=np.int8).reshape(2, 3)
    plain = {("a", 1): frozenset({2}), "b": [None, 0.1, b"\0x", {3}, Pair("\udc80", True)]}
    with tempfile.TemporaryFile() as file:
        write_archive(file, (plain, array, array, np.zeros(0)))
        found, first, second, empty = read_archive(file, [Pair])
        with pytest.raises(ValueError, match="unknown kind"):
            read_archive(file, [])
    assert found == plain and (first == array).all() and empty.shape == (0,)
    assert first.ctypes.data == second.ctypes.data and not first.flags.writeable


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: data[4096:],
        lambda data: bytes(len(data)),
        lambda data: data[4096:8192] + data[:4096] + data[8192:],
        lambda data: data[:-24] + b"\xff" * 8 + data[-16:],
    ],
)
def test_a_damaged_entry_is_built_again(cache, damage):
    cached_value("kind", 1, lambda: np.arange(2000))
    (archive,) = cache.glob("kind/*/*")
    archive.write_bytes(damage(archive.read_bytes()))
    assert cached_value("kind", 1, lambda: "new") == cached_value("kind", 1, pytest.fail) == "new"


def test_old_entries_and_too_many_are_removed(cache, monkeypatch):
    monkeypatch.setattr(entries, "_KEPT_ENTRIES", 3)
    kept = cached_value("kind", "old", lambda: np.arange(3))
    os.utime(*cache.glob("kind/*"), (0, 0))
    (cache / "kind/a user's").mkdir()
    counts = [cached_value("kind", key, lambda: 1) and len(list(cache.glob("kind/*/*"))) for key in range(5)]
    assert counts == [1, 2, 3, 3, 3] and (cache / "kind/a user's").exists() and kept.sum() == 3


def test_with_no_home_to_write_in_the_temporary_folder_serves(cache):
    cache.touch()  # a file in the way stops even root
    assert cached_value("kind", 1, lambda: "made") == cached_value("kind", 1, pytest.fail) == "made"


def test_a_temporary_folder_that_others_can_write_in_is_not_used(cache, tmp_path):
    cache.touch()
    (shared := tmp_path / f"cache-of-latticemt-{os.getuid()}").mkdir()
    shared.chmod(0o777)
    assert cached_value("kind", 1, lambda: "made") == "made" and not list(shared.iterdir())


def test_with_every_disk_full_it_is_built_in_memory(cache):
    def write(file):
        if isinstance(file.name, str):
            raise OSError(errno.ENOSPC, "No space left on device")
        write_archive(file, "made")

    assert cached("kind", 1, write) == "made" and not list(cache.glob("kind/*/*"))


@pytest.fixture
def compiles(tmp_path, caplog, monkeypatch):
    """A call that imports and runs a kernel which adds `step`, and tells whether it had to be compiled."""
    caplog.set_level(logging.INFO, "latticemt.caches")
    monkeypatch.setattr("sys.dont_write_bytecode", True)

    def run(step):
        path = tmp_path / "adding.py"
        path.write_text(f"from latticemt.jit import exact\n@exact\ndef add(x): return x + {step}")
        for each in (sources._read, sources.code_digest):
            each.cache_clear()
        spec = importlib.util.spec_from_file_location("adding", path)
        spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
        assert module.add(1) == 1 + step
        return bool(module.add.stats.cache_misses)

    return run


def test_a_stale_or_damaged_kernel_is_compiled_again(compiles, tmp_path, caplog):
    assert [compiles(1), compiles(1), compiles(2)] == [True, False, True]
    (file,) = tmp_path.glob("__pycache__/*")
    file.write_bytes(file.read_bytes()[:-9] + bytes(9))
    assert [compiles(2), compiles(2)] == [True, False]
    assert "compiling the kernels of adding" in caplog.messages


def test_kernels_need_no_writable_package_or_home(compiles, cache, tmp_path):
    (tmp_path / "__pycache__").touch()
    cache.touch()
    assert [compiles(1), compiles(1)] == [True, False]


def test_a_kernels_digest_covers_its_callees(monkeypatch):
    from latticemt.models.cpu import layers

    read, real = [], sources._read
    monkeypatch.setattr(sources, "_read", lambda path: read.append(path) or real(path))
    sources.code_digest.__wrapped__(sources.Path(layers.__file__))
    assert {"products.py", "tiles.py", "simd.py"} <= set(map(os.path.basename, read))


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
    ],
)
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    assert machine.usable_cores() == cores
