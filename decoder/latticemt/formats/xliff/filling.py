"""Filling an XLIFF file of version 1 or 2."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from latticemt.formats.catalogue import (
    Assessment,
    FuzzyMatch,
    Renews,
    Target,
    TranslatedUnit,
    UntranslatedUnit,
    confidence_notes,
)
from latticemt.formats.charsets import check_charset, declared_charset
from latticemt.formats.plurals import plurals_of, usual_rule
from latticemt.formats.xliff import status, units
from latticemt.formats.xliff.inline import text_of, without_codes
from latticemt.formats.xliff.matches import segment_id, set_matches
from latticemt.formats.xliff.merging import Key, complete_plurals, keyed_units, merge
from latticemt.formats.xliff.notes import set_notes
from latticemt.formats.xliff.rebuilding import rebuilt
from latticemt.formats.xliff.sizes import size_notes
from latticemt.formats.xliff.slots import Slot, is_empty, slots_of
from latticemt.formats.xliff.templates import as_template, language_holders, target_attribute
from latticemt.formats.xml import Element, name_of
from latticemt.formats.xml_editing import Document, around, with_attributes
from latticemt_client.files import FileError
from latticemt_client.items import Item

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def _opened(data: bytes, path: Path) -> Document:
    document = Document(data, path)
    if name_of(document.root) != "xliff":
        raise FileError(f"{path} is XML, but no XLIFF; export it as XLIFF 1.2 or 2")
    check_charset(data, declared_charset(data), path)
    return document


def _lines(document: Document) -> dict[Key, int]:
    return {key: document.line(unit) for key, unit in keyed_units(document).items()}


class XliffCatalogue:
    """An XLIFF file as a `Catalogue`, and then as its own `PendingFile`."""

    def __init__(self, data: bytes, path: Path, earlier: bytes | None, out: Path) -> None:
        self._document, self._path = _opened(data, path), path
        self._is_new, self._lines = path.resolve() != out.resolve(), _lines(self._document)
        self._as_read = None if self._is_new else data
        self._document = as_template(self._document, out, not self._is_new)
        documents, self._out_lines = [self._document], self._lines
        if earlier:
            self._out_lines = _lines(written := _opened(earlier, out))
            documents.append(as_template(written, out, in_place=True))
        holders = [each for document in documents for each in language_holders(document)]
        self.sources, self.targets = (
            {value for each in holders for name in names if (value := each.get(name))}
            for names in (("source-language", "srcLang"), ("target-language", "trgLang"))
        )
        own = language_holders(self._document)
        self._is_template = not any(units.inherited(each, "target-language") for each in own)
        if earlier:
            if len({each.root.tag for each in documents}) > 1:
                raise FileError(f"{out} is another version of XLIFF than {path}; choose another --out")
            merge(self._document, documents[1], out)
            self._document = Document(self._document.content(), out)
        self.untranslated: list[UntranslatedUnit] = []
        self.kept: list[TranslatedUnit] = []
        self._notes: defaultdict[Element, dict[str, list[str]]] = defaultdict(dict)
        self._matches: defaultdict[Element, dict[str, FuzzyMatch | None]] = defaultdict(dict)
        self._attributes: defaultdict[Element, dict[str, str]] = defaultdict(dict)
        """What is to be set on segments of version 2."""
        self._language, self._is_filled = "", False

    def pending(self, target_lang: str, renews: Renews) -> XliffCatalogue:
        self._language = next(iter(sorted(self.targets)), target_lang)
        plurals = plurals_of(usual_rule(target_lang))
        if plurals and self._is_template and complete_plurals(self._document, plurals.forms):
            self._document = Document(self._document.content(), self._path)
        entries: dict[Element, tuple[Key, int, list[Slot]]] = {}
        for key, unit in keyed_units(self._document).items():
            for number, segment in enumerate(units.segments_of(unit), 1):
                if units.is_text(segment) and not is_empty(segment.find("{*}source")):
                    entry = unit.getparent() if units.is_plural_group(unit.getparent()) else segment
                    entries.setdefault(entry, (key, number, []))[2].extend(slots_of(segment, unit))
        for entry, (key, number, slots) in entries.items():
            name = "/".join(map(str, (*key, number))).removesuffix("/1/1")
            line = self._lines.get(key) or self._document.line(entry)
            wanted, drafts = (
                [each for each in slots if each.is_open],
                [each for each in slots if each.is_draft],
            )
            translated = partial(self._translated, name, self._out_lines.get(key, line))
            if not wanted and drafts and renews(translated(drafts)):
                wanted = drafts
            if wanted:
                items = list(map(self._item, wanted))
                fill, annotate = partial(self._fill, wanted), partial(self._annotate, wanted)
                self.untranslated.append(UntranslatedUnit(line, items, fill, name, annotate))
            else:
                self.kept.append(translated([each for each in slots if each.text.strip()]))
        return self

    def _translated(self, key: str, line: int, slots: list[Slot]) -> TranslatedUnit:
        items, texts = list(map(self._item, slots)), [each.text for each in slots]
        return TranslatedUnit(key, line, items, texts, not any(each.is_draft for each in slots))

    @staticmethod
    def _unit(segment: Element) -> Element:
        return segment.getparent() if name_of(segment) == "segment" else segment

    def _name(self, slot: Slot) -> str:
        """What tells a slot from the others of its unit: its `mid`, or its number. Empty if it is alone."""
        if len(units.marked_segments(slot.segment.find("{*}seg-source"))) > 1:
            return str(slot.source.get("mid", ""))
        segments = units.segments_of(self._unit(slot.segment))
        return str(segments.index(slot.segment) + 1) if len(segments) > 1 else ""

    def _item(self, slot: Slot) -> Item:
        unit = self._unit(slot.segment)
        return Item(text_of(slot.source), context=units.context_of(unit), form=units.form_of(unit))

    def _fill(self, slots: list[Slot], translation: Target) -> list[str]:
        contents: defaultdict[Element, dict[Element, str]] = defaultdict(dict)
        visible: defaultdict[Element, str] = defaultdict(str)
        for slot, text in zip(slots, translation.texts, strict=True):
            contents[slot.segment][slot.source] = rebuilt(text, slot.source, self._document)
            visible[slot.segment] += without_codes(text, slot.source)
        sizes = {segment: list(size_notes(segment, text)) for segment, text in visible.items()}
        if any(sizes.values()):
            translation = translation._replace(needs_review=True)
        for segment, content in contents.items():
            self._write_target(segment, content, translation)
        assessments = translation.assessments or [Assessment()] * len(slots)
        for slot, notes, assessment in zip(slots, translation.notes, assessments, strict=True):
            self._describe(slot, assessment, notes + sizes.pop(slot.segment, []))
        return translation.texts

    def _annotate(self, slots: list[Slot], assessments: Sequence[Assessment]) -> None:
        for slot, assessment in zip(slots, assessments, strict=True):
            if slot.is_open:
                self._describe(slot, assessment, [])

    def _describe(self, slot: Slot, assessment: Assessment, notes: list[str]) -> None:
        unit, name = self._unit(slot.segment), self._name(slot)
        self._notes[unit][name] = confidence_notes([assessment]) + notes
        if unit is not slot.segment:
            name = segment_id(slot.segment)
            if assessment.closest and not slot.segment.get("id"):
                self._attributes[slot.segment]["id"] = name
        self._matches[unit][name] = assessment.closest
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
            self._attributes[segment] |= {"state": state, "subState": detail and f"latticemt:{detail}"}
        else:
            marks = [each.get("mid", "") for each in contents]
            status.set_tool_status(document, segment, marks, translation)
            others = units.marked_segments(target).keys() - marks
            was_waiting = (
                units.state_of(segment).startswith("needs-review") and others and not is_empty(target)
            )
            is_waiting = translation.needs_review or was_waiting
            values["state"] = "needs-review-translation" if is_waiting else "translated"
            values["state-qualifier"] = "leveraged-tm" if translation.from_memory else "mt-suggestion"
        written = around(with_attributes(tag, values), self._content(segment, contents))
        if target is None:
            document.add_after(list(segment.iterchildren("{*}source", "{*}seg-source"))[-1], written)
        else:
            document.replace(target, written)

    def content(self) -> bytes:
        if self._as_read and not self._is_filled:
            return self._as_read
        for unit, notes in self._notes.items():
            set_matches(self._document, unit, self._matches[unit])  # first, as version 2 has them
            set_notes(self._document, unit, notes)
        for segment, values in self._attributes.items():
            self._document.set(segment, values)
        for holder in language_holders(self._document):
            name = target_attribute(holder)
            if not holder.get(name) and self._language:
                self._document.set(holder, {name: self._language})
        return self._document.content()
