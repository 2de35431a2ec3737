"""Folding a domain's corrections into its file of arrays. The log stays, since `train` needs it."""

import fcntl
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from latticemt.domains.base import Base
from latticemt.domains.corrections.learner import FOLD_AT
from latticemt.domains.corrections.log import INDEX_LOCK, Complain, CorrectionLog, holding, writing_to
from latticemt.domains.corrections.records import Record
from latticemt.domains.domain import Domain
from latticemt.domains.memory import Memory
from latticemt.domains.overlay import with_corrections
from latticemt.domains.storing import Replaced, save
from latticemt.domains.texts import SentenceTexts, corpus_arrays
from latticemt.formats.memories.entries import Pair
from latticemt_client.errors import DomainError
from latticemt_client.files import StrPath


def rewrite(
    folder: StrPath,
    base: Base,
    memory: Memory,
    pairs: Sequence[Pair],
    monolingual: Sequence[str],
    records: Sequence[Record],
    last: int,
) -> None:
    """Replace `base` by one of this text, with the corrections up to the number `last`.

    Raises `Replaced` if it has been trained again meanwhile.
    """
    manifest = base.manifest
    system, sentences = with_corrections(base, pairs, records, monolingual)
    design = {name: value for name, value in manifest.design.items() if name != "corrected"}
    design |= {"lineage": manifest.lineage, "folded": last} | (
        {"recovered": True} if base.is_recovered else {}
    )
    fields = {name: value for name, value in vars(manifest).items() if name != "version"}
    fields |= {"design": design, "pairs": manifest.pairs - (len(base.pairs) - len(pairs))}
    with writing_to(Path(folder)):
        texts = corpus_arrays(pairs, monolingual, base.labels) | SentenceTexts.of(sentences)._asdict()
        save(
            folder,
            memory,
            system,
            base.terms,
            base.adapter,
            texts=texts,
            replacing=manifest.version,
            **fields,
        )


def fold(folder: StrPath, complain: Complain = warnings.warn, least: int = 1) -> bool:
    """Build the index again with all corrections, while others go on learning.

    False if fewer than `least` wait, as when another process has just done it, or if one is at it.
    """
    with (
        writing_to(Path(folder)),
        suppress(BlockingIOError, Replaced),
        holding(Path(folder, INDEX_LOCK), fcntl.LOCK_EX | fcntl.LOCK_NB),
    ):
        end, base = CorrectionLog(folder, complain).position(), Domain.stored(folder).base
        if end.number - base.manifest.folded < least or not base.manifest.can_fold:
            return False
        if base.lacks_monolingual:
            raise DomainError(
                f"the domain {os.fspath(folder)} does not keep its monolingual text, so its corrections "
                "cannot be folded in; they are in use all the same, and training it again mends this"
            )
        memory = base.memory
        rewrite(folder, base, memory, base.pairs, base.monolingual, list(end.records()), end.number)
        return True
    return False


if __name__ == "__main__":
    os.nice(19)
    try:
        fold(sys.argv[1], lambda _: None, FOLD_AT)
    except DomainError as error:
        sys.exit(f"latticemt: {error}")
