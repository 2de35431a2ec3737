"""A step: all that a GPU is asked at one time, as arrays that can cross processes. It needs no torch."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from latticemt.models.adapters import Adapter
from latticemt.models.backend import BlockTable, Ints, OutputQuery, OutputScores
from latticemt.models.rows import Row, Scorer
from latticemt.models.scorer import EnsembleMember, PagedScorer


class Pass(NamedTuple):
    """The inputs of one pass of the encoder or the decoder."""

    tokens: Ints
    slots: Ints
    tables: tuple[BlockTable, ...]


class Step(NamedTuple):
    """The encoder's passes for the sentences that join, a pass of the decoder, and what is wanted of it."""

    encodings: Sequence[Pass]
    decoding: Pass
    query: OutputQuery
    adapter: Adapter | None = None


class StepRunner(Protocol):
    """A runner of steps over a fixed KV cache, in this process or in another."""

    slots: int
    """The size of the KV cache that one scorer may use."""
    spare_rows: int
    batch_rows: int

    def device_bytes(self) -> int: ...

    def step(self, step: Step) -> OutputScores:
        """Log-probabilities, so that every log-sum is 0. Raises `MemoryError`, and stays usable."""


class _FixedKvCache:
    """A `KvCache` that cannot grow, and keeps the encoder's passes for the next step."""

    def __init__(self, slots: int) -> None:
        self.slots = self.kept_slots = self.first_slots = slots
        self.encodings: list[Pass] = []
        self.adapter: Adapter | None = None

    def reset(self) -> None:
        self.encodings = []

    def grow(self, slots: int) -> None:
        raise MemoryError

    def select(self, adapter: Adapter | None) -> None:
        self.adapter = adapter

    def encode(self, tokens: Ints, slots: Ints, blocks: BlockTable) -> None:
        self.encodings.append(Pass(tokens, slots, (blocks,)))


class StepScorer(PagedScorer):
    """A `Scorer` that asks a `StepRunner` once for each pass of the decoder."""

    threads = 1
    _runner: _FixedKvCache

    def __init__(self, members: Sequence[EnsembleMember], runner: StepRunner) -> None:
        super().__init__(members, _FixedKvCache(runner.slots))
        self.step_runner, self.spare_rows, self.batch_rows = runner, runner.spare_rows, runner.batch_rows

    def for_each_thread(self) -> Sequence[Scorer]:
        return [self]

    def device_bytes(self) -> int:
        return self.step_runner.device_bytes()

    def run(self, rows: Sequence[Row]) -> None:
        self._runner.reset()  # a run that failed may have left encodings, whose slots are free again
        super().run(rows)

    def _run_decoder(
        self, tokens: Ints, slots: Ints, prefix: BlockTable, source: BlockTable | None, scored: Sequence[Row]
    ) -> None:
        tables = (prefix,) if source is None else (prefix, source)
        decoding = Pass(tokens, slots, tables)
        step = Step(self._runner.encodings, decoding, self._query(scored), self._runner.adapter)
        self._runner.reset()
        self._fill(scored, step.query, self.step_runner.step(step))
