"""The training loop: Adam on an adapter, with each step's batches on threads of their own."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import batched as groups_of

import torch
from torch import Tensor

from latticemt.adaptation.batches import BATCH_TOKENS, Batch, Example, batched, shuffled
from latticemt.adaptation.checkpoints import Checkpoints, Tensors
from latticemt.adaptation.examples import TrainingSet
from latticemt.adaptation.lora import LoraModel
from latticemt.adaptation.schedule import Schedule
from latticemt_client.errors import ModelError

_FEWEST_BATCHES = 2
"""In a step."""
_GPU_BATCH_TOKENS = 4 * BATCH_TOKENS
_CHECKPOINT_SECONDS = 10.0
_DIVERGED = 2.0
"""A run has diverged if its held-out loss is so many times what it began with."""
_MOMENTS = "exp_avg", "exp_avg_sq"


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """Threads whose operations are not divided further. Most are too small to gain by that."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(count, "latticemt training", torch.set_num_threads, (1,)) as pool:
            yield pool
    finally:
        torch.set_num_threads(usual)


class Trainer:
    """One run of training, which goes on from its checkpoint if it has one."""

    def __init__(
        self,
        model: LoraModel,
        data: TrainingSet,
        held_out: Sequence[Example],
        checkpoints: Checkpoints,
        threads: int,
    ) -> None:
        self._model, self._data, self._checkpoints = model, data, checkpoints
        self._weights, is_cpu = list(model.weights.values()), model.device.type == "cpu"
        self._threads = threads
        self._step_batches = max(self._threads, _FEWEST_BATCHES) if is_cpu else 1
        self._batch_tokens = BATCH_TOKENS if is_cpu else _GPU_BATCH_TOKENS
        self._held_out = list(batched(held_out, self._batch_tokens))
        groups = [{"params": [each]} for each in self._weights]
        self._optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
        self.schedule, self.best = Schedule(), self._copy()
        """The weights with the lowest held-out loss."""
        if stored := checkpoints.read():
            self._restore(*stored)

    def run(self, deadline: float, report: Callable[[Schedule], None]) -> None:
        """Train until the schedule is over, at the latest by `deadline` of the monotonic clock."""
        schedule = self.schedule
        with _threads(self._threads) as pool:
            started = time.monotonic()
            if not schedule.steps:
                schedule.measured(self._loss(pool))
            deadline -= time.monotonic() - started  # for the last measurement
            last = saved = time.monotonic()
            for batches in self._steps():
                self._step(pool, batches)
                now = time.monotonic()
                schedule.advance(sum(map(len, batches)) / len(self._data), now - last, deadline - now)
                last = now
                if schedule.wants_loss and schedule.measured(self._loss(pool)):
                    self.best = self._copy()
                if schedule.is_over or now > saved + _CHECKPOINT_SECONDS:
                    self._checkpoints.write(schedule, self._state())
                    saved = now
                report(schedule)

    def _steps(self) -> Iterator[Sequence[Batch]]:
        schedule, empty = self.schedule, 0
        while not schedule.is_over:
            examples, schedule.chunks = self._data.chunk(schedule.chunks), schedule.chunks + 1
            if (empty := 0 if examples else empty + 1) > self._data.chunks:
                raise ModelError("every pair is too long for the model; split them into sentences")
            batches = shuffled(examples, schedule.chunks, self._batch_tokens)
            for step in groups_of(batches, self._step_batches, strict=False):
                if schedule.is_over:
                    return
                yield step

    def _step(self, pool: ThreadPoolExecutor, batches: Sequence[Batch]) -> None:
        def gradients(batch: Batch) -> Sequence[Tensor]:
            return torch.autograd.grad(self._model.loss(batch) / BATCH_TOKENS, self._weights)

        parts, rate = zip(*pool.map(gradients, batches), strict=True), self.schedule.rate
        for group, own, usual in zip(self._optimizer.param_groups, parts, self._model.rates, strict=True):
            group["params"][0].grad, group["lr"] = sum(own[1:], own[0]).contiguous(), rate * usual
        self._check(float(torch.nn.utils.clip_grad_norm_(self._weights, 1.0, foreach=True)))
        self._optimizer.step()

    def _loss(self, pool: ThreadPoolExecutor) -> float:
        """The held-out loss of a token."""
        losses = pool.map(torch.no_grad()(self._model.loss), self._held_out)
        tokens = sum(len(each.target) for batch in self._held_out for each in batch)
        loss = sum(map(float, losses)) / max(1, tokens)
        self._check(loss, _DIVERGED * self.schedule.first_loss + 1)
        return loss

    def _check(self, value: float, most: float = math.inf) -> None:
        if not value < most:
            self._checkpoints.remove()
            raise ModelError(
                f"adapting the model diverged after {self.schedule.steps:,} steps, so nothing was written; "
                "try another --seed or --model, or train without --adapt"
            )

    def _copy(self) -> Tensors:
        return {name: each.detach().to("cpu", copy=True) for name, each in self._model.weights.items()}

    def _state(self) -> Tensors:
        state = self._copy() | {f"best {name}": each for name, each in self.best.items()}
        for name, weight in self._model.weights.items():
            state |= {f"{kind} {name}": self._optimizer.state[weight][kind].cpu() for kind in _MOMENTS}
        return state

    def _restore(self, schedule: Schedule, state: Tensors) -> None:
        self.schedule, self.best = schedule, {name: state[f"best {name}"] for name in self.best}
        for name, weight in self._model.weights.items():
            weight.detach().copy_(state[name])
            moments = {kind: state[f"{kind} {name}"].to(weight.device) for kind in _MOMENTS}
            self._optimizer.state[weight] = moments | {"step": weight.new_tensor(schedule.steps)}
