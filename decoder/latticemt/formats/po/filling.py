"""Filling a PO or POT file. Only the lines of the entries that change are written anew."""

import codecs
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from latticemt.formats.catalogue import (
    Assessment,
    InvalidTranslation,
    Renews,
    Target,
    TranslatedUnit,
    UntranslatedUnit,
    confidence_notes,
    one_line,
    too_long,
)
from latticemt.formats.charsets import in_charset
from latticemt.formats.memories.catalogues import folder_language, sources_of
from latticemt.formats.names import suffix_of
from latticemt.formats.plurals import Plurals, plurals_of, usual_rule
from latticemt.formats.po.editing import is_wrapped, mark, merge, set_notes, set_texts
from latticemt.formats.po.flags import escaped, length_limits, unescaped
from latticemt.formats.po.parsing import PoEntry, PoFile, parse
from latticemt.text.languages import base_language, tag_of
from latticemt_client.errors import quote
from latticemt_client.files import FileError
from latticemt_client.items import Item

_UNSET = ("", "LANGUAGE", "LL", "LL_CC")
_MODIFIERS = {"Latn": "@latin", "Cyrl": "@cyrillic"}


def _locale(tag: str) -> str:
    """gettext's name for a language: `sr@latin` for `sr-Latn`."""
    language, *rest = tag.split("-")
    script = next((part for part in rest if len(part) == 4), "")
    regions = [part for part in rest if part != script] or {"Hans": ["CN"], "Hant": ["TW"]}.get(script, [])
    return "_".join([language, *regions]) + _MODIFIERS.get(script, "")


def _clear_template(file: PoFile) -> None:
    """Empty the language and plural rule of a template that gives those of its sources."""
    own = base_language(tag_of(file.fields.get("x-source-language") or "en"))
    is_empty = not any(any(each.texts) for each in file.entries if each.key[1])
    if (header := file.header) and is_empty and base_language(tag_of(file.fields.get("language", ""))) == own:
        text = re.sub(r"(?im)^(Language|Plural-Forms)\s*:.*\n?", "", header.texts[0])
        set_texts(header, [text], file.newline, False)


def _match_notes(assessments: Sequence[Assessment]) -> Iterator[str]:
    """Of the closest match that any of an entry's forms has."""
    matches = (each.closest for each in assessments if each.closest)
    if match := max(matches, key=lambda each: each.percent, default=None):
        yield f"closest source ({match.percent}%): {one_line(match.source)}"
        yield f"its translation: {one_line(match.target)}"


