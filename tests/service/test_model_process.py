"""One process that holds a GPU's models for several workers. Without a GPU, it runs torch on the CPU."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import torch

from latticemt import ModelError, Translator
from latticemt.models.gpu import building, graph_runner, merging
from latticemt.models.rows import Row, Source
from latticemt.models.torch_backend import TorchBackend
from latticemt_client import Client
from latticemt_server import model_link, spawning
from latticemt_server.model_link import ModelLink
from latticemt_server.model_process import ModelHost
from support import cpu_model_process, tiny_decoders
from support.adapters import random_lora, with_adapter
from support.backends import CUDA
from support.graphs import moses
from support.servers import config, eventually, metric, serving


class SmallDevice(TorchBackend):
    """Runs out of memory in a pass of more than 64 rows."""

    def norm(self, x, norm):
        if len(x) > 64:
            raise torch.OutOfMemoryError
        return super().norm(x, norm)


def hosting(folder, shares, backend):
    built = building.build(folder, backend, "float32", "cpu", shares)
    return ModelHost({"tiny": built}, shares), built.runner


def sentence(length, count, top):
    source, rows = Source([3 + each * length % 50 for each in range(length)]), [None]
    for number in range(count):
        wanted = range(4, 5 + (number + length) % 3)
        rows.append(Row(source, rows[-1], 3 + (number + length) % 50, candidates=wanted, normalized=True))
    rows[-1].top = top
    return rows[1:]


def run_together(host, scorers, all_rows):
    """Each scorer's error, if any. The host starts once all have asked."""
    with ThreadPoolExecutor(len(scorers)) as threads:
        runs = [threads.submit(each.run, rows) for each, rows in zip(scorers, all_rows, strict=True)]
        eventually(lambda: host._inbox.qsize() == len(scorers))
        while not all(each.done() for each in runs):
            host.run_waiting(0.01)
    return [each.exception() for each in runs]


@pytest.fixture
def connect():
    links = []
    yield lambda host: links.append(ModelLink(host.address)) or links[-1].open("tiny").scorer
    for link in links:
        link.close()


def assert_scores(tiny, rows, shape):
    tiny.model.scorer.run(expected := sentence(*shape))
    tiny.model.scorer.release([*expected[0].source.slots, *(each.slot for each in expected)])
    for row, same in zip(rows, expected, strict=True):
        assert row.scores == pytest.approx(same.scores, abs=1e-3)
        assert dict(row.likeliest) == pytest.approx(dict(same.likeliest), abs=1e-3)


@pytest.mark.parametrize(("pass_rows", "steps"), [(1024, 2), (24, 4)])
def test_merged_steps_give_each_worker_its_own_scores(
    tiny, tiny_folder, connect, monkeypatch, pass_rows, steps
):
    host, runner = hosting(tiny_folder("t5"), 3, TorchBackend("float32", "cpu"))
    monkeypatch.setattr(merging, "PASS_ROWS", pass_rows)
    taken, step = [], runner.step
    runner.step = lambda each: taken.append(each) or step(each)
    shapes = [(5, 18, 2), (70, 22, 0), (12, 20, 20)]
    scorers, all_rows = [connect(host) for _ in shapes], [sentence(*each) for each in shapes]
    for part in (slice(10), slice(10, None)):  # the second reads what the first left in the KV cache
        assert run_together(host, scorers, [each[part] for each in all_rows]) == [None] * 3
    assert len(taken) == steps
    for rows, shape in zip(all_rows, shapes, strict=True):
        assert_scores(tiny, rows, shape)


def test_only_the_step_that_needs_too_much_memory_fails(tiny, tiny_folder, connect):
    host, _ = hosting(tiny_folder("t5"), 3, SmallDevice("float32", "cpu"))
    shapes = [(5, 40, 2), (6, 70, 2), (7, 40, 2)]
    scorers, all_rows = [connect(host) for _ in shapes], [sentence(*each) for each in shapes]
    errors = run_together(host, scorers, all_rows)
    assert [isinstance(each, MemoryError) for each in errors] == [False, True, False]
    rows = sentence(6, 9, 2)
    assert run_together(host, scorers[1:2], [rows]) == [None]
    assert_scores(tiny, rows, (6, 9, 2))
    assert_scores(tiny, all_rows[2], shapes[2])


def test_a_share_of_the_kv_cache_comes_back_when_its_worker_goes(tiny, tiny_folder, connect, monkeypatch):
    monkeypatch.setattr(graph_runner, "_MOST_SLOTS", 30)
    host, _ = hosting(tiny_folder("t5"), 1, TorchBackend("float32", "cpu"))
    with ThreadPoolExecutor(1) as threads:
        with closing(ModelLink(host.address)) as first:
            assert run_together(host, [first.open("tiny").scorer], [sentence(15, 15, 2)]) == [None]
            second = threads.submit(connect, host)
            with pytest.raises(TimeoutError):
                second.result(0.1)
        rows = sentence(14, 16, 2)
        assert run_together(host, [second.result(10)], [rows]) == [None]
    assert_scores(tiny, rows, (14, 16, 2))


