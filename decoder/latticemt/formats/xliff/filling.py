"""Filling an XLIFF file of version 1 or 2."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from latticemt.formats.catalogue import Target, UntranslatedUnit
from latticemt.formats.plurals import plurals_of, usual_rule
from latticemt.formats.xliff import units
from latticemt.formats.xliff.inline import text_of
from latticemt.formats.xliff.merging import complete_plurals, keyed_units, merge
from latticemt.formats.xliff.notes import set_notes
from latticemt.formats.xliff.rebuilding import rebuilt
from latticemt.formats.xml import Element, name_of
from latticemt.formats.xml_editing import Document, around, with_attributes
from latticemt_client.files import FileError
from latticemt_client.items import Item

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class _Slot(NamedTuple):
    """A text that has no translation."""

    segment: Element
    source: Element
    """The segment's `source`, or a sentence that is marked in its `seg-source`."""


def _opened(data: bytes, path: Path) -> Document:
    document = Document(data, path)
    if name_of(document.root) != "xliff":
        raise FileError(f"{path} is XML, but no XLIFF; export it as XLIFF 1.2 or 2")
    return document


def _is_locked(element: Element) -> bool:
    """Whether it is approved or locked. Trados, memoQ and Phrase each have a `locked` attribute."""
    return element.get("approved") == "yes" or any(
        name.rpartition("}")[2] == "locked" and value in ("true", "yes", "locked", "1")
        for name, value in element.items()
    )


def _is_empty(element: Element | None) -> bool:
    return element is None or not text_of(element).strip()


def _slots(segment: Element) -> list[_Slot]:
    source, target, state = segment.find("{*}source"), segment.find("{*}target"), units.state_of(segment)
    if _is_locked(segment) or state in ("final", "signed-off"):
        return []
    is_new = state in (*units.UNTRANSLATED_STATES, "initial") and not segment.get("subState")

    def is_open(own: Element, other: Element | None) -> bool:
        """Whether `own` needs translating. Many tools start a target as a copy of its source."""
        return not _is_empty(own) and (_is_empty(other) or (is_new and text_of(own) == text_of(other)))

    sources, targets = map(units.marked_segments, (segment.find("{*}seg-source"), target))
    if not sources or not (targets or is_open(source, target)):
        return [_Slot(segment, source)] if is_open(source, target) else []
    locked = {each.get("id") for each in segment.iterfind("{*}seg-defs/{*}seg") if _is_locked(each)}
    return [
        _Slot(segment, mark)
        for name, mark in sources.items()
        if name not in locked and (name in targets or not targets) and is_open(mark, targets.get(name))
    ]


