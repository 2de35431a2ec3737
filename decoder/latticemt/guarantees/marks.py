"""A text's placeholders and tags, and how they nest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from latticemt.errors import GuaranteeError, quote
from latticemt.phrases.tokens import MARK, MARK_SIGN, is_unnumbered

_MARK = regex.compile(rf"{MARK}|(?P<name><[\w:-]++>)|(?P<stray>[%{{}}])", regex.V1)
_TAG = regex.compile(r"<(/?)([\w:-]+)")
_PRINTF = regex.compile(r"%(?:(\d+)\$|(\(\w+\)))?[-+#0'\d.*$]*(<PRI\w+>|[a-zA-Z@]{1,3})")
_NEEDS_NO_END = {"br", "hr", "p", "li", "td", "tr", "img", "input", "link", "meta"}
_PARTNERS = {"{": "{}", "<": "<>&"}


@dataclass
class Mark:
    start: int
    end: int
    text: str
    partner: int = -1
    """For a paired tag, the index of the other."""
    parent: int = -1
    """The index of the tag that opens the innermost pair around it."""

    @property
    def is_tag(self) -> bool:
        return self.text[0] == "<"

    @property
    def is_ordered(self) -> bool:
        return self.is_tag or self.text in "{}" or is_unnumbered(self.text)


def find_marks(text: str, syntax: str = "") -> list[Mark]:
    """A lone percent sign or brace is one too, if it is in `syntax`."""
    if not MARK_SIGN.search(text):
        return []
    matches = list(_MARK.finditer(text))
    closed = {each[0][2:] for each in matches if each[0][:2] == "</"}
    marks = [
        Mark(*each.span(), each[0])
        for each in matches
        if (
            each[0][1:] in closed
            if each.lastgroup == "name"
            else each.lastgroup != "stray" or each[0] in syntax
        )
    ]
    _pair(marks)
    return marks


def _pair(marks: Sequence[Mark]) -> None:
    """An end tag closes the latest of its name. The tags that it passes over stay single."""
    opened: list[tuple[str, int]] = []
    names = Counter[str]()
    for at, mark in enumerate(marks):
        if mark.is_tag and mark.text[-2] != "/" and (tag := _TAG.match(mark.text)):
            if not tag[1]:
                opened.append((tag[2], at))
                names[tag[2]] += 1
            while tag[1] and names[tag[2]] and mark.partner < 0:
                name, start = opened.pop()
                names[name] -= 1
                if name == tag[2]:
                    mark.partner, marks[start].partner = start, at
    inside = -1
    for at, mark in enumerate(marks):
        mark.parent = inside
        inside = at if mark.partner > at else marks[mark.partner].parent if mark.partner >= 0 else inside


def check_balance(text: str, marks: Sequence[Mark]) -> None:
    """A bare name that no word follows at once, as in `diff <a> <b>`, stands for an argument."""
    for mark in marks:
        if mark.is_tag and mark.partner < 0 and mark.text[-2] != "/" and (tag := _TAG.match(mark.text)):
            is_argument = " " not in mark.text and not text[mark.end : mark.end + 1].isalnum()
            if tag[1] or not (tag[2].lower() in _NEEDS_NO_END or is_argument):
                fault = "closes no tag that is open" if tag[1] else "is not closed where it must be"
                raise GuaranteeError(
                    f"the tag {quote(mark.text)} at character {mark.start + 1} {fault}; correct the source"
                )


def masked(text: str, spans: Iterable[tuple[int, int]], filler: str) -> str:
    characters = list(text)
    for start, end in spans:
        characters[start:end] = filler * (end - start)
    return "".join(characters)


def syntax_of(marks: Sequence[Mark]) -> str:
    """The characters that mean something to the program that reads a text with these marks."""
    firsts = {first for mark in marks for first in mark.text[:2] if first in "%{$\\<&"}
    return "".join(sorted({each for first in firsts for each in _PARTNERS.get(first, first)}))


def signature(marks: Sequence[Mark]) -> tuple[list[str], Counter[tuple[str, int]]]:
    """It is equal for texts with the same marks, in the same pairs of tags, and in order if need be."""
    ordered = [at for at, mark in enumerate(marks) if mark.is_ordered]
    ranks = {at: rank for rank, at in enumerate(ordered)}
    return [marks[at].text for at in ordered], Counter(
        (each.text, ranks.get(each.parent, -1)) for each in marks
    )


def takes_same_arguments(source: str, translation: str, is_plural: bool) -> bool:
    """Whether a person's translation is safe for the program. `one file` needs no number."""
    own, theirs = (_arguments(find_marks(each)) for each in (source, translation))
    return theirs == own or (is_plural and theirs < own and len(own - theirs) == 1)


def _arguments(marks: Sequence[Mark]) -> set[tuple[object, str]]:
    """What a program passes for them. A person's translation may number them, and change their widths."""
    found: set[tuple[object, str]] = set()
    seen, position = Counter[str](), 0
    for mark in marks:
        if mark.text == "%m" or not (printf := _PRINTF.fullmatch(mark.text)):
            seen[mark.text] += mark.is_tag or mark.text[:2] in ("{}", "{:", "{!")
            found.update(
                []
                if mark.text in ("%%", "\\n", "\\t") or mark.text[0] == "&"
                else [(seen[mark.text], mark.text)]
            )
        else:
            position += 1 + mark.text.count("*")
            found.add((printf[2] or int(printf[1] or position), printf[3].replace("i", "d")))
    return found
