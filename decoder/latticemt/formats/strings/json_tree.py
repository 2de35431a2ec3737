"""Reading a JSON file with the place of each value, and writing values in its layout."""

import json
import re
from pathlib import Path

from latticemt.formats.editing import Edit, spliced
from latticemt.formats.strings.trees import MAX_DEPTH, Insertion, Node, Planned, SourceText, changes

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(
    rf"(?:\s*+,)?(?P<gap>\s*+)(?:(?P<name>{_STRING})(?P<colon>\s*+:\s*+))?(?P<value>{_STRING}|[\[\]{{}}]|[^\s,\]}}]++)"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPED_LETTER = re.compile(r"\\u(?!00[0-7aA]|20|[dD][89a-fA-F]|[fF][eE])")
_KINDS = {"{": "map", "[": "list", "null": "null"}


class JsonDocument(SourceText):
    """A JSON file as both a tree and its text. An empty file counts as an empty object."""

    def __init__(self, data: bytes, path: Path) -> None:
        super().__init__(data, path)
        self.text = self.text if self.text.strip() else "{}" + self.newline
        try:
            json.loads(self.text, parse_int=str)
        except json.JSONDecodeError as error:
            raise self.error(error.lineno, f"the JSON cannot be read ({error.msg}); mend it") from None
        except RecursionError:
            raise self.too_deep(1) from None
        self._colon = ""
        self.root = self._parse()
        if self.root.kind not in ("map", "list"):
            raise self.error(
                self.root.line, "it holds one value, not messages under their keys; check the file"
            )
        first = next(iter(self.root.children.values()), None)
        self._step = first.indent if first else "  "
        self._is_ascii = self.text.isascii() and bool(_ESCAPED_LETTER.search(self.text))

    def _string(self, spelling: str, line: int) -> str:
        text: str = json.loads(spelling) if "\\" in spelling else spelling[1:-1]
        if _SURROGATE.search(text):
            raise self.error(line, "a \\u escape is half of a character; write the other half, or remove it")
        return text

    def _parse(self) -> Node:
        opened = [top := Node()]
        for found in _TOKEN.finditer(self.text, 0, len(self.text.rstrip())):
            value, parent = found["value"], opened[-1]
            if value in ("}", "]"):
                parent.end, parent.after = found.end(), found[0][:-1]
                opened.pop()
                continue
            gap, line = found["gap"], self.line(found.start("value"))
            node = Node(line, *found.span("value"), kind=_KINDS.get(value, "scalar"), spelling=value)
            node.first, node.before, node.name = found.end("gap"), gap, found["name"] or ""
            node.indent = gap.rpartition("\n")[2] if "\n" in gap else parent.indent
            node.text = self._string(value, line) if value[0] == '"' else None
            name = self._string(node.name, line) if node.name else str(len(parent.children))
            parent.children.pop(name, None)  # of two with one key, programs read the later
            parent.children[name] = node
            self._colon = self._colon or (found["colon"] if "\n" not in (found["colon"] or "\n") else "")
            if value in ("{", "["):
                opened.append(node)
                if len(opened) > MAX_DEPTH:
                    raise self.too_deep(line)
        return top.children["0"]

    def _member(self, name: str, new: Planned, parent: Node, indent: str) -> str:
        if parent.spelling == "[":
            return self._value(new, indent)
        key = new.like.name or json.dumps(name, ensure_ascii=self._is_ascii)
        return key + (self._colon or ": ") + self._value(new, indent)

    def _value(self, new: Planned, indent: str) -> str:
        like = new.like
        if new.text is not None and not (new.text == like.text and like.spelling):
            return json.dumps(new.text, ensure_ascii=self._is_ascii)
        if like.spelling not in ("{", "["):
            return like.spelling
        inner = indent + self._step
        members = [
            _gap(each.like.before, inner) + self._member(name, each, like, inner)
            for name, each in new.written().items()
        ]
        closing = _gap(like.after, indent) if members or not like.children else ""
        return like.spelling + ",".join(members) + closing + ("}" if like.spelling == "{" else "]")

    def _inserted(self, change: Insertion) -> Edit:
        parent, previous, members = change
        beside = previous or next(iter(parent.children.values()))
        gaps = [
            _gap("\n" + "\n" * (each.like.before.count("\n") > 1), beside.indent)
            if "\n" in beside.before
            else " " * self._colon.endswith(" ")
            for _, each in members
        ]
        texts = [self._member(name, each, parent, beside.indent) for name, each in members]
        if previous:
            return Edit(beside.end, beside.end, "".join(f",{a}{b}" for a, b in zip(gaps, texts, strict=True)))
        gaps = [*gaps[1:], "\n" + beside.indent if "\n" in beside.before else gaps[0]]
        return Edit(beside.first, beside.first, "".join(f"{b},{a}" for a, b in zip(gaps, texts, strict=True)))

    def with_changes(self, old: Node, new: Planned) -> bytes:
        """The file, with the new texts of `new` brought into `old`."""
        edits = [
            self._inserted(each)
            if isinstance(each, Insertion)
            else Edit(each.old.start, each.old.end, self._value(each.new, each.old.indent))
            for each in changes(old, new)
        ]
        return self.encoded(
            spliced(self.text, [(*each[:2], self.with_newlines(each.text)) for each in edits])
        )

    def rewritten(self, new: Planned) -> bytes:
        """A file of `new` alone, in this one's layout."""
        text = self.with_newlines(self._value(new, self.root.indent))
        return self.encoded(spliced(self.text, [(self.root.start, self.root.end, text)]))


def _gap(like: str, indent: str) -> str:
    return "\n" * like.count("\n") + indent if "\n" in like else like
