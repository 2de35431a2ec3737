"""Learning and forgetting for one domain, and the folding of its corrections as they grow."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from latticemt.domains.corrections.learner import Learner
from latticemt_client.corrections import Correction, Learnt
from latticemt_client.errors import DomainError
from latticemt_client.items import Item
from latticemt_client.results import Result
from latticemt_server import indexer
from latticemt_server.domains import Domains
from latticemt_server.drafts import Drafts
from latticemt_server.logs import log, where
from latticemt_server.metrics import Metrics

_POLL_SECONDS = 1.0
_BUSY_SECONDS, _FAILED_SECONDS = 5.0, 300.0
"""The pause when another process is folding, and after a failure."""


def open_learner(folder: str) -> Learner:
    """A learner whose log exists. Raises `DomainError` if the folder is read-only."""
    learner = Learner(folder, lambda _: None)  # `Domains` reads the same log, and reports damage
    learner.check_writable()
    with learner.log.locked():
        pass
    learner.warm()
    return learner


class Learning:
    """The writing to one domain. Each change is in service before its call returns."""

    def __init__(self, name: str, learner: Learner, domains: Domains, metrics: Metrics) -> None:
        self._name, self._learner, self._domains, self._metrics = name, learner, domains, metrics
        self._folder, self._drafts = str(learner.log.folder), Drafts()
        self._appending, self._forgetting = asyncio.Lock(), asyncio.Lock()
        self._folding: asyncio.Task[float] | None = None

    def note(self, item: Item, result: Result) -> None:
        """Keep a translation for a while, to tell how much its correction changes."""
        self._drafts.add(item, result.text)

    async def change(self, pairs: Sequence[Correction], forget: bool, key: str) -> Learnt:
        """Learn or forget `pairs`. Raises `DomainError` if that cannot be stored or put in service."""
        try:
            await self._domains.follow(self._name)  # which reports a torn record before it is written over
            done = await (self._forget if forget else self._learn)(pairs, key)
            if error := await self._domains.follow(self._name):
                raise DomainError(f"the change is on disk, but the server cannot load it: {error}")
        except DomainError as error:
            log("domain not changed", logging.ERROR, domain=self._name, reason=str(error))
            self._metrics.count_corrections(self._name, failed=len(pairs))
            raise
        self._metrics.count_corrections(
            self._name, learnt=done.learnt, forgotten=done.forgotten, refused=len(done.refused)
        )
        return replace(done, domain_version=self._domains.current[self._name].version)

    async def run(self) -> None:
        """Until cancelled, follow other writers, and fold the corrections when they are many."""
        while True:
            self._folding = asyncio.create_task(self._maintain())
            try:
                await asyncio.wait([self._folding])
            finally:
                self._folding.cancel()
                await asyncio.wait([self._folding])
            await asyncio.sleep(_POLL_SECONDS if self._folding.cancelled() else self._folding.result())

    async def _learn(self, pairs: Sequence[Correction], key: str) -> Learnt:
        drafts = list(map(self._drafts.take, pairs))

        def write() -> Learnt:
            done = self._learner.learn(pairs, key)
            refused = {each.position for each in done.refused}
            taken = (at for at, draft in enumerate(drafts) if draft and at not in refused)
            changes = [self._drafts.change(drafts[at], pairs[at].target) for at in taken]
            self._metrics.count_changes(self._name, changes)
            return done

        # A call that is given up while it waits writes nothing. One that has begun is not overtaken.
        await self._appending.acquire()
        writing = asyncio.ensure_future(asyncio.to_thread(write))
        writing.add_done_callback(lambda _: self._appending.release())
        return await asyncio.shield(writing)

    async def _forget(self, pairs: Sequence[Correction], key: str) -> Learnt:
        async with self._forgetting:
            if self._folding:  # it has a low priority, and would be waited for
                self._folding.cancel()
            async with self._appending:  # the calls that came earlier are stored first
                pass
            return await indexer.forget(self._name, self._folder, pairs, key)

    async def _maintain(self) -> float:
        """Do what is due, and return the seconds until the next time."""
        name = self._name
        try:
            await self._domains.follow(name)
            await self._domains.take_up_folding(name)
            if not await asyncio.to_thread(self._learner.needs_folding) or self._forgetting.locked():
                return _POLL_SECONDS
            started = time.monotonic()
            if not await indexer.fold(name, self._folder):
                return _BUSY_SECONDS
            log("domain folded", domain=name, seconds=round(time.monotonic() - started, 1))
            self._metrics.count_fold(name, "done")
            return 0
        except Exception as error:
            reason = str(error) if isinstance(error, DomainError) else where(error)
            log("domain not folded", logging.ERROR, domain=name, reason=reason)
            self._metrics.count_fold(name, "failed")
            return _FAILED_SECONDS
