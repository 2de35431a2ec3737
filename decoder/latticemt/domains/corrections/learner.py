"""Adding corrections to a domain's folder, without loading its index."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from latticemt.domains.corrections.checking import cause_to_refuse, is_swapped
from latticemt.domains.corrections.log import Complain, CorrectionLog
from latticemt.domains.corrections.records import Record, timestamp
from latticemt.domains.manifest import read_manifest
from latticemt_client.corrections import Correction, Learnt, Refusal
from latticemt_client.errors import DomainError
from latticemt_client.files import StrPath

FOLD_AT = 500
"""So many corrections wait to be folded into the index, or a tenth of those in it if that is more."""
_LONGEST_KEY = 200


class Learner:
    """The writer of one domain's corrections. Threads may share it, and processes may each have one."""

    def __init__(self, folder: StrPath, complain: Complain = warnings.warn) -> None:
        self._manifest, self.log = read_manifest(folder), CorrectionLog(folder, complain)

    def warm(self) -> None:
        """Load the dictionaries that tell swapped languages, so that no call waits for them."""
        is_swapped("word", "word", *self._manifest.languages("", ""))

    def check_writable(self) -> None:
        """Raise `DomainError` unless corrections can be written."""
        if not os.access(self.log.folder, os.W_OK):
            raise DomainError(
                f"cannot write to the domain {self.log.folder}: it is read-only; "
                "make it writable, or use a copy that is"
            )

    def learn(self, pairs: Iterable[tuple[Any, ...]], key: str = "") -> Learnt:
        """Put the pairs that pass the checks on disk. A call whose `key` a recent one had writes nothing."""
        languages, good, refused = self._manifest.languages("", ""), [], []
        self.check_writable()
        for position, pair in enumerate(map(Correction.of, pairs)):
            if cause := cause_to_refuse(pair, *languages):
                refused.append(Refusal(position, cause))
            else:
                good.append((pair.source.strip(), pair.target.strip(), pair.context, pair.form))
        now, key = timestamp(), key[:_LONGEST_KEY]
        with self.log.locked() as end:
            manifest = read_manifest(self.log.folder)
            manifest.languages(*languages)
            if good and key not in self.log.keys:
                first = max(end.number, manifest.folded) + 1
                records = [Record(number, *pair, now) for number, pair in enumerate(good, first)]
                end = self.log.append([*records[:-1], records[-1]._replace(key=key)])
        self._manifest = manifest
        return Learnt(len(good), 0, refused, manifest.version_at(end.number))

    def waiting(self) -> int:
        """How many corrections are not yet folded into the index."""
        self._manifest = read_manifest(self.log.folder)
        return self.log.position().number - self._manifest.folded

    def needs_folding(self) -> bool:
        if self.log.position().number - self._manifest.folded < FOLD_AT:
            return False
        return self.waiting() >= max(FOLD_AT, self._manifest.folded // 10) and self._manifest.can_fold


def has_corrections(folder: StrPath) -> bool:
    return any(each.source for each in CorrectionLog(Path(folder), lambda _: None).position().records())
