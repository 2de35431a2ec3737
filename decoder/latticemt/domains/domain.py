"""A domain: a manifest, a mapped file of arrays, perhaps an adapter, and the corrections made since."""

import mmap
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO, Any

import numpy as np

from latticemt.constraints.terms.matching import Glossary
from latticemt.domains.base import Base
from latticemt.domains.corrections.log import Complain, CorrectionLog
from latticemt.domains.corrections.records import records_between
from latticemt.domains.exact import CorrectedMemory
from latticemt.domains.manifest import Manifest, check_files, opened
from latticemt.domains.memory import Memory
from latticemt.domains.overlay import Overlay
from latticemt.domains.storing import TABLE
from latticemt.domains.terms import ChangedTerms
from latticemt.formats.glossaries.terms import Term
from latticemt.lattice.arrays import EMPTY, Acceptor
from latticemt.lattice.words import in_whole_words
from latticemt.models.adapters import Adapter
from latticemt.smt.hashing import ENTRY
from latticemt.smt.model import SmtModel, restored
from latticemt.smt.sentence import PRUNE, SmtSentence
from latticemt.text.tokenizer import tokenize
from latticemt_client.files import StrPath


@dataclass(frozen=True, eq=False, repr=False)
class Domain:
    """A team's past translations, with the statistical model that builds lattices from them."""

    manifest: Manifest
    memory: CorrectedMemory
    system: SmtModel
    base: Base
    overlay: Overlay
    log_length: int = 0
    """How many bytes of the log of corrections it has read."""

    @classmethod
    def load(cls, folder: StrPath, complain: Complain = warnings.warn) -> Domain:
        """The domain in `folder`, with its corrections so far. It stays usable if that is replaced."""
        end = CorrectionLog(folder, complain).position()
        return cls.stored(folder).caught_up(end.file, end.length)

    @classmethod
    def stored(cls, folder: StrPath) -> Domain:
        """The domain in `folder` as its arrays have it, without the log."""
        with opened(folder) as (manifest, files):
            check_files(folder, manifest, files)
            return cls.mapped(manifest, *files)

    @classmethod
    def mapped(cls, manifest: Manifest, file: IO[bytes], adapter_file: IO[bytes] | None = None) -> Domain:
        # A private mapping can be written to, so compiled code sees the types that it saw in training.
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        arrays: dict[str, Any] = {
            name: np.frombuffer(data, ENTRY if kind == TABLE else kind, length, offset)
            for name, (kind, length, offset) in manifest.arrays.items()
        }
        system = restored(arrays, manifest.design, manifest.separators, manifest.weights)
        if "two_step" in manifest.design:
            from latticemt.smt.twostep.model import TwoStepModel

            system = TwoStepModel.restored(system, arrays, manifest.design)
        system.keep_tables(manifest.sha256 + manifest.version)
        memory = Memory(*map(arrays.__getitem__, Memory._fields))
        adapter = None
        if adapter_file and (record := manifest.adapter):
            data = mmap.mmap(adapter_file.fileno(), 0, access=mmap.ACCESS_READ)
            adapter = Adapter(record.sha256, record.family, data)
        return cls.of(Base(manifest, memory, system, arrays, adapter))

    @classmethod
    def of(cls, base: Base) -> Domain:
        """The domain before it has read any of the log."""
        return cls(base.manifest, CorrectedMemory(base.memory, {}), base.system, base, Overlay.over(base))

    def caught_up(self, log: IO[bytes] | None, length: int) -> Domain:
        """The domain with the corrections in the first `length` bytes of its log. Only new ones are read."""
        if log is None or length <= self.log_length:
            return self
        records = list(records_between(log, self.log_length, length))
        memory, overlay = self.memory.with_records(records), self.overlay.with_records(records)
        system = self.system if overlay.extension is self.overlay.extension else overlay.extension.model()
        return replace(self, memory=memory, system=system, overlay=overlay, log_length=length)

    @property
    def version(self) -> str:
        return self.manifest.version_at(self.memory.last)

    @property
    def terms(self) -> Sequence[Term]:
        return self.base.terms

    @property
    def glossary(self) -> Glossary | None:
        return self.base.glossary

    @cached_property
    def changed_terms(self) -> ChangedTerms | None:
        return ChangedTerms(self.system, self.manifest.base_languages) if self.system.corrected else None

    def closest(self, sentence: SmtSentence) -> tuple[str, str] | None:
        """The stored source that is most like `sentence`, and its translation."""
        return self.stored_pair(sentence.matches.item(0)) if sentence.best_match_score else None

    def stored_pair(self, number: int) -> tuple[str, str]:
        """A source of the index, and its latest translation."""
        source, target = self.overlay.pair(number)
        return source, self.memory.corrected(source) or target

    def plain(self, source: str) -> str:
        """`source` as raw text. It must be labelled if the domain takes source tags, and raw otherwise."""
        return self.system.read(source).text

    def sentence(self, source: str) -> SmtSentence:
        """One sentence to translate, for any kind of domain."""
        return self.system.sentence(source)

    def lattice(self, source: str) -> Acceptor:
        """What the phrase-based system offers for `source`, in whole words, with no draft of a model's."""
        if not tokenize(self.plain(source)):
            return EMPTY
        return in_whole_words(self.sentence(source).lattice()[0], PRUNE)

    def __repr__(self) -> str:
        return f"<Domain {self.version}, {self.manifest.source_lang} to {self.manifest.target_lang}>"
