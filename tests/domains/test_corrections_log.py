"""The log of corrections keeps what it has acknowledged, and refuses bad pairs alone."""

import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticemt import Correction, DomainError, train
from latticemt.domains.corrections.learner import Learner
from latticemt.domains.corrections.log import LOG, CorrectionLog
from latticemt.domains.corrections.records import Record, parsed


@pytest.fixture
def empty(tmp_path):
    train(tmp_path / "empty", "en", "de")
    return tmp_path / "empty"


def sources(folder, complain=pytest.fail):
    return [each.source for each in CorrectionLog(folder, complain).position().records()]


@given(st.text(min_size=1), st.text(), st.text(), st.none() | st.integers(0, 5), st.data())
def test_a_record_is_one_line_and_shows_any_damage(source, target, context, form, data):
    line = (record := Record(1, source, target, context, form)).line()
    assert line.count(b"\n") == 1
    assert parsed(line[:-1]) == record
    place = data.draw(st.integers(0, len(line) - 2))
    assert parsed(line[:place]) is None
    assert (
        parsed(line[:place] + bytes([line[place] ^ data.draw(st.integers(1, 255))]) + line[place + 1 : -1])
        is None
    )


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        (("Open %s", "%d öffnen"), "placeholders or tags differ"),
        (("Open <b>it</b>", "Öffnen"), "placeholders or tags differ"),
        (("Open", " "), "translation is empty"),
        (("", "Öffnen"), "source is empty"),
        (("Die Datei wurde gelöscht.", "The file was deleted."), "swapped"),
        (("a" * 100_001, "b"), "limit"),
        (("Open\ud800", "Öffnen"), "Unicode"),
        (Correction("Open", "Öffnen", form=-1), "plural form"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_pair_is_refused_alone(empty, pair, cause):
    done = Learner(empty).learn([("Save", "Speichern"), pair, ("%d file", "eine Datei", "", "", 0)])
    assert (done.learnt, [each.position for each in done.refused]) == (2, [1])
    assert cause in done.refused[0].cause
    assert sources(empty) == ["Save", "%d file"]


def test_a_torn_last_record_is_dropped_and_reported(empty):
    Learner(empty).learn([("one", "eins"), ("two", "zwei")])
    (empty / LOG).write_bytes((empty / LOG).read_bytes()[:-9])
    told = []
    assert sources(empty, told.append) == ["one"]
    assert len(told) == 1 and "torn" in told[0]
    Learner(empty, told.append).learn([("three", "drei")])
    assert sources(empty) == ["one", "three"]


def test_a_damaged_record_takes_no_other_with_it(empty):
    Learner(empty).learn([("one", "eins"), ("two", "zwei"), ("three", "drei")])
    (empty / LOG).write_bytes((empty / LOG).read_bytes().replace(b"zwei", b"zwo!"))
    told = []
    assert sources(empty, told.append) == ["one", "three"]
    assert "damaged" in told[0]


def test_a_full_disk_loses_nothing(empty):
    learner = Learner(empty, pytest.fail)
    learner.learn([("one", "eins")])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((empty / LOG).stat().st_size + 80, limits[1]))
    try:
        with pytest.raises(DomainError, match="free some space"):
            learner.learn([("two", "zwei"), ("three", "drei")])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    learner.learn([("four", "vier")])
    assert sources(empty) == ["one", "four"]


def test_a_read_only_folder_gets_a_clear_error(empty):
    script = (
        "import os, sys; from latticemt.domains.corrections.learner import Learner\n"
        "learner = Learner(sys.argv[1]); os.getuid() or os.setuid(65534); learner.learn([('one', 'eins')])"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = empty.copy(Path(name, "domain"))
        Path(name).chmod(0o755)
        folder.chmod(0o555)
        done = subprocess.run(
            [sys.executable, "-c", script, folder], capture_output=True, text=True, check=False
        )
        folder.chmod(0o755)
    assert "it is read-only; make it writable" in done.stderr


def test_a_call_that_is_made_again_does_not_undo_a_newer_one(empty):
    for target, key in (("eins", "a"), ("Eins", "b"), ("eins", "a")):
        assert Learner(empty).learn([("one", target)], key).learnt == 1
    assert [each.target for each in CorrectionLog(empty, pytest.fail).position().records()] == [
        "eins",
        "Eins",
    ]


def test_writers_do_not_mix(empty):
    def write(name):
        learner = Learner(empty, pytest.fail)
        for number in range(30):
            learner.learn([(f"{name} {number}", f"{name} {number}")] * 2)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, "abcd"))
    records = list(CorrectionLog(empty, pytest.fail).position().records())
    assert [each.number for each in records] == list(range(1, 241))
    assert len({each.source for each in records}) == 120


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_every_acknowledged_pair_survives_a_kill(empty):
    Learner(empty).warm()
    chance, acknowledged = random.Random(0), set()
    for run in range(100):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                learner = Learner(empty, lambda _: None)
                for number in range(10**6):
                    learner.learn([(f"{run} {number}", "x" * chance.randrange(1, 9000))])
                    os.write(writing, f"{run} {number}\n".encode())
            finally:
                os._exit(1)
        os.close(writing)
        with open(reading) as answers:
            acknowledged.add(answers.readline().strip())
            time.sleep(chance.random() / 300)
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            acknowledged.update(answers.read().splitlines())
    assert len(acknowledged) >= 100
    assert acknowledged <= set(sources(empty, lambda _: None))
