"""The domains in service. Those that learn follow their folders; the others change only on SIGHUP."""

import asyncio
import logging
from collections.abc import Callable, Collection, Mapping
from functools import partial

from latticemt.domains.corrections.log import CorrectionLog
from latticemt.domains.manifest import read_manifest
from latticemt.settings_file import domain_settings
from latticemt_client.errors import DomainError, LanguageError, LatticeMTError
from latticemt_client.files import FileError
from latticemt_server.logs import log
from latticemt_server.snapshots import Snapshot

_RETRY_SECONDS = 5.0
"""How long a folder that cannot be followed is left alone."""


def complain(domain: str, message: str) -> None:
    """Log what the library says of a domain's files. It names places, and quotes no text."""
    log("domain warning", logging.WARNING, domain=domain, reason=message)


class Domains:
    """The current snapshot of each domain. Raises `DomainError` if one cannot be loaded."""

    def __init__(
        self,
        folders: Mapping[str, str],
        learning: Collection[str],
        count: Callable[[str], None],
        on_change: Callable[[Snapshot], None],
    ) -> None:
        self._folders, self._learning, self._count, self._on_change = folders, learning, count, on_change
        self._loading = {name: asyncio.Lock() for name in folders}
        self._followers = {name: _Follower() for name in learning}
        self.check: Callable[[Snapshot], None] = lambda _: None
        """It raises for a new version that cannot be served."""
        self.current = {name: self._read(name) for name in folders}

    async def reload(self) -> None:
        """Take up what the folders hold now. Where that fails, the old version stays."""
        for name in self._folders:
            async with self._loading[name]:
                try:
                    await self._load(name, partial(self._read, name))
                except DomainError:
                    self._count("refused")
                else:
                    self._count("loaded")

    async def follow(self, name: str) -> DomainError | None:
        """If the domain learns, take up all that anyone has learnt or forgotten up to now.

        Calls that wait together share one look at the log. If that fails, the old version stays.
        """
        if not (follower := self._followers.get(name)):
            return None
        loop = asyncio.get_running_loop()
        asked = loop.time()
        async with follower.lock:
            if follower.looked <= asked - (_RETRY_SECONDS if follower.error else 0):
                started = loop.time()
                try:
                    await self._follow(name)
                    follower.error = None
                except DomainError as error:
                    follower.error = error
                follower.looked = started
            return follower.error

    async def take_up_folding(self, name: str) -> None:
        """Change to the index that anyone has folded. Calls do not wait, since the old one is still right."""
        async with self._loading[name]:
            old, new = (
                self.current[name].manifest,
                await asyncio.to_thread(read_manifest, self._folders[name]),
            )
            if new.lineage == old.lineage and new.folded > old.folded:
                await self._load(name, self.current[name].again)

    async def _follow(self, name: str) -> None:
        try:
            position = await asyncio.to_thread(self.current[name].log.position)
        except DomainError as error:
            complain(name, str(error))
            raise
        if position.file is not self.current[name].position.file:  # pairs were forgotten
            async with self._loading[name]:
                if position.file is not self.current[name].position.file:
                    await self._load(name, self.current[name].again)
        self._put(self.current[name].at(position))

    def _read(self, name: str) -> Snapshot:
        folder = self._folders[name]
        read_manifest(folder)  # for a wrong folder, this has the best error
        corrections = CorrectionLog(folder, partial(complain, name))
        return Snapshot.read(name, corrections, domain_settings(folder), follows=name in self._learning)

    async def _load(self, name: str, read: Callable[[], Snapshot]) -> None:
        old = self.current[name]
        try:
            new = await asyncio.to_thread(read)
            new.manifest.languages(old.manifest.source_lang, old.manifest.target_lang)
            if new.manifest.adapter != old.manifest.adapter:
                await asyncio.to_thread(self.check, new)
        except (LatticeMTError, FileError) as error:
            reason = "its languages have changed" if isinstance(error, LanguageError) else str(error)
            log("domain refused", logging.ERROR, domain=name, kept=old.version, reason=reason)
            raise DomainError(reason) from None
        self._put(new.at(self.current[name].position))
        log("domain loaded", domain=name, version=self.current[name].version)

    def _put(self, snapshot: Snapshot) -> None:
        if snapshot is not self.current[snapshot.name]:
            self.current[snapshot.name] = snapshot
            self._on_change(snapshot)


class _Follower:
    """The latest look at a domain's log: when it began, and how it failed."""

    def __init__(self) -> None:
        self.lock, self.looked = asyncio.Lock(), float("-inf")
        self.error: DomainError | None = None
