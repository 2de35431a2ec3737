"""The file of corrections, which many processes read and append to."""

import errno
import fcntl
import os
import shutil
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from latticemt.domains.corrections.records import Record, lines_between, parsed, records_between
from latticemt.domains.manifest import MANIFEST
from latticemt.saving import write_file
from latticemt_client.errors import DomainError
from latticemt_client.files import StrPath

LOG, LOG_LOCK, INDEX_LOCK = "corrections.log", ".corrections.lock", ".index.lock"
_TAIL = 1 << 21
"""So many bytes at the end are read at first. They hold the last record, and the keys of recent calls."""
_KEYS = 10_000

type Complain = Callable[[str], None]


class Position(NamedTuple):
    """The log as far as it was complete at one time."""

    file: IO[bytes] | None = None
    """The same object until the log is replaced."""
    length: int = 0
    number: int = 0
    """Of its last record."""
    has_forgotten: bool = False
    """Whether a recent record says that pairs were forgotten."""

    def needs_reload(self, older: Position) -> bool:
        """Whether pairs may have been forgotten since `older`, so that the domain must be loaded again."""
        return self.file is not older.file and (older.length > 0 or self.has_forgotten)

    def records(self) -> Iterator[Record]:
        return records_between(self.file, 0, self.length) if self.file else iter(())


class _File:
    """A file that closes with its last reference."""

    def __init__(self, path: Path) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)

    def fileno(self) -> int:
        return self._descriptor


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a failure to write into an error that gives the remedy."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        is_denied = error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)
        cause = "it is read-only" if is_denied else error.strerror or str(error)
        remedy = "free some space, and try again" if is_full else "make it writable, or use a copy that is"
        raise DomainError(f"cannot write to the domain {folder}: {cause}; {remedy}") from None


def _opened(path: Path) -> int:
    """A descriptor for writing. A new file gets the manifest's permissions, as the domain may be private."""
    try:
        return os.open(path, os.O_RDWR)
    except FileNotFoundError:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        with suppress(OSError):
            shutil.copymode(path.parent / MANIFEST, path)
        return descriptor


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def holding(lock: Path, operation: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Hold a lock that ends with the process. It is on a regular file, so that NFS honours it."""
    descriptor = os.open(lock, os.O_RDONLY) if operation & fcntl.LOCK_SH else _opened(lock)
    try:
        fcntl.flock(descriptor, operation)
        yield
    finally:
        os.close(descriptor)


class CorrectionLog:
    """A domain's corrections on disk. A file only grows, but for a torn end; a rewrite is a rename.

    `complain` is told of records that are torn or damaged.
    """

    def __init__(self, folder: StrPath, complain: Complain) -> None:
        self.folder, self._complain = Path(folder).absolute(), complain
        self._path, self._reading = self.folder / LOG, threading.Lock()
        self._position, self._seen = Position(), (0, 0, 0)
        self.keys: dict[str, Record] = {}
        """The last record of each recent call that had a key."""

    def position(self) -> Position:
        """The present end. It waits for a writer only if the file has changed."""
        try:
            if self._stamp() == self._seen:
                return self._position
            with ExitStack() as stack:
                with suppress(OSError):  # a copy may lack the lock's file
                    stack.enter_context(holding(self.folder / LOG_LOCK, fcntl.LOCK_SH))
                return self._read()
        except FileNotFoundError:  # a folder that is moved away takes nothing from those who hold the domain
            return self._position
        except OSError as error:
            raise DomainError(f"cannot read {self._path}: {error.strerror}; check its permissions") from None

    def _stamp(self) -> tuple[int, int, int]:
        descriptor = os.open(self._path, os.O_RDONLY)  # NFS answers a plain `stat` from its cache
        try:
            status = os.fstat(descriptor)
        finally:
            os.close(descriptor)
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _read(self) -> Position:
        with self._reading:
            stamp, (file, length, number, has_forgotten) = self._stamp(), self._position
            if stamp == self._seen:
                return self._position
            is_new = file is None or os.fstat(file.fileno()).st_ino != stamp[0] or stamp[1] < length
            if file is None or is_new:
                file, length, number = _File(self._path), max(0, stamp[1] - _TAIL), 0  # type: ignore[assignment]
            assert file
            for at, line in enumerate(lines_between(file, length, stamp[1])):
                if record := parsed(line):
                    number = max(number, record.number)
                    has_forgotten |= not record.source
                    if record.key:
                        self.keys[record.key] = record
                elif at or not (is_new and length):  # the tail starts within a line
                    self._complain(f"{self._path}, byte {length:,}: a damaged record is left out")
                length += len(line) + 1
            if length < stamp[1]:
                self._complain(
                    f"{self._path}: the last record is torn, and is dropped; "
                    "its call did not return, so learn that pair again"
                )
            if len(self.keys) > 2 * _KEYS:
                self.keys = dict(list(self.keys.items())[-_KEYS:])
            self._position, self._seen = Position(file, length, number, has_forgotten), stamp
            return self._position

    @contextmanager
    def locked(self) -> Iterator[Position]:
        """Keep other writers out. This gives the present end."""
        with writing_to(self.folder), holding(self.folder / LOG_LOCK):
            if not self._path.exists():
                os.close(_opened(self._path))
                _sync(self.folder)
            yield self._read()

    def append(self, records: Sequence[Record]) -> Position:
        """Within `locked`: put `records` on disk, all or none."""
        end, data = self._position.length, memoryview(b"".join(map(Record.line, records)))
        descriptor, written = os.open(self._path, os.O_WRONLY), 0
        try:
            if self._seen[1] > end:
                os.ftruncate(descriptor, end)
            while written < len(data):
                written += os.pwrite(descriptor, data[written:], end + written)
            os.fsync(descriptor)
        except BaseException:
            with suppress(OSError):
                os.ftruncate(descriptor, end)
            raise
        finally:
            os.close(descriptor)
            self._seen = (0, 0, 0)
        return self._read()

    def rewrite(self, records: Iterable[Record]) -> Position:
        """Within `locked`: replace the file by one of `records`."""
        write_file(map(Record.line, records), self._path)
        _sync(self.folder)
        return self._read()