class PoCatalogue:
    """A PO or POT file as a `Catalogue`, and then as its own `PendingFile`."""

    def __init__(self, data: bytes, path: Path, earlier: bytes | None, out: Path) -> None:
        self._file, self._path = parse(data, path), path
        if not self._file.entries:
            raise FileError(f"{path} has no messages; give a PO or POT file")
        if suffix_of(path) == ".pot":
            _clear_template(self._file)
        files = [self._file] if earlier is None else [self._file, parse(earlier, out)]
        self.sources = {each.fields.get("x-source-language", "") for each in files} - {""}
        self.targets = {each.fields.get("language", "") for each in files} - set(_UNSET)
        self.targets = self.targets or {folder_language(out)} - {""}
        self.untranslated: list[UntranslatedUnit] = []
        self.kept: list[TranslatedUnit] = []
        self._lines = {each.key: each.line for each in files[-1].entries if not each.obsolete}
        self._is_new, self._is_filled, self._language = path.resolve() != out.resolve(), False, ""
        self._wraps = is_wrapped(self._file)
        if len(files) > 1 and files[1].entries:
            merge(*files)
        header, rule = self._file.header, self._file.fields.get("plural-forms", "")
        self._rule = "" if "INTEGER" in rule else rule
        self._has_plurals = any("msgid_plural" in each.values for each in self._file.entries)
        if header and self._has_plurals and self._rule and not plurals_of(rule):
            raise FileError(
                f"{out if header is files[-1].header and earlier else path}, line {header.line}: "
                f"the header's Plural-Forms, {quote(rule)}, cannot be used; correct it, or remove it"
            )

    def pending(self, target_lang: str, renews: Renews) -> PoCatalogue:
        self._language, self._rule = target_lang, self._rule or usual_rule(target_lang)
        plurals = plurals_of(self._rule)
        if self._has_plurals and not plurals:
            raise FileError(
                f"{self._path}: the plural forms of {target_lang} are unknown; give it a Plural-Forms header"
            )
        for entry in self._file.entries:
            if not entry.obsolete and entry.key[1].strip():
                self._sort(entry, plurals, renews)
        return self

    def _sort(self, entry: PoEntry, plurals: Plurals | None, renews: Renews) -> None:
        """Add the entry to those that are untranslated, or to those that are kept."""
        (context, source), texts, flags = entry.key, entry.texts, entry.flags
        items = [Item(unescaped(source, flags), context=context or "")]
        if plurals and "msgid_plural" in entry.values:
            sources = enumerate(sources_of(entry, plurals))
            items = [Item(unescaped(each, flags), context=context or "", form=form) for form, each in sources]
            if not any(texts) and len(texts) != plurals.forms and self._is_new:
                set_texts(entry, [""] * plurals.forms, self._file.newline, False)
            texts = texts + [""] * (plurals.forms - len(texts)) if any(texts) else [""] * plurals.forms
        missing = [item for item, text in zip(items, texts, strict=False) if not text]
        key, is_fuzzy = source if context is None else f"{context}\x04{source}", "fuzzy" in flags
        if not missing or (any(texts) and is_fuzzy):
            line = self._lines.get(entry.key, entry.line)
            unit = TranslatedUnit(key, line, items, texts[: len(items)], not is_fuzzy)
            if not (is_fuzzy and renews(unit)):
                self.kept.append(unit)
                return
            missing, is_fuzzy = items, False
        fill = partial(self._fill, entry, texts.copy(), missing, is_fuzzy)
        annotate = partial(self._annotate, entry)
        self.untranslated.append(UntranslatedUnit(entry.line, missing, fill, key, annotate))

    def _annotate(self, entry: PoEntry, assessments: Sequence[Assessment]) -> None:
        if not any(entry.texts):
            set_notes(entry, chain(confidence_notes(assessments), _match_notes(assessments)), self._file)

    def _written(self, entry: PoEntry, text: str) -> str:
        encoding, source = self._file.encoding, entry.key[1]
        if [text[at] == "\n" for at in (0, -1)] != [source[at] == "\n" for at in (0, -1)]:
            raise InvalidTranslation("the translation does not begin and end with the source's line breaks")
        if re.search("[\0\x04]", text):
            raise InvalidTranslation("the translation has a control character that gettext reserves")
        text = escaped(in_charset(text, encoding), source + entry.values.get("msgid_plural", ""), entry.flags)
        try:
            text.encode(encoding)
        except UnicodeEncodeError as error:
            raise InvalidTranslation(
                f"{encoding.upper()} cannot hold {text[error.start]!r}; "
                "convert the file with msgconv -t UTF-8"
            ) from None
        return text

    def _fill(
        self, entry: PoEntry, texts: list[str], items: list[Item], stays_fuzzy: bool, translation: Target
    ) -> list[str]:
        written = [self._written(entry, text) for text in translation.texts]
        for item, text in zip(items, written, strict=True):
            texts[item.form or 0] = text
        longest = max(map(len, written))
        sizes = [note for most in length_limits(entry.flags) for note in too_long(longest, most)]
        set_texts(entry, texts, self._file.newline, self._wraps)
        assessments = translation.assessments
        notes = chain(confidence_notes(assessments), *translation.notes, sizes, _match_notes(assessments))
        set_notes(entry, notes, self._file)
        mark(entry, translation.needs_review or stays_fuzzy or bool(sizes), self._file.newline)
        self._is_filled = True
        return written

    def _complete_header(self) -> None:
        """Set the header's fields that are missing, or still a template's."""
        file, newline = self._file, self._file.newline
        if not (header := file.header):
            header = PoEntry(values={"msgid": "", "msgstr": ""}, id_lines=[f'msgid ""{newline}'])
            file.entries[0].comments.insert(0, newline)
            file.entries.insert(0, header)
        fields, wanted = file.fields, {}
        if fields.get("language", "") in _UNSET and self._language:
            wanted["Language"] = _locale(self._language)
        charset = fields.get("content-type", "").partition("charset=")[2]
        if file.encoding == "utf-8" and charset.upper() not in ("UTF-8", "UTF8"):
            wanted["Content-Type"] = "text/plain; charset=UTF-8"
        if fields.get("content-transfer-encoding") == "ENCODING":
            wanted["Content-Transfer-Encoding"] = "8bit"
        if self._rule not in ("", fields.get("plural-forms")) and (self._has_plurals or self._is_new):
            wanted["Plural-Forms"] = self._rule
        text = header.texts[0]
        for name, value in wanted.items():
            line = f"{name}: {value}\n"
            found = re.search(rf"^{name}\s*:.*\n?", text, re.IGNORECASE | re.MULTILINE)
            text = text.replace(found[0], line) if found else text + "\n" * (text[-1:] not in "\n") + line
        if wanted:
            set_texts(header, [text], newline, False)

    def content(self) -> bytes:
        file = self._file
        if self._is_filled or self._is_new:
            self._complete_header()
        lines = [line for each in file.entries for line in (*each.comments, *each.id_lines, *each.text_lines)]
        text = "".join(lines + file.rest)
        text = text if file.ends_in_newline else text.removesuffix(file.newline)
        return codecs.BOM_UTF8 * file.has_bom + text.encode(file.encoding)
