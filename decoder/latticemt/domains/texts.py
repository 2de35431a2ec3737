"""The text that a domain keeps beside its index: to show, to export, and to build the index again."""

import json
from collections.abc import Iterable, Mapping, Sequence
from compression import zstd
from itertools import chain, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.domains.manifest import LABELS
from latticemt.formats.memories.entries import Pair
from latticemt.text.labelled import Labels, Word

PAIRS, MONOLINGUAL = "pairs", "monolingual"
GUESSED = -1
"""The rank of a pair that was spelt from an index, and that the exact matches do not confirm."""


class SentenceTexts(NamedTuple):
    """The source and the translation of each sentence of an index, by turns."""

    text_bounds: NDArray[np.int64]
    texts: NDArray[np.uint8]

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> SentenceTexts:
        parts = [text.encode(errors="replace") for pair in pairs for text in pair]
        return cls(np.cumsum([0, *map(len, parts)]), np.frombuffer(b"".join(parts), np.uint8))

    def pair(self, sentence: int) -> tuple[str, str]:
        start, middle, end = self.text_bounds[2 * sentence : 2 * sentence + 3].tolist()
        return str(self.texts.data[start:middle], "utf-8"), str(self.texts.data[middle:end], "utf-8")


def packed(rows: Sequence[Any]) -> NDArray[np.uint8]:
    return np.frombuffer(zstd.compress(json.dumps(rows).encode()), np.uint8)


def unpacked(arrays: Mapping[str, Any], name: str) -> list[Any]:
    return json.loads(zstd.decompress(arrays[name].data)) if name in arrays else []


def unpacked_labels(arrays: Mapping[str, Any]) -> Labels | None:
    if LABELS not in arrays:
        return None
    sides = unpacked(arrays, LABELS)
    return Labels(*({text: list(starmap(Word, words)) for text, words in side.items()} for side in sides))


def corpus_arrays(pairs: Sequence[Pair], monolingual: Sequence[str], labels: Labels | None) -> dict[str, Any]:
    """The arrays for a memory's pairs, its further text, and a two-step domain's labels for just those."""
    arrays = {PAIRS: packed(pairs)} | ({MONOLINGUAL: packed(monolingual)} if monolingual else {})
    if labels is not None:
        targets = chain((each.target for each in pairs), monolingual)
        arrays[LABELS] = packed(labels.only((each.source for each in pairs), targets))
    return arrays
