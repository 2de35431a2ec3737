"""Placeholder masking: a model sees a letter, a number or a bracket in place of each inline code.

Models copy those far better than `%2$s` or `<g id="1">`, which their vocabularies may not even spell.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, cycle

import regex

from latticemt.constraints.sentence import SentenceConstraints
from latticemt.constraints.terms.forms import TermTarget
from latticemt.constraints.terms.matching import Occurrence
from latticemt.formats.glossaries.terms import KEEP
from latticemt.text.casing import capitalized
from latticemt.text.codes import is_named_count, masked
from latticemt.text.scripts import UNJOINED
from latticemt.text.tokenizer import Kind, kind_of

_SENTINEL, _FIRST_INDEX = "\ufdd2", 0xF0000
_WITH_SENTINEL = re.compile(f"( *){_SENTINEL}(.)( *)")
_BRACKETS = (("[", "]"), ("(", ")"))
_GLUED_WORD = regex.compile(rf"[^\W\d_{UNJOINED}]{{4}}")
_LEFT_RUN, _RIGHT_RUN = re.compile(r"[A-Za-z\d_]*$"), re.compile(r"[A-Za-z\d_]*")
_ADDRESS = re.compile(r"\w+://[^\s<>\"]*[\w/}]")
_JOINT = re.compile(r"[^\s\w\[\]()\"'\u00ab-\uffff]{0,3}")


@dataclass(frozen=True)
class MaskedSpan:
    """A stretch of the source that the model sees as `mask`, and that is put back as it is."""

    start: int
    end: int
    text: str
    is_ordered: bool
    role: int = 0
    """1 if it opens a pair of tags, and -1 if it closes one."""
    parent: int = -1
    mask: str = ""
    glued: tuple[bool, bool] = (False, False)
    """Whether no space may stand before it, and after it."""


def sentinel_of(index: int) -> str:
    """What a hypothesis has in place of a piece, until `PlaceholderMasking.render`."""
    return _SENTINEL + chr(_FIRST_INDEX + index)


def ends_in_sentinel(text: str) -> bool:
    return text[-2:-1] == _SENTINEL


def _pieces(constraints: SentenceConstraints) -> Iterator[MaskedSpan]:
    """The spans to mask. A placeholder takes in what is no word on its own, as in `0x%x` and `%dms`."""
    text, last = constraints.text, None
    addresses = [each.span() for each in _ADDRESS.finditer(text)]
    for at, code in enumerate(constraints.codes):
        start, end, role = code.start, code.end, 0 if code.partner < 0 else 1 if code.partner > at else -1
        if not code.is_tag:
            left, right = _LEFT_RUN.search(text, max(0, start - 200), start), _RIGHT_RUN.match(text, end)
            assert left and right
            start = start if left[0].isalpha() and len(left[0]) > 3 else left.start()
            end = end if right[0].isalpha() and len(right[0]) > 3 and code.text[0] != "\\" else right.end()
            start, end = next(
                ((min(a, start), max(b, end)) for a, b in addresses if a <= code.start < b), (start, end)
            )
        piece = MaskedSpan(start, end, text[start:end], code.is_ordered, role)
        if (
            last
            and not (last.role or role)
            and (start <= last.end or _JOINT.fullmatch(text, last.end, start))
        ):
            end = max(end, last.end)
            piece = MaskedSpan(last.start, end, text[last.start : end], last.is_ordered or code.is_ordered)
        elif last:
            yield last
        last = piece
    yield from [last] if last else []


def _like(text: str, start: int, end: int, target: TermTarget) -> str:
    """The form of `target` that is likeliest for the source term at this place of `text`."""
    form = target.forms_at(text, start, end)[0]
    return capitalized(form) if not start and text[0].isupper() and not target.is_exact else form


def _unused(plain: str) -> tuple[Iterator[str], Iterator[str], Iterator[tuple[str, str]]]:
    """Letters, numbers and pairs of brackets that the text lacks, without end."""
    used = set(re.findall(r"\d+|[^\W\d]+", plain))
    free = [each for each in "XYZQW" if each not in used]
    letters = (f"{each}{n or ''}" for n in count() for each in free) if free else (f"X{n}" for n in count(70))
    pairs = [each for each in _BRACKETS if not set(each) & set(plain)]
    return letters, (str(n) for n in count(17, 6) if str(n) not in used), cycle(pairs or _BRACKETS[:1])


def _is_count(text: str, piece: MaskedSpan) -> bool:
    return kind_of(piece.text) == Kind.COUNT or is_named_count(text, piece.start)


def _with_masks(
    text: str, plain: str, pieces: Sequence[MaskedSpan], is_singular: bool
) -> Iterator[MaskedSpan]:
    """Each piece with its parent, its mask and its spacing. `plain` is `text` without its codes."""
    (letters, numbers, brackets), opened, done = _unused(plain), [(-1, "")], 0
    if is_singular and sum(_is_count(text, each) for each in pieces) == 1 and not re.search(r"\b1\b", plain):
        numbers = chain("1", numbers)
    for index, piece in enumerate(pieces):
        before, after = text[max(done, piece.start - 4) : piece.start], text[piece.end : piece.end + 4]
        parent, mask, done = opened[-1][0], piece.mask, piece.end
        if piece.role > 0:
            mask, closing = next(brackets)
            opened.append((index, closing))
            glued = False, not after[:1].isspace()
        elif piece.role < 0:
            mask, glued = opened.pop()[1], (not text[piece.start - 1].isspace(), False)
        elif mask:
            glued = (
                mask in ")]" and not before[-1:].isspace(),
                mask in "([" and not after[:1].isspace(),
            )
        else:
            mask = next(numbers if _is_count(text, piece) else letters)
            glued = bool(_GLUED_WORD.fullmatch(before)), bool(_GLUED_WORD.fullmatch(after))
        yield replace(piece, parent=parent, mask=mask, glued=glued)


class PlaceholderMasking:
    """One sentence with its codes masked, and the way back from its translation."""

    def __init__(
        self, constraints: SentenceConstraints, terms: Sequence[Occurrence] = (), masks: bool = True
    ) -> None:
        """`terms` are shown in the target language, which makes a model write them in the right place."""
        text, found = constraints.text, list(_pieces(constraints)) if masks else []
        self._hints = [(*constraints.span_of(each.start, each.end), each.targets[0]) for each in terms]
        self.kept: set[TermTarget] = set()
        """The terms that are not to be translated, and so are pieces."""
        for start, end, target in self._hints:
            if target.term.kind == KEEP and not any(start < each.end and each.start < end for each in found):
                found.append(MaskedSpan(start, start + len(target.term.target), target.term.target, False))
                self.kept.add(target)
        plain = masked(text, [(each.start, each.end) for each in found], " ")
        self.brackets = "[]()" if any(each.role for each in found) else ""
        """A model may write these only for a piece. So the source's own are pieces too."""
        found += [
            MaskedSpan(at, at + 1, each, True, mask=each)
            for at, each in enumerate(plain)
            if each in self.brackets
        ]
        found.sort(key=lambda each: each.start)
        self.pieces = list(_with_masks(text, plain, found, constraints.rules.is_singular))
        self.source, done = "", 0
        for piece in self.pieces:
            neighbours = text[done : piece.start][-1:], text[piece.end : piece.end + 1]
            spaces = [" " * (not piece.role and each.isalnum()) for each in neighbours]
            self.source += self._hinted(text, done, piece.start) + piece.mask.join(spaces)
            done = piece.end
        self.source += self._hinted(text, done, len(text))

    def _hinted(self, text: str, start: int, end: int) -> str:
        shown = ""
        for first, last, target in self._hints:
            if start <= first and last <= end:
                shown = shown + text[start:first] + _like(text, first, last, target)
                start = last
        return shown + text[start:end]

    def last_piece(self, text: str) -> MaskedSpan:
        return self.pieces[ord(text[-1]) - _FIRST_INDEX]

    def render(self, text: str) -> str:
        def written(found: re.Match[str]) -> str:
            piece = self.pieces[ord(found[2]) - _FIRST_INDEX]
            return ("" if piece.glued[0] else found[1]) + piece.text + ("" if piece.glued[1] else found[3])

        return _WITH_SENTINEL.sub(written, text) if self.pieces else text
