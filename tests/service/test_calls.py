"""The four calls, through both clients, with real models."""

import asyncio
import gzip
import itertools
import math
import threading
import time

import grpc
import pytest

import latticemt_client as lc
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_client.v1.translator_pb2_grpc import TranslatorStub
from latticemt_client.wire import MAX_MESSAGE_BYTES
from latticemt_server.background import serving
from support import T5
from support.graphs import moses
from support.servers import answer, config, eventually, item, metric, serve

SOURCE = "The file was not found."
GRAPH = moses([("Der", -0.1), ("Die", -0.2)], "Datei wurde nicht", ["gefunden .", ("entdeckt .", -0.1)])
RIGHT = "Die Datei wurde nicht gefunden."


@pytest.fixture(scope="module")
def server(tiny_folder):
    with serving(config(T5, f"small={tiny_folder('marian')}", dtype="float32", workers=2)) as server:
        yield server


@pytest.fixture
def client(server):
    with lc.Client(server.address) as client:
        yield client


def test_a_result_is_the_librarys(client, t5):
    ours, expected = (each.translate(SOURCE, GRAPH, nbest=3, prune=5) for each in (client, t5))
    assert [vars(each) for each in ours.hypotheses] == [vars(each) for each in expected.hypotheses]
    assert [(each.offered, each.kept, each.pruned, each.best_score) for each in ours.stacks] == [
        (each.offered, each.kept, each.pruned, each.best_score) for each in expected.stacks
    ]
    assert (ours.text, ours.origin, ours.lattice_weight, ours.size_after.arcs) == (RIGHT, "lattice", 8, 5)
    assert min(ours.read_seconds, ours.search_seconds, ours.queue_seconds, ours.rows) > 0


def test_each_item_of_a_batch_succeeds_or_fails_alone(client):
    arcs = lc.Lattice(sources=[0, 0, 1], targets=[1, 1, 2], words=["Der", "Die", RIGHT[4:]], finals=[2])
    cyclic = lc.Lattice(sources=[0, 1], targets=[1, 0], words=["a", "b"], finals=[1])
    items = [
        (SOURCE, arcs),
        (SOURCE, cyclic),
        SOURCE,
        "",
        ("word " * 600, GRAPH),
        (SOURCE, gzip.compress(GRAPH)),
    ]
    results = client.translate_batch(items, text_only=True)
    assert [each.text for each in results] == [RIGHT, "", RIGHT, "", "", RIGHT]
    assert [each.origin for each in results] == ["lattice", "", "model", "", "", "lattice"]
    assert isinstance(results[1].error, lc.LatticeError)
    assert isinstance(results[4].error, lc.TooLargeError)
    assert "at most 512" in str(results[4].error)
    assert results[0].hypotheses == [lc.Hypothesis(RIGHT, None, None, None, None)]
    with pytest.raises(lc.LatticeError, match="cycle through state 0"):
        client.translate(SOURCE, cyclic)


def test_score(client, t5_reference):
    texts = [RIGHT, "Banane", RIGHT, ""]
    expected = [t5_reference.score(SOURCE, text) for text in texts]
    assert [each.model_score for each in client.score(SOURCE, texts)] == pytest.approx(expected, abs=0.002)


def test_info_and_the_choice_of_model(client):
    info = client.info()
    assert [(each.name, each.family, each.max_tokens) for each in info.models] == [
        (T5, "t5", 512),
        ("small", "marian", 96),
    ]
    assert (info.devices, info.limits.batch) == (["cpu", "cpu"], 1024)
    assert client.translate(SOURCE, GRAPH, model="none").text.startswith("Der")
    assert client.score(SOURCE, [RIGHT], model="small") != client.score(SOURCE, [RIGHT])
    assert client.translate("The house is wonderful.", target_lang="fr").text.startswith("La maison")


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"model": "google-t5/t5-base"}, lc.UnknownModelError, f"use one of: {T5}, small"),
        ({"model": "/" + "x" * 50_000}, lc.UnknownModelError, "has no model '/xxx"),
        ({"target_lang": "cs"}, lc.InvalidRequestError, "lacks the target language 'cs'"),
        ({"target_lang": "x-" * 50_000}, lc.InvalidRequestError, "lacks the target language"),
        ({"beam": 0}, lc.InvalidRequestError, "beam is 0"),
        ({"beam": 10**12}, lc.InvalidRequestError, "beam cannot be"),
        ({"nbest": 1001}, lc.InvalidRequestError, "from 1 to 1,000"),
        ({"margin": math.nan}, lc.InvalidRequestError, "margin is nan"),
        ({"lattice_weight": math.inf}, lc.InvalidRequestError, "lattice weight is inf"),
        ({"prune": -1}, lc.InvalidRequestError, "prune is -1"),
        ({"preset": "fast"}, lc.InvalidRequestError, "the only one is 'paper'"),
        ({"baem": 4}, TypeError, "'baem' is unknown"),
    ],
)
def test_wrong_options_fail_the_call(client, options, error, message):
    with pytest.raises(error, match=message):
        client.translate(SOURCE, **options)
    with pytest.raises(error, match=message):
        list(client.translate_many([SOURCE], **options))


def test_limits_of_a_call(client):
    with pytest.raises(lc.InvalidRequestError, match="the limit is 1,024"):
        client.translate_batch([""] * 1025)
    with pytest.raises(lc.TooLargeError, match="the limit is 100,000"):
        client.translate("a. " * 40_000)
    with pytest.raises(lc.InvalidRequestError, match="gives no scores"):
        client.score(SOURCE, [RIGHT], model="none")


