"""Sentence pairs as arrays of ids. Copied tokens stand as their kind, so that a phrase serves for all."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.smt.hashing import Ids
from latticemt.text.tokenizer import FIRST_WORD, LEFT, Kind, bare, kind_of

type Tokens = Sequence[str]

_USUAL_NAME = 4
"""A name that is seen so often is learnt as a word."""
_STEM = 6
_SEPARATED = (Kind.DECIMAL, Kind.GROUPED)
_MAY_BE_WORDS = (Kind.IDENTIFIER, Kind.NAME)
_ROLES = {
    **dict.fromkeys("\"'`„“”‚‘’«»‹›", 1),
    **dict.fromkeys("()[]{}<>", 2),
    **dict.fromkeys(".!?:;…", 3),
    ",": 5,
    "-": 0,
}
ROLES = 6


class WordIds:
    """The words of one side of a corpus, numbered."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = [*words] or [f"{LEFT}<{kind.name}>" for kind in Kind if kind < FIRST_WORD]
        self.ids = {word: number for number, word in enumerate(self.words)}

    def add(self, word: str) -> int:
        if (number := self.ids.setdefault(word, len(self.words))) == len(self.words):
            self.words.append(word)
        return number

    def copy(self) -> WordIds:
        other = WordIds()
        other.words, other.ids = self.words.copy(), self.ids.copy()
        return other

    def packed(self) -> NDArray[np.uint8]:
        return np.frombuffer("\n".join(self.words).encode(errors="replace"), np.uint8)

    @classmethod
    def unpacked(cls, data: NDArray[np.uint8]) -> WordIds:
        return cls(data.tobytes().decode().split("\n"))


def stem_of(token: str) -> int:
    """A code that the forms of a word mostly share. They are aligned as one."""
    text = bare(token).lower()
    return (
        zlib.crc32((text.removeprefix("-") or text)[:_STEM].encode()) >> 1
        if text[1:2].isalpha()
        else code_of(text)
    )


def code_of(token: str) -> int:
    return zlib.crc32(bare(token).encode()) >> 1


def role_of(token: str) -> int:
    """0 for a word; then quotation marks, brackets, stops, other signs and commas."""
    return _ROLES.get(bare(token)[0], 4) if kind_of(token) == Kind.PUNCTUATION else 0


def source_key(token: str) -> str:
    return token.lower() if kind_of(token) == Kind.WORD else token


def digits_of(token: str) -> str:
    return "".join(filter(str.isdigit, token))


class Encoded(NamedTuple):
    """A sentence pair as ids."""

    source: list[int]
    target: list[int]
    copies: list[tuple[int, int]]
    """Each place in the source that is copied, with its place in the target."""


def encode_target(source: Tokens, ids: list[int], target: Tokens, number: Callable[[str], int]) -> Encoded:
    """A pair as ids. `ids` are those of `source`, and `number` gives an ordinary token's."""
    free = [place for place, each in enumerate(ids) if 0 < each < FIRST_WORD]
    encoded, copies = [], []
    for place, token in enumerate(target):
        kind = kind_of(token)
        if kind >= FIRST_WORD:
            encoded.append(number(token))
            continue
        match, code = next((each for each in free if bare(source[each]) == bare(token)), None), None
        if match is None and kind in _SEPARATED:
            same = (
                each
                for each in free
                if ids[each] in _SEPARATED and digits_of(source[each]) == digits_of(token)
            )
            match, code = next(same, None), int(Kind.CONVERTED)
        if match is None:
            encoded.append(number(token) if kind in _MAY_BE_WORDS else int(Kind.STRAY))
        else:
            encoded.append(code or ids[match])
            copies.append((match, place))
            free.remove(match)
    return Encoded(ids, encoded, copies)


