"""The stored translation of each source that the memory has."""

import hashlib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.domains.calibration import stored
from latticemt.formats.memories.entries import Pair


def _key(text: str, person: bytes = b"") -> bytes:
    data = unicodedata.normalize("NFC", text.strip()).encode(errors="surrogatepass")
    return hashlib.blake2b(data, digest_size=16, person=person).digest()


def _narrow_keys(key: bytes, context: str, form: int | None) -> list[bytes]:
    """For a source's key: with this context and form, with this context, and with this form."""
    return [_key(text, key) for text in (f"both {form} {context}", f"context {context}", f"form {form}")]


def _context_keys(key: bytes, *contexts: str) -> list[bytes]:
    """For a source's key: that it is translated for some contexts only, and that these are among them."""
    return [_key(text, key) for text in ("some contexts", *(f"in {each}" for each in contexts))]


def _confidence_key(key: bytes = b"") -> bytes:
    """For the key of a translation that is stored more than once; with none, for all others."""
    return _key("confidence", key or b"of the others")


class Memory(NamedTuple):
    """The exact matches: a table from the hash of each stored source to its translation."""

    keys: NDArray[np.bytes_]
    """Hashes of 128 bits, sorted: one for each source, and narrower ones where its translations differ.

    Those of `_context_keys` have no text, and those of `_confidence_key` a number.
    """
    bounds: NDArray[np.int64]
    targets: NDArray[np.uint8]

    def translation(self, source: str, context: str = "", form: int | None = None) -> str | None:
        """The stored translation. One with the same context wins, and then one of the same plural form."""
        key = _key(source)
        if (usual := self._stored(key)) is None:
            return None
        return next(filter(None, map(self._stored, _narrow_keys(key, context, form))), usual)

    def confidence(self, source: str, context: str = "", form: int | None = None) -> float:
        """That of the stored translation."""
        key = _key(source)
        key = next(filter(self._stored, _narrow_keys(key, context, form)), key)
        return float(self._stored(_confidence_key(key)) or self._stored(_confidence_key()) or stored.APPROVED)

    def suits(self, source: str, context: str) -> bool:
        """Whether a stored source has this context, or else one translation that serves in any."""
        is_limited, is_known = (
            self._stored(each) is not None for each in _context_keys(_key(source), context)
        )
        return is_known or not is_limited

    def texts(self) -> Iterator[str]:
        """The translation under each key."""
        data = self.targets.tobytes()
        return (data[start:end].decode() for start, end in pairwise(self.bounds.tolist()))

    def without(self, sources: Iterable[str], texts: Collection[str]) -> Memory:
        """The memory without these sources, and without these translations under any key."""
        data, gone = self.keys.tobytes(), set(map(_key, sources))
        rows = ((data[16 * at : 16 * at + 16], text) for at, text in enumerate(self.texts()))
        return _table({key: text for key, text in rows if key not in gone and text not in texts})

    def _stored(self, digest: bytes) -> str | None:
        key = np.array(digest, self.keys.dtype)
        at = int(self.keys.searchsorted(key))
        if at == len(self.keys) or self.keys[at] != key:
            return None
        return self.targets[self.bounds[at] : self.bounds[at + 1]].tobytes().decode()


def _best(pairs: Sequence[Pair]) -> str:
    counts = Counter((pair.target, pair.rank) for pair in pairs)
    return max(
        reversed(pairs),
        key=lambda pair: (-pair.rank, counts[pair.target, pair.rank], pair.time, -(pair.form or 0)),
    ).target


def remember(pairs: Sequence[Pair]) -> Memory:
    """The memory of `pairs`. The earlier corpus wins, then the most frequent text, then the newest."""
    groups: defaultdict[bytes, list[Pair]] = defaultdict(list)
    for pair in pairs:
        groups[_key(pair.source)].append(pair)
    texts: dict[bytes, str] = {}
    for key, group in list(groups.items()):
        differs, contexts = len({pair.target for pair in group}) > 1, {pair.context for pair in group}
        if differs and len({(pair.context, pair.form) for pair in group}) > 1:
            for pair in group:
                for narrow in _narrow_keys(key, pair.context, pair.form):
                    groups[narrow].append(pair)
        if any(contexts) and (differs or "" not in contexts):
            texts |= dict.fromkeys(_context_keys(key, *contexts), "")
    texts |= {key: group[0].target if len(group) == 1 else _best(group) for key, group in groups.items()}
    return _table(texts | _confidences(groups, texts))


def _confidences(groups: Mapping[bytes, Sequence[Pair]], texts: Mapping[bytes, str]) -> dict[bytes, str]:
    """A corpus that has lost to an earlier one casts no doubt. Nor does another context, on a narrow key."""
    repeated: dict[bytes, list[Pair]] = {}
    for key, group in ((key, group) for key, group in groups.items() if len(group) > 1):
        rank = min(pair.rank for pair in group)
        repeated[key] = [pair for pair in group if pair.rank == rank]
    alike = (group for group in repeated.values() if len({(pair.context, pair.form) for pair in group}) == 1)
    single = stored.of_single([pair.target for pair in group] for group in alike)
    found = {
        _confidence_key(key): stored.of_repeated(texts[key], [pair.target for pair in group], single)
        for key, group in repeated.items()
    }
    found |= {_confidence_key(): single} if single != stored.APPROVED else {}
    return {key: f"{value:.3f}" for key, value in found.items()}


def _table(texts: Mapping[bytes, str]) -> Memory:
    keys = sorted(texts)
    targets = [texts[key].encode(errors="replace") for key in keys]
    bounds = np.cumsum([0, *map(len, targets)])
    return Memory(np.array(keys, "S16"), bounds, np.frombuffer(b"".join(targets), np.uint8))
