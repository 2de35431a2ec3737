""".NET's `.resx` resources, and UWP's `.resw`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from latticemt.formats.editing import Edit
from latticemt.formats.strings.message_format import check_braces
from latticemt.formats.strings.messages import Message, Texts, Translation
from latticemt.formats.strings.xml_file import Children, XmlStrings, check_characters
from latticemt.formats.xml import Element

_SHOWN = re.compile(
    r"[^.]*$|.*\.(?:\w*(?:Text|Title|Caption|Description|Message)|Items\d*|ToolTip\d*|AccessibleName)$"
)
"""The names of a form's resources that people read. The others set a control's image, mask or binding."""
_FORMATTING = re.compile(r"\{\{|\}\}|(?<=\{\d):[^{}]*+")
_OF_THE_SOURCE = ("data", "metadata", "assembly")


def _value(data: Element) -> Element:
    return data if (value := data.find("value")) is None else value


class ResxFile:
    """A `.resx` file. Images, other objects and the designer's data are left to the neutral language."""

    language = ""

    def __init__(self, data: bytes, path: Path) -> None:
        self._file = file = XmlStrings(data, path, "root", "a .resx file")
        self._entries = Children(file, file.root, ((self._key(each), each, each) for each in file.root))
        self._data = {key: each for key, each in self._entries.elements.items() if each.tag == "data"}
        is_form = any(key.startswith((">>", "$this.")) for key in self._data)
        self._strings = [
            key
            for key, each in self._data.items()
            if each.get("type", "System.String").partition(",")[0].strip() == "System.String"
            and not (each.get("mimetype") or key.startswith(">>"))
            and (not is_form or _SHOWN.match(key))
            and "{locked}" not in each.findtext("comment", "").lower()
        ]
        self.messages = [each for each in map(self._message, self._strings) if each.texts[""].strip()]

    def _key(self, element: Element) -> str:
        if element.tag != "data":
            return f"<{element.tag} {element.get('name', '')}>"
        if element.get("name") is None:
            raise self._file.error(element, "<data> has no name")
        return str(element.get("name"))

    def _message(self, key: str) -> Message:
        return Message(key, {"": _value(self._data[key]).text or ""}, self._file.line(self._data[key]))

    def translations(self, source: Self, language: str) -> list[Message]:
        return [each for each in map(self._message, self._data) if each.texts[""]]

    def check(self, message: Message, texts: Texts) -> None:
        check_characters(texts)
        check_braces(*(_FORMATTING.sub("", each[""]) for each in (message.texts, texts)))

    def _edits(self, key: str, text: str) -> list[Edit]:
        """The edits that give an entry this text. Without `xml:space`, white space may be lost."""
        file, data = self._file, self._data[key]
        spacing = {"xml:space": "preserve"} if text != text.strip() else {}
        if (value := _value(data)) is data:
            rest = "".join(map(file.whole, data))
            return [file.replacement(data, f"<value>{file.escaped(text)}</value>{rest}", spacing)]
        return [file.with_start_tag(data, spacing), file.replacement(value, file.escaped(text))]

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        file, held = self._file, earlier._data if earlier else {}
        bodies = {
            key: file.copy(self._data[key], self._edits(key, each.texts[""]))
            for key, each in translations.items()
            if key not in held
        }
        if earlier:
            edits = [
                edit
                for key, each in translations.items()
                if key in held
                for edit in earlier._edits(key, each.texts[""])
            ]
            return earlier._file.edited([*edits, *self._entries.additions(earlier._entries, bodies)])
        blank = set(self._strings) - {each.key for each in self.messages}
        for key, each in self._entries.elements.items():
            if key in blank or each.tag not in _OF_THE_SOURCE:
                bodies[key] = file.whole(each)
        return file.edited([self._entries.only(bodies)])
