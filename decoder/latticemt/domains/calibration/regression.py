"""Logistic regression, plain or with one hidden layer."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

_NEWTON_STEPS = 12
_STEPS, _BATCH, _STEP_SIZE, _DECAY = 3000, 512, 0.01, 1e-3


def sigmoid(logits: Any) -> Any:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def fit_linear(inputs: Floats, targets: Floats, penalty: float | Floats, offsets: Any = 0.0) -> Floats:
    """The weights that add most to `offsets`, with a `penalty` on their squares. Targets are from 0 to 1."""
    weights, penalties = np.zeros(inputs.shape[1]), penalty * np.ones(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = sigmoid(inputs @ weights + offsets)
        curvature = (inputs.T * np.maximum(chances * (1 - chances), 0.05)) @ inputs + np.diag(penalties)
        weights += np.linalg.solve(curvature, inputs.T @ (targets - chances) - penalties * weights)
    return weights


class Regression(NamedTuple):
    """A function from features to a logit: a linear one, plus rectified hidden units if it has any."""

    weights: Floats
    """A column for the linear part, and one for each hidden unit. The last row has their biases."""
    outputs: Floats
    """The weight of each hidden unit."""

    def __call__(self, inputs: Floats) -> Any:
        sums = inputs @ self.weights[:-1] + self.weights[-1]
        return sums[..., 0] + np.maximum(sums[..., 1:], 0) @ self.outputs

    @classmethod
    def fitted(cls, inputs: Floats, targets: Floats, hidden: int = 0, shares: Any = None) -> Regression:
        """With `hidden` units, examples are drawn by their `shares`. The same data gives the same result."""
        mean, spread = inputs.mean(0), inputs.std(0)
        scale = (spread > 1e-6) / np.maximum(spread, 0.05)
        scaled = np.column_stack([(inputs - mean) * scale, np.ones(len(inputs))])
        if hidden:
            weights, outputs = _fit_network(scaled, targets, hidden, shares / shares.sum())
        else:
            penalty = np.append(np.full(len(mean), 5.0), 0.01)
            weights, outputs = fit_linear(scaled, targets, penalty)[:, None], np.zeros(0)
        slopes = weights[:-1] * scale[:, None]
        return cls(np.vstack([slopes, weights[-1] - mean @ slopes]), outputs)


def _fit_network(inputs: Floats, targets: Floats, hidden: int, shares: Floats) -> tuple[Floats, Floats]:
    random = np.random.default_rng(0)
    weights, outputs = random.normal(0, 0.15, (inputs.shape[1], 1 + hidden)), np.zeros(hidden)
    moments = [(np.zeros_like(each), np.zeros_like(each)) for each in (weights, outputs)]
    for step, batch in enumerate(random.choice(len(inputs), (_STEPS, _BATCH), p=shares), 1):  # Adam
        sums = inputs[batch] @ weights
        units = np.maximum(sums[:, 1:], 0)
        errors = (sigmoid(sums[:, 0] + units @ outputs) - targets[batch]) / _BATCH
        spread = np.column_stack([errors, np.outer(errors, outputs) * (units > 0)])
        slopes = inputs[batch].T @ spread + _DECAY * weights, units.T @ errors + _DECAY * outputs
        for values, slope, (mean, square) in zip((weights, outputs), slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            values -= _STEP_SIZE * (1 - step / _STEPS) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return weights, outputs
