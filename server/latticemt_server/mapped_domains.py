"""A worker's domains. They take up corrections and new indexes without holding up the items that run."""

import os
import sys
import tempfile
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING

from latticemt.domains.corrections.records import Record, lines_between
from latticemt.models.model import no_model
from latticemt.pipeline.warming import warm
from latticemt_server.snapshots import DomainRef, held

if TYPE_CHECKING:
    from latticemt.domains.domain import Domain

_PART = 1 << 16
"""About so many bytes of a log are read at a time: some hundreds of corrections."""
_SWITCH_SECONDS = 0.0002
"""The longest wait for the interpreter while a domain is warmed. A step asks for it after each kernel."""
_IDLE_SECONDS = 0.005


class _Mapped:
    """One index, warm, with as much of its log as has been read."""

    def __init__(self, ref: DomainRef, learns: bool) -> None:
        from latticemt.domains.domain import Domain

        with ExitStack() as stack:
            files = [stack.enter_context(each.opened()) for each in ref.files]
            self.ref, self.domain = ref, Domain.mapped(ref.manifest, *files)
        self._log: IO[bytes] | None = None
        if ref.log:
            with ref.log.opened() as file:
                self._log = held(file)
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_SECONDS)
        try:
            warm(no_model(), self.domain)
            if learns:
                warm(no_model(), _with_a_correction(self.domain))
        finally:
            sys.setswitchinterval(usual)

    def lag(self, wanted: DomainRef) -> int | None:
        """The bytes of its log that it lacks to stand for `wanted`; None if it never can.

        Folding changes the index, but not what the index and the log hold together.
        """
        own = self.ref
        has_log = own.log and wanted.log and own.log.inode == wanted.log.inode
        if own.serial == wanted.serial or (has_log and own.manifest.lineage == wanted.manifest.lineage):
            return max(0, wanted.log_length - self.domain.log_length)
        return 0 if own.serial > wanted.serial else None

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
        self._learning: Collection[str] = ()
        self._serving: dict[str, _Mapped] = {}
        self._coming: dict[str, tuple[int, Future[_Mapped]]] = {}
        """The serial of each new index, which another thread maps and warms."""
        self._wanted: dict[str, DomainRef] = {}
        self._mapper, self._rest_until = ThreadPoolExecutor(1), 0.0

    @property
    def is_behind(self) -> bool:
        return bool(self._wanted)

    def load(self, refs: Collection[DomainRef], learning: Collection[str]) -> None:
        """Map the domains, and read their logs at once."""
        self._learning = learning
        for ref in refs:
            self._serving[ref.name] = mapped = _Mapped(ref, ref.name in learning)
            while mapped.lag(ref):
                mapped.read_part(ref.log_length)

    def get(self, ref: DomainRef) -> Domain | None:
        """The domain at `ref` or later. None until `advance` has got there."""
        mapped = self._serving[ref.name]
        reached = mapped.ref.serial, mapped.domain.log_length
        if _order(ref) > max(reached, _order(self._wanted.get(ref.name))):
            self._wanted[ref.name] = ref
        return mapped.domain if mapped.lag(ref) == 0 else None

    def advance(self, is_busy: bool) -> tuple[DomainRef, Exception] | None:
        """Do a part of the work, and tell if it failed. A busy worker spends at most half its time so."""
        started = time.monotonic()
        if not self._wanted or (is_busy and started < self._rest_until):
            return None
        ref = self._wanted.pop(next(iter(self._wanted)))
        try:
            if not self._approach(ref, is_busy):
                self._wanted[ref.name] = ref
        except Exception as error:
            self._coming.pop(ref.name, None)
            return ref, error
        self._rest_until = 2 * time.monotonic() - started
        return None

    def _approach(self, ref: DomainRef, is_busy: bool) -> bool:
        """Take one step towards `ref`, and tell whether it is now in service."""
        mapped = self._serving[ref.name]
        if mapped.ref.serial != ref.serial:
            coming = self._mapping(ref)
            if 0 < (mapped.lag(ref) or 0) <= _PART:  # the old index serves meanwhile
                mapped.read_part(ref.log_length)
                return False
            if not wait([coming], 0 if is_busy else _IDLE_SECONDS).done:
                return False
            mapped = coming.result()
        mapped.read_part(ref.log_length)
        if mapped.lag(ref):
            return False
        self._serving[ref.name] = mapped
        self._coming.pop(ref.name, None)
        return True

    def _mapping(self, ref: DomainRef) -> Future[_Mapped]:
        serial, coming = self._coming.get(ref.name, (None, Future[_Mapped]()))
        if serial != ref.serial:
            coming.cancel()
            coming = self._mapper.submit(_Mapped, ref, ref.name in self._learning)
            self._coming[ref.name] = ref.serial, coming
        return coming


def _order(ref: DomainRef | None) -> tuple[int, int]:
    return (ref.serial, ref.log_length) if ref else (-1, 0)


def _with_a_correction(domain: Domain) -> Domain:
    """A copy of a new `domain` that has learnt a made-up pair, to run the code that corrections need."""
    with tempfile.TemporaryFile() as log:
        length = os.write(log.fileno(), Record(1 << 60, "One word.", "Ein Wort.").line())
        return domain.caught_up(log, length)
