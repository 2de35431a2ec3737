"""JSON string files: flat and nested, of i18next, FormatJS, WebExtensions and the like."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from latticemt.formats.strings.json_tree import JsonDocument
from latticemt.formats.strings.messages import Message, Texts, Translation, UnevenList
from latticemt.formats.strings.tree_entries import Keys, MessageTree, language_roots
from latticemt.formats.strings.trees import Node, Planned
from latticemt.text.icu import with_safe_apostrophes

_METADATA = ("@", "$schema", "$comment", "//", "_comment", "__comment")
_FIELDS = ("defaultMessage", "message", "string", "translation")
"""The member that holds the text, in files that have an object for each message."""


def _key_by_id(root: Node) -> None:
    """A list of objects with an `id` each is matched by it, not by position."""
    ids = [each.at("id").text or "" for each in root.children.values()]
    if root.kind == "list" and all(ids) and len(set(ids)) == len(ids):
        root.kind, root.children = "map", dict(zip(ids, root.children.values(), strict=True))


def _field_of(root: Node) -> str:
    """Beside it stand notes for the translator. Any other text there shows that the file is merely nested."""
    members = [each for name, each in root.children.items() if not name.startswith(_METADATA)]
    for field in _FIELDS if members else ():
        if all(each.at(field).text is not None for each in members) and (
            field == "defaultMessage" or not any(_has_other_text(each, field) for each in members)
        ):
            return field
    return ""


def _has_other_text(node: Node, field: str) -> bool:
    notes = (field, "id", "description", "comment", "developer_comment", "context", "hash", "meaning")
    return any(each.text and name not in notes for name, each in node.children.items())


class JsonFile:
    """A JSON file of messages under their keys."""

    def __init__(self, data: bytes, path: Path) -> None:
        self._document = JsonDocument(data, path)
        root = self._document.root
        self._roots = names = language_roots(root, path) if len(root.children) == 1 else []
        self.language = names[0] if names and names[0] in (*path.parts, *path.name.split(".")) else ""
        self._wrapper = self.language
        root = root.at(self._wrapper) if self._wrapper else root
        _key_by_id(root)
        self._field = _field_of(root)
        self._tree = MessageTree(root, self._is_left, has_suffixes=not self._field)
        self.messages = self._tree.messages

    def _is_left(self, keys: Keys) -> bool:
        return keys[-1].startswith(_METADATA) or bool(self._field and keys[1:] not in ((), (self._field,)))

    def _root_for(self, source: Self) -> Node:
        return self._document.root.at(*self._roots) if source._wrapper and self._roots else self._tree.root

    def _is_compiled(self, source: Self) -> bool:
        """Whether it has texts where `source` has objects, as the translations of FormatJS do."""
        members = self._root_for(source).children.values()
        return bool(source._field and members) and all(each.text is not None for each in members)

    def translations(self, source: Self, language: str) -> list[Message]:
        root = self._root_for(source)
        if self._is_compiled(source):
            root = Node(
                children={name: Node(children={source._field: each}) for name, each in root.children.items()}
            )
        return list(source._tree.found_in(root, language))

    def uneven_lists(self, source: Self, language: str) -> Iterable[UnevenList]:
        return source._tree.uneven_in(self._root_for(source))

    def check(self, message: Message, texts: Texts) -> None:
        """Any text can be escaped."""

    def _planned(
        self, earlier: Self | None, translations: Mapping[str, Translation], language: str
    ) -> Planned:
        sources = {each.key: "\n".join(each.texts.values()) for each in self.messages}
        kept = {each.key: each.texts for each in earlier.translations(self, language)} if earlier else {}
        texts = {
            key: {
                category: text
                if kept.get(key, {}).get(category) == text
                else with_safe_apostrophes(sources[key], text)
                for category, text in each.texts.items()
            }
            for key, each in translations.items()
        }
        return self._tree.planned(texts, language)

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        new = self._planned(earlier, translations, language)
        if earlier and earlier._is_compiled(self):
            for name, each in new.children.items():
                text = each.children[self._field].text if each.is_new else None
                new.children[name] = Planned(Node(before=each.like.before), text, is_new=each.is_new)
        if earlier and earlier._document.root.children:
            return earlier._document.with_changes(earlier._root_for(self), new)
        if self._wrapper:
            new.like, new.is_copied = replace(new.like, name=""), True
            new = Planned(self._document.root, None, {language: new})
        return self._document.rewritten(new)
