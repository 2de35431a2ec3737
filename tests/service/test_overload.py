"""The bounded queue, and fairness between calls."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import latticemt_client as lc
from latticemt_client.requests import translate_request
from latticemt_client.v1.translator_pb2_grpc import TranslatorStub
from latticemt_client.wire import RETRY_HINT
from support.servers import answer, eventually, item, metric, troubled

ENDLESS = "endless", item(0)[1]


@pytest.fixture(scope="module")
def server():
    with troubled(max_queue_items=20, max_queue_bytes=30 << 20, max_streams=3) as server:
        yield server


@pytest.fixture
def client(server):
    with lc.Client(server.address) as client:
        yield client
    eventually(lambda: not metric(server, "queue_bytes") and not metric(server, "streams"))


def occupy(client, server, items):
    call = TranslatorStub(client.channel).Translate.future(translate_request(items, {}))
    eventually(lambda: metric(server, "queue_bytes"))
    return call


@pytest.mark.parametrize(("count", "padding"), [(30, 0), (1, 28 << 20)], ids=["items", "bytes"])
def test_a_full_queue_refuses_with_a_hint_that_the_client_follows(server, client, count, padding):
    blocker = occupy(client, server, [(ENDLESS[0], ENDLESS[1] + b"\n" * padding)] * count)
    with pytest.raises(grpc.RpcError) as caught:
        TranslatorStub(client.channel).Translate(translate_request([item(1, 50_000)], {}))
    assert caught.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert dict(caught.value.trailing_metadata())[RETRY_HINT] == "250"

    def refusals():
        return metric(server, "requests_total", method="Translate", code="RESOURCE_EXHAUSTED")

    padded = "x", item(1)[1] + b"\n" * (5 << 20)
    before = refusals()
    with lc.Client(server.address, retry_seconds=1) as impatient, pytest.raises(lc.OverloadedError):
        impatient.translate(*padded)
    assert 2 <= refusals() - before <= 5
    with ThreadPoolExecutor() as threads:
        before = refusals()
        patient = threads.submit(client.translate, *padded)
        eventually(lambda: refusals() > before)
        blocker.cancel()
        assert patient.result().text == answer(1)


def test_streams_wait_instead_and_leave_room_for_single_calls(server, client):
    def stream(first):
        return [
            each.text for each in client.translate_many(item(first + number, 10) for number in range(200))
        ]

    before = metric(server, "requests_total", method="TranslateStream", code="RESOURCE_EXHAUSTED")
    with ThreadPoolExecutor() as threads:
        streams, depths = [threads.submit(stream, first) for first in (0, 1000)], []
        while not all(each.done() for each in streams):
            depths.append(metric(server, "queue_items"))
            time.sleep(0.005)
    assert max(depths) == 10
    assert [each.result() for each in streams] == [
        [answer(first + n, 10) for n in range(200)] for first in (0, 1000)
    ]
    assert metric(server, "requests_total", method="TranslateStream", code="RESOURCE_EXHAUSTED") == before


def test_a_bulk_stream_cannot_starve_a_single_call(server, client):
    def bulk():
        with pytest.raises(lc.DeadlineError):
            next(client.translate_many(itertools.repeat(ENDLESS), timeout=4))

    with ThreadPoolExecutor() as threads:
        running = threads.submit(bulk)
        eventually(lambda: metric(server, "queue_items"))
        assert client.translate(*item(1)).text == answer(1)
        assert not running.done()
    running.result()


def test_there_are_only_so_many_streams(server, client):
    streams = [client.translate_many(map(item, itertools.count())) for _ in range(3)]
    assert [next(each).text for each in streams] == [answer(0)] * 3
    with (
        lc.Client(server.address, retry_seconds=0) as other,
        pytest.raises(lc.OverloadedError, match="3 streams"),
    ):
        list(other.translate_many([item(0)]))
    for each in streams:
        each.close()