def test_another_user_gets_no_link(tiny_folder, monkeypatch):
    host, _ = hosting(tiny_folder("t5"), 1, TorchBackend("float32", "cpu"))
    user = model_link.os.geteuid()
    for is_host in (True, False):  # each end refuses on its own
        monkeypatch.setattr(
            model_link.os,
            "geteuid",
            lambda: user + ((threading.current_thread() is threading.main_thread()) != is_host),  # noqa: B023
        )
        with pytest.raises(ModelError):
            ModelLink(host.address)


def pids(caplog, event):
    return [each.fields["pid"] for each in caplog.records if each.msg == event]


@pytest.mark.parametrize("device", ["torch", CUDA])
def test_every_item_is_answered_though_a_worker_dies_and_the_model_process_hangs(
    tiny, tiny_folder, caplog, monkeypatch, device
):
    if device == "torch":
        monkeypatch.setattr(spawning, "MODEL_COMMAND", [sys.executable, cpu_model_process.__file__])
    caplog.set_level("INFO")
    items = [(f"The file {number}.", moses(["Die", "der"], ["Datei", "Akte"])) for number in range(40)]
    expected = [each.text for each in tiny.translate_many(items)]
    settings = config(tiny_folder("t5"), device="cuda:0", dtype="float32", workers=2, hang_seconds=3)
    with serving(settings) as server, Client(server.address) as client:
        workers = pids(caplog, "worker ready")
        assert not any("libtorch" in Path(f"/proc/{each}/maps").read_text() for each in workers)
        psutil.Process(workers[0]).kill()
        eventually(lambda: len(pids(caplog, "worker ready")) == 3, 120)
        assert [each.text for each in client.translate_many(items)] == expected
        (holder,) = pids(caplog, "model process ready")
        psutil.Process(holder).suspend()
        assert [each.text for each in client.translate_many(items)] == expected
        lost = [
            metric(server, "worker_restarts_total", reason=each) for each in ("killed", "crashed", "hung")
        ]
    assert lost == [3, 0, 0]
    assert [each.fields["reason"] for each in caplog.records if each.msg == "model process lost"] == ["hung"]
    assert "gpu slow path" not in caplog.messages
    assert not any(map(psutil.pid_exists, pids(caplog, "model process ready")))


@pytest.mark.parametrize("device", ["torch", CUDA])
def test_workers_share_a_decoder_only_model_and_its_prompt(tmp_path, caplog, monkeypatch, device):
    if device == "torch":
        monkeypatch.setattr(spawning, "MODEL_COMMAND", [sys.executable, cpu_model_process.__file__])
    folder = tiny_decoders.make("qwen3", tmp_path / "model", template=None, max_position_embeddings=64)
    (prompt := tmp_path / "prompt").write_text("To {target_lang}: {source}\n=")
    items = [(f"The file {number}.", moses(["Die", "der"], ["Datei", "Akte"])) for number in range(40)]
    expected = Translator(folder, "en", "de", prompt=prompt, dtype="float32", device="cpu").translate_many(
        items
    )
    settings = config(folder, prompt=str(prompt), device="cuda:0", dtype="float32", workers=2)
    with serving(settings) as server, Client(server.address) as client:
        found = [each.hypotheses[0].score for each in client.translate_many(items)]
    assert found == pytest.approx([each.hypotheses[0].score for each in expected], abs=1e-3)
    assert "gpu slow path" not in caplog.messages


def test_a_model_process_that_ends_while_loading_stops_the_start(monkeypatch):
    monkeypatch.setattr(spawning, "MODEL_COMMAND", [sys.executable, "-c", "raise SystemExit(7)"])
    with (
        pytest.raises(ModelError, match="model process ended with status 7"),
        serving(config("any", device="cuda:0", workers=2)),
    ):
        pass


def test_each_workers_adapter_reaches_the_model_process_and_leaves_with_it(tiny, tiny_folder, connect):
    host, _ = hosting(tiny_folder("t5"), 2, TorchBackend("float32", "cpu"))
    scorers = [connect(host), connect(host)]

    def rows_with(adapter):
        rows = sentence(5, 6, 2)
        rows[0].source.adapter = adapter
        return rows

    for seed in range(3):
        adapter = with_adapter(tiny.model, random_lora(tiny_folder("t5"), seed), str(seed)).adapter
        all_rows = [rows_with(adapter), rows_with(None)]
        assert run_together(host, scorers, all_rows) == [None, None]
        tiny.model.scorer.run(expected := rows_with(adapter))
        tiny.model.scorer.release([*expected[0].source.slots, *(each.slot for each in expected)])
        assert all_rows[0][-1].scores == pytest.approx(expected[-1].scores, abs=1e-3)
        assert_scores(tiny, all_rows[1], (5, 6, 2))
        del adapter, all_rows, expected
    assert list(host._adapters) == ["2"]
