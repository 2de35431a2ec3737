"""Text to token ids and back, with no text ever read as a special token, and no state between calls."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import tokenizers
from numpy.typing import NDArray

Tokens = tuple[int, ...]

UNKNOWN = "\U000ffffd"
"""A private-use character that stands for the unknown token in decoded text."""

_SPACE = "▁"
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
        return self._pieces.get(token, "").replace(_SPACE, " ")

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join("".join(self._pieces[token] for token in tokens).replace(_SPACE, " ").split())

    def writable(self, size: int) -> NDArray[np.bool_]:
        """A mask of the model's `size` outputs that may stand in a translation."""
        mask = np.zeros(size, np.bool_)
        mask[[token for token in (*self._pieces, self.end) if token < size]] = True
        return mask


def _without_special_tokens(tokenizer: Any, special: set[int]) -> Callable[[str], Sequence[int]]:
    """A copy of a fast tokenizer that cannot produce special tokens from text."""
    state = json.loads(tokenizer.backend_tokenizer.to_str())
    added = {token["content"]: token["id"] for token in state["added_tokens"] if token["id"] not in special}
    state.update(added_tokens=[], post_processor=None, truncation=None, padding=None)
    if state["model"]["type"] == "Unigram":  # it matches any of its pieces, but none with a space can occur
        for index in special & set(range(len(state["model"]["vocab"]))):
            state["model"]["vocab"][index][0] = f" {index}"
    plain = tokenizers.Tokenizer.from_str(json.dumps(state))
    plain.add_tokens(list(added))
    renumbered = {plain.token_to_id(content): index for content, index in added.items()}
    if renumbered:
        return lambda text: [renumbered.get(token, token) for token in plain.encode(text).ids]
    return lambda text: plain.encode(text).ids


def is_sentencepiece(tokenizer: Any) -> bool:
    """Whether a transformers tokenizer's pieces are text with `▁` for a space, in a form that can be read."""
    readable = hasattr(tokenizer, "backend_tokenizer") or hasattr(tokenizer, "encoder")
    return readable and any(piece.startswith(_SPACE) for piece in tokenizer.get_vocab())


def vocabularies(tokenizer: Any, language_tokens: set[int]) -> tuple[Vocabulary, Vocabulary]:
    """The source and target sides of a transformers tokenizer."""
    end, unknown = tokenizer.eos_token_id, tokenizer.unk_token_id
    flagged = {index for index, token in tokenizer.added_tokens_decoder.items() if token.special}
    special = {*tokenizer.all_special_ids, *flagged, *language_tokens}

    def sentencepiece(model: Any, ids: Mapping[str, int]) -> Vocabulary:
        # By name, since a separate target vocabulary gives these ids to other pieces.
        marks = {ids[name] for name, token in tokenizer.encoder.items() if token in special and name in ids}
        side_end, side_unknown = ids[tokenizer.eos_token], ids[tokenizer.unk_token]

        def encode(text: str) -> list[int]:
            tokens = (ids.get(piece, side_unknown) for piece in model.encode(text, out_type=str))
            return [side_unknown if token in marks else token for token in tokens]

        return Vocabulary(encode, ids, marks, side_end, side_unknown)

    if hasattr(tokenizer, "spm_target"):
        ids = tokenizer.target_encoder if tokenizer.separate_vocabs else tokenizer.encoder
        return sentencepiece(tokenizer.spm_source, tokenizer.encoder), sentencepiece(
            tokenizer.spm_target, ids
        )
    if hasattr(tokenizer, "sp_model"):
        both = sentencepiece(tokenizer.sp_model, tokenizer.encoder)
    else:
        plain = _without_special_tokens(tokenizer, special)
        both = Vocabulary(plain, tokenizer.get_vocab(), special, end, unknown)
    return both, both
