import random
import threading

import pytest
import torch

from latticemt import Lattice, TooLargeError, Translator
from latticemt.models.gpu import building
from latticemt.models.torch_backend import TorchBackend
from support import graphs

SOURCE = "The file was not found."


class SmallDevice(TorchBackend):
    """Runs out of memory, as a GPU does, in a pass of more than `most` rows."""

    most = 10**6
    failures = 0

    def norm(self, x, norm):
        if len(x) > self.most:
            self.failures += 1
            raise torch.OutOfMemoryError
        return super().norm(x, norm)


@pytest.fixture
def on_a_small_device(tiny_folder):
    translator, device = Translator("none"), SmallDevice("float32", "cpu")
    device.spare_rows = 4
    translator.model = building.build(tiny_folder("t5"), device, "float32", "cpu").model
    translator.direction = translator.model.description.languages.direction("en", "de")
    return translator, device


def items(count):
    return [(SOURCE, Lattice.from_arcs(*graphs.random_arcs(random.Random(seed)))) for seed in range(count)]


def test_running_out_of_memory_shrinks_the_batch_and_goes_on(on_a_small_device):
    translator, device = on_a_small_device
    expected = [result.text for result in translator.translate_many(items(30))]
    device.most = 150
    results = list(translator.translate_many(items(30)))
    assert ([result.text for result in results], {result.error for result in results}) == (expected, {None})
    assert device.failures
    assert translator.model.scorer.slots_in_use == 0


def test_an_item_that_needs_all_the_memory_fails_alone(on_a_small_device):
    translator, device = on_a_small_device
    device.most = 60
    lattice = graphs.sausage("Haus")
    results = list(translator.translate_many([("a", lattice), ("." * 70, lattice), ("b", lattice)]))
    assert [result.text for result in results] == ["Haus", "", "Haus"]
    assert isinstance(results[1].error, TooLargeError)


def test_results_stream_from_an_endless_input_and_leaving_frees_all(tiny):
    def endless():
        while True:
            yield from items(5)

    results = tiny.translate_many(endless())
    assert [next(results).error for _ in range(20)] == [None] * 20
    assert tiny.model.scorer.slots_in_use
    results.close()
    assert tiny.model.scorer.slots_in_use == 0


def test_an_error_of_the_input_comes_after_the_results_before_it(tiny):
    def broken():
        yield from items(3)
        raise OSError("the disk is gone")

    results = tiny.translate_many(broken())
    assert [next(results).error for _ in range(3)] == [None] * 3
    with pytest.raises(OSError, match="the disk is gone"):
        next(results)


def test_engines_on_threads_give_the_same_results_and_end_with_their_call(tiny, tiny_folder):
    def engine_threads():
        return [each for each in threading.enumerate() if each.name.startswith("latticemt engine")]

    def outcome(result):
        return result.text, result.error and str(result.error)

    given = [*items(30), (SOURCE, b"no lattice ("), *items(30)]
    translator = Translator(tiny_folder("t5"), "en", "de", dtype="float32", device="cpu", threads=2)
    if translator.model.scorer.threads < 2:
        pytest.skip("there is one core")
    wanted = list(map(outcome, tiny.translate_many(given)))
    assert list(map(outcome, translator.translate_many(given))) == wanted and wanted[30][1]
    abandoned = translator.translate_many(given)
    assert outcome(next(abandoned)) == wanted[0] and engine_threads()
    abandoned.close()
    assert not engine_threads()
