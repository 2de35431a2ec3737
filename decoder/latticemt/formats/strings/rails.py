"""The YAML locale files of Rails, and others that differ only in having no language at their root."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from latticemt.formats.strings.messages import Message, Texts, Translation, UnevenList
from latticemt.formats.strings.tree_entries import Keys, MessageTree, language_roots
from latticemt.formats.strings.trees import Node, Planned
from latticemt.formats.strings.yaml_tree import MERGE, YamlDocument
from latticemt.formats.strings.yaml_writing import YamlWriter
from latticemt.text.languages import standard_tag


def _is_left(keys: Keys) -> bool:
    """The formats of dates and numbers, and the settings of the library, are no text."""
    return (
        keys[-1] == MERGE
        or keys[:2] in (("date", "formats"), ("time", "formats"), ("datetime", "formats"), ("date", "order"))
        or keys[:2] in (("i18n", "plural"), ("i18n", "transliterate"))
        or (keys[0] == "number" and keys[-1] == "format")
    )


class RailsFile:
    """A locale file. Of several languages in a source, the one in its name counts, or else the first."""

    def __init__(self, data: bytes, path: Path) -> None:
        self._document = YamlDocument(data, path)
        root = self._document.root
        if root.kind not in ("map", "null"):
            raise self._document.error(
                root.line, "it has no messages under keys; check that it is a locale file"
            )
        self._roots = language_roots(root, path)
        self._name = next(iter(self._roots), "")
        self.language = self._name if len(root.children) == 1 else ""
        self._tree = MessageTree(root.at(self._name) if self._name else root, _is_left)
        self.messages = self._tree.messages

    def _root_for(self, source: Self, language: str) -> Node | None:
        """Where its translations stand. None if it is empty, or has other languages only."""
        root = self._document.root
        names = [each for each in root.children if standard_tag(each) == (standard_tag(language) or language)]
        if not source._name or not (self._roots or names):
            return root if root.children else None
        names = names or [each for each in self._roots if len(self._roots) == 1 and each != source._name]
        return root.at(names[0]) if names else None

    def translations(self, source: Self, language: str) -> list[Message]:
        root = self._root_for(source, language)
        return list(source._tree.found_in(root, language)) if root else []

    def uneven_lists(self, source: Self, language: str) -> Iterable[UnevenList]:
        return source._tree.uneven_in(self._root_for(source, language) or Node())

    def check(self, message: Message, texts: Texts) -> None:
        """Any text can be quoted."""

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        new = self._tree.planned({key: each.texts for key, each in translations.items()}, language)
        document = earlier._document if earlier and earlier._document.root.children else self._document
        writer = YamlWriter(document, self._document)
        if earlier and (root := earlier._root_for(self, language)):
            return writer.with_changes(root, new)
        if self._name:
            new.like, new.is_copied = replace(new.like, name=""), True
            members = {name: Planned(Node()) for name in (earlier._roots if earlier else ())}
            new = Planned(self._document.root, None, {**members, language.replace("_", "-"): new}, new.is_new)
        if earlier and earlier._roots:
            return writer.with_changes(document.root, new)
        content = writer.rewritten(new)
        comments = re.findall(r"(?m)^#.*\S", earlier._document.text) if earlier else []
        header = "".join(f"{each}\n" for each in comments if each not in document.text).encode()
        return header + content.removeprefix(BOM_UTF8) if header else content
