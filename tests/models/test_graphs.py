"""The GPU's runner: buckets, the fixed KV cache, and CUDA graphs, which are imitated on the CPU."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from latticemt import ModelError, TooLargeError, Translator
from latticemt.models.gpu import building, graph_runner, output_layer, warming
from latticemt.models.gpu.buckets import Bucket
from latticemt.models.rows import Row, Source
from latticemt.models.torch_backend import TorchBackend
from support.backends import CUDA, device_calls, open_on
from support.graphs import sausage
from support.tiny import MAX_TOKENS, make

SOURCE, TEXTS = "The file was not found.", ["Die Datei wurde nicht gefunden.", "Haus", "der Akte-Datei!"]
DEVICES = ["torch", CUDA]


def scores(translator):
    return [each.model_score for each in translator.score(SOURCE, TEXTS)]


def chain(source_tokens, count):
    source, rows = Source([3 + each % 50 for each in range(source_tokens)]), []
    for number in range(count):
        parent = rows[-1] if number % MAX_TOKENS else None
        rows.append(Row(source, parent, 3 + number % 50, candidates=[4, 5], normalized=True, top=2))
    return rows


@pytest.mark.parametrize("backend", DEVICES)
def test_padding_changes_no_score_at_the_edges_of_buckets(tiny_folder, backend):
    ours, kernels = (
        open_on(each, tiny_folder("t5"), "float32").model.scorer for each in (backend, "kernels")
    )
    for size in [
        (1, 1),
        (16, 16),
        (17, 17),
        (64, 15),
        (65, 3),
        (3, 65),
        (MAX_TOKENS, MAX_TOKENS),
        (5, 1025 if backend == "cuda" else 129),
    ]:
        found, expected = chain(*size), chain(*size)
        ours.run(found)
        kernels.run(expected)
        for row, same in zip(found, expected, strict=True):
            assert row.scores == pytest.approx(same.scores, abs=1e-3)
            assert dict(row.likeliest) == pytest.approx(dict(same.likeliest), abs=1e-3)


@pytest.mark.parametrize("backend", DEVICES)
def test_the_output_layer_in_parts_and_beyond_its_usual_shapes(tiny_folder, monkeypatch, backend):
    monkeypatch.setattr(output_layer, "MOST_LOGITS", 2000)
    monkeypatch.setattr(output_layer, "_GROUP", 3)
    ours, kernels = (
        open_on(each, tiny_folder("t5"), "float32").model.scorer for each in (backend, "kernels")
    )
    for candidates, top in [(2, 16), (2, 17), (55, 0)]:
        found, expected = chain(9, 64), chain(9, 64)
        for row in (*found, *expected):
            row.candidates, row.top = range(3, 3 + candidates), top
        ours.run(found)
        kernels.run(expected)
        for row, same in zip(found, expected, strict=True):
            assert row.scores == pytest.approx(same.scores, abs=1e-3)
            assert dict(row.likeliest) == pytest.approx(dict(same.likeliest), abs=1e-3)
    assert all(each.top in (0, 16) and each.picks < 55 * 64 for each in ours.step_runner._plain.recordings)


@pytest.mark.parametrize("backend", DEVICES)
def test_an_ensemble_shares_one_pass(tiny_folder, tmp_path, backend):
    name = f"{tiny_folder('t5')}:3+{make('flan-t5', tmp_path, seed=1)}"
    ours, kernels = (open_on(each, name, "float32") for each in (backend, "kernels"))
    assert scores(ours) == pytest.approx(scores(kernels), abs=1e-3)


@pytest.mark.parametrize("backend", DEVICES)
def test_a_full_kv_cache_puts_sentences_off_and_never_moves(tiny, tiny_folder, monkeypatch, backend):
    with monkeypatch.context() as patch:
        patch.setattr(graph_runner, "_MOST_SLOTS", 2100 if backend == "cuda" else 600)
        translator = open_on(backend, tiny_folder("t5"), "float32")
    runner, items = translator.model.scorer.step_runner, [(SOURCE, sausage(TEXTS))] * 90
    places = [each.data_ptr() for each in runner._kv_caches[0]]
    assert len(items) * len(translator.model.source(SOURCE, translator.direction).tokens) > runner.slots
    texts = [each.checked().text for each in translator.translate_many(items)]
    assert texts == [tiny.translate(*items[0]).text] * len(items)
    with pytest.raises(TooLargeError, match="more memory"):
        translator.translate(SOURCE, beam=3000, margin=1e9)
    assert translator.model.scorer.slots_in_use == 0
    assert [each.data_ptr() for each in runner._kv_caches[0]] == places


class Tape(TorchDispatchMode):
    """A CUDA graph on the CPU: operations are replayed without their Python, and none may ask the host."""

    def __init__(self, run):
        super().__init__()
        self.operations = []
        with self:
            self.outputs = run()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        assert not {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {*operation.tags} or (
            operation is torch.ops.aten.index.Tensor and arguments[1][-1].dtype != torch.bool
        )
        assert operation is not torch.ops.aten.lift_fresh.default
        result = operation(*arguments, **options or {})
        self.operations.append((operation, (arguments, options or {}), result))
        return result

    def __call__(self):
        fresh = {}
        for operation, given, result in self.operations:
            arguments, options = tree_map(lambda each: fresh.get(id(each), each), given)
            values = tree_leaves(operation(*arguments, **options))
            fresh.update(zip(map(id, tree_leaves(result)), values, strict=True))
        return [fresh[id(each)] for each in self.outputs]


@pytest.mark.parametrize(
    ("family", "dtype"),
    [
        ("t5", "bfloat16"),
        ("flan-t5", "int8"),
        ("marian", "float32"),
        ("gemma2", "bfloat16"),
        ("hunyuan_v1_dense", "int8"),
    ],
)
def test_a_recorded_pass_replays_on_other_inputs(tiny_folder, caplog, family, dtype):
    taped, eager = (open_on("torch", tiny_folder(family), dtype) for _ in range(2))
    taped.model.scorer.step_runner._record = Tape
    caplog.clear()  # making a model may warn
    for source in (SOURCE, SOURCE[::-1], "house"):
        assert taped.score(source, TEXTS) == eager.score(source, TEXTS)
    assert not caplog.messages
    assert all(
        isinstance(each.run, Tape) for each in taped.model.scorer.step_runner._plain.recordings.values()
    )


def test_a_step_copies_to_the_host_once(tiny_folder, monkeypatch):
    scorer, copies = open_on("torch", tiny_folder("t5"), "float32").model.scorer, []
    scorer.run(chain(20, 40))  # the bucket's check copies too
    monkeypatch.setattr(torch.Tensor, "cpu", lambda self: copies.append(self) or self)
    scorer.run(chain(20, 40))
    assert len(copies) == 1


def refusing(run):
    raise RuntimeError("operation not permitted when stream is capturing\nand more")


def stale(run):
    """A graph in which the inputs of the time of recording were fixed."""
    outputs = run()
    return lambda: outputs


def noisy(run):
    return lambda: [each * 1.01 for each in run()]


def not_a_number(run):
    return lambda: [each * torch.nan for each in run()]


@pytest.mark.parametrize("record", [refusing, stale, noisy, not_a_number])
def test_a_faulty_graph_is_given_up_with_one_line(tiny, tiny_folder, caplog, record):
    translator = open_on("torch", tiny_folder("t5"), "float32")
    translator.model.scorer.step_runner._record = record
    assert scores(translator) == pytest.approx(scores(tiny), abs=1e-3)
    (line,) = caplog.messages
    assert "without CUDA graphs" in line and "\n" not in line
    assert ("not permitted" if record is refusing else "differs") in line


@pytest.mark.parametrize("backend", DEVICES)
def test_warming_records_every_bucket(tiny_folder, monkeypatch, backend):
    if backend != "cuda":
        monkeypatch.setattr(warming, "PASS_ROWS", 128)
    device = "cuda:0" if backend == "cuda" else "cpu"
    model = building.build_warm(tiny_folder("t5"), TorchBackend("float32", device), "float32", device).model
    rows = [16 << step for step in range(7) if 16 << step <= warming.PASS_ROWS]
    decoder = {Bucket(size, keys, 2) for size in rows for keys in (64, MAX_TOKENS)}
    encoder = {each._replace(tables=1) for each in decoder if each.keys == 64 or each.rows > 64}
    assert {Bucket(*each[:3]) for each in model.scorer.step_runner._plain.recordings} == encoder | decoder
    assert (model.description.slow_paths, model.scorer.slots_in_use) == ((), 0)


@pytest.mark.parametrize("backend", DEVICES)
def test_warming_records_a_decoder_only_models_usual_buckets(tiny_folder, monkeypatch, backend):
    if backend != "cuda":
        monkeypatch.setattr(warming, "PASS_ROWS", 32)
        monkeypatch.setattr(warming, "_USUAL_CONTEXT", 256)
    device = "cuda:0" if backend == "cuda" else "cpu"
    model = building.build_warm(
        tiny_folder("gemma3"), TorchBackend("bfloat16", device), "bfloat16", device
    ).model
    recorded = {Bucket(*each[:3]) for each in model.scorer.step_runner._plain.recordings}
    assert recorded >= {Bucket(rows, keys, 1) for rows in (16, 32, warming.PASS_ROWS) for keys in (64, 256)}
    assert (model.description.slow_paths, model.scorer.slots_in_use) == ((), 0)


@pytest.mark.parametrize("error", [torch.OutOfMemoryError, torch.AcceleratorError])
def test_a_model_that_does_not_fit_is_an_error_with_a_remedy(tiny_folder, error):
    class Full(TorchBackend):
        def new_kv_cache(self, slots, width):
            raise error("CUDA out of memory")

    with pytest.raises(ModelError, match=r"CUDA out of memory.*fewer --workers"):
        building.build_warm(tiny_folder("t5"), Full("float32", "cpu"), "float32", "cpu")


@pytest.mark.parametrize("device", [CUDA])
def test_a_step_is_a_graph_for_each_stack_and_one_copy_to_the_host(tiny_folder, device):
    scorer = open_on(device, tiny_folder("t5"), "bfloat16").model.scorer
    calls = device_calls(lambda: scorer.run(chain(20, 40)))
    assert (calls["graph_launches"], calls["copies_to_the_device"]) == (2, 2)
    assert calls["copies_to_the_host"] == calls["waits"] == 1


@pytest.mark.parametrize("device", [CUDA])
def test_a_recording_that_cuda_refuses_leaves_the_gpu_usable(tiny, tiny_folder, monkeypatch, device):
    norm = TorchBackend.norm
    with monkeypatch.context() as patch:  # a copy to the host cannot be recorded
        patch.setattr(TorchBackend, "norm", lambda self, x, own: norm(self, x.cpu().to(x.device), own))
        refused = Translator(tiny_folder("t5"), "en", "de", dtype="float32", device=device)
    with monkeypatch.context() as patch:  # and a wait spoils the recording
        patch.setattr(
            TorchBackend, "norm", lambda *own: torch.cuda.current_stream().synchronize() or norm(*own)
        )
        spoilt = Translator(tiny_folder("t5"), "en", "de", dtype="float32", device=device)
    later = Translator(tiny_folder("t5"), "en", "de", dtype="float32", device=device)
    for translator, faults in ((refused, 1), (spoilt, 1), (later, 0)):
        slow_paths = translator.model.description.slow_paths
        assert ["without CUDA graphs" in each for each in slow_paths] == [True] * faults
        assert scores(translator) == pytest.approx(scores(tiny), abs=1e-3)
