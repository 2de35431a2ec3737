"""Taking pairs out of a domain: from its log, its exact matches and its index."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from latticemt.domains.corrections.learner import Learner
from latticemt.domains.corrections.log import INDEX_LOCK, Complain, holding, writing_to
from latticemt.domains.corrections.records import Record, normal, timestamp
from latticemt.domains.domain import Domain
from latticemt.domains.folding import rewrite
from latticemt.domains.manifest import read_manifest
from latticemt.domains.memory import remember
from latticemt.domains.recovering import outline
from latticemt.domains.storing import Replaced
from latticemt.domains.texts import GUESSED
from latticemt.formats.memories.entries import Pair
from latticemt.saving import scratch_folder
from latticemt.text.tokenizer import tokenize
from latticemt_client.corrections import ADAPTER_MAY_HOLD, Correction, Learnt, Refusal
from latticemt_client.errors import DomainError
from latticemt_client.files import StrPath


def _outline(text: str) -> tuple[str, ...]:
    return outline(tokenize(text))


class _Unwanted:
    """The pairs to forget, in whatever context. An empty translation stands for all of its source."""

    def __init__(self, pairs: Iterable[Correction]) -> None:
        self.targets: defaultdict[str, set[str]] = defaultdict(set)
        for pair in pairs:
            self.targets[normal(pair.source)].add(normal(pair.target))

    def has(self, source: str, target: str) -> bool:
        return not self.targets.get(normal(source), set()).isdisjoint(("", normal(target)))

    def others(self, pairs: Sequence[Pair]) -> list[Pair]:
        """`pairs` without these. One whose spelling is a guess goes if it has the same words."""
        guessed: set[tuple[tuple[str, ...], ...]] = set()
        if any(each.rank == GUESSED for each in pairs):
            guessed = {(_outline(key), _outline(each)) for key, own in self.targets.items() for each in own}

        def is_guessed(pair: Pair) -> bool:
            source = _outline(pair.source)
            return not guessed.isdisjoint([(source, ()), (source, _outline(pair.target))])

        return [
            each
            for each in pairs
            if not (self.has(each.source, each.target) or (each.rank == GUESSED and is_guessed(each)))
        ]


def _from_arrays(folder: StrPath, unwanted: _Unwanted, records: list[Record], complain: Complain) -> int:
    """Write the domain again if its arrays have any of the pairs. Returns how many its base memory had."""
    base = Domain.stored(folder).base
    manifest, memory = base.manifest, base.memory
    folded = [each for each in records if each.number <= manifest.folded]
    kept = [each for each in folded if not unwanted.has(each.source, each.target)]
    if (
        len(kept) == len(folded)
        and not base.monolingual
        and not any(map(memory.translation, unwanted.targets))
    ):
        return 0
    pairs = unwanted.others(base.pairs)
    gone, count = set(base.pairs).difference(pairs), len(base.pairs) - len(pairs)
    texts = {each.target for each in gone} | {each.target for each in records if unwanted.has(*each[1:3])}
    if base.is_recovered:
        stored = {each: memory.translation(each) for each in unwanted.targets}
        sources = [source for source, text in stored.items() if text and unwanted.has(source, text)]
        texts |= {text for source in sources if (text := stored[source])}
        memory, count = (
            memory.without(sources, texts - {each.target for each in pairs}),
            max(count, len(sources)),
        )
    elif count:
        memory = remember(pairs)
    monolingual = [line for line in base.monolingual if line.strip() not in texts]
    if count or len(kept) < len(folded) or len(monolingual) < len(base.monolingual):
        if not manifest.can_fold:
            raise DomainError(
                f"{os.fspath(folder)} is a two-step domain of an older version, which can forget only its "
                "corrections, so nothing was forgotten; train it again without these pairs"
            )
        if base.lacks_monolingual:
            complain(
                f"the domain {os.fspath(folder)} loses its monolingual text; train it again to regain that"
            )
        rewrite(folder, base, memory, pairs, monolingual, kept, manifest.folded)
    return count


def forget(
    folder: StrPath, pairs: Iterable[tuple[Any, ...]], key: str = "", complain: Complain = warnings.warn
) -> Learnt:
    """Take `pairs` out of a domain. A call whose `key` a recent one had does nothing.

    The arrays change first and the log last, so a call that was killed can simply be made again.
    """
    learner, given = Learner(folder, complain), list(map(Correction.of, pairs))
    refused = [
        Refusal(position, "the source is empty; give the source of the pair to forget")
        for position, pair in enumerate(given)
        if not pair.source.strip()
    ]
    log, unwanted = learner.log, _Unwanted(each for each in given if each.source.strip())
    learner.check_writable()
    with writing_to(log.folder), holding(log.folder / INDEX_LOCK):
        before, count = log.position(), None
        if done := log.keys.get(key):
            return Learnt(0, done.forgotten, refused, read_manifest(folder).version_at(before.number))
        while count is None:
            with suppress(Replaced):
                count = _from_arrays(folder, unwanted, list(before.records()), complain)
        with log.locked() as end:
            manifest, records = read_manifest(folder), list(end.records())
            for at, each in enumerate(records):
                if each.number <= before.number and unwanted.has(each.source, each.target):
                    records[at], count = Record(each.number, key=each.key), count + 1
            now, number = timestamp(), max(end.number, manifest.folded) + 1
            kept = (each for each in records if each.source or each.key)
            end = log.rewrite([*kept, Record(number, time=now, key=key, forgotten=count)])
        with scratch_folder(Path(folder)):  # which removes what killed runs have left
            if manifest.adapter:
                complain(ADAPTER_MAY_HOLD)
            return Learnt(0, count, refused, manifest.version_at(end.number))
