"""The learning rate over a run that ends by time, by epochs, or when the held-out loss stops falling."""

import math
from dataclasses import dataclass

_MOST_EPOCHS = 6
_WARM_UP_STEPS = 10
_DECAY_FROM = 0.3
"""The share of a run after which the rate falls, in a straight line to nothing."""
_LAST_STRETCH = 1.3
"""Once the loss has stopped falling, the run ends at so many times its length so far."""
_MEASUREMENTS = 10
_LEAST_GAIN = 0.005


@dataclass
class Schedule:
    """How far a run has come. Its `position` goes from 0 to 1, unless it ends early."""

    seconds: float = 0.0
    """Of training, without what came before and between."""
    steps: int = 0
    chunks: int = 0
    """Of the training set, that have been begun."""
    epochs: float = 0.0
    position: float = 0.0
    decay_from: float = _DECAY_FROM
    end: float = 1.0
    measured_at: float = 0.0
    first_loss: float = math.inf
    best_loss: float = math.inf

    @property
    def is_over(self) -> bool:
        return self.position >= self.end

    @property
    def rate(self) -> float:
        """The factor of the learning rate."""
        left = (self.end - self.position) / (self.end - self.decay_from)
        return min(1.0, (self.steps + 1) / _WARM_UP_STEPS, left)

    @property
    def wants_loss(self) -> bool:
        return self.is_over or self.position >= self.measured_at + 1 / _MEASUREMENTS

    def seconds_left(self, most: float) -> float:
        """At the pace so far."""
        return max(0.0, min(most, self.seconds * (self.end - self.position) / self.position))

    def advance(self, epochs: float, seconds: float, seconds_left: float) -> None:
        """Count a step, which took so much of the data and of the time."""
        self.steps, self.epochs, self.seconds = self.steps + 1, self.epochs + epochs, self.seconds + seconds
        by_time = self.position + (1 - self.position) * seconds / (seconds + max(0, seconds_left))
        self.position = max(by_time, self.epochs / _MOST_EPOCHS) if seconds_left > 0 else 1.0

    def measured(self, loss: float) -> bool:
        """Take the held-out loss, and tell whether it is the best so far."""
        has_stopped = loss > (1 - _LEAST_GAIN) * self.best_loss and self.epochs > 1
        if has_stopped and self.position * _LAST_STRETCH < self.end:
            rate, self.end = self.rate, self.position * _LAST_STRETCH
            self.decay_from = self.end - (self.end - self.position) / rate
        is_best, self.measured_at = loss < self.best_loss, self.position
        self.first_loss = loss if self.first_loss == math.inf else self.first_loss
        self.best_loss = min(loss, self.best_loss)
        return is_best
