"""The tree of a JSON or YAML file, and the changes that bring new texts into one."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from latticemt.formats.editing import insertions
from latticemt_client.files import FileError

MAX_DEPTH = 64


class SourceText:
    """The text of a UTF-8 file, which knows its lines."""

    def __init__(self, data: bytes, path: Path) -> None:
        self.path = path
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            raise self.error(
                data.count(b"\n", 0, error.start) + 1, "the text is not UTF-8; save it so"
            ) from None
        self.text = text.removeprefix("\ufeff")
        self._mark = text[: len(text) - len(self.text)]
        self.newline = "\r\n" if "\r\n" in text else "\n"
        self._ends = list(accumulate(len(each) + 1 for each in self.text.split("\n")))

    def line(self, offset: int) -> int:
        return bisect(self._ends, offset) + 1

    def error(self, line: int, cause: str) -> FileError:
        return FileError(f"{self.path}, line {line}: {cause}")

    def too_deep(self, line: int) -> FileError:
        return self.error(line, f"it is nested over {MAX_DEPTH} levels deep, the limit; flatten it")

    def with_newlines(self, text: str) -> str:
        """New text, with this file's line ends."""
        return text.replace("\r\n", "\n").replace("\n", self.newline)

    def encoded(self, text: str) -> bytes:
        return (self._mark + text).encode()


@dataclass(eq=False, slots=True)
class Node:
    """A value, with its place and its layout."""

    line: int = 0
    start: int = 0
    end: int = 0
    text: str | None = None
    """If it is a string."""
    children: dict[str, Node] = field(default_factory=dict)
    """Those of a list are under their positions."""
    kind: str = "scalar"
    """Or `map`, `list` or `null`."""
    spelling: str = ""
    """A scalar as it is written."""
    name: str = ""
    """Its key as it is written."""
    first: int = 0
    """Where its key starts."""
    before: str = "\n"
    after: str = ""
    """The white space and comments around it."""
    indent: str = ""
    style: str = ""
    anchor: str = ""
    alias: str = ""
    """The anchor through which it has its value."""

    @property
    def is_empty(self) -> bool:
        return (
            not (self.text or "").strip()
            and not self.children
            and (self.kind != "scalar" or self.text is not None)
        )

    def at(self, *path: str) -> Node:
        """The node at `path` below this one, or else a null."""
        node = self
        for name in path:
            node = node.children.get(name) or _ABSENT
        return node


_ABSENT = Node(kind="null")


@dataclass(eq=False, slots=True)
class Planned:
    """A value of the translated file, in the layout of the source's."""

    like: Node
    text: str | None = None
    """Its new text."""
    children: dict[str, Planned] = field(default_factory=dict)
    is_new: bool = False
    """Whether it holds a new text."""
    is_copied: bool = False
    """Whether it is written without one, where its parent is added."""
    is_sorted: bool = False

    def written(self) -> dict[str, Planned]:
        return {name: each for name, each in self.children.items() if each.is_new or each.is_copied}


def copy_of(node: Node) -> Planned:
    return Planned(node, None, {name: copy_of(each) for name, each in node.children.items()}, is_copied=True)


class Replacement(NamedTuple):
    """A value that takes the place of an old one."""

    old: Node
    new: Planned


class Insertion(NamedTuple):
    """Members that a map or list gains after one of its own, or else at its start."""

    parent: Node
    previous: Node | None
    members: Sequence[tuple[str, Planned]]


def changes(old: Node, new: Planned) -> Iterator[Replacement | Insertion]:
    """What gives `old` the texts of `new`, in the file's order. A value of another shape is left alone."""
    if not new.is_new or old.alias:
        return
    if old.is_empty or (new.text is not None and old.text not in (None, new.text)):
        yield Replacement(old, new)
    elif new.text is None and old.kind == new.like.kind:
        own = {name: each for name, each in old.children.items() if each.alias != "<<"}
        missing = {name for name, each in new.children.items() if name not in old.children and each.is_new}
        if missing and old.kind == "list":
            missing = new.written().keys() - own.keys()
        added = insertions(sorted([*own, *missing]) if new.is_sorted else new.children, own, missing)
        for name in (None, *own):
            if name in new.children:
                yield from changes(own[name], new.children[name])
            if name in added:
                members = [(each, new.children[each]) for each in added[name]]
                yield Insertion(old, None if name is None else own[name], members)
