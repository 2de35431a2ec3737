"""The service as any front uses it, with no gRPC."""

import asyncio
import pickle
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from latticemt_client import GuaranteeError, Item, LatticeBuilder, LatticeError, Term
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_server.calls import METHODS, Call, RequestError, RequestOptions, Serialized
from latticemt_server.service import Service
from support.servers import TROUBLED, answer, config, item

DEFAULTS = RequestOptions()


@asynccontextmanager
async def started(*models, **settings):
    service = Service(config(*models, **settings), TROUBLED)
    workers = asyncio.create_task(service.run())
    try:
        while not service.is_ready:
            assert not (await asyncio.wait([workers], timeout=0.01))[0], workers.exception()
        yield service
    finally:
        workers.cancel()
        await asyncio.wait([workers])


async def translate(service, items, options=DEFAULTS, key=""):
    with service.handling(call := Call("Translate", key=key)):
        return await service.translate(call, options, items)


def calls(service, code):
    labels = {"method": "Translate", "code": code}
    return service.metrics.registry.get_sample_value("latticemt_requests_total", labels)


def test_plain_items_give_plain_results(tiny_folder):
    built = LatticeBuilder("Die").choose(("Akte", -2), "Datei").build()
    plain = RequestOptions(model="none")

    async def requests():
        for each in (plain, Item("x", built), plain._replace(settings={"nbest": 2}), Item("x", built)):
            yield each

    async def main():
        async with started(f"small={tiny_folder('marian')}") as service:
            file, arcs, broken = await translate(service, [item(1), ("x", built), ("x", b"0 hyp=")], plain)
            assert (file.text, arcs.text, type(broken.error)) == (answer(1), "Die Datei", LatticeError)

            with_terms = RequestOptions(glossary=[Term("file", "Akte", "exact")])
            alone, supplied = await translate(service, ["the file", item(1)], with_terms)
            assert ("Akte" in alone.text, type(supplied.error)) == (True, GuaranteeError)

            results = asyncio.Queue()
            await service.stream(Call("TranslateStream"), requests(), results.put)
            assert [len(results.get_nowait().hypotheses) for _ in range(results.qsize())] == [1, 2]

            (scored,) = await service.score(Call("Score"), DEFAULTS, [("the file", ["Akte", "Datei"])])
            assert [(each.text, each.model_score < 0) for each in scored.hypotheses] == [
                ("Akte", True),
                ("Datei", True),
            ]
            assert [each["name"] for each in service.info()["models"]] == ["small"]
            # Or else the front would import numpy to read them.
            assert b"numpy" not in pickle.dumps([file, arcs, alone, scored])

    asyncio.run(main())


def test_the_service_checks_and_counts_every_call():
    async def status(service, items, options=DEFAULTS, key="k"):
        with pytest.raises(RequestError) as caught:
            await translate(service, items, options, key)
        assert calls(service, caught.value.status) >= 1
        return caught.value.status, caught.value.retry_ms

    async def main():
        assert await status(Service(config()), ["x"]) == ("UNAVAILABLE", 250)
        async with started(api_key="k", max_batch=30, max_queue_items=20) as service:
            assert await status(service, ["x"], key="wrong") == ("UNAUTHENTICATED", None)
            assert await status(service, ["x"], RequestOptions(domain="git")) == ("NOT_FOUND", None)
            assert await status(service, [], RequestOptions(settings={"beam": 0})) == (
                "INVALID_ARGUMENT",
                None,
            )
            assert await status(service, [None] * 31) == ("INVALID_ARGUMENT", None)  # before any is read
            assert await status(service, [None]) == ("INTERNAL", None)

            assert service.shed("Translate") is None
            blocker = asyncio.create_task(translate(service, [("endless", item(0)[1])] * 30, key="k"))
            await asyncio.sleep(0)
            assert await status(service, ["x"]) == ("RESOURCE_EXHAUSTED", 250)
            assert (service.shed("Translate").retry_ms, calls(service, "RESOURCE_EXHAUSTED")) == (250, 2)
            blocker.cancel()
            await asyncio.wait([blocker])
            assert (service.unanswered, calls(service, "CANCELLED")) == (0, 1)

    asyncio.run(main())


def test_refusing_never_blocks_the_event_loop(monkeypatch, caplog):
    async def main():
        async with started(max_queue_items=1) as service:
            blocker = asyncio.create_task(translate(service, [("endless", item(0)[1])] * 30))
            await asyncio.sleep(0)
            monkeypatch.setattr("time.sleep", sleeps.append)
            assert all(service.shed("Translate") for _ in range(100))
            await asyncio.sleep(1.1)
            monkeypatch.undo()
            blocker.cancel()

    sleeps = []
    asyncio.run(main())
    assert not sleeps
    assert [each.fields for each in caplog.records if each.msg == "overloaded"] == [{"refused": 100}]


def test_only_a_worker_parses_what_is_serialized():
    async def main():
        async with started() as service:
            damaged, fine = await translate(service, [("x", Serialized(b"damaged", pickle.loads)), item(1)])
            assert ("UnpicklingError" in str(damaged.error), fine.text) == (True, answer(1))

    asyncio.run(main())


def test_the_service_loads_no_grpc_or_protobuf():
    script = "import sys, latticemt_server.service; print({'grpc', 'google.protobuf'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_metrics_know_every_method_of_the_schema():
    assert tuple(pb.DESCRIPTOR.services_by_name["Translator"].methods_by_name) == METHODS