def test_a_graph_past_grpcs_default_size_needs_no_option(client):
    large = moses([("Die Datei", 0), *[("Ein Fehler", -9)] * 60_000], "wurde nicht gefunden .")
    assert len(large) > 6 << 20
    assert client.translate(SOURCE, large).text == RIGHT
    assert [each.text for each in client.translate_many([(SOURCE, large), (SOURCE, GRAPH)])] == [RIGHT] * 2


def test_a_message_that_is_too_large_is_not_retried_and_in_a_stream_fails_alone(client):
    huge = SOURCE, bytes(MAX_MESSAGE_BYTES)
    with pytest.raises(lc.TooLargeError, match="272 MiB"):
        client.translate(*huge)
    results = list(client.translate_many([item(0), huge, item(2)], model="none"))
    assert [each.text for each in results] == [answer(0), "", answer(2)]
    assert isinstance(results[1].error, lc.TooLargeError)


def test_a_stream_keeps_its_order(client):
    lengths = [1 + number * 7 % 40 for number in range(700)]
    results = client.translate_many(itertools.starmap(item, enumerate(lengths)), model="none")
    assert [each.text for each in results] == list(itertools.starmap(answer, enumerate(lengths)))


def test_a_stream_reads_only_so_far_ahead_of_a_slow_reader(client, server):
    numbers = itertools.count()
    results = client.translate_many(map(item, numbers), model="none")
    assert next(results).text == answer(0)
    time.sleep(1.5)
    assert next(numbers) <= 4100
    results.close()
    eventually(lambda: metric(server, "streams") == 0 == metric(server, "queue_bytes"))


def test_a_result_comes_before_the_next_item_is_there(client):
    answered = threading.Event()

    def conversation():
        yield item(0)
        assert answered.wait(30)
        yield item(1)
        raise OSError("the disk is gone")

    results = client.translate_many(conversation(), model="none")
    assert next(results).text == answer(0)
    answered.set()
    assert next(results).text == answer(1)
    with pytest.raises(OSError, match="the disk is gone"):
        next(results)


def test_options_may_change_within_a_stream(server):
    one = pb.Item(source=SOURCE, file=pb.LatticeFile(data=GRAPH))
    requests = [{"item": one}, {"options": {"model": "none"}}, {"item": one}, {"options": {}, "item": one}]
    with grpc.insecure_channel(server.address) as channel:
        responses = TranslatorStub(channel).TranslateStream(
            pb.TranslateStreamRequest(**each) for each in requests
        )
        assert [each.result.hypotheses[0].text[:3] for each in responses] == ["Die", "Der", "Die"]


def test_the_async_client(tmp_path):
    (tmp_path / "en").write_text(f"{SOURCE}\n\n")
    (tmp_path / "graph").write_bytes(GRAPH)

    async def items():
        for number in range(5000):
            yield item(number)
        raise OSError("the disk is gone")

    async def main(address):
        async with lc.AsyncClient(address) as client:
            results = await asyncio.gather(*(client.translate(SOURCE, GRAPH) for _ in range(8)))
            assert [each.text for each in results] == [RIGHT] * 8
            assert [
                each.text async for each in client.translate_files(tmp_path / "en", tmp_path / "graph")
            ] == [RIGHT, ""]
            scored = await client.score(SOURCE, [RIGHT])
            assert scored[0].model_score == pytest.approx(results[0].hypotheses[0].model_score, abs=0.01)
            assert (await client.info()).models[0].name == T5
            with pytest.raises(lc.UnknownModelError):
                await anext(client.translate_many(items(), model="absent"))
            texts = []
            with pytest.raises(OSError, match="the disk is gone"):
                async for each in client.translate_many(items(), model="none"):
                    texts.append(each.text)
            assert texts == list(map(answer, range(5000)))

    # In its own process, because grpc.aio is slow with two event loops in one.
    with serve(
        tmp_path, "--model", T5, "--source-lang", "en", "--target-lang", "de", "--workers", 1
    ) as server:
        asyncio.run(main(server.address))


@pytest.mark.parametrize("how", ["deadline", "cancel"])
def test_a_call_that_ends_early_frees_its_rows(client, server, how):
    slow = [("The committee adopted the long report on the state of the union. " * 16)] * 100
    code = {"deadline": "DEADLINE_EXCEEDED", "cancel": "CANCELLED"}[how]
    before = metric(server, "requests_total", method="Translate", code=code)

    def held():
        return sum(metric(server, "held_tokens", worker=worker) for worker in (0, 1))

    if how == "deadline":
        with pytest.raises(lc.DeadlineError):
            client.translate_batch(slow, timeout=1.5)
    else:
        call = TranslatorStub(client.channel).Translate.future(
            pb.TranslateRequest(items=[{"source": s} for s in slow])
        )
        eventually(held)
        call.cancel()
    eventually(lambda: metric(server, "requests_total", method="Translate", code=code) == before + 1)
    assert (
        metric(server, "queue_items") == metric(server, "running_items") == metric(server, "queue_bytes") == 0
    )
    rows = metric(server, "rows_total")
    eventually(lambda: not held())
    assert metric(server, "rows_total") - rows < 3000
    assert client.translate(SOURCE, GRAPH).text == RIGHT


def test_real_graphs_of_mosess_default_size(client, data):
    folder = data / "formats/moses"
    for source, graph, best in (
        ("dev10.en", "dev10.default-size.gz", "dev10.default-size.moses"),
        ("large.en", "large.graph.gz", "large.moses"),
    ):
        results = client.translate_files(folder / source, folder / graph, model="none", tokenized=True)
        assert [each.text.split() for each in results] == [
            line.split() for line in (folder / best).read_text().splitlines()
        ]
