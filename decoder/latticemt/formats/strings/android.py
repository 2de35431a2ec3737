"""Android's string resources: `<string>`, `<plurals>` and `<string-array>`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Self

from latticemt.formats.editing import Edit
from latticemt.formats.plurals import CATEGORIES
from latticemt.formats.strings.android_text import AndroidText, is_text, written
from latticemt.formats.strings.messages import Message, Texts, Translation, UnevenList
from latticemt.formats.strings.xml_file import Children, XmlStrings
from latticemt.formats.xml import Element

_KINDS = {"string": "", "plurals": "plurals/", "string-array": "array/", "array": "array/"}
_COMMENT_ENDS = ("skip", "eat-comment")
_ARGUMENT = re.compile(r"%[%n]|%(\d+\$)|(%)")


class _Value(NamedTuple):
    """A string, a plural or an array's item."""

    resource: str
    element: Element
    items: dict[str, Element]
    forms: dict[str, AndroidText]

    @property
    def texts(self) -> Texts:
        return {name: form.text for name, form in self.forms.items()}

    def written(self, quantity: str, text: str, encoding: str = "utf-8") -> str:
        names = sorted(self.forms, key=lambda name: (name != quantity, name != "other"))
        return written(text, map(self.forms.__getitem__, names), encoding.lower().startswith("utf"))


def _is_translatable(element: Element) -> bool:
    return "false" not in (element.get("translatable", "").lower(), element.get("translate"))


def _kind(element: Element) -> str:
    return str(element.get("type") if element.tag == "item" else element.tag)


def _formatting(element: Element, text: str) -> dict[str, str]:
    """aapt refuses a string with several `%`, not all numbered, unless it is marked as no format."""
    marks = [found.lastindex for found in _ARGUMENT.finditer(text) if found.lastindex]
    return {"formatted": "false"} if _kind(element) == "string" and len(marks) > 1 and 2 in marks else {}


