"""Text to token ids and back, with no text ever read as a special token, and no state between calls."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Tokens = tuple[int, ...]

UNKNOWN = "\U000ffffd"
"""A private-use character that stands for the unknown token in decoded text."""

SPACE = "▁"
_CACHED_UNITS = 1 << 16
_CACHED_LENGTH = 64
_RECENT_TEXTS = 256
"""The stages of a sentence each ask for its tokens."""


class Vocabulary:
    """One side of a model's tokenizer."""

    def __init__(
        self,
        encode: Callable[[str], Sequence[int]],
        ids: Mapping[str, int],
        special: set[int],
        end: int,
        unknown: int,
    ) -> None:
        self._encode = lambda text: tuple(encode(text))
        self._pieces = {index: piece for piece, index in ids.items() if index not in special}
        self._pieces[unknown] = UNKNOWN
        self.end, self.unknown = end, unknown
        self._cached, self._recent = (
            lru_cache(size)(self._encode) for size in (_CACHED_UNITS, _RECENT_TEXTS)
        )

    def equals(self, other: Vocabulary) -> bool:
        return (self._pieces, self.end) == (other._pieces, other.end)

    def encode(self, text: str) -> Tokens:
        """The ids of `text`, with no end token."""
        return self._recent(text)

    def encode_unit(self, unit: str) -> Tokens:
        """The ids of a run of text between two spaces. A text's ids are those of its runs, in order."""
        return self._cached(unit) if len(unit) <= _CACHED_LENGTH else self.encode(unit)

    def encode_first(self, unit: str) -> Tokens:
        """The ids of the run that opens a text."""
        return self.encode_unit(unit)

    def encode_joined(self, unit: str) -> Tokens:
        """The ids of `unit` where no space stands before it."""
        for before in ("", *'("-/'):
            own = self.encode_unit(before) or self.encode_unit(unit)[:1]
            tokens = self.encode_unit(before + unit)
            if (
                tokens[: len(own)] == own
                and len(tokens) > len(own)
                and "".join(map(self.piece, own)).strip() == before
            ):
                return tokens[len(own) :]
        return self.encode_unit(unit)

    def piece(self, token: int) -> str:
        return self._pieces.get(token, "").replace(SPACE, " ")

    def joined(self, text: str, piece: str) -> str:
        """The text of some pieces, after one more."""
        return text + piece

    def whole_pieces(self, tokens: Sequence[int]) -> list[str]:
        """The piece of each token. A character that spans several belongs to the last."""
        return list(map(self.piece, tokens))

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join("".join(self._pieces[token] for token in tokens).replace(SPACE, " ").split())

    def writable(self, size: int) -> NDArray[np.bool_]:
        """A mask of the model's `size` outputs that may stand in a translation."""
        mask = np.zeros(size, np.bool_)
        mask[[token for token in (*self._pieces, self.end) if token < size]] = True
        return mask
