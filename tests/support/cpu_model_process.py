"""The real model process, with torch on the CPU in place of a GPU, and few buckets to warm."""

from latticemt.models.gpu import building, warming
from latticemt.models.torch_backend import TorchBackend
from latticemt_server import model_process, process


def load(name, dtype, device, shares, wording):
    return building.build_warm(name, TorchBackend(dtype, "cpu"), dtype, device, shares, wording)


if __name__ == "__main__":
    warming.PASS_ROWS = 16
    process.run_as_child(lambda front: model_process.serve(front, load))
