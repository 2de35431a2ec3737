"""The slips in the translations of a whole set, found in plain text whatever form the set has."""

from collections.abc import Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from latticemt.evaluation.sets import LatticeSource
from latticemt.evaluation.slips import SLIPS, countable_kinds, slips_of
from latticemt.text.labelled import is_labelled, raw_text
from latticemt.text.languages import base_language
from latticemt.text.spacing import detokenize
from latticemt_client.errors import LabelError


class SlippedSentence(NamedTuple):
    """A sentence whose translation has slips, as plain text."""

    line: int
    kinds: list[str]
    source: str
    text: str
    references: list[str]


@dataclass(frozen=True)
class Slips:
    """The slips of one way of translating a set."""

    sentences: list[SlippedSentence]
    kinds: dict[str, int | None]
    """The number of sentences with each kind; None where the languages have no rule for it."""

    def as_json(self) -> dict[str, Any]:
        lines = {each.line: each.kinds for each in self.sentences}
        return {"sentences": len(lines), "kinds": self.kinds, "lines": lines}


class SlipCounter:
    """A set's sources and references, against which translations are checked."""

    def __init__(self, candidates: LatticeSource, lowercase: bool) -> None:
        options, sentences = candidates.options, candidates.sentences
        self._languages = base_language(options.get("source_lang", "")), candidates.language
        self._is_tokenized, self._lowercase = options.get("tokenized", False), lowercase
        self._sources = list(map(self._plain_source, sentences.sources))
        self._references = [
            [self._plain(each, self._languages[1], source) for each in sentences.references_of(index)]
            for index, source in enumerate(self._sources)
        ]

    def _plain(self, text: str, language: str, source: str = "") -> str:
        return detokenize(text, language, source) if self._is_tokenized else text

    def _plain_source(self, segment: str) -> str:
        if is_labelled(segment):
            with suppress(LabelError):  # the sentence's own failure reports it
                return raw_text(segment, self._languages[0])
        return self._plain(segment, self._languages[0])

    def count(self, translations: Sequence[str], failed: Container[int]) -> Slips:
        """The slips of `translations`, as they are scored. The lines that `failed` have no text to check."""
        found = []
        sentences = zip(self._sources, translations, self._references, strict=True)
        for line, (source, translation, references) in enumerate(sentences, 1):
            if line not in failed:
                text = self._plain(translation, self._languages[1], source)
                if kinds := list(slips_of(source, text, references, self._languages, self._lowercase)):
                    found.append(SlippedSentence(line, kinds, source, text, references))
        counts = {
            kind: sum(kind in each.kinds for each in found) for kind in countable_kinds(self._languages)
        }
        return Slips(found, {kind: counts.get(kind) for kind in SLIPS})
