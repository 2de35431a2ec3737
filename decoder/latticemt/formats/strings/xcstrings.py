"""Xcode's string catalogues, which hold all languages in one JSON file."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Self

from latticemt.formats.strings.json_tree import JsonDocument
from latticemt.formats.strings.messages import Message, Texts, Translation
from latticemt.formats.strings.trees import Node, Planned, copy_of
from latticemt.text.languages import standard_tag

type Keys = tuple[str, ...]

_PLURAL = ("variations", "plural")
_UNIT, _SET = "stringUnit", "stringSet"


class _Place(NamedTuple):
    """Where a message stands."""

    string: str
    keys: Keys
    """Within a localization: through devices and substitutions, or to one phrase of a set."""


def _places(node: Node, keys: Keys = ()) -> Iterator[Keys]:
    if node.at(_UNIT).children or node.at(*_PLURAL, "other", _UNIT).children:
        yield keys
    for index in node.at(_SET, "values").children:
        yield (*keys, _SET, "values", index)
    for name, variants in node.at("variations").children.items():
        for variant, each in variants.children.items():
            if name != "plural" or _UNIT not in each.children:
                yield from _places(each, (*keys, "variations", name, variant))
    for name, each in node.at("substitutions").children.items():
        yield from _places(each, (*keys, "substitutions", name))


def _units(localization: Node, keys: Keys) -> dict[str, tuple[Node, str]]:
    """The value and the state of each form."""
    node = localization.at(*keys)
    if node.text is not None:
        return {"": (node, localization.at(*keys[:-2], "state").text or "")}
    forms = node.at(*_PLURAL).children or {"": node}
    units = {name: each.at(_UNIT) for name, each in forms.items() if each.at(_UNIT, "value").text}
    return {name: (each.at("value"), each.at("state").text or "") for name, each in units.items()}


def _message(key: str, units: Mapping[str, tuple[Node, str]]) -> Message:
    texts = {name: node.text or "" for name, (node, _) in units.items()}
    return Message(key, texts, min(node.line for node, _ in units.values()))


def _is_filled(localization: Node) -> bool:
    return any(
        state != "new" for keys in _places(localization) for _, state in _units(localization, keys).values()
    )


def _flattened(localization: Node) -> dict[str, tuple[Node, str]]:
    """The usual texts of a translation that has devices or substitutions where its source has none."""
    units = _units(localization, ()) or _units(localization, ("variations", "device", "other"))
    for name, each in localization.at("substitutions").children.items():
        other = each.at(*_PLURAL, "other", _UNIT, "value").text or ""
        other = other.replace("%arg", f"%{each.at('argNum').spelling or 1}${each.at('formatSpecifier').text}")
        marks = (f"%#@{name}@", f"%{each.at('argNum').spelling}$#@{name}@")
        for form, (node, state) in units.items():
            text = (node.text or "").replace(marks[0], other).replace(marks[1], other)
            units[form] = replace(node, text=text), state
    return units


def _put(parent: Planned, keys: Keys, value: Planned) -> None:
    parent.is_new = True
    for name in keys[:-1]:
        if name not in parent.children:
            kind, bracket = ("list", "[") if name == "values" else ("map", "{")
            _add(parent, name, Planned(Node(kind=kind, spelling=bracket, after="\n")))
        parent = parent.children[name]
        parent.is_new, parent.is_sorted = True, parent.like.kind == "map"
        parent.like = replace(parent.like, after="\n")
    _add(parent, keys[-1], value)


def _add(parent: Planned, name: str, member: Planned) -> None:
    """In Xcode's order, which is that of the alphabet."""
    parent.children[name] = member
    if parent.like.kind == "map":
        parent.children = dict(sorted(parent.children.items()))


def _text(text: str) -> Planned:
    return Planned(Node(), text, is_new=True)


