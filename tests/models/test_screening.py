"""The output layer that estimates its logits from sign codes, against the one that computes them all."""

import numpy as np
import pytest

from latticemt.models.backend import FEW_TOP, OutputQuery
from latticemt.models.cpu.backend import CpuBackend
from latticemt.models.cpu.sign_codes import coded_head, is_worth_coding
from latticemt.models.cpu.simd import FAST_INT8

pytestmark = pytest.mark.skipif(not FAST_INT8, reason="sign codes need AVX2")

OUTPUTS, INPUTS, ROWS = 8300, 200, 43
BACKEND = CpuBackend("int8", 1)
NONE = np.zeros(0, np.int32)


@pytest.fixture(scope="module")
def layer():
    """Weights with a mean, uneven directions, uneven sizes and a bias, as trained ones have."""
    rng = np.random.default_rng(1)
    own = rng.standard_normal((OUTPUTS, INPUTS)) * rng.uniform(0.7, 1.5, (OUTPUTS, 1))
    weight = (own * np.geomspace(3, 0.5, INPUTS) + rng.standard_normal(INPUTS)).astype(np.float32)
    bias = rng.standard_normal(OUTPUTS).astype(np.float32)
    bias[:3] = -np.inf
    full = BACKEND.matrix(weight, bias)
    return own, full, coded_head(full)


def states(layer, peak, noise, rows=ROWS):
    """Each favours a token by `peak` nats, among others whose logits vary by `noise`."""
    rng = np.random.default_rng(2)
    tokens = rng.integers(3, OUTPUTS, rows)
    tokens[0] = OUTPUTS - 1
    favoured = layer[0][tokens] / np.square(layer[0][tokens]).sum(1, keepdims=True)
    x = peak * favoured + noise * rng.standard_normal((rows, INPUTS)) / INPUTS**0.5
    return (x / np.geomspace(3, 0.5, INPUTS)).astype(np.float32)


def scores(x, head, top=4, exhaustive=0, allowed=None, backend=BACKEND):
    allowed = np.ones(OUTPUTS, bool) if allowed is None else allowed
    return backend.output_layer(x, head, allowed, OutputQuery(NONE, NONE, len(x), len(x), top, exhaustive))


@pytest.mark.parametrize(
    ("peak", "noise"),
    [(25, 2), (12, 3), (0, 3), (11, 0.1), (0, 0.1), (0, 0)],
    ids=["sure", "unsure", "flat", "smoothed labels", "nearly uniform", "no state"],
)
def test_log_sums_and_likely_tokens_are_those_of_the_full_layer(layer, peak, noise):
    x = states(layer, peak, noise)
    full, coded = scores(x, layer[1]), scores(x, layer[2])
    errors = abs(coded.log_sums - full.log_sums)
    assert errors.mean() < 0.01
    assert errors.max() < 0.06
    is_likely = full.top_logits - full.log_sums[:, None] > np.log(0.1)
    assert (coded.top_tokens == full.top_tokens)[is_likely].all()
    assert (coded.top_logits > -1e3).all()


def test_the_tokens_that_are_not_computed_count_in_the_log_sum(layer):
    x = states(layer, 10, 0.1)
    full, coded = scores(x, layer[1]), scores(x, layer[2])
    assert np.median(full.log_sums - full.top_logits[:, 0]) > 0.2
    assert abs((coded.log_sums - full.log_sums).mean()) < 0.01


def test_an_exhaustive_row_ranks_unlikely_tokens_too(layer):
    x = states(layer, 25, 2, rows=3)
    full, coded = scores(x, layer[1], 200), scores(x, layer[2], 200, exhaustive=2)
    assert np.allclose(coded.top_logits[:2], full.top_logits[:2], atol=1e-3)
    assert not np.allclose(coded.top_logits[2], full.top_logits[2], atol=1e-3)


def test_a_row_does_not_depend_on_its_batch_or_the_threads(layer):
    x = states(layer, 12, 3)
    together = scores(x, layer[2], FEW_TOP + 20, exhaustive=1, backend=CpuBackend("int8", 2))
    for start, end in ((1, 2), (2, 9), (9, ROWS)):
        apart = scores(x[start:end], layer[2])
        assert (apart.log_sums == together.log_sums[start:end]).all()
        assert (apart.top_tokens == together.top_tokens[start:end, :4]).all()


def test_a_token_that_is_not_allowed_counts_but_is_not_ranked(layer):
    x = states(layer, 25, 2)
    free, allowed = scores(x, layer[2]), np.ones(OUTPUTS, bool)
    allowed[free.top_tokens[:, 0]] = False
    barred = scores(x, layer[2], FEW_TOP, allowed=allowed)
    assert allowed[barred.top_tokens].all()
    assert (barred.top_logits > -1e3).all()
    assert (barred.log_sums == free.log_sums).all()


def test_single_logits_and_embeddings_are_exact(layer):
    x, tokens = states(layer, 12, 3, rows=4), np.array([5, OUTPUTS - 1, 4000, 5], np.int32)
    query = OutputQuery(np.arange(4, dtype=np.int32), tokens, 2, 0, 0)
    full, coded = (BACKEND.output_layer(x, each, np.ones(OUTPUTS, bool), query) for each in layer[1:])
    assert np.allclose(coded.logits, full.logits, atol=1e-3)
    assert (BACKEND.embed(layer[2], tokens) == BACKEND.embed(layer[1], tokens)).all()


def test_only_a_large_int8_layer_is_coded(layer):
    assert is_worth_coding(layer[1])
    assert not is_worth_coding(BACKEND.matrix(np.ones((500, INPUTS), np.float32), None))
    assert not is_worth_coding(CpuBackend("float32", 1).matrix(np.ones((OUTPUTS, INPUTS), np.float32), None))
