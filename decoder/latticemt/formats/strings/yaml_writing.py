"""Writing values into a YAML file, in the source's layout, so that Ruby reads each text as a string."""

import json
import re
from collections.abc import Iterable

import yaml

from latticemt.formats.editing import Edit, spliced
from latticemt.formats.strings.trees import Insertion, Node, Planned, Replacement, changes
from latticemt.formats.strings.yaml_tree import MERGE, YamlDocument, tag_of_plain

_UNPRINTABLE = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_NEEDS_QUOTES = re.compile(r"^[\W\d]|: | #|[:\s]\Z|\n")
_REST_OF_LINE = re.compile(r"[^\r\n]*+")
_COMMENT_FOLLOWS = re.compile(r"\s*+#|[ \t\r]*+\Z|[\r\n]++[ \t]++[\r\n]")


def scalar(text: str, style: str, indent: str | None) -> str:
    """`text` in `style` if it can be, or else in double quotes. A block needs an `indent`."""
    if text and not _UNPRINTABLE.search(text):
        if not style and not _NEEDS_QUOTES.search(text) and tag_of_plain(text) == "str":
            return text
        if style == "'" and "\n" not in text:
            return "'" + text.replace("'", "''") + "'"
        if style in ("|", ">") and indent is not None:
            block = yaml.dump(text, default_style=style, allow_unicode=True, width=100)
            if re.match(r"[|>]-?\n", block):
                return re.sub(r"\n  ", f"\n{indent}", block.removesuffix("\n"))
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04X}", json.dumps(text, ensure_ascii=False))


def _first(node: Node) -> Node:
    return next(iter(node.children.values()), node)


def _keeps_blank_lines(node: Node) -> bool:
    """Whether it ends in a block such as `|+`, whose text a blank line would join."""
    if node.children and not node.alias:
        return _keeps_blank_lines(max(node.children.values(), key=lambda each: each.end))
    return bool(re.match(r"[|>]\d?\+", node.spelling))


def _step(document: YamlDocument) -> str:
    maps = (each for each in document.root.children.values() if each.kind == "map")
    return next((_first(each).indent[len(each.indent) :] for each in maps), "")


