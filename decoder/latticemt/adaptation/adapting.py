"""From a domain and a model to an adapter, with the settings and the confidence that suit it."""

import hashlib
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import save

from latticemt.adaptation.checkpoints import Checkpoints, Tensors
from latticemt.adaptation.examples import TrainingSet, examples_of
from latticemt.adaptation.fitting import Trainer
from latticemt.adaptation.footprint import training_threads
from latticemt.adaptation.lora import RANK, LoraModel
from latticemt.adaptation.mixing import tune_mix
from latticemt.adaptation.report import AdapterReport
from latticemt.adaptation.schedule import Schedule
from latticemt.constraints.accelerators import without_accelerators
from latticemt.domains.corrections.records import Record
from latticemt.domains.domain import Domain
from latticemt.domains.folding import rewrite
from latticemt.domains.manifest import AdapterRecord
from latticemt.domains.memory import remember
from latticemt.domains.overlay import current
from latticemt.machine import release_freed_memory
from latticemt.models.adapters import Adapter
from latticemt.models.cpu.backend import CpuBackend
from latticemt.models.cpu.simd import FAST_INT8
from latticemt.models.loading import read_for_training
from latticemt.models.packing import packed_checkpoint
from latticemt.models.revisions import commit_of, weights_digest
from latticemt.pipeline.setup import Setup
from latticemt.pipeline.warming import warm
from latticemt.smt.rebuilding import Texts
from latticemt.smt.training import Progress, is_of_sentence_length, with_unique_source
from latticemt.translator import Translator
from latticemt_client.errors import DomainError, ModelError

_FEWEST_PAIRS = 20
_HELD_OUT, _HELD_OUT_SHARE, _FOR_LOSS = 400, 0.1, 120
_TUNING_SHARE, _TUNING_SECONDS = 0.25, 90.0
"""The search is tuned in the last quarter of the time, but for no longer than this."""


class TrainedAdapter(NamedTuple):
    """A trained adapter, with its entry for the manifest and the report for the user."""

    adapter: Adapter
    record: AdapterRecord
    report: AdapterReport


def _hold_out(pairs: Sequence[Texts], seed: int) -> list[Texts]:
    """Pairs whose source stands only once, as a new one would. Sentences go before labels and paragraphs."""
    fit = [pairs[at] for at in with_unique_source(pairs)]
    random.Random(f"adapter {seed}").shuffle(fit)
    fit.sort(key=lambda each: not is_of_sentence_length(each[0]))
    if len(pairs) < _FEWEST_PAIRS or not fit:
        raise DomainError(
            f"--adapt needs {_FEWEST_PAIRS} pairs with distinct sources, and there are "
            f"{len(fit):,}; give more, or leave it out"
        )
    return fit[: min(_HELD_OUT, int(_HELD_OUT_SHARE * len(pairs)))]


