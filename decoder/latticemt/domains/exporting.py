"""Giving a domain's memory back, as TMX."""

import os
import warnings

from latticemt.domains.corrections.log import Complain, CorrectionLog
from latticemt.domains.domain import Domain
from latticemt.domains.overlay import current
from latticemt.domains.texts import GUESSED
from latticemt.formats.memories.entries import LanguagePair, Pair
from latticemt.formats.memories.tmx_writing import fits_tmx, tmx_of
from latticemt.saving import check_outputs, write_file
from latticemt_client.files import FileError, StrPath


def _winners(pairs: list[Pair]) -> list[Pair]:
    """`pairs` without the translations that lose to an earlier corpus's, since TMX cannot rank them."""
    best: dict[tuple[str, str, int | None], int] = {}
    for pair in pairs:
        key = pair.source, pair.context, pair.form
        best[key] = min(pair.rank, best.get(key, pair.rank))
    return [each for each in pairs if each.rank == best[each.source, each.context, each.form]]


def export(domain: StrPath, out: StrPath, complain: Complain = warnings.warn) -> int:
    """Write a domain's pairs, with the corrections in place of those they replace. Returns their number."""
    if os.path.realpath(os.path.dirname(os.path.realpath(out))) == os.path.realpath(domain):
        raise FileError(f"{os.fspath(out)} is in the domain's folder; name a file outside it")
    check_outputs([os.fspath(out)], ())
    end, base = CorrectionLog(domain, complain).position(), Domain.stored(domain).base
    stored, records = current(base.pairs, list(end.records()))
    corrections = (Pair(each.source, each.target, 0, each.time, each.context, each.form) for each in records)
    pairs = [*_winners(stored), *corrections]
    if base.is_recovered:
        complain(
            f"the domain {os.fspath(domain)} keeps only hashes of its sources, so contexts and very long "
            f"pairs are missing, and {sum(each.rank == GUESSED for each in pairs):,} sources may differ in "
            "capitals, spacing or placeholders; train it again for an exact export"
        )
    fitting = list(filter(fits_tmx, pairs))
    if len(fitting) < len(pairs):
        complain(
            f"{len(pairs) - len(fitting):,} pairs have control characters that XML forbids, and are left out"
        )
    languages = LanguagePair(base.manifest.source_lang, base.manifest.target_lang)
    write_file(tmx_of(fitting, languages, base.manifest.version_at(end.number)), out)
    return len(fitting)
