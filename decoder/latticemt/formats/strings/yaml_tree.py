"""Reading a YAML file with the place and the layout of each value."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from latticemt.formats.strings.trees import MAX_DEPTH, Node, SourceText

MERGE = "<<"
_FREE_NODES = 20_000
"""Aliases may stand for this many values, and one more for each character of the file."""
_TAG = "tag:yaml.org,2002:"
_COMMENT = re.compile(r"[ \t]++#[^\r\n]*+")
_BLOCK_HEADER = re.compile(r"[|>][-+\d]*+")
_RESOLVER: Any = yaml.resolver.Resolver()
_NOT_FOR_RUBY = re.compile(r":.+|(?i:yes|no|true|false|on|off|null)|[-+]?\d[\d,_]*+(?:\.\d*+)?")


def _is(event: object, kind: type) -> bool:
    """Unlike `isinstance`, it does not narrow the type: the stubs make every mark optional."""
    return isinstance(event, kind)


def tag_of_plain(text: str) -> str:
    """What Ruby reads a scalar without quotes as: `str`, `null` or another name."""
    tag: str = _RESOLVER.resolve(yaml.ScalarNode, text, (True, False)).removeprefix(_TAG)
    return "other" if tag == "str" and _NOT_FOR_RUBY.fullmatch(text) else tag


class YamlDocument(SourceText):
    """A YAML file as both a tree and its text. An alias has the members of its anchor's value."""

    def __init__(self, data: bytes, path: Path) -> None:
        super().__init__(data, path)
        self.anchors: dict[str, Node] = {}
        self._sizes: dict[str, tuple[int, int]] = {}
        self._count = self._deepest = self._done = 0
        self.root = Node(start=len(self.text), end=len(self.text), kind="null")
        self._events: Iterator[Any] = yaml.parse(self.text, yaml.CSafeLoader)
        try:
            starts: Any = (each for each in self._events if isinstance(each, yaml.DocumentStartEvent))
            if next(starts, None):
                self.root = self._value(next(self._events), 0, False)
            if (second := next(starts, None)) and next(self._events).__dict__.get("value") != "":
                raise self.error(
                    second.start_mark.line + 1, "a second document starts; give each its own file"
                )
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            line = mark.line + 1 if mark else self.text.encode().count(b"\n", 0, vars(error)["position"]) + 1
            cause = getattr(error, "problem", None) or vars(error)["reason"]
            raise self.error(line, f"the YAML cannot be read ({cause}); mend it") from None

    def _value(self, event: Any, depth: int, in_flow: bool) -> Node:
        node = Node(event.start_mark.line + 1, event.start_mark.index, event.end_mark.index)
        count, deepest = self._count, self._deepest
        self._count, self._deepest = count + 1, depth
        if _is(event, yaml.AliasEvent):
            node = self._aliased(event.anchor, node)
        if self._deepest > MAX_DEPTH:
            raise self.too_deep(node.line)
        if isinstance(event, yaml.ScalarEvent):
            self._scalar(event, node)
        elif not node.alias:
            self._collection(event, node, depth, in_flow)
        if event.anchor and not node.alias:
            node.anchor, self.anchors[event.anchor] = event.anchor, node
            self._sizes[event.anchor] = self._count - count, self._deepest - depth
        self._deepest, self._done = max(deepest, self._deepest), node.end
        return node

    def _aliased(self, name: str, place: Node) -> Node:
        if name not in self.anchors:
            raise self.error(
                place.line, f"the alias *{name[:40]} has no finished anchor above it; define it first"
            )
        self._count += self._sizes[name][0]
        self._deepest += self._sizes[name][1]
        if self._count > _FREE_NODES + len(self.text):
            raise self.error(place.line, "its aliases stand for too many values; write fewer of them")
        return replace(
            self.anchors[name], line=place.line, start=place.start, end=place.end, anchor="", alias=name
        )

    def _scalar(self, event: Any, node: Node) -> None:
        spelling = self.text[node.start : node.end]
        node.style = event.style or ""
        node.spelling = re.sub(r"^(!\S*\s+)?&\S+\s*", r"\1", spelling).rstrip("\r\n")
        node.end = node.start + len(spelling.rstrip())
        if node.style in ("|", ">") and (header := _BLOCK_HEADER.search(spelling)):
            lines = (
                spelling.rstrip("\r\n ")
                if "+" not in header[0]
                else spelling.removesuffix("\n").removesuffix("\r")
            )
            node.end = node.start + len(lines) + len(re.split("[\r\n]", spelling[len(lines) :])[0])
        tag = (event.tag or "").removeprefix(_TAG) or ("str" if node.style else tag_of_plain(event.value))
        node.text = event.value if tag in ("str", "!") else None
        node.kind = "null" if tag == "null" else "scalar"

    def _collection(self, event: Any, node: Node, depth: int, in_flow: bool) -> None:
        node.kind = "map" if isinstance(event, yaml.MappingStartEvent) else "list"
        node.style = "flow" if event.flow_style else ""
        if node.style or event.anchor or event.tag:
            self._done = node.end - (self.text[node.end - 1] == "-" and not node.style)
        while not _is(event := next(self._events), yaml.CollectionEndEvent):
            name, member = self._member(event, node, depth + 1, in_flow or bool(node.style))
            node.children.pop(name, None)
            node.children[name] = member
        node.end = event.end_mark.index if node.style else self._done
        if merged := node.children.get(MERGE):
            for each in merged.children.values() if merged.kind == "list" else [merged]:
                for name, member in each.children.items():
                    if name not in node.children and name != MERGE:
                        node.children[name] = replace(member, alias=MERGE, anchor="")

    def _member(self, event: Any, parent: Node, depth: int, in_flow: bool) -> tuple[str, Node]:
        done, first, name, key = self._done, event.start_mark.index, str(len(parent.children)), ""
        if parent.kind == "map":
            key = self.text[first : event.end_mark.index]
            if not _is(event, yaml.ScalarEvent) or "\n" in key:
                raise self.error(event.start_mark.line + 1, "a key is not one plain text; write it out")
            name, self._done = event.value.removeprefix(":" * (not event.style)), event.end_mark.index
            event = next(self._events)
        elif not in_flow and (dash := re.compile(r"(?:#.*|[^-#])*+-").match(self.text, done)):
            first, self._done = dash.end() - 1, dash.end()
        member = self._value(event, depth, in_flow)
        member.name, member.first = key, first
        member.indent = "" if in_flow else " " * (first - self.text.rfind("\n", 0, first) - 1)
        gap = self.text[done:first].split("\n")
        member.before = (
            "".join(f"\n{each.strip()}" for each in gap[1:-1] if each.strip()[:1] in ("", "#")) + "\n"
        )
        is_block = member.children and not member.style and not member.alias
        found = _COMMENT.match(
            self.text, self.text.find(":", first + len(key)) + 1 if is_block else member.end
        )
        member.after = found[0] if found and not in_flow and (key or not is_block) else ""
        return name, member
