"""Accelerators: the mark before a menu's access key, as in `_Open`, `E&xit` and `~Help`."""

from typing import NamedTuple

import regex

from latticemt.text.codes import find_codes
from latticemt.text.lemmas import is_known
from latticemt.text.scripts import UNJOINED
from latticemt_client.errors import GuaranteeError

_MARKED = regex.compile(
    r"(?<![\w/\\.$%@=:*&~{<-])(?:\p{L}++-)?(\p{L}*+)([_&~])(\p{L}[\p{L}\d]*+)(?![_/\\@=(]|\.\w)"
)
_APPENDED = regex.compile(r" ?\([_&~]\w\)")
_WORD = regex.compile(r"(?<![\w/\\.$%@={&-])\p{L}[\p{L}-]*+(?![\w/\\@=]|\.\w)")
_NO_KEYS = regex.compile(rf"[{UNJOINED}]")
_ENDING = regex.compile(r"[.:…]*$")


class Accelerator(NamedTuple):
    """A source's access key, with its mark and that mark's place."""

    position: int
    mark: str
    key: str


def _marks_a_key(before: str, mark: str, after: str, language: str) -> bool:
    """Whether `mark` marks a key, and does not join a name such as `file_name`, `AT&T` or `HEAD~n`."""
    word = before + after
    if not before:
        return mark != "_" or not (len(word) > 2 and word.isupper()) or is_known(word, language)
    if word.isupper() or not after[0].islower() or (len(before) > 1 and before.isupper()):
        return word == "OK"
    if mark != "_":
        return word.istitle() or is_known(word, language)
    halves = min(len(before), len(after)) > 2 and is_known(before, language) and is_known(after, language)
    return is_known(word, language) and (word.istitle() or not halves)


def find_accelerator(text: str, language: str) -> Accelerator | None:
    """The accelerator of `text`. A text with several candidates has none."""
    if not ("_" in text or "&" in text or "~" in text):
        return None
    taken = {place for mark in find_codes(text) for place in range(mark.start, mark.end)}
    found = [
        Accelerator(each.start(2), each[2], each[3][0])
        for each in _MARKED.finditer(text)
        if each.start(2) not in taken and _marks_a_key(each[1], each[2], each[3], language)
    ]
    return found[0] if len(found) == 1 else None


def without_accelerators(source: str, target: str, language: str) -> tuple[str, str]:
    """A pair without its accelerators, to learn from."""
    if (found := find_accelerator(source, language)) is None:
        return source, target
    target, removed = _APPENDED.subn("", target, count=1)
    if not removed and target.count(found.mark) == source.count(found.mark) == 1:
        target = target.replace(found.mark, "")
    return source[: found.position] + source[found.position + 1 :], target


def with_accelerator(text: str, accelerator: Accelerator) -> str:
    """`text` with the mark on the source's key, or else on a first letter. East Asian texts append it."""
    _, mark, key = accelerator
    codes = find_codes(text)
    if not _NO_KEYS.search(text):
        taken = {place for each in codes for place in range(each.start, each.end)}
        letters = [
            (text[place].lower() != key.lower(), not text[place].isascii(), place > word.start(), place)
            for word in _WORD.finditer(text)
            for place in range(*word.span())
            if place not in taken and text[place].isalpha()
        ]
        for *_, place in sorted(letters)[:20]:
            marked = text[:place] + mark + text[place:]
            if [each.text for each in find_codes(marked)] == [each.text for each in codes]:
                return marked
    if not text.strip():
        raise GuaranteeError("the translation has no letter for the accelerator; translate this one by hand")
    end = _ENDING.search(text).start()  # type: ignore[union-attr]
    return f"{text[:end]}({mark}{key.upper()}){text[end:]}"
