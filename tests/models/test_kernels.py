"""The CPU's matrix products against numpy, with each instruction set that this processor has."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba.core.codegen import get_host_cpu_features

from latticemt.models.cpu.backend import CpuBackend


def check_products():
    rng = np.random.default_rng(0)
    for dtype, tolerance in (("float32", 1e-5), ("bfloat16", 1e-2), ("int8", 4e-2)):
        backend = CpuBackend(dtype, 1)
        for rows, inputs, outputs in [(1, 1, 1), (7, 17, 33), (13, 512, 300), (26, 100, 1)]:
            x, weight = (rng.standard_normal((count, inputs), np.float32) for count in (rows, outputs))
            # The extremes, which overflow 16-bit sums if anything does.
            x[0], x[0, 0], weight[0] = 3, -3, 3
            bias = rng.standard_normal(outputs, np.float32)
            found = backend.linear(x, backend.matrix(weight, bias))
            sizes = np.outer(*(np.linalg.norm(each, axis=1) for each in (x, weight)))
            assert (abs(found - (x @ weight.T + bias)) <= tolerance * sizes).all(), (dtype, rows, inputs)
            # Rows that are mostly zero take another way, unless they stand among full ones.
            x, matrix = np.maximum(x - 2, 0) * (np.arange(rows) > 0)[:, None], backend.matrix(weight, bias)
            among_full = np.concatenate([x, np.ones_like(x)])
            assert (backend.linear(x, matrix) == backend.linear(among_full, matrix)[:rows]).all()


def test_products():
    check_products()


@pytest.mark.parametrize("features", ["+avx2,+avx,+fma", "+avxvnni,+avx2,+avx,+fma", "+sse2"])
def test_products_with_other_instructions(features, tmp_path):
    if not set(features.split(",")) <= set(get_host_cpu_features().split(",")):
        pytest.skip(f"the processor lacks {features}")
    target = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, __file__], env=os.environ | target, check=True)


if __name__ == "__main__":
    check_products()
