"""The domains in service. Each is a private copy, so that nothing done to its folder can reach a call."""

import asyncio
import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping
from typing import NamedTuple

from latticemt.domains.manifest import Manifest, check_arrays, open_arrays
from latticemt.settings import Settings
from latticemt.settings_file import domain_settings
from latticemt_client.errors import DomainError, LanguageError, LatticeMTError
from latticemt_client.files import FileError
from latticemt_server.logs import log


class DomainRef(NamedTuple):
    """What a worker needs to map one version of a domain."""

    name: str
    path: str
    inode: int
    manifest: Manifest
    settings: Settings


class Snapshot:
    """A private copy of one version of a domain. It has no name, and goes with the last item to hold it."""

    def __init__(self, name: str, folder: str) -> None:
        manifest, original = open_arrays(folder)
        with original:
            try:
                copy = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, copy.close)
                shutil.copyfileobj(original, copy)
                check_arrays(folder, manifest, copy)
            except OSError as error:
                raise DomainError(
                    f"cannot copy the domain {folder} ({error.strerror}); set TMPDIR to a larger disk"
                ) from None
        number = copy.fileno()
        path = f"/proc/{os.getpid()}/fd/{number}"
        self.ref = DomainRef(name, path, os.fstat(number).st_ino, manifest, domain_settings(folder))


class Domains:
    """The current snapshot of each domain. Raises `DomainError` if one cannot be loaded."""

    def __init__(self, folders: Mapping[str, str], count: Callable[[str], None]) -> None:
        self._folders, self._count, self._reloading = folders, count, asyncio.Lock()
        self.current = {name: Snapshot(name, folder) for name, folder in folders.items()}

    async def reload(self) -> None:
        """Take up what the folders hold now. Where that fails, the old version stays."""
        async with self._reloading:
            for name, folder in self._folders.items():
                old = self.current[name].ref.manifest
                try:
                    new = await asyncio.to_thread(Snapshot, name, folder)
                    new.ref.manifest.languages(old.source_lang, old.target_lang)
                except (LatticeMTError, FileError) as error:
                    reason = "its languages have changed" if isinstance(error, LanguageError) else str(error)
                    log("domain refused", logging.ERROR, domain=name, kept=old.version, reason=reason)
                    self._count("refused")
                else:
                    self.current[name] = new
                    log("domain loaded", domain=name, version=new.ref.manifest.version)
                    self._count("loaded")
