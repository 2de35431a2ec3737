import os
import subprocess
import tempfile
from functools import cache
from inspect import unwrap
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from latticemt import Translator
from latticemt.saving import locked
from support import DATA, SMOL, T5

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whichever of our modules a lane has imported, which undoes the seed.
providers._get_local_constants = providers.Constants


QUICK = (
    "constraints/",
    "domains/test_corrections",
    "domains/test_learning",
    "domains/test_mem",
    "domains/test_phrases",
    "formats/test_w",
    "http_front/test_markup",
    "lattice/",
    "localisation/",
    "pipeline/",
    "search/",
    "text/",
    "twostep/test_labelled",
)
SLOW_FIXTURES = {"data", "french", "smol", "t5", "t5_int8", "t5_reference", "tiny_folder"}
SLOW_TOOLS = {"aapt", "gnustep", "java", "lrelease", "read_by_ruby", "resgen", "train"}
"""The functions that start a platform's own program, or train. A test that names one is not quick."""
SLOW_WORDS = "command", "linear", "any_length", "a_kill", "never_makes", "no_history"
"""In a test's name, they show that it starts processes, has large inputs or fuzzes at length."""


def pytest_configure(config):
    """The lanes and their processes share a cache that is not the user's, and fill it quietly."""
    if not hasattr(config, "workerinput"):
        config.add_cleanup((folder := tempfile.TemporaryDirectory(prefix="test-cache-")).cleanup)
        os.environ.update(LATTICEMT_CACHE_DIR=folder.name, LATTICEMT_QUIET="1")


def pytest_itemcollected(item):
    name = item.nodeid.removeprefix("tests/")
    is_slow = SLOW_FIXTURES & {*item.fixturenames} or SLOW_TOOLS & {*unwrap(item.function).__code__.co_names}
    if name.startswith(QUICK) and not any(each in name for each in SLOW_WORDS) and not is_slow:
        item.add_marker("quick")


def pytest_make_parametrize_id(val, argname):
    """Every lane must collect the same names, and a file's bytes can hold the time, as gzip's do."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the evaluation data is not distributed; LATTICEMT_DATA names its folder")
    return DATA


@pytest.fixture(scope="session")
def software_folder(data):
    """The domain of `software/train`, which the lanes share. No test may change it."""
    from latticemt import train

    shared = Path(os.environ["LATTICEMT_CACHE_DIR"])
    files = data / "software/train.en", data / "software/train.de"
    with locked(shared):
        if not (shared / "software").exists():
            train(shared / "software", "en", "de", parallel=[files])
    return shared / "software"


@pytest.fixture(scope="session")
def t5():
    return Translator(T5, "en", "de", dtype="float32", device="cpu")


@pytest.fixture(scope="session")
def t5_int8():
    return Translator(T5, "en", "de", dtype="int8", device="cpu")


@pytest.fixture(scope="session")
def smol():
    return Translator(SMOL, "en", "de", dtype="int8", device="cpu")


@pytest.fixture(scope="session")
def t5_reference():
    from support.reference import Reference

    return Reference(T5)


@pytest.fixture(scope="session")
def no_model():
    return Translator("none", "en", "de")


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """The folder of a family's small random model."""
    from support import tiny, tiny_decoders

    def folder(family):
        make = tiny.make if family in tiny.FAMILIES else tiny_decoders.make
        return make(family, tmp_path_factory.mktemp(family))

    return cache(folder)


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    return Translator(tiny_folder("t5"), "en", "de", dtype="float32", device="cpu", threads=1)


@pytest.fixture(scope="session")
def domain(tmp_path_factory):
    """The folder of a domain, trained on `support.memory`."""
    from latticemt import train
    from support import memory

    folder = tmp_path_factory.mktemp("git")
    train(folder / "domain", "en", "de", parallel=[memory.write(folder)])
    return folder / "domain"


@pytest.fixture(scope="session")
def pem(tmp_path_factory):
    """An authority, a server and a client that it signed, and a stranger."""
    folder = tmp_path_factory.mktemp("pem")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    signed = "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    authority = "-addext keyUsage=critical,keyCertSign"
    for name, more in (("ca", authority), ("server", signed), ("client", signed), ("stranger", "")):
        command = f"{request} -subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return lambda name: str(folder / name)