@dataclass(frozen=True)
class Adaptation:
    """The adapting of the model of `translator`, which takes `seconds` from `run` on."""

    translator: Translator
    seconds: float
    seed: int
    checkpoint: Path
    progress: Progress

    def __post_init__(self) -> None:
        self._threads()  # so that a lack of memory shows before the domain is trained

    def _threads(self) -> int:
        description = self.translator.model.description
        return training_threads(description.name) if description.device == "cpu" else 1

    def run(self, folder: Path, corrections: Sequence[Record]) -> TrainedAdapter:
        """Adapt to the domain in `folder`, a copy from which the held-out pairs are taken out."""
        deadline = time.monotonic() + self.seconds
        self.progress("holding out pairs", 0)
        domain, held_out = self._without_held_out(folder, corrections)
        warm(self.translator.model, domain)  # so that no kernel is compiled in the time for tuning
        description = self.translator.model.description
        record = AdapterRecord(
            "", description.name, description.family, commit_of(description.name),
            weights_digest(description.name), 0.0, {}, {},
        )  # fmt: skip
        tuning = min(_TUNING_SHARE * self.seconds, _TUNING_SECONDS)
        try:
            tensors, schedule, was_resumed, deadline = self._train(
                domain, held_out, record, deadline - tuning
            )
        except MemoryError, torch.OutOfMemoryError:
            raise ModelError(
                f"adapting the model {record.model!r} ran out of memory on {description.device}, "
                "so nothing was written; free some, or name a smaller model with --model"
            ) from None
        deadline += tuning
        release_freed_memory()
        named = {"base_model": record.model, "revision": record.revision, "rank": str(RANK)}
        data = save({name: each.half() for name, each in tensors.items()}, named | {"format": "pt"})
        record = record._replace(sha256=hashlib.sha256(data).hexdigest())
        adapter = Adapter(record.sha256, record.family, data)
        self.progress("tuning the search for the adapter", self._share(deadline))
        mix = tune_mix(self.translator, domain, adapter, record, held_out, deadline)
        losses = schedule.first_loss, schedule.best_loss
        report = AdapterReport(
            schedule.epochs,
            schedule.seconds,
            was_resumed,
            *losses,
            mix.sentences,
            mix.bleu_before,
            mix.bleu_after,
            mix.is_used,
        )
        return TrainedAdapter(adapter, mix.record, report)

    def _share(self, deadline: float) -> float:
        return min(1 - (deadline - time.monotonic()) / self.seconds, 0.99)

    def _without_held_out(self, folder: Path, corrections: Sequence[Record]) -> tuple[Domain, list[Texts]]:
        base = Domain.stored(folder).base
        pairs, records = current(base.pairs, corrections)
        language = base.manifest.base_languages[0]
        plain = [without_accelerators(each.source, each.target, language) for each in pairs]
        held_out = _hold_out(list(dict.fromkeys(plain)), self.seed)
        unseen = set(held_out)
        rest = [pair for pair, texts in zip(pairs, plain, strict=True) if texts not in unseen]
        rewrite(folder, base, remember(rest), rest, base.monolingual, records, 0)
        return Domain.stored(folder), held_out

    def _train(
        self, domain: Domain, held_out: Sequence[Texts], record: AdapterRecord, deadline: float
    ) -> tuple[Tensors, Schedule, bool, float]:
        """The weights, the schedule, whether it was resumed, and `deadline` less an earlier run's time."""
        model, direction = self.translator.model, self.translator.direction
        setup = Setup(replace(model, adapter=Adapter("", record.family, b"")), direction, domain=domain)
        pairs = list(map(domain.base.pair, range(domain.base.size)))
        key = repr((pairs, held_out, record.weights, direction, model.identity, self.seed, RANK))
        checkpoints = Checkpoints(self.checkpoint, hashlib.sha256(key.encode()).hexdigest())
        int8, device, threads = None, model.description.device, self._threads()
        if device == "cpu" and FAST_INT8:
            int8 = packed_checkpoint(record.model, "int8", CpuBackend("int8", 1), has_wording=True).network
        lora = LoraModel(read_for_training(record.model), device, int8, self.seed)
        release_freed_memory()
        for_loss = examples_of(setup, held_out[:_FOR_LOSS])
        trainer = Trainer(lora, TrainingSet(setup, pairs, self.seed), for_loss, checkpoints, threads)
        was_resumed, deadline = bool(trainer.schedule.steps), deadline - trainer.schedule.seconds
        stage = "adapting the model" + ", from where the last run stopped" * was_resumed

        def report(schedule: Schedule) -> None:
            left = schedule.seconds_left(deadline - time.monotonic())
            self.progress(
                f"{stage}: epoch {schedule.epochs:.1f}, held-out loss {schedule.best_loss:.2f}, "
                f"{left // 60:.0f}:{int(left % 60):02} left",
                min(schedule.position / schedule.end, 1) * 0.9,
            )

        trainer.run(deadline, report)
        return trainer.best, trainer.schedule, was_resumed, deadline