class AndroidFile:
    """An Android resource file, such as `values/strings.xml`.

    Keys are `name`, `name@product`, `plurals/name` and `array/name[0]`.
    """

    language = ""

    def __init__(self, data: bytes, path: Path) -> None:
        self._file = file = XmlStrings(data, path, "resources", "Android's resources")
        self._resources = Children(file, file.root, ((self._key(each), each, each) for each in file.root))
        self._values = dict(self._read())
        is_left = not _is_translatable(file.root) or path.name.lower().startswith("donottranslate")
        self._sources = {
            key: value
            for key, value in self._values.items()
            if not is_left
            and all(map(_is_translatable, (self._resources.elements[value.resource], value.element)))
            and any(map(is_text, value.items.values()))
        }
        self.messages = [
            Message(key, value.texts, file.line(value.element))
            for key, value in self._sources.items()
            if "".join(value.texts.values()).strip()
        ]

    def _key(self, element: Element) -> str:
        if (kind := _kind(element)) not in _KINDS:
            return f"{kind}/{element.get('name', self._file.spans[element].start)}"
        if not element.get("name"):
            raise self._file.error(element, f"<{element.tag}> has no name")
        product = element.get("product", "default")
        return f"{_KINDS[kind]}{element.get('name')}{'' if product == 'default' else '@' + product}"

    def _read(self) -> Iterator[tuple[str, _Value]]:
        def value(resource: str, element: Element, items: dict[str, Element]) -> _Value:
            forms = {name: AndroidText(self._file, item) for name, item in items.items()}
            return _Value(resource, element, items, forms)

        for key, element in self._resources.elements.items():
            match _kind(element):
                case "string":
                    yield key, value(key, element, {"": element})
                case "string-array" | "array":
                    for at, item in enumerate(element.findall("item")):
                        yield f"{key}[{at}]", value(key, item, {"": item})
                case "plurals":
                    items = {item.get("quantity", "").strip(): item for item in element.findall("item")}
                    for name in items.keys() - set(CATEGORIES):
                        raise self._file.error(
                            items[name], f"the quantity is not one of {', '.join(CATEGORIES)}"
                        )
                    yield key, value(key, element, items)

    def translations(self, source: Self, language: str) -> list[Message]:
        """A reference is no text to learn from."""
        found = []
        for key, value in self._values.items():
            texts = {name: text for name, text in value.texts.items() if text}
            if texts and key in source._sources:
                is_plain = all(map(is_text, value.items.values()))
                found.append(Message(key, texts, self._file.line(value.element), is_plain))
        return found

    def _items(self, name: str) -> list[str]:
        return [f"{name}[{at}]" for at in range(len(self._resources.elements[name].findall("item")))]

    def uneven_lists(self, source: Self, language: str) -> Iterator[UnevenList]:
        for name, array in self._resources.elements.items():
            if name.startswith("array/") and name in source._resources.elements:
                own, theirs = self._items(name), source._items(name)
                keys = [each for each in theirs if each in source._sources]
                if own and keys and own != theirs:
                    line = source._file.line(source._resources.elements[name])
                    yield UnevenList(name, self._file.line(array), own, line, len(theirs), keys)

    def check(self, message: Message, texts: Texts) -> None:
        for quantity, text in texts.items():
            self._values[message.key].written(quantity, text)

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        target = earlier or self
        edits: list[Edit] = []
        added: dict[str, list[Edit]] = {}
        extended: set[str] = set()
        for key, value in self._sources.items():
            if key not in translations:
                if not (earlier or "".join(value.texts.values()).strip()) and key == value.resource:
                    added[key] = []
            elif earlier and key in earlier._values:
                edits += earlier._changes(earlier._values[key], value, translations[key].texts)
            elif earlier and value.resource in earlier._resources.elements:
                extended.add(value.resource)
            else:
                new = self._new(value, translations[key].texts, target._file.encoding)
                added.setdefault(value.resource, []).append(new)
        bodies = {key: self._file.copy(self._resources.elements[key], each) for key, each in added.items()}
        if not earlier:
            marks = {key: each for key, each in self._resources.elements.items() if each.tag in _COMMENT_ENDS}
            bodies |= {key: self._file.whole(each) for key, each in marks.items()}
            return self._file.edited([self._resources.only(bodies)])
        edits += (self._extension(earlier, key, translations) for key in extended)
        edits += self._resources.additions(earlier._resources, bodies)
        return earlier._file.edited(self._with_namespaces(earlier, edits))

    def _new(self, value: _Value, texts: Texts, encoding: str) -> Edit:
        """The edit that translates a value of this file. A new form goes with the source's next one."""
        if "" in texts:
            content = value.written("", texts[""], encoding)
            return self._file.replacement(value.element, content, _formatting(value.element, texts[""]))
        items: dict[str, list[str]] = {}
        for at, name in enumerate(CATEGORIES):
            if name in texts:
                place = next(each for each in (*CATEGORIES[at:], *CATEGORIES[::-1]) if each in value.items)
                items.setdefault(place, []).append(self._item(value, name, texts[name], encoding))
        children = Children(
            self._file,
            value.element,
            ((each.get("quantity").strip(), each, each) for each in value.element.findall("item")),
        )
        indent = self._file.indent(value.element[0])
        return children.only({place: indent.join(each) for place, each in items.items()})

    @staticmethod
    def _item(source: _Value, quantity: str, text: str, encoding: str) -> str:
        return f'<item quantity="{quantity}">{source.written(quantity, text, encoding)}</item>'

    def _changes(self, own: _Value, source: _Value, texts: Texts) -> Iterator[Edit]:
        """The edits that give a value of this file these texts. A form that has its text keeps its bytes."""
        file = self._file
        if not own.items:
            items = (
                self._item(source, name, texts[name], file.encoding) for name in CATEGORIES if name in texts
            )
            yield file.replacement(own.element, file.nested(own.element, items))
            return
        previous = None
        for name in ("", *CATEGORIES):
            if name in own.items:
                previous = own.items[name]
                if texts.get(name, own.texts[name]) != own.texts[name]:
                    content = source.written(name, texts[name], file.encoding)
                    yield file.replacement(previous, content, _formatting(previous, texts[name]))
            elif name in texts:
                at = file.spans[own.element].inside if previous is None else file.spans[previous].end
                yield Edit(
                    at, at, file.indent(own.element[0]) + self._item(source, name, texts[name], file.encoding)
                )

    def _extension(self, earlier: Self, key: str, translations: Mapping[str, Translation]) -> Edit:
        """The edit that appends the items which an array of `earlier` lacks. A gap takes the source."""
        file, array = earlier._file, earlier._resources.elements[key]
        items = []
        for item in self._items(key)[len(earlier._items(key)) :]:
            value, new = self._values[item], translations.get(item)
            items.append(
                self._new(value, new.texts, file.encoding).text if new else self._file.whole(value.element)
            )
        if not len(array):
            return file.replacement(array, file.nested(array, items))
        return file.after(array[-1], file.indent(array[-1]).join(items))

    def _with_namespaces(self, earlier: Self, edits: list[Edit]) -> list[Edit]:
        """`edits`, with the declarations of the prefixes that they bring, such as `xliff:`."""
        file, new = earlier._file, "".join(each.text for each in edits)
        lacking = {
            f"xmlns:{prefix}": name
            for prefix, name in self._file.root.nsmap.items()
            if prefix not in file.root.nsmap and f"{prefix}:" in new
        }
        return file.with_root(edits, lacking)
