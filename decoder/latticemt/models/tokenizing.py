"""A transformers tokenizer as plain data, from which a `Vocabulary` is made without transformers."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from latticemt.models.vocabulary import SPACE, Vocabulary

type _Encode = Callable[[str], Sequence[int]]


class SavedTokenizer(NamedTuple):
    """One side of a tokenizer. No text is ever read as one of the `special` tokens."""

    model: bytes
    """A SentencePiece model, or else the JSON of the `tokenizers` library."""
    is_json: bool
    ids: dict[str, int]
    added: dict[str, int]
    """The ordinary tokens that were added to the JSON's own."""
    special: set[int]
    end: int
    unknown: int

    def vocabulary(self) -> Vocabulary:
        encode = _fast(self.model, self.added) if self.is_json else self._sentencepiece()
        return Vocabulary(encode, self.ids, self.special, self.end, self.unknown)

    def _sentencepiece(self) -> _Encode:
        from sentencepiece import SentencePieceProcessor

        model = SentencePieceProcessor(model_proto=self.model)

        def encode(text: str) -> list[int]:
            tokens = (self.ids.get(piece, self.unknown) for piece in model.encode(text, out_type=str))
            return [self.unknown if token in self.special else token for token in tokens]

        return encode


def _fast(state: bytes, added: Mapping[str, int]) -> _Encode:
    import tokenizers

    plain = tokenizers.Tokenizer.from_buffer(state)
    plain.add_tokens(list(added))
    renumbered = {plain.token_to_id(content): index for content, index in added.items()}
    if renumbered:
        return lambda text: [renumbered.get(token, token) for token in plain.encode(text).ids]
    return lambda text: plain.encode(text).ids


def _without_special_tokens(tokenizer: Any, special: set[int]) -> SavedTokenizer:
    """A copy of a fast tokenizer that cannot produce special tokens from text."""
    state = json.loads(tokenizer.backend_tokenizer.to_str())
    added = {token["content"]: token["id"] for token in state["added_tokens"] if token["id"] not in special}
    state.update(added_tokens=[], post_processor=None, truncation=None, padding=None)
    if state["model"]["type"] == "Unigram":  # it matches any of its pieces, but none with a space can occur
        for index in special & set(range(len(state["model"]["vocab"]))):
            state["model"]["vocab"][index][0] = f" {index}"
    ends = tokenizer.eos_token_id, tokenizer.unk_token_id
    return SavedTokenizer(json.dumps(state).encode(), True, tokenizer.get_vocab(), added, special, *ends)


def is_sentencepiece(tokenizer: Any) -> bool:
    """Whether a transformers tokenizer's pieces are text with `▁` for a space, in a form that can be read."""
    readable = hasattr(tokenizer, "backend_tokenizer") or hasattr(tokenizer, "encoder")
    return readable and any(piece.startswith(SPACE) for piece in tokenizer.get_vocab())


def saved_tokenizers(tokenizer: Any, language_tokens: set[int]) -> tuple[SavedTokenizer, ...]:
    """The source side of a transformers tokenizer, and its target side if that is another."""
    flagged = {index for index, token in tokenizer.added_tokens_decoder.items() if token.special}
    special = {*tokenizer.all_special_ids, *flagged, *language_tokens}

    def sentencepiece(model: Any, ids: dict[str, int]) -> SavedTokenizer:
        # By name, since a separate target vocabulary gives these ids to other pieces.
        marks = {ids[name] for name, token in tokenizer.encoder.items() if token in special and name in ids}
        ends = ids[tokenizer.eos_token], ids[tokenizer.unk_token]
        return SavedTokenizer(model.serialized_model_proto(), False, ids, {}, marks, *ends)

    if hasattr(tokenizer, "spm_target"):
        ids = tokenizer.target_encoder if tokenizer.separate_vocabs else tokenizer.encoder
        return sentencepiece(tokenizer.spm_source, tokenizer.encoder), sentencepiece(
            tokenizer.spm_target, ids
        )
    if hasattr(tokenizer, "sp_model"):
        return (sentencepiece(tokenizer.sp_model, tokenizer.encoder),)
    return (_without_special_tokens(tokenizer, special),)
