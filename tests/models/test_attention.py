"""The Triton attention kernel against plain torch: on CUDA, and under Triton's interpreter on the CPU."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from latticemt.models.backend import BlockTable, Heads
from latticemt.models.gpu.attention import CheckedAttention, gathered_attention
from latticemt.models.gpu.slow_paths import SlowPaths
from support.backends import CUDA


def inputs(heads, dtype, biased, device="cpu"):
    """Rows whose keys end before, at and after the kernel's blocks, in arrays with further columns."""
    torch.manual_seed(0)
    counts = torch.tensor([1, 2, 31, 32, 33, 70])
    width = 3 * heads.queries * heads.size
    x, kv_cache = torch.randn(6, width), torch.randn(200, width).to(dtype)
    blocks = BlockTable(*(each.to(device) for each in (torch.randint(200, (6, 70)), counts, counts // 2)))
    bias = torch.randn(141, heads.queries).to(device) if biased else None
    return x.to(device), kv_cache.to(device), blocks, heads, bias


def largest_error(device):
    from latticemt.models.gpu.paged_attention import attend

    forms = [
        (Heads(3, 3, 12), torch.float32, True),
        (Heads(2, 2, 64), torch.bfloat16, False),
        (Heads(1, 1, 128), torch.bfloat16, True),
        (Heads(6, 2, 16, window=33), torch.bfloat16, False),
        (Heads(2, 1, 256, window=2, cap=5.0), torch.float32, False),
    ]
    cases = [inputs(*form, device) for form in forms]
    return (
        torch.stack([(attend(*each) - gathered_attention(*each)).abs().max() for each in cases]).max().item()
    )


@pytest.mark.parametrize("device", [CUDA])
def test_the_kernel(device):
    assert largest_error(device) < 1e-4


def test_the_kernel_under_the_interpreter():
    pytest.importorskip("triton", reason="Triton comes with torch's CUDA build")
    script = f"import runpy; print(runpy.run_path({__file__!r})['largest_error']('cpu'))"
    env = os.environ | {"TRITON_INTERPRET": "1", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    assert float(subprocess.check_output([sys.executable, "-c", script], env=env)) < 1e-4


def without_a_compiler(*arguments):
    raise RuntimeError("Failed to find C compiler")


@pytest.mark.parametrize(
    ("module", "reason"),
    [
        (None, "paged_attention"),
        (SimpleNamespace(attend=without_a_compiler), "C compiler"),
        (SimpleNamespace(attend=lambda *own: gathered_attention(*own[:-1], None)), "differs"),
    ],
)
def test_a_faulty_kernel_is_given_up_with_one_line(monkeypatch, caplog, module, reason):
    monkeypatch.setitem(sys.modules, "latticemt.models.gpu.paged_attention", module)
    attend = CheckedAttention(SlowPaths())
    for biased in (False, True, True):
        arguments = inputs(Heads(2, 2, 8), torch.float32, biased)
        assert torch.equal(attend(*arguments), gathered_attention(*arguments))
    (line,) = caplog.messages
    assert "without the Triton attention kernel" in line and reason in line
