"""Reading a file in the format that the registry finds, and writing it whole or not at all."""

import os
from pathlib import Path
from typing import NamedTuple

from latticemt.formats.catalogue import Catalogue
from latticemt.formats.drafts import Record
from latticemt.formats.locales import locale_of, named_in_path
from latticemt.formats.names import suffix_of
from latticemt.formats.paths import required_format
from latticemt.formats.registry import CATALOGUES, XCSTRINGS, Format
from latticemt.formats.strings.messages import StringFile
from latticemt.saving import write_file
from latticemt.text.languages import is_language_code, tag_of
from latticemt_client.files import FileError, open_bytes


def content_of(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read()


def check_writable(path: Path) -> None:
    """Unlike `saving.check_outputs`, it allows missing folders, which are made."""
    real = path.resolve()
    folder = next(each for each in real.parents if each.exists())
    needed = [folder, real] if real.exists() else [folder]
    if not folder.is_dir() or not all(os.access(each, os.W_OK) for each in needed):
        raise FileError(f"cannot write {path}; check its folder and permissions, or choose another --out")


def named_target(file: StringFile, format: Format) -> str:
    """The language that a string file names for its translations."""
    return getattr(file, "target_language", "") if format.is_bilingual else file.language


class StringFiles(NamedTuple):
    """A string file, and what its output holds already."""

    source: StringFile
    earlier: StringFile | None
    sources: set[str]
    targets: set[str]
    """The languages that the two name, or that the output's path clearly does."""


class CatalogueFile(NamedTuple):
    """A catalogue or string file, with the path that it was read from and the one that it is written to."""

    source: Path
    out: Path
    format: Format
    before: bytes | None
    """What the output held when it was read."""
    record: Record
    catalogue: Catalogue | StringFiles

    def path_languages(self) -> tuple[str, str]:
        """The languages that the two paths suggest."""
        if self.format in CATALOGUES:
            return "", ""
        source = "" if self.format.is_bilingual else named_in_path(self.source, self.out)
        target = locale_of(self.out, self.source)
        return source, target.tag if target else ""

    def save(self, content: bytes, record: Record) -> bool:
        """Write the output and its record, where they differ. Returns whether the output was written."""
        is_new = content != self.before
        if not is_new and record == self.record:
            return False
        now = content_of(self.out) if self.out.exists() else None
        if now != self.before or Record.read(self.out) != self.record:
            raise FileError(f"{self.out} was changed meanwhile, and is left as it is; run the command again")
        try:
            self.out.resolve().parent.mkdir(parents=True, exist_ok=True)
            if is_new:
                # However the run ends, the record knows the drafts of the output that is there.
                both = list(dict.fromkeys(self.record.lines + record.lines))
                self.record._replace(lines=both).write(self.out)
                write_file([content], self.out)
            record.write(self.out)
        except OSError as error:
            raise FileError(f"cannot write {self.out}: {error.strerror or error}") from error
        return is_new


def _string_files(format: Format, source: Path, data: bytes, out: Path, before: bytes | None) -> StringFiles:
    parse = format.load()
    own = parse(data, source)
    earlier = parse(before, out) if before and before.strip() else None
    if earlier is None and format == XCSTRINGS:
        earlier = parse(data, source)
    named = named_target(earlier, format) if earlier else ""
    if format.is_bilingual and not earlier and (held := named_target(own, format)):
        named = "" if tag_of(held) == tag_of(own.language or "en") else held
    if not named and format != XCSTRINGS and (found := locale_of(out, source)) and found.is_certain:
        named = found.tag
    if not named and format != XCSTRINGS and source == out:
        named = named_in_path(out, source)
    return StringFiles(own, earlier, {own.language} - {""}, {named} - {""})


def read_catalogue(source: Path, out: Path, in_folder: bool) -> CatalogueFile:
    """`source`, with what `out` holds. In a folder, a name such as `de.po` gives a language."""
    format, data = required_format(source), content_of(source)
    if out.exists() and not out.is_file():
        raise FileError(f"{out} is no regular file; give --out the name of one")
    before, record = content_of(out) if out.exists() else None, Record.read(out)
    if format not in CATALOGUES:
        return CatalogueFile(
            source, out, format, before, record, _string_files(format, source, data, out, before)
        )
    earlier = None if source.resolve() == out.resolve() else before
    catalogue: Catalogue = format.load()(data, source, earlier, out)
    name = source.name.partition(".")[0]
    if in_folder and not catalogue.targets and suffix_of(source) == ".po" and is_language_code(name):
        catalogue.targets.add(name)
    return CatalogueFile(source, out, format, before, record, catalogue)
