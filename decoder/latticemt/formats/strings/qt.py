"""Qt Linguist's `.ts` files, which hold the sources and one language's translations."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Self

from latticemt.formats.editing import Edit
from latticemt.formats.strings.messages import Message, Texts, Translation
from latticemt.formats.strings.qt_numerus import numerus_forms
from latticemt.formats.strings.xml_file import NOT_XML, Children, XmlStrings
from latticemt.formats.xml import Element
from latticemt.text.languages import base_language, tag_of, wanted_variants

_PLURAL_ENDING = re.compile(r"(?<=[^\W\d]{2})\((e?s)\)")


def _state(message: Element) -> str:
    translation = message.find("translation")
    return "unfinished" if translation is None else str(translation.get("type", ""))


def _is_gone(message: Element) -> bool:
    """Whether the program no longer has this message."""
    return _state(message) in ("vanished", "obsolete")


def _is_numerus(message: Element) -> bool:
    return bool(message.get("numerus") == "yes")


def _spelt_out(source: str) -> dict[str, str]:
    """The singular and the plural of `%n file(s)`."""
    return {"one": _PLURAL_ENDING.sub("", source), "other": _PLURAL_ENDING.sub(r"\1", source)}


class QtFile:
    """A `.ts` file. A message's key is its `id`, or else its context, source and disambiguation."""

    def __init__(self, data: bytes, path: Path) -> None:
        self._file = file = XmlStrings(data, path, "TS", "a Qt translation file")
        self.language: str = file.root.get("sourcelanguage", "")
        self.target_language: str = file.root.get("language", "")
        self._keys = {each: self._key(each) for each in file.root.iter("message")}
        self._messages: dict[str, Element] = {}
        for each in sorted(self._keys, key=_is_gone):
            self._messages.setdefault(self._keys[each], each)
        self._top = self._children(file.root)
        self._contexts = {
            key: self._children(each) for key, each in self._top.elements.items() if each.tag == "context"
        }
        live = (
            each for each, key in self._keys.items() if self._messages[key] is each and not _is_gone(each)
        )
        self.messages = [each for each in map(self._source, live) if "".join(each.texts.values()).strip()]

    def _children(self, parent: Element) -> Children:
        seen = Counter[str]()
        entries = []
        for each in parent:
            key = self._keys.get(each) or f"<{each.tag} {each.findtext('name', '')}>"
            entries.append((key + "#" * bool(seen[key]) + str(seen[key] or ""), each, each))
            seen[key] += 1
        return Children(self._file, parent, entries)

    def _key(self, message: Element) -> str:
        if message.get("id"):
            return str(message.get("id"))
        context = message.getparent().find("name")
        parts = [self._text(each) for each in (context, message.find("source"), message.find("comment"))]
        return "|".join(each.replace("\\", "\\\\").replace("|", "\\|") for each in parts).removesuffix("|")

    def _text(self, element: Element | None) -> str:
        """Of several lengths the first, which is the longest. `<byte>` holds what XML cannot."""
        if element is None:
            return ""
        if (variant := element.find("lengthvariant")) is not None:
            return self._text(variant)
        parts = [element.text or ""]
        for byte in element.iterchildren("byte"):
            value = byte.get("value", "")
            try:
                parts += chr(int(value[1:], 16) if value[:1] == "x" else int(value)), byte.tail or ""
            except ValueError, OverflowError:
                raise self._file.error(byte, "the value of <byte> is not a character's number") from None
        return "".join(parts)

    def _forms(self, message: Element, language: str) -> dict[str, Element]:
        if _is_numerus(message):
            return dict(
                zip(numerus_forms(language), message.iterfind("translation/numerusform"), strict=False)
            )
        return dict(zip([""], message.iterfind("translation"), strict=False))

    def _texts(self, message: Element, language: str) -> dict[str, str]:
        forms = self._forms(message, language).items()
        return {name: text for name, each in forms if (text := self._text(each))}

    def _source(self, message: Element) -> Message:
        """A translation into the sources' own language is the text that users read."""
        is_own = base_language(tag_of(self.target_language)) == base_language(tag_of(self.language or "en"))
        texts = self._texts(message, self.target_language) if is_own and not _state(message) else {}
        source = self._text(message.find("source"))
        texts = texts or (_spelt_out(source) if _is_numerus(message) else {"": source})
        return Message(self._keys[message], texts, self._file.line(message))

    def _is_in(self, language: str) -> bool:
        own = tag_of(self.target_language)
        return not own or (
            base_language(own) == base_language(language) and bool(wanted_variants(language, {own}))
        )

    def categories(self, language: str) -> Sequence[str]:
        return numerus_forms(language)

    def translations(self, source: Self, language: str) -> list[Message]:
        return [
            Message(key, texts, self._file.line(each), not _state(each))
            for key, each in self._messages.items()
            if self._is_in(language) and (texts := self._texts(each, language))
        ]

    def check(self, message: Message, texts: Texts) -> None:
        """Any text can be written."""

    def _written(self, text: str) -> str:
        """With the escapes that `lupdate` writes, so that its next run changes nothing."""
        text = (
            self._file.escaped(text).replace('"', "&quot;").replace("'", "&apos;").replace("\xa0", "&#xa0;")
        )
        return NOT_XML.sub(lambda found: f'<byte value="x{ord(found[0]):x}"/>', text)

    def _edit(self, message: Element, translation: Translation, language: str) -> Edit:
        """The edit that gives a message its translation. A form that has its text keeps its bytes."""
        file, texts, element = self._file, translation.texts, message.find("translation")

        state = {"type": "unfinished" if translation.needs_review else "", "variants": ""}
        content = self._written(texts.get("", ""))
        if "" not in texts and (texts or _is_numerus(message)):
            held = self._forms(message, language)
            forms = [
                file.whole(held[name])
                if name in held and self._text(held[name]) == texts.get(name)
                else f"<numerusform>{self._written(texts.get(name, ''))}</numerusform>"
                for name in numerus_forms(language)
            ]
            content = "".join(forms) if element is None else file.nested(element, forms)
        if element is not None:
            return file.replacement(element, content, state)
        tag = '<translation type="unfinished">' if translation.needs_review else "<translation>"
        return file.after(message[-1], f"{tag}{content}</translation>")

    def _edits(self, translations: Mapping[str, Translation], language: str, keeps: bool) -> Iterator[Edit]:
        """An edit for each message that is translated, and for each other unless it `keeps` its text."""
        for message, key in self._keys.items():
            if key in translations and (self._messages[key] is message or not self._texts(message, language)):
                is_numerus = "" not in translations[key].texts
                if is_numerus != _is_numerus(message):
                    yield self._file.with_start_tag(message, {"numerus": "yes" * is_numerus})
                yield self._edit(message, translations[key], language)
            elif not keeps and _is_gone(message):
                span = self._file.spans[message]
                yield Edit(span.start - len(self._file.indent(message)), span.end, "")
            elif not keeps and len(message):
                yield self._edit(message, Translation({}, True), language)

    def filled(self, earlier: Self | None, translations: Mapping[str, Translation], language: str) -> bytes:
        target = earlier or self
        keeps = target._is_in(language)
        edits = list(target._edits(translations, language, keeps))
        if earlier:
            edits += self._additions(earlier, translations, language)
            for key, each in earlier._messages.items():
                if _is_gone(each) and key not in translations and not _is_gone(self._messages.get(key, each)):
                    edits.append(
                        earlier._file.with_start_tag(each.find("translation"), {"type": "unfinished"})
                    )
        named = {} if keeps and target.target_language else {"language": language.replace("-", "_")}
        return target._file.edited(target._file.with_root(edits, named))

    def _additions(self, earlier: Self, translations: Mapping[str, Translation], language: str) -> list[Edit]:
        """The edits that add the messages and contexts which `earlier` lacks."""
        file = self._file
        new = {
            key: file.copy(self._messages[key], [self._edit(self._messages[key], each, language)])
            for key, each in translations.items()
            if key not in earlier._messages
        }
        edits, top = [], {key: new[key] for key in self._top.elements if key in new}
        for name, context in self._contexts.items():
            bodies = {
                key: new[key]
                for key, each in context.elements.items()
                if key in new and self._messages[key] is each
            }
            if name in earlier._contexts:
                edits += context.additions(earlier._contexts[name], bodies)
            elif bodies:
                bodies |= {
                    key: file.whole(each) for key, each in context.elements.items() if each.tag != "message"
                }
                top[name] = file.copy(context.parent, [context.only(bodies)])
        return edits + self._top.additions(earlier._top, top)
