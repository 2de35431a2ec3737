"""The incremental scorer, which batches rows into arrays and keeps their tree-shaped KV cache."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact
from latticemt.models.backend import FEW_TOP, Array, BlockTable, Ints, OutputQuery, OutputScores
from latticemt.models.network import Network
from latticemt.models.prefill import Field, Prefill, field_of
from latticemt.models.prefix_cache import keep_scores, rows_to_run
from latticemt.models.rows import Row, Source
from latticemt.models.runner import PASS_ROWS, KvCache, Runner

MOST_LOGITS = 1 << 25
"""The output layer takes as many rows at a time as have this many logits: 128 MiB in float32."""


@exact
def _paths(parents: Ints, last: Ints, counts: Ints) -> Ints:
    """For each of `last`, the slots from its root down to it."""
    keys = np.zeros((len(last), counts.max()), np.int32)
    for row, slot in enumerate(last):
        for place in range(counts[row] - 1, -1, -1):
            keys[row, place] = slot
            slot = parents[slot]
    return keys


def _block_table(parents: Ints, last: Ints, counts: Ints, positions: Ints) -> BlockTable:
    return BlockTable(_paths(parents, last, counts), counts, positions)


def _ints(values: Sequence[Any]) -> Ints:
    return np.array(values, np.int32)


class EnsembleMember(NamedTuple):
    """One network of a scorer, with the tokens that it may rank and its weight."""

    network: Network
    allowed: NDArray[np.bool_]
    weight: float


class PagedScorer(ABC):
    """The part of a `Scorer` that gives rows their KV cache slots, and turns them into a pass's arrays."""

    _out_of_memory: type[Exception] = MemoryError

    def __init__(self, members: Sequence[EnsembleMember], kv_cache: KvCache) -> None:
        self._runner = kv_cache
        self._most_top = min(int(each.allowed.sum()) for each in members)
        self._free_all_slots()

    @property
    def slots_in_use(self) -> int:
        return len(self._parents) - len(self._free) - self._prefill.kept_slots

    def run(self, rows: Sequence[Row]) -> None:
        adapters = dict.fromkeys(row.source.adapter for row in rows)
        for adapter in adapters:
            self._runner.select(adapter)
            self._run([row for row in rows if row.source.adapter is adapter] if len(adapters) > 1 else rows)

    def _run(self, rows: Sequence[Row]) -> None:
        sources = list({row.source: None for row in rows if not row.source.slots})
        try:
            if rows[0].source.is_prompt:
                return self._run_after_prompts(rows, sources)
            while sources:
                ends = np.cumsum([len(each.tokens) for each in sources])
                count = max(1, int(np.searchsorted(ends, PASS_ROWS)))
                self._encode(sources[:count])
                del sources[:count]
            for start in range(0, len(rows), PASS_ROWS):
                self._decode(rows[start : start + PASS_ROWS])
        except self._out_of_memory:
            raise MemoryError from None

    def _run_after_prompts(self, rows: Sequence[Row], prompts: Sequence[Source]) -> None:
        """Fill in new prompts, in the same pass as `rows` as far as there is room."""
        with self._prefill.filling(prompts, self._allocate) as fields:
            rest = len(fields) % PASS_ROWS
            alone = len(fields) - rest * (rest + len(rows) <= PASS_ROWS)
            for start in range(0, alone, PASS_ROWS):
                self._pass([], fields[start : min(alone, start + PASS_ROWS)])
            for start in range(0, len(rows), PASS_ROWS):
                self._decode(rows[start : start + PASS_ROWS], () if start else fields[alone:])

    def release(self, slots: Sequence[int]) -> None:
        self._free.extend(slots)
        self._shrink_from(self._runner.kept_slots)

    def rest(self) -> None:
        self._shrink_from(self._runner.first_slots)

    def _shrink_from(self, slots: int) -> None:
        if len(self._parents) > slots and not self.slots_in_use:
            self._runner.reset()
            self._free_all_slots()

    def _free_all_slots(self) -> None:
        self._parents = np.empty(0, np.int32)
        self._free: list[int] = []
        self._prefill = Prefill()
        self._take_new_slots()

    def _take_new_slots(self) -> None:
        self._free[:0] = range(self._runner.slots - 1, len(self._parents) - 1, -1)
        self._parents = np.resize(self._parents, self._runner.slots)

    def _allocate(self, count: int) -> list[int]:
        if count > len(self._free):
            self._runner.grow(2 * len(self._parents) + count)
            self._take_new_slots()
        slots = self._free[: -count - 1 : -1]
        del self._free[-count:]
        return slots

    def _encode(self, sources: Sequence[Source]) -> None:
        for source in sources:
            source.slots = self._allocate(len(source.tokens))
            self._parents[source.slots[1:]] = source.slots[:-1]
        lengths = _ints([len(source.tokens) for source in sources])
        counts, ends = lengths.repeat(lengths), lengths.cumsum(dtype=np.int32).repeat(lengths)
        places = np.arange(len(counts), dtype=np.int32)
        blocks = _block_table(places - 1, ends - 1, counts, places - (ends - counts))
        tokens = _ints([token for source in sources for token in source.tokens])
        slots = _ints([slot for source in sources for slot in source.slots])
        self._runner.encode(tokens, slots, blocks)

    def _decode(self, rows: Sequence[Row], prompts: Sequence[Field] = ()) -> None:
        free_slots = iter(self._allocate(len(rows)))
        rows = rows_to_run(rows, free_slots)
        self._free.extend(free_slots)
        if rows:
            self._pass(rows, prompts)

    def _pass(self, rows: Sequence[Row], prompts: Sequence[Field]) -> None:
        rows = sorted(rows, key=lambda row: (-row.top, not row.normalized, not row.candidates))
        source, has_encoder = None, bool(rows) and not rows[0].source.is_prompt
        if has_encoder:
            fields = [(r.token, r.slot, r.parent.slot if r.parent else 0, r.position) for r in rows]
        else:
            fields = [*map(field_of, rows), *prompts]
        tokens, slots, parents, positions = _ints(fields).T.copy()
        self._parents[slots] = parents
        if has_encoder:
            last, lengths = _ints([(r.source.slots[-1], len(r.source.slots)) for r in rows]).T.copy()
            source = _block_table(self._parents, last, lengths, positions)
        scored = [row for row in rows if row.normalized or row.candidates]
        prefix = _block_table(self._parents, slots, positions + 1, positions)
        self._run_decoder(tokens, slots, prefix, source, scored)
        keep_scores(scored)

    @abstractmethod
    def _run_decoder(
        self, tokens: Ints, slots: Ints, prefix: BlockTable, source: BlockTable | None, scored: Sequence[Row]
    ) -> None:
        """Run a pass, and give its leading rows, `scored`, their scores."""

    def _query(self, rows: Sequence[Row]) -> OutputQuery:
        counts = [len(row.candidates) for row in rows]
        return OutputQuery(
            rows=np.arange(len(rows), dtype=np.int32).repeat(counts),
            tokens=np.fromiter(chain.from_iterable(row.candidates for row in rows), np.int32),
            normalized=sum(row.normalized for row in rows),
            ranked=sum(row.top > 0 for row in rows),
            top=min(self._most_top, max((row.top for row in rows), default=0)),
            exhaustive=sum(row.top > FEW_TOP for row in rows),
        )

    def _fill(self, rows: Sequence[Row], query: OutputQuery, outputs: OutputScores) -> None:
        log_sums = np.zeros(len(rows))
        log_sums[: query.normalized] = outputs.log_sums
        scores = (outputs.logits - log_sums[query.rows]).tolist()
        start = 0
        for row in rows:
            row.scores = scores[start : (start := start + len(row.candidates))]
        top_scores = (outputs.top_logits - log_sums[: query.ranked, None]).tolist()
        for row, tokens, values in zip(rows, outputs.top_tokens.tolist(), top_scores, strict=False):
            row.likeliest = list(zip(tokens[: row.top], values, strict=False))


