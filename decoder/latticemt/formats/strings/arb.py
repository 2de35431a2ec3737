"""Flutter's ARB files: ICU messages, with their metadata under keys that start with `@`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from latticemt.formats.strings.json_strings import JsonFile
from latticemt.formats.strings.messages import Translation
from latticemt.formats.strings.tree_entries import MessageTree
from latticemt.formats.strings.trees import Planned

_LOCALE = "@@locale"


class ArbFile(JsonFile):
    """An Application Resource Bundle."""

    def __init__(self, data: bytes, path: Path) -> None:
        super().__init__(data, path)
        root = self._document.root
        if root.spelling != "{":
            raise self._document.error(root.line, "an ARB file is one JSON object; check the file")
        self.language, self._wrapper, self._field = root.at(_LOCALE).text or "", "", ""

        def is_left(keys: tuple[str, ...]) -> bool:
            kind = root.at(f"@{keys[0]}", "type").text
            return keys[0].startswith("@") or root.at(*keys).text is None or kind in ("image", "css")

        self._tree = MessageTree(root, is_left)
        self.messages = self._tree.messages

    def _planned(
        self, earlier: Self | None, translations: Mapping[str, Translation], language: str
    ) -> Planned:
        """A new message brings its metadata along, unless the earlier file does without any."""
        new = super()._planned(earlier, translations, language)
        present = earlier._document.root.children if earlier else {}
        has_metadata = any(name[:1] == "@" and name[:2] != "@@" for name in present)
        for name, each in new.children.items():
            if name[:1] == "@" and (message := new.children.get(name[1:])):
                each.is_copied = message.is_new or message.is_copied
                each.is_new = has_metadata and message.is_new and not {name, name[1:]} & present.keys()
        if locale := new.children.get(_LOCALE):
            locale.text = language.replace("-", "_")
        return new
