"""Workers that die, hang or fail."""

import random
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import latticemt_client as lc
from latticemt_server.placement import Placement, place
from support.servers import answer, config, eventually, item, metric, troubled


def workers():
    return [
        each
        for each in psutil.Process().children()
        if each.status() != "zombie" and "troubled" in str(each.cmdline())
    ]


def test_each_item_is_answered_once_while_workers_are_killed():
    with troubled(workers=2) as server, lc.Client(server.address) as client, ThreadPoolExecutor(8) as threads:
        bulk = threads.submit(lambda: list(client.translate_many(item(number, 30) for number in range(1000))))
        singles = threads.map(lambda number: client.translate(*item(number, 30)).text, range(200))
        kills, rng = 0, random.Random(0)
        while kills < 4 and eventually(lambda: metric(server, "workers_ready") == 2):
            rng.choice(workers()).kill()
            kills += 1
            eventually(lambda: metric(server, "worker_restarts_total", reason="killed") == kills)  # noqa: B023
        assert list(singles) == [answer(number, 30) for number in range(200)]
        assert [each.text for each in bulk.result()] == [answer(number, 30) for number in range(1000)]
        assert metric(server, "sentences_total", model="none", origin="lattice") == 1200
    assert not workers()


@pytest.mark.parametrize(
    ("source", "reason", "restarts"), [("crash", "crashed", 2), ("hang", "hung", 2), ("exhaust", "killed", 5)]
)
def test_an_item_that_stops_workers_fails_alone(source, reason, restarts):
    items = [item(number, 20) for number in range(12)]
    items[5] = source, items[5][1]
    with troubled(hang_seconds=2) as server, lc.Client(server.address) as client:
        results = client.translate_batch(items)
        assert [each.text for each in results] == [
            answer(number, 20) if number != 5 else "" for number in range(12)
        ]
        assert isinstance(results[5].error, lc.ServerError)
        assert metric(server, "worker_restarts_total", reason=reason) == restarts
        assert metric(server, "queue_bytes") == 0


def test_a_large_lattice_that_is_never_read_stalls_no_other_and_then_fails():
    stuck = "hang", item(0)[1] + b"\n" * (2 << 20)
    with (
        troubled(hang_seconds=2) as server,
        lc.Client(server.address) as client,
        ThreadPoolExecutor() as threads,
    ):
        waiting = threads.submit(client.translate_batch, [stuck])
        eventually(lambda: metric(server, "running_items"))
        assert client.translate(*item(1)).text == answer(1)
        assert metric(server, "worker_restarts_total", reason="crashed") == 0
        assert isinstance(waiting.result()[0].error, lc.ServerError)


def test_a_bug_fails_one_item_and_shows_no_text(caplog):
    with troubled() as server, lc.Client(server.address) as client:
        failed, fine = client.translate_batch([("bug confidential", item(0)[1]), item(1)])
    assert (type(failed.error), fine.text) == (lc.ServerError, answer(1))
    (record,) = (each for each in caplog.records if each.msg == "item fault")
    assert "ValueError at" in record.fields["fault"]
    assert "confidential" not in f"{record.fields} {failed.error}"


@pytest.mark.parametrize(
    ("settings", "cores", "gpus", "expected"),
    [
        ({}, 2, 0, [("cpu", 1)] * 2),
        ({}, 8, 0, [("cpu", 2)] * 4),
        ({"threads": 2}, 2, 0, [("cpu", 2)]),
        ({}, 4, 2, [("cuda:0", 2), ("cuda:1", 2)]),
        ({"workers": 3}, 2, 2, [("cuda:0", 1), ("cuda:1", 1), ("cuda:0", 1)]),
        ({"device": "cuda:1"}, 2, 2, [("cuda:1", 2)]),
        ({"device": "cpu"}, 1, 2, [("cpu", 1)]),
    ],
)
def test_placement(settings, cores, gpus, expected):
    settled = config(**{"workers": None, "device": "auto"} | settings)
    gpus = [f"cuda:{index}" for index in range(gpus)]
    assert place(settled, cores, gpus) == [Placement(*each) for each in expected]