class NetworkScorer(PagedScorer):
    """A `Scorer` over networks on one backend. A score is the weighted sum of their log-probabilities."""

    _runner: Runner

    def __init__(self, members: Sequence[EnsembleMember], runner: Runner) -> None:
        super().__init__(members, runner)
        self._members, self._backend = members, members[0].network.backend
        self._allowed = [self._backend.array(each.allowed) for each in members]
        self._output_rows = max(1, MOST_LOGITS // max(len(each.allowed) for each in members))
        self.spare_rows, self.batch_rows = self._backend.spare_rows, self._backend.batch_rows
        self.threads, self._out_of_memory = self._backend.threads, self._backend.out_of_memory
        self.device_bytes = self._backend.device_bytes

    def for_each_thread(self) -> Sequence[NetworkScorer]:
        if self.threads == 1:
            return [self]
        backend = copy(self._backend)
        backend.threads = 1
        members = [each._replace(network=replace(each.network, backend=backend)) for each in self._members]
        networks = [each.network for each in members]
        return [NetworkScorer(members, Runner(networks)) for _ in range(self.threads)]

    def _run_decoder(
        self, tokens: Ints, slots: Ints, prefix: BlockTable, source: BlockTable | None, scored: Sequence[Row]
    ) -> None:
        all_states = self._runner.decode(tokens, slots, prefix, source, max(1, len(scored)))
        for start in range(0, len(scored), self._output_rows):
            part = slice(start, start + self._output_rows)
            states, query = [each[part] for each in all_states], self._query(scored[part])
            own = self._output_layers(states, query)
            self._fill(scored[part], query, own[0] if len(own) == 1 else self._combined(own, states, query))

    def _output_layers(self, states: Sequence[Array], query: OutputQuery) -> list[OutputScores]:
        return [
            self._backend.output_layer(
                own, member.network.head, allowed, query._replace(cap=member.network.logit_cap)
            )
            for own, member, allowed in zip(states, self._members, self._allowed, strict=True)
        ]

    def _combined(
        self, own: Sequence[OutputScores], states: Sequence[Array], query: OutputQuery
    ) -> OutputScores:
        """The ensemble's weighted scores. Its top tokens are the best among the members' own top tokens."""

        def mean(parts: Iterable[Any]) -> Any:
            return sum(member.weight * part for member, part in zip(self._members, parts, strict=True))

        tokens = np.sort(np.concatenate([each.top_tokens for each in own], 1))
        logits = np.zeros(tokens.shape, np.float32)
        if tokens.size:
            rows = np.arange(len(tokens), dtype=np.int32).repeat(tokens.shape[1])
            pairs = OutputQuery(rows, tokens.ravel(), 0, 0, 0)
            again = self._output_layers([each[: len(tokens)] for each in states], pairs)
            logits = mean(each.logits for each in again).reshape(tokens.shape)
            logits[:, 1:][tokens[:, 1:] == tokens[:, :-1]] = -np.inf
        order = np.argsort(-logits, kind="stable")[:, : query.top]
        return OutputScores(
            mean(each.logits for each in own),
            mean(each.log_sums for each in own),
            np.take_along_axis(tokens, order, 1),
            np.take_along_axis(logits, order, 1),
        )
