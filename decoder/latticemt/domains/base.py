"""What a domain's file of arrays holds, which all states of the domain share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson

from latticemt.constraints.terms.matching import Glossary
from latticemt.domains.manifest import Manifest
from latticemt.domains.memory import Memory
from latticemt.domains.recovering import had_monolingual, recovered_pairs, spelled_pair
from latticemt.domains.storing import GLOSSARY
from latticemt.domains.texts import MONOLINGUAL, PAIRS, SentenceTexts, unpacked, unpacked_labels
from latticemt.formats.glossaries.terms import Term
from latticemt.formats.memories.entries import Pair
from latticemt.models.adapters import Adapter
from latticemt.smt.model import SmtModel
from latticemt.text.labelled import Labels


@dataclass(frozen=True, eq=False, repr=False)
class Base:
    """A domain as it is stored. Its text is unpacked when it is asked for."""

    manifest: Manifest
    memory: Memory
    """The exact matches that `train` was given."""
    system: SmtModel
    arrays: Mapping[str, Any]
    adapter: Adapter | None = None

    @cached_property
    def terms(self) -> Sequence[Term]:
        stored = orjson.loads(self.arrays[GLOSSARY].data) if GLOSSARY in self.arrays else []
        return [Term(*each) for each in stored]

    @cached_property
    def glossary(self) -> Glossary | None:
        return Glossary(self.terms) if self.terms else None

    @property
    def size(self) -> int:
        """The number of sentences in the index."""
        return self.system.size

    @property
    def has_text(self) -> bool:
        return PAIRS in self.arrays

    @property
    def is_recovered(self) -> bool:
        """Whether its pairs are spelt from an index, so that the exact matches have more than they."""
        return not self.has_text or "recovered" in self.manifest.design

    @cached_property
    def pairs(self) -> list[Pair]:
        """Those that `train` was given."""
        if self.has_text:
            return [Pair(*each) for each in unpacked(self.arrays, PAIRS)]
        return recovered_pairs(self.system, self.memory)

    @cached_property
    def monolingual(self) -> list[str]:
        return unpacked(self.arrays, MONOLINGUAL)

    @cached_property
    def labels(self) -> Labels | None:
        """Those of a two-step domain's text."""
        return unpacked_labels(self.arrays)

    @cached_property
    def lacks_monolingual(self) -> bool:
        """Whether it has learnt from text that it does not keep."""
        return not self.has_text and had_monolingual(self.system)

    def pair(self, sentence: int) -> tuple[str, str]:
        """The text of a sentence of the index."""
        if self.has_text:
            return SentenceTexts(*map(self.arrays.__getitem__, SentenceTexts._fields)).pair(sentence)
        return spelled_pair(self.system, self.memory, sentence)
