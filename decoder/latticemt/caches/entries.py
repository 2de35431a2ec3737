"""The cache of archives: each entry is built once, shared by all processes, and removed when long unused."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from latticemt.caches import NOTICES
from latticemt.caches.archives import read_archive, write_archive
from latticemt.caches.folders import cache_folders, is_writable
from latticemt.caches.sources import code_digest
from latticemt.saving import locked, replacing

_ARCHIVE = "archive"
_MEMORY = "/dev/shm"
_KEPT_SECONDS = 30 * 24 * 3600
_KEPT_BYTES = 32 << 30
_KEPT_ENTRIES = 64


def cached(
    kind: str,
    key: object,
    write: Callable[[IO[bytes]], None],
    classes: Collection[type] = (),
    is_fresh: Callable[[Any], bool] = lambda _: True,
) -> Any:
    """The value of the archive for `key`. If that is missing, damaged or stale, `write` makes it first."""
    name = hashlib.sha256(repr((key, code_digest(Path(__file__)))).encode()).hexdigest()[:32]
    roots = cache_folders("latticemt", os.environ.get("LATTICEMT_CACHE_DIR"))

    def found(entry: Path) -> Any:
        with suppress(OSError, ValueError), (entry / _ARCHIVE).open("rb") as file:
            if is_fresh(value := read_archive(file, classes)):
                with suppress(OSError):
                    os.utime(entry)
                return value
        return None

    places = []
    for root in roots:
        places.append(entry := root / kind / name)
        if (value := found(entry)) is not None:
            return value
    for entry in filter(is_writable, places):
        try:
            with ExitStack() as lock:
                with suppress(OSError):  # where the file system has no locks, each process builds its own
                    lock.enter_context(locked(entry))
                if (value := found(entry)) is None:
                    _prune(entry)
                    with replacing(entry / _ARCHIVE) as path, path.open("w+b") as file:
                        write(file)
                        value = read_archive(file, classes)
            return value
        except OSError as error:
            NOTICES.info("cannot write the cache %s (%s)", entry.parent, error.strerror)
    with tempfile.TemporaryFile(dir=_MEMORY if os.access(_MEMORY, os.W_OK) else None) as file:
        write(file)
        return read_archive(file, classes)


def cached_value[T](kind: str, key: object, make: Callable[[], T]) -> T:
    """`cached`, for a plain value that this process makes, and so needs no room anywhere."""
    made = cache(make)
    try:
        value: T = cached(kind, key, lambda file: write_archive(file, made()))
    except OSError:
        return made()
    return value


def _prune(new: Path) -> None:
    """Remove the least recently used of an entry's neighbours. A process that has mapped one keeps it."""
    entries = []
    for entry in new.parent.glob("[0-9a-f]" * len(new.name)):
        with suppress(OSError):
            size = sum(each.stat().st_size for each in entry.iterdir())
            entries.append((entry.stat().st_mtime, size, entry))
    total = 0
    for count, (used, size, entry) in enumerate(sorted(entries, reverse=True)):
        total += size
        if used < time.time() - _KEPT_SECONDS or total > _KEPT_BYTES or count >= _KEPT_ENTRIES:
            with suppress(OSError), locked(entry, wait=False):  # one that is being built is locked
                shutil.rmtree(entry)