class YamlWriter:
    """The edits of one file. An alias stays one if its anchor stands above it, and is written out if not."""

    def __init__(self, document: YamlDocument, source: YamlDocument) -> None:
        self._document, self._step = document, _step(document) or _step(source) or "  "
        self._anchors = {name: each.end for name, each in document.anchors.items()}
        self._at, self._allows_blocks = 0, True

    def _alias(self, like: Node) -> str:
        """The value as an alias, or as a list of them, if it can be."""
        if like.alias:
            return f"*{like.alias}" if self._anchors.get(like.alias, self._at + 1) <= self._at else ""
        aliases = [self._alias(each) for each in like.children.values() if like.kind == "list" and each.alias]
        return (
            f"[{', '.join(aliases)}]"
            if aliases and all(aliases) and len(aliases) == len(like.children)
            else ""
        )

    def _members(self, members: Iterable[tuple[str, Planned]], parent: Node, indent: str | None) -> list[str]:
        """Each with its key, and unless it is in flow style (no `indent`), with the comments above it."""
        texts, is_merged = [], False
        members = list(members)
        for name, each in members:
            is_merged = is_merged or (name == MERGE and bool(self._alias(each.like)))
        for name, each in members:
            if (name == MERGE and not is_merged) or (each.like.alias == MERGE and is_merged):
                continue
            head = "-" if parent.kind == "list" else f"{each.like.name or scalar(name, '', None)}:"
            value = self._value(each, indent)
            if indent is None:
                texts.append((head + (value or " ~")).removeprefix("- ") if head == "-" else head + value)
                continue
            if head == "-" and value.startswith("\n") and not value.lstrip().startswith("#"):
                value = " " * max(1, len(self._step) - 1) + value.lstrip()
            comments = "".join(
                f"\n{indent * bool(line)}{line}" for line in each.like.before.split("\n")[1:-1]
            )
            texts.append(f"{comments}\n{indent}{head}{value}")
        return texts

    def _value(self, new: Planned, indent: str | None) -> str:
        """What follows the colon of a key that has `indent`."""
        like = new.like
        after = "" if indent is None else like.after
        if alias := self._alias(like):
            return f" {alias}{after}"
        anchor = f" &{like.anchor}" if like.anchor and like.anchor not in self._anchors else ""
        inner = None if indent is None else indent + (self._step if len(self._step) > 1 else "  ")
        members = new.written().items()
        if like.kind not in ("map", "list"):
            text = like.text if new.text is None else new.text
            if text is None or (text == like.text and like.spelling and "\n" not in like.spelling and inner):
                value = f" {like.spelling}".rstrip()
            else:
                style = like.style or '"' * (indent is None)
                value = " " + scalar(text, style, inner if self._allows_blocks else None)
            value += "" if "\n" in value else after
        elif like.style or indent is None or not members:
            inside = ", ".join(self._members(members, like, None))
            value = (f" [{inside}]" if like.kind == "list" else f" {{{inside}}}") + after
        else:
            is_level = like.kind == "list" and like.name and _first(like).indent == like.indent
            value = after + "".join(self._members(members, like, indent if is_level else inner))
        if anchor:
            self._anchors[like.anchor] = self._at
        return anchor + value

    def _edit(self, change: Replacement | Insertion, flows: set[Node]) -> Edit:
        text = self._document.text
        if isinstance(change, Replacement):
            old, like = change.old, change.new.like
            self._at, self._allows_blocks = old.start, not _COMMENT_FOLLOWS.match(text, old.end)
            like = Node(
                text=like.text, children=like.children, kind=like.kind, style=like.style, alias=like.alias
            )
            like.style = old.style if old.text and change.new.text else like.style
            value = self._value(
                Planned(like, change.new.text, change.new.children), None if old in flows else old.indent
            )
            value = f" &{old.anchor}{value}" if old.anchor else value
            start = old.start - (text[old.start - 1] == " ")
            return Edit(
                start, old.end, value if old.name or old not in flows else value[start == old.start :]
            )
        parent, previous, members = change
        beside = previous or _first(parent)
        if parent.style:
            self._at = beside.end if previous else beside.first
            joined = ", ".join(self._members(members, parent, None))
            return Edit(self._at, self._at, f", {joined}" if previous else f"{joined}, ")
        if previous:
            rest = _REST_OF_LINE.match(text, beside.end)
            self._at = rest.end() if rest else beside.end
        else:
            self._at = self._above(beside)
        self._allows_blocks = not _COMMENT_FOLLOWS.match(text, self._at)
        lines = "".join(self._members(members, parent, beside.indent))
        if previous and _keeps_blank_lines(previous):
            lines = "\n" + lines.lstrip("\n")
        if self._at == beside.first:
            lines = f"{lines.lstrip()}\n{beside.indent}"
        return Edit(self._at, self._at, lines)

    def _above(self, first: Node) -> int:
        """The end of the line before a first member and its comments. Its own start, if none."""
        text, at = self._document.text, first.first
        if text[text.rfind("\n", 0, at) + 1 : at].strip() or not first.indent:
            return at
        for _ in range(first.before.count("\n")):
            at = text.rfind("\n", 0, at)
        return at - (text[at - 1] == "\r") if at > 0 else first.first

    def with_changes(self, old: Node, new: Planned) -> bytes:
        """The file, with the new texts of `new` brought into `old`."""
        flows = set(_in_flow_style(self._document.root, False))
        edits = [self._edit(each, flows) for each in changes(old, new)]
        return self._encoded(edits)

    def rewritten(self, new: Planned) -> bytes:
        """A file of `new` alone, between this one's header and its last comments."""
        root, self._anchors = self._document.root, {}
        if root.style or not root.children:
            return self._encoded(
                [Edit(root.start, root.end, self._value(new, None).lstrip() if root.children else "")]
            )
        text = "".join(self._members(new.written().items(), root, _first(root).indent))
        rest = _REST_OF_LINE.match(self._document.text, root.end)
        end = rest.end() if rest else root.end
        return self._encoded([Edit(_first(root).first, end, re.sub(r"\A(?:\s*+#.*+)*+\s*+", "", text))])

    def _encoded(self, edits: Iterable[Edit]) -> bytes:
        document = self._document
        changed = [each._replace(text=document.with_newlines(each.text)) for each in edits]
        return document.encoded(spliced(document.text, changed))


def _in_flow_style(node: Node, is_inside: bool) -> Iterable[Node]:
    if is_inside:
        yield node
    for each in () if node.alias else node.children.values():
        yield from _in_flow_style(each, is_inside or node.style == "flow")