class XcstringsFile:
    """A string catalogue. Its own sources are the keys, unless it has texts in its source language."""

    def __init__(self, data: bytes, path: Path) -> None:
        self._document = JsonDocument(data, path)
        root = self._document.root
        self._strings, self.language = root.at("strings"), root.at("sourceLanguage").text or ""
        if root.children and (self._strings.kind != "map" or not self.language):
            cause = "a string catalogue needs `sourceLanguage` and `strings`; save it from Xcode again"
            raise self._document.error(root.line, cause)
        self.languages = {
            name for each in self._strings.children.values() for name in each.at("localizations").children
        }
        self.messages: list[Message] = []
        self._places: dict[str, _Place] = {}
        for string, entry in self._strings.children.items():
            if entry.at("shouldTranslate").spelling == "false" or entry.at("extractionState").text == "stale":
                continue
            own = entry.at("localizations", self.language)
            found = {keys: _units(own, keys) for keys in _places(own)}
            for keys, units in (found or {(): {"": (Node(entry.line, text=string), "")}}).items():
                if any((node.text or "").strip() for node, _ in units.values()):
                    key = "|==|".join([string, ".".join(keys)]) if keys else string
                    self._places[key] = _Place(string, keys)
                    self.messages.append(_message(key, units))

    def _name_of(self, language: str) -> str:
        """The language as the file spells it, or else as Xcode would."""
        tag = standard_tag(language) or language
        names = [each for each in sorted(self.languages) if standard_tag(each) == tag]
        return names[0] if names else {"zh": "zh-Hans", "no": "nb"}.get(tag, language.replace("_", "-"))

    def translations(self, source: Self, language: str) -> list[Message]:
        """A unit in the state `new` holds no translation, whatever its value."""
        name, found = self._name_of(language), []
        for message in source.messages:
            string, keys = source._places[message.key]
            own = self._strings.at(string, "localizations", name)
            has_parts = source._strings.at(string, "localizations", source.language, "substitutions").children
            units = _units(own, keys) if keys or has_parts else _flattened(own)
            is_reshaped = not units and keys and _is_filled(own) and keys[0] not in own.children
            if is_reshaped or (
                not units and keys[:2] == ("variations", "device") and own.at(*_PLURAL).children
            ):
                units = {form: (node, "needs_review") for form, (node, _) in _flattened(own).items()}
            if units := {form: unit for form, unit in units.items() if unit[1] != "new"}:
                is_reviewed = all(state in ("translated", "") for _, state in units.values())
                found.append(_message(message.key, units)._replace(is_reviewed=is_reviewed))
        return found

    def check(self, message: Message, texts: Texts) -> None:
        """Any text can be escaped."""

    def _plan(self, new: Planned, old: Node, place: _Place, translation: Translation) -> None:
        """Bring a translation into a localization. A form whose text stays also keeps its state."""
        own, keys = self._strings.at(place.string, "localizations", self.language), place.keys
        state = "needs_review" if translation.needs_review else "translated"
        if _SET in keys:
            _put(new, keys, _text(translation.texts[""]))
            _put(new, (*keys[:-2], "state"), _text(state))
            return
        kept = {form: node.text for form, (node, each) in _units(old, keys).items() if each != "new"}
        for form, text in translation.texts.items():
            if kept.get(form) != text:
                unit = (*keys, *_PLURAL, form, _UNIT) if form else (*keys, _UNIT)
                _put(new, (*unit, "state"), _text(state))
                _put(new, (*unit, "value"), _text(text))
        if new.is_new and "substitutions" in keys:
            for name, each in own.at(*keys).children.items():
                if not each.children and name not in old.at(*keys).children:
                    _put(new, (*keys, name), Planned(each, is_new=True))

    def _complete(self, translations: Mapping[str, Translation], base: Self, language: str) -> set[str]:
        """The strings whose parts would all be there. Xcode rejects a text without its substitutions."""
        present = {each.key for each in base.translations(self, language)} | translations.keys()
        lacking = {place.string for key, place in self._places.items() if key not in present}
        return {place.string for key, place in self._places.items() if key in translations} - lacking

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        base = earlier if earlier and earlier._document.root.children else self
        name, complete = base._name_of(language), self._complete(translations, base, language)
        localizations: dict[str, Planned] = {}
        for key, place in self._places.items():
            if key in translations and place.string in complete:
                like = Node(kind="map", spelling="{", after="\n")
                new = localizations.setdefault(place.string, Planned(like, is_sorted=True))
                self._plan(
                    new, base._strings.at(place.string, "localizations", name), place, translations[key]
                )
        strings = Planned(self._strings, is_new=True)
        for string, entry in self._strings.children.items():
            is_there = string in base._strings.children
            strings.children[string] = planned = Planned(entry) if is_there else copy_of(entry)
            if (new := localizations.get(string, Planned(entry))).is_new:
                planned.like, planned.is_sorted = replace(entry, after="\n"), True
                _put(planned, ("localizations", name), new)
        strings.is_new = any(each.is_new for each in strings.children.values())
        return base._document.with_changes(base._strings, strings)
