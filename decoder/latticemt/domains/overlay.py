"""The corrections that a domain's file of arrays lacks, laid over its index in memory."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from latticemt.constraints.accelerators import without_accelerators
from latticemt.domains.base import Base
from latticemt.domains.corrections.records import Record, normal
from latticemt.domains.exact import replaces
from latticemt.domains.texts import MONOLINGUAL
from latticemt.formats.memories.entries import Pair
from latticemt.smt.extending import Extension
from latticemt.smt.model import SmtModel
from latticemt.smt.rebuilding import Texts, rebuilt
from latticemt.smt.training import LONG_SOURCE, alignable, sentence_pairs

_INNER_STOP = re.compile(r"[.!?]\s|[。！？].")
SMALL = 2000
"""Up to so many pairs, a domain knows too few words to align a new pair, and is aligned again as it grows."""
_GROWTH = 20
"""That is done each time that it has grown by one part in so many."""


def current(pairs: Sequence[Pair], records: Sequence[Record]) -> tuple[list[Pair], list[Record]]:
    """The pairs and the corrections that no later correction replaces."""
    later: dict[str, list[Record]] = {}

    def stays(source: str, context: str, form: int | None) -> bool:
        return not any(replaces(each, context, form) for each in later.get(normal(source), ()))

    kept = []
    for record in reversed(records):
        if record.source and stays(record.source, record.context, record.form):
            later.setdefault(normal(record.source), []).append(record)
            kept.append(record)
    return [each for each in pairs if stays(each.source, each.context, each.form)], kept[::-1]


def _plain(pair: Pair | Record, languages: tuple[str, str]) -> Texts:
    return without_accelerators(pair.source, pair.target, languages[0])


def _with_sentences(records: Sequence[Record], languages: tuple[str, str]) -> Iterator[Texts]:
    """Corrections as an index learns them: whole, and sentence by sentence if both sides have as many."""
    for record in records:
        yield (pair := _plain(record, languages))
        if len(pair[0]) <= LONG_SOURCE and _INNER_STOP.search(pair[0]):
            parts = sentence_pairs(pair, languages)
            yield from parts if len(parts) > 1 else ()


def with_corrections(
    base: Base,
    pairs: Sequence[Pair],
    records: Sequence[Record],
    monolingual: Sequence[str] = (),
) -> tuple[SmtModel, list[Texts]]:
    """A model like that of `base`, of a memory and its corrections; and the text of each of its sentences."""
    (stored, kept), languages = current(pairs, records), base.manifest.base_languages
    corrections = list(_with_sentences(kept, languages))
    if base.labels is None:
        texts = [_plain(each, languages) for each in stored]
        return rebuilt(base.system, texts, corrections, languages, monolingual)
    from latticemt.smt.twostep.model import TwoStepModel
    from latticemt.smt.twostep.rebuilding import rebuilt_in_two_steps

    assert isinstance(base.system, TwoStepModel)
    texts = [(each.source, each.target) for each in stored]
    return rebuilt_in_two_steps(base.system, texts, corrections, monolingual, base.labels)


def _last_alignment(size: int, count: int) -> int:
    """After how many of `count` corrections a domain of `size` pairs was last aligned."""
    done = 0
    while (following := done + max(1, (size + done) // _GROWTH)) <= min(count, SMALL - size):
        done = following
    return done


class Overlay(NamedTuple):
    """A model with further corrections. It depends on those alone, so all who hold a domain agree."""

    base: Base
    extension: Extension
    waiting: int = 0
    """How many corrections the stored index lacks."""
    records: Sequence[Record] = ()
    """The log's corrections, for as long as the domain is small."""
    aligned: int = 0
    """How many of `waiting` the extension's base has. If any, `texts` are of all sentences."""
    texts: Sequence[Texts] = ()
    """Of the sentences that follow the stored ones."""

    @classmethod
    def over(cls, base: Base) -> Overlay:
        return cls(base, Extension.of(base.system))

    def pair(self, sentence: int) -> Texts:
        """The text of a sentence of the index."""
        first = 0 if self.aligned else self.base.size
        return self.base.pair(sentence) if sentence < first else self.texts[sentence - first]

    def with_records(self, records: Sequence[Record]) -> Overlay:
        """The overlay after the next records of the log."""
        base, languages = self.base, self.base.manifest.base_languages
        records = [each for each in records if each.source]
        new = [each for each in records if each.number > base.manifest.folded]
        overlay = self._replace(waiting=self.waiting + len(new))
        is_quick = base.has_text and base.manifest.can_fold and MONOLINGUAL not in base.arrays
        if base.size + self.waiting < SMALL and is_quick:
            overlay = overlay._replace(records=(every := [*self.records, *records]))
            if (aligned := _last_alignment(base.size, overlay.waiting)) > self.aligned:
                cut = len(every) - (overlay.waiting - aligned)
                system, texts = with_corrections(base, base.pairs, every[:cut])
                overlay, new = (
                    overlay._replace(extension=Extension.of(system), aligned=aligned, texts=texts),
                    every[cut:],
                )
        if rows := [row for pair in _with_sentences(new, languages) for row in alignable([pair], languages)]:
            extension = overlay.extension.with_pairs([row[1:3] for row in rows])
            return overlay._replace(extension=extension, texts=[*overlay.texts, *(row.texts for row in rows)])
        return overlay
