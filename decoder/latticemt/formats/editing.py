"""Editing a file as text, so that all else stays as it is written."""

from collections.abc import Container, Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    """A stretch of a text, and what replaces it. An empty stretch is an insertion."""

    start: int
    end: int
    text: str


def spliced(text: str, edits: Iterable[tuple[int, int, str]], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with `edits`, which must not overlap. Insertions at one place keep their order."""
    parts: list[str] = []
    for first, last, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += text[start:first], new
        start = last
    return "".join(parts) + text[start:end]


def insertions[Key](
    order: Iterable[Key], present: Container[Key], new: Container[Key]
) -> dict[Key | None, list[Key]]:
    """The `new` keys, under the `present` key that they follow in the source's `order`; None is the start."""
    found: dict[Key | None, list[Key]] = {}
    previous: Key | None = None
    for key in order:
        if key in present:
            previous = key
        elif key in new:
            found.setdefault(previous, []).append(key)
    return found