class XliffCatalogue:
    """An XLIFF file as a `Catalogue`, and then as its own `PendingFile`."""

    def __init__(self, data: bytes, path: Path, earlier: bytes | None, out: Path) -> None:
        self._document, self._path = _opened(data, path), path
        documents = [self._document, *([_opened(earlier, out)] if earlier else [])]
        holders = [each for document in documents for each in self._language_holders(document)]
        self.sources, self.targets = (
            {value for each in holders for name in names if (value := each.get(name))}
            for names in (("source-language", "srcLang"), ("target-language", "trgLang"))
        )
        self._lines = {key: self._document.line(unit) for key, unit in keyed_units(self._document).items()}
        own = self._language_holders(self._document)
        self._is_template = not any(units.inherited(each, "target-language") for each in own)
        self._is_new = path.resolve() != out.resolve()
        if earlier:
            if len({each.root.tag for each in documents}) > 1:
                raise FileError(f"{out} is another version of XLIFF than {path}; choose another --out")
            merge(self._document, documents[1], out)
            self._document = Document(self._document.content(), out)
        self.untranslated: list[UntranslatedUnit] = []
        self.translated = 0
        self._notes: defaultdict[Element, dict[str, list[str]]] = defaultdict(dict)
        self._language, self._is_filled = "", False

    @staticmethod
    def _language_holders(document: Document) -> list[Element]:
        return [document.root] if document.root.get("srcLang") else document.root.findall("{*}file")

    def pending(self, target_lang: str) -> XliffCatalogue:
        self._language = next(iter(sorted(self.targets)), target_lang)
        plurals = plurals_of(usual_rule(target_lang))
        if plurals and self._is_template and complete_plurals(self._document, plurals.forms):
            self._document = Document(self._document.content(), self._path)
        entries: defaultdict[Element, list[_Slot]] = defaultdict(list)
        lines: dict[Element, int] = {}
        for key, unit in keyed_units(self._document).items():
            for segment in units.segments_of(unit):
                if units.is_text(segment) and not _is_empty(segment.find("{*}source")):
                    entry = unit.getparent() if units.is_plural_group(unit.getparent()) else segment
                    entries[entry] += [] if _is_locked(unit) else _slots(segment)
                    lines.setdefault(entry, self._lines.get(key) or self._document.line(unit))
        for entry, slots in entries.items():
            if slots:
                items = list(map(self._item, slots))
                self.untranslated.append(UntranslatedUnit(lines[entry], items, partial(self._fill, slots)))
        self.translated = len(entries) - len(self.untranslated)
        return self

    @staticmethod
    def _unit(segment: Element) -> Element:
        return segment.getparent() if name_of(segment) == "segment" else segment

    def _name(self, slot: _Slot) -> str:
        """What tells a slot from the others of its unit: its `mid`, or its number. Empty if it is alone."""
        if len(units.marked_segments(slot.segment.find("{*}seg-source"))) > 1:
            return str(slot.source.get("mid", ""))
        segments = units.segments_of(self._unit(slot.segment))
        return str(segments.index(slot.segment) + 1) if len(segments) > 1 else ""

    def _item(self, slot: _Slot) -> Item:
        unit = self._unit(slot.segment)
        return Item(text_of(slot.source), context=units.context_of(unit), form=units.form_of(unit))

    def _fill(self, slots: list[_Slot], translation: Target) -> None:
        contents: defaultdict[Element, dict[Element, str]] = defaultdict(dict)
        for slot, text in zip(slots, translation.texts, strict=True):
            contents[slot.segment][slot.source] = rebuilt(text, slot.source, self._document)
        for segment, content in contents.items():
            self._write_target(segment, content, translation)
        for slot, notes in zip(slots, translation.notes, strict=True):
            self._notes[self._unit(slot.segment)][self._name(slot)] = notes
        self._is_filled = True

    def _content(self, segment: Element, contents: dict[Element, str]) -> str:
        """A target's content. Sentences go into its own marks, or else into a copy of the `seg-source`."""
        if (source := segment.find("{*}source")) in contents:
            return contents[source]
        document, target = self._document, segment.find("{*}target")
        frame = target if units.marked_segments(target) else segment.find("{*}seg-source")
        marks = units.marked_segments(frame)
        texts = {mark.get("mid"): text for mark, text in contents.items()}
        filled = {marks[name]: around(document.start_tag(marks[name]), text) for name, text in texts.items()}
        return document.inside(frame, filled)

    def _write_target(self, segment: Element, contents: dict[Element, str], translation: Target) -> None:
        document, source, target = self._document, segment.find("{*}source"), segment.find("{*}target")
        tag = document.new_tag("target", source) if target is None else document.start_tag(target)
        values = {"xml:space": source.get(_SPACE)} if source.get(_SPACE) else {}
        if name_of(segment) == "segment":
            # Version 2 has no state for a text that awaits review.
            state, detail = ("initial", "needs-review") if translation.needs_review else ("translated", "")
            document.set(segment, {"state": state, "subState": detail and f"latticemt:{detail}"})
        else:
            was_waiting = units.state_of(segment).startswith("needs-review") and not _is_empty(target)
            is_waiting = translation.needs_review or was_waiting
            values["state"] = "needs-review-translation" if is_waiting else "translated"
            values["state-qualifier"] = "leveraged-tm" if translation.from_memory else "mt-suggestion"
        written = around(with_attributes(tag, values), self._content(segment, contents))
        if target is None:
            document.add_after(list(segment.iterchildren("{*}source", "{*}seg-source"))[-1], written)
        else:
            document.replace(target, written)

    def content(self) -> bytes:
        for unit, notes in self._notes.items():
            set_notes(self._document, unit, notes)
        for holder in self._language_holders(self._document):
            name = "target-language" if name_of(holder) == "file" else "trgLang"
            if not holder.get(name) and self._language and (self._is_filled or self._is_new):
                self._document.set(holder, {name: self._language})
        return self._document.content()
