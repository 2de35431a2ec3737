"""The torch backend against the CPU's kernels, through the whole search. On CUDA, also through the server."""

import logging
import random
import sys

import pytest

from latticemt import Lattice
from latticemt_client import Client
from support import graphs
from support.backends import CUDA, open_on
from support.servers import config, serving

SOURCE = "The file was not found."

WORKER_WITHOUT_TRITON = """
import sys
from latticemt.models.gpu import building, warming
from latticemt.models.gpu.attention import CheckedAttention
from latticemt_server import worker

def load(name, dtype, device, threads, wording):
    backend = building.TorchBackend(dtype, device)
    backend._attend = CheckedAttention(backend.slow_paths)
    return building.build_warm(name, backend, dtype, device).model

sys.modules["latticemt.models.gpu.paged_attention"] = None
worker.open_model, warming.PASS_ROWS = load, 16
worker.main()
"""
"""A worker that loads its model on the CPU as it would on a GPU, and cannot import the Triton kernel."""


@pytest.mark.parametrize("backend", ["torch", CUDA])
@pytest.mark.parametrize("family", ["t5", "gemma2"])
def test_a_batch_gives_the_results_of_the_kernels(tiny_folder, family, backend):
    items = [
        (SOURCE[: 5 + seed], Lattice.from_arcs(*graphs.random_arcs(random.Random(seed), 9)))
        for seed in range(30)
    ]
    ours, kernels = (
        open_on(each, tiny_folder(family), "float32").translate_many(items, nbest=2)
        for each in (backend, "kernels")
    )
    for result, expected in zip(ours, kernels, strict=True):
        assert [each.text for each in result.hypotheses] == [each.text for each in expected.hypotheses]
        assert result.hypotheses[0].score == pytest.approx(expected.hypotheses[0].score, abs=1e-3)


@pytest.mark.parametrize("device", [CUDA])
def test_a_server(tiny, tiny_folder, caplog, device):
    graph = graphs.moses(["Die", "der"], ["Datei", "Akte"])
    with (
        serving(config(tiny_folder("t5"), device=device, dtype="float32")) as server,
        Client(server.address) as client,
    ):
        assert client.info().devices == ["cuda:0"]
        assert client.translate(SOURCE, graph).text == tiny.translate(SOURCE, graph).text
    assert "gpu slow path" not in caplog.messages


def test_a_server_logs_a_slow_path_once_and_still_translates(tiny, tiny_folder, caplog):
    graph, worker = graphs.moses(["Die", "der"], ["Datei"]), [sys.executable, "-c", WORKER_WITHOUT_TRITON]
    with (
        serving(config(tiny_folder("t5"), dtype="float32"), worker=worker) as server,
        Client(server.address) as client,
    ):
        result = client.translate(SOURCE, graph)
    assert result.text == tiny.translate(SOURCE, graph).text
    (record,) = (each for each in caplog.records if each.msg == "gpu slow path")
    assert (record.levelno, record.fields["worker"]) == (logging.WARNING, 0)
    assert record.fields["model"] == str(tiny_folder("t5"))
    assert "without the Triton attention kernel" in record.fields["reason"]
