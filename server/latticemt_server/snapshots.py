"""One version of a domain, held in open files so that workers can read it whatever becomes of its folder."""

import itertools
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import IO, NamedTuple

from latticemt.domains.corrections.log import CorrectionLog, Position
from latticemt.domains.corrections.records import Record
from latticemt.domains.manifest import Manifest, check_files, opened
from latticemt.settings import Settings
from latticemt_client.errors import DomainError

_SERIALS = itertools.count()


def held(file: IO[bytes]) -> IO[bytes]:
    """The same open file, as an object that closes with its last reference."""
    duplicate = open(descriptor := os.dup(file.fileno()), "rb", closefd=False)  # noqa: SIM115
    weakref.finalize(duplicate, os.close, descriptor)
    return duplicate


class FileRef(NamedTuple):
    """The way for a worker to a file that the front holds open."""

    path: str
    inode: int

    @classmethod
    def of(cls, file: IO[bytes]) -> FileRef:
        return cls(f"/proc/{os.getpid()}/fd/{file.fileno()}", os.fstat(file.fileno()).st_ino)

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        with open(self.path, "rb") as file:
            # If the item was cancelled, the front may have closed the file and reused its number.
            if os.fstat(file.fileno()).st_ino != self.inode:
                raise FileNotFoundError(self.path)
            yield file


class DomainRef(NamedTuple):
    """What a worker needs to map one version of a domain, and to read its corrections."""

    name: str
    serial: int
    """It rises whenever the files are others."""
    manifest: Manifest
    settings: Settings
    files: tuple[FileRef, ...]
    log: FileRef | None
    log_length: int


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A domain's index, and its log up to a position. Its files go with the last item to hold it."""

    name: str
    serial: int
    manifest: Manifest
    settings: Settings
    files: Sequence[IO[bytes]]
    log: CorrectionLog
    position: Position

    @classmethod
    def read(cls, name: str, log: CorrectionLog, settings: Settings, follows: bool) -> Snapshot:
        """What the folder of `log` holds now, in private copies. If it `follows`, the log is the folder's."""
        while True:
            before = log.position()
            with opened(log.folder) as (manifest, originals):
                files = [_private_copy(log, partial(shutil.copyfileobj, each)) for each in originals]
            check_files(log.folder, manifest, files)
            # The index may have later corrections than `before`, or have lost some that were forgotten.
            if (position := log.position()).file is before.file:
                break
        if position.file and not follows:
            lines = map(Record.line, position.records())
            copy = _private_copy(log, lambda copy: copy.writelines(lines))
            position = position._replace(file=copy, length=os.fstat(copy.fileno()).st_size)
        return cls(name, next(_SERIALS), manifest, settings, files, log, position)

    def again(self) -> Snapshot:
        """What the folder of a domain that follows it holds now, with the same settings."""
        return self.read(self.name, self.log, self.settings, follows=True)

    def at(self, position: Position) -> Snapshot:
        """At `position`, if that is further on in the same log."""
        is_later = position.file is self.position.file and position.length > self.position.length
        return replace(self, position=position) if is_later else self

    @property
    def version(self) -> str:
        return self.manifest.version_at(self.position.number)

    @cached_property
    def ref(self) -> DomainRef:
        file, length = self.position.file, self.position.length
        files, log = tuple(map(FileRef.of, self.files)), FileRef.of(file) if file else None
        return DomainRef(self.name, self.serial, self.manifest, self.settings, files, log, length)


def _private_copy(log: CorrectionLog, write: Callable[[IO[bytes]], None]) -> IO[bytes]:
    try:
        with tempfile.TemporaryFile() as copy:
            write(copy)
            return held(copy)
    except OSError as error:
        raise DomainError(
            f"cannot copy the domain {log.folder} ({error.strerror}); set TMPDIR to a larger disk"
        ) from None
