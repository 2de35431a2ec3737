"""Training whole weights against training an adapter, for the same time on the same pairs."""

import time
from dataclasses import replace
from unittest.mock import Mock, patch

import torch

from benchmarks.common import bitext, report
from benchmarks.domains import domain_flag
from latticemt import Translator
from latticemt.adaptation.examples import TrainingSet, examples_of
from latticemt.adaptation.fitting import Trainer
from latticemt.adaptation.lora import LoraModel
from latticemt.machine import usable_cores
from latticemt.models.adapters import Adapter
from latticemt.models.cpu.backend import CpuBackend
from latticemt.models.loading import read_for_training
from latticemt.models.packing import packed_checkpoint
from latticemt.pipeline.setup import Setup
from support import T5

_SECONDS, _HELD_OUT = 120, 120
_RATES = 0.0007, 0.002, 0.006
"""Relative to the size of each matrix's weights, as in T5's own training."""


class _WholeModel(LoraModel):
    """A model whose weights are all trained, in float32."""

    def __init__(self, rate: float) -> None:
        self._model, self._int8, self._is_mixed = read_for_training(T5).eval(), None, False
        self.device, self.weights = torch.device("cpu"), dict(self._model.named_parameters())
        self.rates = [rate * float(each.detach().square().mean().sqrt()) for each in self.weights.values()]


def _train(label: str, model: LoraModel, setup: Setup) -> None:
    """The loss is measured only at the ends, and there are no checkpoints: both cost whole weights more."""
    data = TrainingSet(setup, bitext("software/train"), 0)
    held_out = examples_of(setup, bitext("software/dev")[:_HELD_OUT])
    trainer = Trainer(model, data, held_out, Mock(read=lambda: None, write=lambda *_: None), usable_cores())
    with patch("latticemt.adaptation.schedule._MEASUREMENTS", 1):
        trainer.run(time.monotonic() + _SECONDS, lambda _: None)
    schedule = trainer.schedule
    report(
        label,
        pairs=round(schedule.epochs * len(data)),
        loss_before=f"{schedule.first_loss:.3f}",
        loss_after=f"{schedule.best_loss:.3f}",
        stored_MB=2e-6 * sum(each.numel() for each in model.weights.values()),
    )


def compare() -> None:
    translator = Translator(T5, domain=domain_flag("software").rpartition("=")[2], device="cpu")
    model = replace(translator.model, adapter=Adapter("", "t5", b""))
    setup = Setup(model, translator.direction, domain=translator.domain)
    int8 = packed_checkpoint(T5, "int8", CpuBackend("int8", 1)).network
    _train("an adapter", LoraModel(read_for_training(T5), "cpu", int8, 0), setup)
    for rate in _RATES:
        _train(f"whole weights, rate {rate}", _WholeModel(rate), setup)
