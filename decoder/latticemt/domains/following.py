"""A domain that keeps up with its folder: with corrections, folding and forgetting, whoever does them."""

import subprocess
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from latticemt.domains import folding, forgetting
from latticemt.domains.corrections.learner import FOLD_AT, Learner
from latticemt.domains.corrections.log import Complain
from latticemt.domains.domain import Domain
from latticemt.domains.manifest import read_manifest
from latticemt_client.corrections import Learnt
from latticemt_client.errors import DomainError
from latticemt_client.files import StrPath

_RETRY_SECONDS = 600
"""How long to wait after folding has failed."""


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


class FollowedDomain:
    """The present state of a domain. What `train` writes to its folder is not taken up."""

    def __init__(self, folder: StrPath, complain: Complain = warnings.warn) -> None:
        self._learner, self._complain, self._lock = Learner(folder, complain), complain, threading.Lock()
        self._folder, self._end = self._learner.log.folder, self._learner.log.position()
        self._domain = Domain.stored(folder)
        self._folding: subprocess.Popen[bytes] | None = None
        self._started = 0.0
        self.current()

    def current(self) -> Domain:
        """The domain with every correction whose call has returned."""
        with self._lock:
            end = self._learner.log.position()
            is_due = end.length > self._end.length and end.number - self._domain.manifest.folded >= FOLD_AT
            if end.needs_reload(self._end) or (is_due and self._is_folded()):
                is_same = read_manifest(self._folder) == self._domain.manifest
                self._domain = Domain.of(self._domain.base) if is_same else Domain.stored(self._folder)
            self._end = end
            self._domain = self._domain.caught_up(end.file, end.length)
            return self._domain

    def _is_folded(self) -> bool:
        with suppress(DomainError):
            own, stored = self._domain.manifest, read_manifest(self._folder)
            return stored.lineage == own.lineage and stored.folded > own.folded
        return False

    def learn(self, pairs: Iterable[tuple[Any, ...]]) -> Learnt:
        """A large batch is folded in before this returns. Otherwise a process of low priority does that."""
        learnt = self._learner.learn(pairs)
        if learnt.learnt >= FOLD_AT and self._learner.needs_folding():
            try:
                folding.fold(self._folder, self._complain)
            except DomainError as error:
                self._complain(str(error))
        elif self._may_fold() and self._learner.needs_folding():
            command = [sys.executable, "-P", "-m", folding.__name__, str(self._folder)]
            self._folding, self._started = (
                subprocess.Popen(command, stdin=subprocess.DEVNULL),
                time.monotonic(),
            )
            weakref.finalize(self, _stop, self._folding)
        return learnt

    def _may_fold(self) -> bool:
        status = self._folding.poll() if self._folding else 0
        return status == 0 or (status is not None and time.monotonic() > self._started + _RETRY_SECONDS)

    def forget(self, pairs: Iterable[tuple[Any, ...]]) -> Learnt:
        if self._folding:  # it would have to be waited for, and then be done again
            _stop(self._folding)
            self._folding = None
        return forgetting.forget(self._folder, pairs, complain=self._complain)
