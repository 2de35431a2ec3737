"""The vocabulary of a decoder-only model, whose tokens are runs of bytes. A character may span several.

A piece is text in which each stray byte is a lone surrogate, as with Python's `surrogateescape`.
"""

import codecs
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.models.vocabulary import SPACE, Tokens, Vocabulary

_MARK = "\ufdef"
"""A noncharacter. Each control token is renamed to its id between two of these, which no text can hold."""
_NOT_TEXT = re.compile("[\ufdea-\ufdef\ud800-\udfff]")
_STRAY = re.compile("[\udc80-\udcff]")
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_BRACKETED = re.compile(r"<[|｜].+[|｜]>")
_ANCHOR = f"{_MARK}{_MARK}"
"""A token that stands before a text, so that the tokenizer takes none for the start of its input."""
NO_TOKEN = -2


def _bytes(piece: str) -> bytes:
    return piece.encode("utf-8", "surrogateescape")


def _piece(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def as_text(text: str) -> str:
    """`text` with nothing that could be read as a mark."""
    return _NOT_TEXT.sub("\ufffd", text)


class SavedByteTokenizer(NamedTuple):
    """A decoder-only model's tokenizer as plain data."""

    model: bytes
    """The JSON of the `tokenizers` library, with the control tokens renamed."""
    pieces: list[str]
    """By id. A control token's is empty."""
    controls: dict[str, int]
    ends: list[int]
    """The tokens at which the model stops, the end of plain text first."""
    unknown: int


class ByteVocabulary(Vocabulary):
    """A `Vocabulary` whose tokens are runs of bytes, and whose control tokens only a prompt can write."""

    def __init__(self, saved: SavedByteTokenizer, before: str, after: str) -> None:
        """For texts that follow `before`. The first control token of `after` is their end of turn."""
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_buffer(saved.model)
        self._controls = saved.controls
        names = sorted(saved.controls, key=len, reverse=True)
        self._control = re.compile("|".join(map(re.escape, names)) or "(?!)")
        closing = self._control.search(after)
        end = saved.controls[closing[0]] if closing else saved.ends[0]
        super().__init__(self._opening, {}, set(), end, saved.unknown)
        self._pieces |= {token: piece for token, piece in enumerate(saved.pieces) if piece}
        self._pieces.pop(NO_TOKEN, None)
        self.stops = frozenset((end, *saved.ends))
        # Some tokenizers add a space after every control token. A line break takes that one up.
        adds_space = "".join(map(self.piece, self.encode_prompt(f"{_ANCHOR}a"))) == " a"
        self._context = _ANCHOR + "\n" * adds_space
        self._skipped = len(self.encode_prompt(self._context))
        self._first_space = " " * (adds_space if before.endswith(tuple(names)) else not before.endswith("\n"))
        self._of_byte = {piece: token for token, piece in self._pieces.items() if _STRAY.fullmatch(piece)}

    def marked(self, prompt: str) -> str:
        """`prompt` with its control tokens in the form that `encode_prompt` reads."""
        return self._control.sub(lambda found: f"{_MARK}{self._controls[found[0]]}{_MARK}", prompt)

    def encode_prompt(self, marked: str) -> Tokens:
        return tuple(self._tokenizer.encode(marked).ids)

    def encode_first(self, unit: str) -> Tokens:
        return super().encode_unit(unit)

    def encode_unit(self, unit: str) -> Tokens:
        return super().encode_unit(unit if self._first_space else f" {unit}")

    def encode_joined(self, unit: str) -> Tokens:
        return self._anchored(unit)

    def piece(self, token: int) -> str:
        return self._pieces.get(token, "")

    def joined(self, text: str, piece: str) -> str:
        return text + piece if piece.isascii() else text[:-3] + _piece(_bytes(text[-3:] + piece))

    def whole_pieces(self, tokens: Sequence[int]) -> list[str]:
        decoder = codecs.getincrementaldecoder("utf-8")("ignore")
        return [decoder.decode(_bytes(self.piece(token))) for token in tokens]

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join("".join(self.whole_pieces(tokens)).split())

    def continuations(self, text: str) -> list[int]:
        """If `text` ends within a character, the tokens of one byte that can come next."""
        if not _STRAY.match(text[-1:]):
            return []
        return [token for piece, token in self._of_byte.items() if is_text(self.joined(text[-3:], piece))]

    def writable(self, size: int) -> NDArray[np.bool_]:
        mask = super().writable(size)
        mask[[token for token in self.stops if token < size]] = True
        return mask

    def _anchored(self, text: str) -> Tokens:
        return self.encode_prompt(self._context + as_text(text))[self._skipped :]

    def _opening(self, text: str) -> Tokens:
        return self._anchored(self._first_space + text) if text else ()


def is_text(pieces: str) -> bool:
    """Whether joined pieces are text, of which the last character may be unfinished."""
    try:
        codecs.utf_8_decode(data := _bytes(pieces), "strict", False)
    except UnicodeDecodeError:
        return False
    return not (data[-2:-1] == b"\xed" and data[-1] >= 0xA0)  # the start of a surrogate, which it lets pass


def _byte_alphabet() -> dict[str, int]:
    """The byte that each character stands for in GPT-2's byte-level BPE."""
    shown = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    hidden = (each for each in range(0x100) if each not in shown)
    return {chr(each): each for each in shown} | {chr(at): each for at, each in enumerate(hidden, 0x100)}


def saved_byte_tokenizer(tokenizer: Any, template: str, ends: Sequence[int], size: int) -> SavedByteTokenizer:
    """A fast transformers tokenizer. Its control tokens are the special ones and those of `template`.

    So is any from `size` on, which the model lacks, as a Gemma 3 for text lacks that for images.
    """
    state = json.loads(tokenizer.backend_tokenizer.to_str())
    model, added = state["model"], {each["content"]: each for each in state["added_tokens"]}
    if not isinstance(model["vocab"], dict):
        raise ValueError(f"its tokenizer is of the kind {model['type']}, where BPE is expected")
    ids: dict[str, int] = model["vocab"] | {name: each["id"] for name, each in added.items()}
    special = {*tokenizer.all_special_ids, *ends}
    controls = {name: token for name, token in ids.items() if token in special} | {
        name: each["id"]
        for name, each in added.items()
        if each["special"]
        or each["id"] >= size
        or _BRACKETED.fullmatch(name)
        or (name[0] in "<[" and name in template)
    }
    if max(model["vocab"].values()) >= size:
        raise ValueError(f"its tokenizer has {len(model['vocab']):,} tokens, and the model only {size:,}")
    alphabet = (
        _byte_alphabet() if "ByteLevel" in json.dumps([state["decoder"], state["pre_tokenizer"]]) else {}
    )
    pieces = [""] * (max(ids.values()) + 1)
    for name in ids.keys() - controls.keys():
        if alphabet:
            is_plain = name in added or not all(map(alphabet.__contains__, name))
            pieces[ids[name]] = name if is_plain else _piece(bytes(map(alphabet.__getitem__, name)))
        else:
            byte = _BYTE.fullmatch(name)
            pieces[ids[name]] = _piece(bytes.fromhex(byte[1])) if byte else name.replace(SPACE, " ")

    renamed = {name: f"{_MARK}{token}{_MARK}" for name, token in controls.items()}
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    added |= {
        name: added.get(name, plain) | {"id": controls[name], "content": new} for name, new in renamed.items()
    }
    state["added_tokens"] = [*added.values(), plain | {"id": len(pieces), "content": _ANCHOR}]
    # In the model's own table, an added token keeps its id.
    model["vocab"] = {renamed.get(name, name): token for name, token in ids.items()} | {_ANCHOR: len(pieces)}
    if "merges" in model:
        model["merges"] = [
            each for each in model["merges"] if controls.keys().isdisjoint((*each, "".join(each)))
        ]
    unknown = (
        NO_TOKEN if alphabet or model.get("byte_fallback") else ids.get(model.get("unk_token"), NO_TOKEN)
    )
    model["unk_token"] = renamed.get(model.get("unk_token"), model.get("unk_token"))
    state.update(post_processor=None, truncation=None, padding=None)
    return SavedByteTokenizer(json.dumps(state).encode(), pieces, controls, list(ends), unknown)
