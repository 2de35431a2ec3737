"""The stored translation of each source that the memory has."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.memories.reading import Pair


def _key(source: str) -> bytes:
    text = unicodedata.normalize("NFC", source.strip()).encode(errors="surrogatepass")
    return hashlib.blake2b(text, digest_size=16).digest()


class Memory(NamedTuple):
    keys: NDArray[np.bytes_]
    """A hash of 128 bits for each source, sorted."""
    bounds: NDArray[np.int64]
    targets: NDArray[np.uint8]

    def translation(self, source: str) -> str | None:
        key = np.array(_key(source), self.keys.dtype)
        at = int(self.keys.searchsorted(key))
        if at == len(self.keys) or self.keys[at] != key:
            return None
        return self.targets[self.bounds[at] : self.bounds[at + 1]].tobytes().decode()


def remember(pairs: Sequence[Pair]) -> Memory:
    """Of a source's translations, the earlier corpus wins, then the most frequent, then the newest."""
    keys = [_key(pair.source) for pair in pairs]
    counts = Counter((key, pair.target, pair.rank) for key, pair in zip(keys, pairs, strict=True))

    def merit(at: int) -> tuple[int, int, str]:
        return -pairs[at].rank, counts[keys[at], pairs[at].target, pairs[at].rank], pairs[at].time

    best = dict(sorted({keys[at]: pairs[at].target for at in sorted(range(len(pairs)), key=merit)}.items()))
    targets = [target.encode(errors="replace") for target in best.values()]
    bounds = np.cumsum([0, *map(len, targets)])
    return Memory(np.array(list(best), "S16"), bounds, np.frombuffer(b"".join(targets), np.uint8))
