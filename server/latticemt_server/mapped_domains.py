"""A worker's domains. They read new corrections a part at a time, so that running items are not held up."""

import os
import tempfile
import time
from typing import IO, TYPE_CHECKING

from latticemt.domains.corrections.records import Record, lines_between
from latticemt_server.snapshots import DomainRef, held

if TYPE_CHECKING:
    from latticemt.domains.domain import Domain

_PART = 1 << 16
"""About so many bytes of a log are read at a time: some hundreds of corrections."""


class _Mapped:
    """One index, with as much of its log as has been read."""

    def __init__(self, ref: DomainRef) -> None:
        from latticemt.domains.domain import Domain

        with ref.arrays.opened() as file:
            self.ref, self.domain = ref, Domain.mapped(ref.manifest, file)
        self._log: IO[bytes] | None = None
        if ref.log:
            with ref.log.opened() as file:
                self._log = held(file)

    def has(self, wanted: DomainRef) -> bool:
        """Whether it holds all that `wanted` does. Folding changes the files, but not what they hold."""
        own = self.ref
        has_log = own.log and wanted.log and own.log.inode == wanted.log.inode
        is_same = own.serial == wanted.serial or (has_log and own.manifest.lineage == wanted.manifest.lineage)
        return self.domain.log_length >= wanted.log_length if is_same else own.serial > wanted.serial

    def read_part(self, length: int) -> None:
        start = end = self.domain.log_length
        if self._log and start < length:
            for line in lines_between(self._log, start, length):
                if (end := end + len(line) + 1) > start + _PART:
                    break
            # A log that has been cut by hand has no more lines, and must not be waited for.
            self.domain = self.domain.caught_up(self._log, end if end > start else length)


class MappedDomains:
    """The newest version of each domain that a worker has been told of, or is on its way to."""

    def __init__(self) -> None:
        self._serving: dict[str, _Mapped] = {}
        self._coming: dict[str, _Mapped] = {}
        self._wanted: dict[str, DomainRef] = {}
        self._rest_until = 0.0

    @property
    def is_behind(self) -> bool:
        return bool(self._wanted)

    def load(self, ref: DomainRef) -> Domain:
        """Map a domain, and read its log at once."""
        self._serving[ref.name] = mapped = _Mapped(ref)
        while not mapped.has(ref):
            mapped.read_part(ref.log_length)
        return mapped.domain

    def get(self, ref: DomainRef) -> Domain | None:
        """The domain at `ref` or later. None until `advance` has got there."""
        mapped = self._serving[ref.name]
        reached = mapped.ref.serial, mapped.domain.log_length
        if _order(ref) > max(reached, _order(self._wanted.get(ref.name))):
            self._wanted[ref.name] = ref
        return mapped.domain if mapped.has(ref) else None

    def advance(self, is_busy: bool) -> tuple[DomainRef, Exception] | None:
        """Do a part of the work, and tell if it failed. A busy worker spends at most half its time so."""
        started = time.monotonic()
        if not self._wanted or (is_busy and started < self._rest_until):
            return None
        name = next(iter(self._wanted))
        ref = self._wanted.pop(name)
        try:
            mapped = self._coming.pop(name, self._serving[name])
            mapped = mapped if mapped.ref.serial == ref.serial else _Mapped(ref)
            mapped.read_part(ref.log_length)
        except Exception as error:
            return ref, error
        if mapped.has(ref):
            self._serving[name] = mapped
        else:
            self._coming[name], self._wanted[name] = mapped, ref
        self._rest_until = 2 * time.monotonic() - started
        return None


def _order(ref: DomainRef | None) -> tuple[int, int]:
    return (ref.serial, ref.log_length) if ref else (-1, 0)


def with_a_correction(domain: Domain) -> Domain:
    """A copy of `domain` that has learnt a made-up pair, to run the code that corrections need."""
    with tempfile.TemporaryFile() as log:
        os.pwrite(log.fileno(), line := Record(1 << 60, "One word.", "Ein Wort.").line(), domain.log_length)
        return domain.caught_up(log, domain.log_length + len(line))
