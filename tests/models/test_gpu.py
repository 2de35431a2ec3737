"""The torch backend against the CPU's kernels, through the whole search. On CUDA, also through the server."""

import random

import pytest

from latticemt import Lattice
from latticemt_client import Client
from support import graphs
from support.backends import CUDA, open_on
from support.servers import config, serving

SOURCE = "The file was not found."


@pytest.mark.parametrize("backend", ["torch", CUDA])
def test_a_batch_gives_the_results_of_the_kernels(tiny, tiny_folder, backend):
    items = [
        (SOURCE[: 5 + seed], Lattice.from_arcs(*graphs.random_arcs(random.Random(seed), 9)))
        for seed in range(30)
    ]
    ours = open_on(backend, tiny_folder("t5"), "float32").translate_many(items, nbest=2)
    for result, expected in zip(ours, tiny.translate_many(items, nbest=2), strict=True):
        assert [each.text for each in result.hypotheses] == [each.text for each in expected.hypotheses]
        assert result.hypotheses[0].score == pytest.approx(expected.hypotheses[0].score, abs=1e-3)


@pytest.mark.parametrize("device", [CUDA])
def test_a_server(tiny, tiny_folder, device):
    graph = graphs.moses(["Die", "der"], ["Datei", "Akte"])
    with (
        serving(config(tiny_folder("t5"), device=device, dtype="float32")) as server,
        Client(server.address) as client,
    ):
        assert client.info().devices == ["cuda:0"]
        assert client.translate(SOURCE, graph).text == tiny.translate(SOURCE, graph).text