class Side(NamedTuple):
    """One side of a corpus: sentences in a row, with a boundary before the first and after each."""

    ids: Ids
    starts: Ids
    """Sentence `n` is from `starts[n]` up to its boundary at `starts[n + 1] - 1`."""

    @classmethod
    def of(cls, ids: Ids) -> Side:
        return cls(ids, (np.flatnonzero(ids == 0) + 1).astype(np.int32))

    def without(self, sentences: Sequence[int]) -> NDArray[np.bool_]:
        """Which places stay if `sentences` are taken out."""
        kept = np.ones(len(self.starts), np.bool_)
        kept[np.array(sentences, np.intp) + 1] = False
        return kept.repeat(np.diff(self.starts, prepend=0))


def side_of(sentences: Iterable[Sequence[int]]) -> Side:
    ids = np.fromiter((each for sentence in ([], *sentences) for each in (*sentence, 0)), np.int32)
    return Side.of(ids)


class Corpus(NamedTuple):
    """A parallel corpus as ids."""

    source_words: WordIds
    target_words: WordIds
    source: Side
    target: Side
    copies: Ids
    """For each place in the target, the place in the source that it copies, or 0."""
    separators: dict[str, str]
    """How a number's separators change, where they do."""


def _learnt_as_words(pairs: Sequence[tuple[Tokens, Tokens]]) -> set[str]:
    """Identifiers and names that are mostly translated, such as `e.g`, and the usual names."""
    seen, copied = Counter[str](), Counter[str]()
    for source, target in pairs:
        if found := [token for token in source if kind_of(token) in _MAY_BE_WORDS]:
            seen.update(found)
            kept = set(map(bare, target))
            copied.update(token for token in found if bare(token) in kept)
    return {
        token
        for token, count in seen.items()
        if 2 * copied[token] < count or (count >= _USUAL_NAME and kind_of(token) == Kind.NAME)
    }


def _lowered_at_the_start(targets: Sequence[Tokens]) -> dict[str, str]:
    """First words whose capital comes only from their place."""
    inner = Counter(token for target in targets for token in target[1:])
    first = {target[0] for target in targets if target[0][0].isupper() and kind_of(target[0]) == Kind.WORD}
    return {token: token.lower() for token in first if inner[token.lower()] > inner[token]}


def encode(pairs: Sequence[tuple[Tokens, Tokens]]) -> Corpus:
    sources, targets, as_words = WordIds(), WordIds(), _learnt_as_words(pairs)
    lowered, known = _lowered_at_the_start([target for _, target in pairs]), dict[str, int]()
    changes: dict[str, Counter[str]] = {}
    copies, sides, offsets = [], ([0], [0]), (1, 1)
    for source, target in pairs:
        for token in source:
            if token not in known:
                is_word = kind_of(token) >= FIRST_WORD or token in as_words
                known[token] = sources.add(source_key(token)) if is_word else int(kind_of(token))
        target = [lowered.get(target[0], target[0]), *target[1:]]
        encoded = encode_target(source, [known[token] for token in source], target, targets.add)
        for old, new in encoded.copies:
            copies.append((offsets[0] + old, offsets[1] + new))
            if encoded.target[new] == Kind.CONVERTED:
                marks = (
                    [each for each in bare(token) if not each.isdigit()]
                    for token in (source[old], target[new])
                )
                for before, after in zip(*marks, strict=False):
                    changes.setdefault(before, Counter())[after] += 1
        for side, ids in zip(sides, encoded[:2], strict=True):
            side += (*ids, 0)
        offsets = len(sides[0]), len(sides[1])
    links = np.zeros(offsets[1], np.int32)
    links[[new for _, new in copies]] = [old for old, _ in copies]
    source_side, target_side = (Side.of(np.array(side, np.int32)) for side in sides)
    separators = {before: counts.most_common(1)[0][0] for before, counts in changes.items()}
    if separators.get(".") == ",":
        separators.setdefault(",", ".")
    return Corpus(sources, targets, source_side, target_side, links, separators)
