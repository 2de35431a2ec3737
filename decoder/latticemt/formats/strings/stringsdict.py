"""Apple's `.stringsdict` files: plurals, and texts that vary by width or device, in a property list."""

import re
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from latticemt.formats.editing import Edit, spliced
from latticemt.formats.plurals import CATEGORIES
from latticemt.formats.strings.messages import Message, Texts, Translation
from latticemt.formats.strings.xml_file import Children, XmlStrings, check_characters
from latticemt.formats.xml import Element
from latticemt_client.files import FileError

_FORMAT = "NSStringLocalizedFormatKey"
_RULE = "NSStringFormatSpecTypeKey"
_VARIABLE = re.compile(r"%(?:\d+\$)?(?:#@\w+@|l*[@diu])")


class _Dictionary(NamedTuple):
    """A `<dict>`, and what it holds by key."""

    key: str
    """The keys that lead to it, each with a slash after it."""
    children: Children
    strings: dict[str, Element]
    dictionaries: dict[str, _Dictionary]

    @property
    def is_plural(self) -> bool:
        return _RULE in self.strings and self.strings[_RULE].text == "NSStringPluralRuleType"

    def walk(self) -> Iterator[_Dictionary]:
        yield self
        for each in self.dictionaries.values():
            yield from each.walk()


class StringsdictFile:
    """A `.stringsdict` file. Keys are paths: `entry/variable`, `entry/NSStringLocalizedFormatKey`."""

    language = ""

    def __init__(self, data: bytes, path: Path) -> None:
        if data.startswith(b"bplist"):
            raise FileError(f"{path} is a binary property list; convert it with `plutil -convert xml1`")
        self._file = file = XmlStrings(data, path, "plist", "a .stringsdict file")
        if [each.tag for each in file.root] != ["dict"]:
            raise file.error(file.root, "<plist> must hold one <dict>")
        self._top = self._read(file.root[0], "")
        self._all = [message for each in self._top.walk() for message in self._messages(each)]
        self.messages = [each for each in self._all if "" not in each.texts or _has_words(each.texts[""])]

    def _read(self, element: Element, path: str) -> _Dictionary:
        for at, each in enumerate(element):
            if (each.tag == "key") == at % 2 or (each.tag == "key" and each.getnext() is None):
                raise self._file.error(each, "a <dict> must hold each <key> and then its value")
        pairs = [(key.text or "", key, key.getnext()) for key in element.iterchildren("key")]
        strings = {name: value for name, _, value in pairs if value.tag == "string"}
        inner = {name: self._read(value, f"{path}{name}/") for name, _, value in pairs if value.tag == "dict"}
        return _Dictionary(path, Children(self._file, element, pairs), strings, inner)

    def _messages(self, dictionary: _Dictionary) -> Iterator[Message]:
        texts = {
            name: each.text
            for name, each in dictionary.strings.items()
            if (each.text or "").strip() and (name == _FORMAT or not name.startswith("NSString"))
        }
        if not dictionary.is_plural:
            for name, text in texts.items():
                yield Message(dictionary.key + name, {"": text}, self._file.line(dictionary.strings[name]))
        elif forms := {name: texts[name] for name in CATEGORIES if name in texts}:
            yield Message(dictionary.key[:-1], forms, self._file.line(dictionary.children.parent))

    def translations(self, source: Self, language: str) -> list[Message]:
        keys = {each.key for each in source.messages}
        return [each for each in self._all if each.key in keys]

    def check(self, message: Message, texts: Texts) -> None:
        check_characters(texts)

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        """An entry needs all its parts, so one that failed takes the source's text."""
        texts = {key: each.texts for key, each in translations.items()}
        if earlier:
            return earlier._file.edited(self._merged(self._top, earlier, earlier._top, texts))
        keys = {each.key for each in self.messages}
        bodies = {
            name: self._entry(self._top, name, texts)
            for name in self._top.children.elements
            if self._has(self._top, name, texts) or not self._has(self._top, name, keys)
        }
        return self._file.edited([self._top.children.only(bodies)])

    def _has(self, parent: _Dictionary, name: str, keys: Container[str]) -> bool:
        """Whether an entry of `parent` has a message with one of `keys`."""
        inner = parent.dictionaries[name].walk() if name in parent.dictionaries else ()
        return parent.key + name in keys or any(
            message.key in keys for each in inner for message in self._messages(each)
        )

    def _entry(self, parent: _Dictionary, name: str, texts: Mapping[str, Texts]) -> str:
        """A `<key>` and its value, translated."""
        file, value = self._file, parent.children.elements[name]
        edits = self._changes(parent, name, texts, is_new=True)
        return spliced(file.text, edits, file.spans[value.getprevious()].start, file.spans[value].end)

    def _merged(
        self, own: _Dictionary, earlier: Self, theirs: _Dictionary, texts: Mapping[str, Texts]
    ) -> list[Edit]:
        """The edits that give a dictionary of `earlier` the translations of one of this file."""
        edits, bodies = [], {}
        for name in own.children.elements:
            inner = own.dictionaries.get(name)
            if name not in theirs.children.elements:
                if self._has(own, name, texts):
                    bodies[name] = self._entry(own, name, texts)
            elif inner and not inner.is_plural and name in theirs.dictionaries:
                edits += self._merged(inner, earlier, theirs.dictionaries[name], texts)
            else:
                edits += earlier._changes(theirs, name, texts, is_new=False)
        return edits + own.children.additions(theirs.children, bodies)

    def _changes(
        self, parent: _Dictionary, name: str, texts: Mapping[str, Texts], is_new: bool
    ) -> Iterator[Edit]:
        """The edits that translate an entry of `parent` in place."""
        new, inner = texts.get(parent.key + name, {}), parent.dictionaries.get(name)
        if name in parent.strings and "" in new:
            yield self._file.replacement(parent.strings[name], self._file.escaped(new[""]))
        elif inner and inner.is_plural and new:
            yield from self._forms(inner, new, is_new)
        elif inner and not inner.is_plural:
            for each in inner.children.elements:
                yield from self._changes(inner, each, texts, is_new)

    def _forms(self, plural: _Dictionary, texts: Texts, is_new: bool) -> Iterator[Edit]:
        """A new form goes before the next in CLDR's order. A new entry loses the source's other forms."""
        file, waiting = self._file, []
        for name in CATEGORIES:
            if (value := plural.strings.get(name)) is None:
                if name in texts:
                    waiting += [f"<key>{name}</key>", f"<string>{file.escaped(texts[name])}</string>"]
                continue
            key = value.getprevious()
            start = file.spans[key].start - len(file.indent(key))
            yield Edit(start, start, "".join(file.indent(key) + each for each in waiting))
            waiting = []
            if texts.get(name, value.text) != value.text:
                yield file.replacement(value, file.escaped(texts[name]))
            elif is_new and name not in texts:
                yield Edit(start, file.spans[value].end, "")
        last = plural.children.parent[-1]
        yield from (file.after(last, each) for each in waiting)


def _has_words(text: str) -> bool:
    return any(map(str.isalpha, _VARIABLE.sub("", text)))
