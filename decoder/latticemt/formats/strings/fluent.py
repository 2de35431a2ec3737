"""Fluent files: messages and terms, with their attributes and select expressions."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from fluent.syntax import ast, parse

from latticemt.formats.editing import Edit, insertions, spliced
from latticemt.formats.strings.fluent_patterns import PatternText
from latticemt.formats.strings.messages import Message, Texts, Translation
from latticemt.formats.strings.outline import Outline, Place
from latticemt.formats.strings.plain_file import PlainText
from latticemt.formats.strings.trees import MAX_DEPTH, SourceText

_COMMENT = re.compile(r"(?m)^#[^\r\n]*+")
_NO_TEXT = re.compile(r"(?i)(?:access-?key|command-?key|keycode|\.(?:key|style|modifiers|href|src))\d*$")
_STAYS = re.compile(r"(?i)(?:not|n['’]t|never)(?: be)? (?:locali[sz]|translat)")


class _Part(NamedTuple):
    """The value of a message or term, or one of its attributes."""

    pattern: ast.Pattern | None
    first: int
    start: int
    """After the equals sign."""
    end: int
    indent: str


def _span(node: ast.SyntaxNode) -> ast.Span:
    assert node.span
    return node.span


def _is_left(key: str, text: str, comment: str) -> bool:
    """Keys to press, styles, a term's grammar, brands, and what its comment names as not to be translated."""
    is_brand = key[0] == "-" and ("brand" in key or key[1:] == text.lower().replace(" ", "-"))
    is_named = _STAYS.search(comment) and re.search(rf"(?<!\w){re.escape(text)}(?!\w)", comment)
    return bool(_NO_TEXT.search(key) or (key[0] == "-" and "." in key) or is_brand or is_named)


class FluentFile:
    """A Fluent resource. An attribute is a message of its own, under the key `message.attribute`."""

    language = ""

    def __init__(self, data: bytes, path: Path) -> None:
        source = SourceText(data, path)
        self._file = PlainText(data.decode(), path)
        self._entries: dict[str, dict[str, _Part]] = {}
        self._texts: dict[str, PatternText] = {}
        self.messages: list[Message] = []
        try:
            places, comments = self._read()
            for name, parts in self._entries.items():
                for key, part in parts.items():
                    text = PatternText(part.pattern) if part.pattern else None
                    if text and not _is_left(key, text.text, comments[name]):
                        self._texts[key] = text
                        self.messages.append(Message(key, {"": text.text}, self._file.line(part.first)))
        except RecursionError:
            raise source.too_deep(1) from None
        self._outline = Outline(self._file.text, places, _COMMENT, 0, len(self._file.text))

    def _read(self) -> tuple[list[Place], dict[str, str]]:
        places, comments = [], {}
        for entry in parse(self._file.text).body:
            if isinstance(entry, ast.Junk):
                fault = entry.annotations[0]
                raise self._file.error(
                    _span(fault).start, f"Fluent cannot read this ({fault.message})", "mend it"
                )
            if isinstance(entry, ast.Message | ast.Term):
                name = "-" * isinstance(entry, ast.Term) + entry.id.name
                parts = {name: self._part(entry, name[0] == "-")}
                parts |= {f"{name}.{each.id.name}": self._part(each, True) for each in entry.attributes}
                self._entries[name], comments[name] = parts, (entry.comment and entry.comment.content) or ""
                places.append(Place(name, parts[name].first, max(each.end for each in parts.values())))
        return places, comments

    def _part(self, node: ast.Message | ast.Term | ast.Attribute, has_sign: bool) -> _Part:
        text, first = self._file.text, _span(node.id).start - has_sign
        start = text.index("=", first) + 1
        body = text[start : _span(node.value).end].rstrip(" \r\n") if node.value else ""
        if body.count("->") > MAX_DEPTH:
            raise self._file.error(
                first, f"it has over {MAX_DEPTH} select expressions, the limit", "split it"
            )
        return _Part(
            node.value, first, start, start + len(body), text[text.rfind("\n", 0, first) + 1 : first]
        )

    def translations(self, source: Self, language: str) -> list[Message]:
        parts = {key: part for each in self._entries.values() for key, part in each.items()}
        return [
            Message(key, {"": PatternText(part.pattern, text).text}, self._file.line(part.first))
            for key, text in source._texts.items()
            if (part := parts.get(key)) and part.pattern
        ]

    def check(self, message: Message, texts: Texts) -> None:
        self._texts[message.key].written(texts[""])

    def _value(self, key: str, part: _Part, texts: Mapping[str, str], indent: str) -> str:
        if key not in texts or texts[key] == self._texts[key].text:
            return self._file.text[part.start : part.end]
        return re.sub(r"\n(?!\n)", "\n" + indent, self._texts[key].written(texts[key]))

    def _body(self, name: str, texts: Mapping[str, str]) -> str:
        parts = self._entries[name]
        edits = [
            (each.start, each.end, self._value(key, each, texts, each.indent)) for key, each in parts.items()
        ]
        return spliced(self._file.text, edits, parts[name].first, max(each.end for each in parts.values()))

    def _changes(self, name: str, old: Mapping[str, _Part], texts: Mapping[str, str]) -> Iterator[Edit]:
        """The edits of an entry that is there. A new attribute brings along those that are no text."""
        parts = self._entries[name]
        for key, each in old.items():
            if key in texts:
                yield Edit(each.start, each.end, self._value(key, parts[key], texts, each.indent))
        new = {key for key in parts if key not in old and (key in texts or key not in self._texts)}
        if name[0] != "-" and not new.isdisjoint(texts):
            for previous, keys in insertions(parts, old, new).items():
                at = old[previous or name].end
                for key in keys:
                    part = parts[key]
                    head = self._file.text[part.first : part.start]
                    indent = [*old.values()][-1].indent or part.indent
                    yield Edit(at, at, f"\n{indent}{head}{self._value(key, part, texts, indent)}")

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        """A message is added whole or not at all. A term always is, as it has no fallback."""
        texts = {key: each.texts[""] for key, each in translations.items()}
        held = earlier._entries if earlier else {}
        bodies = {
            name: self._body(name, texts)
            for name, parts in self._entries.items()
            if name not in held
            and (name[0] == "-" or all(key in texts for key in parts if key in self._texts))
        }
        if not earlier or not earlier._file.text.strip():
            return self._file.edited([self._outline.only(bodies)]).encode()
        edits = [
            each for name in held if name in self._entries for each in self._changes(name, held[name], texts)
        ]
        return earlier._file.edited([*edits, *self._outline.additions(earlier._outline, bodies)]).encode()
