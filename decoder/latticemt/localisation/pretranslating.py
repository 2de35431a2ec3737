"""Filling the untranslated entries of a catalogue, or of a folder of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import langcodes

from latticemt.formats import paths
from latticemt.formats.catalogue import Catalogue, InvalidTranslation, PendingFile, Target, UntranslatedUnit
from latticemt.formats.names import suffix_of
from latticemt.formats.po.filling import PoCatalogue
from latticemt.formats.xliff.filling import XliffCatalogue
from latticemt.text.languages import base_language, is_language_code, script_and_region, tag_of
from latticemt_client.files import FileError, StrPath
from latticemt_client.items import Item
from latticemt_client.results import Result


@dataclass
class Report:
    """The outcome of filling catalogues: counts of entries, and then of files. A plural entry is one."""

    from_memory: int = 0
    by_machine: int = 0
    failed: int = 0
    already_translated: int = 0
    written: int = 0
    unchanged: int = 0
    skipped: int = 0
    """In other languages."""
    broken: int = 0
    """They could not be read or written."""


class _File(NamedTuple):
    source: Path
    out: Path
    before: bytes | None
    """What the output held when it was read."""
    catalogue: Catalogue


def _read(source: Path, out: Path, in_folder: bool) -> _File:
    data = paths.content_of(source)
    paths.check_writable(out)
    before = paths.content_of(out) if out.exists() else None
    earlier = None if source.resolve() == out.resolve() else before
    kind = PoCatalogue if suffix_of(source) in paths.PO_SUFFIXES else XliffCatalogue
    catalogue: Catalogue = kind(data, source, earlier, out)
    name = source.name.partition(".")[0]
    if in_folder and not catalogue.targets and suffix_of(source) == ".po" and is_language_code(name):
        catalogue.targets.add(name)
    return _File(source, out, before, catalogue)


def _is_variant(code: str, wanted: str) -> bool:
    """Whether two languages go together: `de` and `de_CH` do, but not `pt_BR` and `pt_PT`, nor two scripts."""
    tags = tag_of(code), wanted
    if base_language(tags[0]) != base_language(wanted):
        return False
    regions = {langcodes.Language.get(tag).territory for tag in tags} - {None}
    return len(regions) < 2 and script_and_region(tags[0])[0] == script_and_region(wanted)[0]


def _target(unit: UntranslatedUnit, results: list[Result]) -> Target:
    for result in results:
        if result.error or not result.text.strip():
            raise InvalidTranslation(str(result.error or "") or "the translation is empty")
    from_memory = all(result.origin == "memory" for result in results)
    broken = dict.fromkeys(" ".join(str(term).split()) for result in results for term in result.broken_terms)
    note = f"the translation does not follow the glossary for: {', '.join(broken)}" if broken else ""
    # A memory that lacks a plural form answers with another.
    forms = [
        (each.source, result.text)
        for each, result in zip(unit.items, results, strict=True)
        if each.form is not None
    ]
    needs_review = not from_memory or bool(broken) or len(set(forms)) < len(forms)
    return Target([result.text for result in results], from_memory, needs_review, note)


class Catalogues:
    """The files that `open_catalogues` has read, which are filled once."""

    def __init__(self, files: list[_File], problems: list[str]) -> None:
        self._files, self._broken = files, problems
        self._foreign: list[str] = []
        self._pending_files: list[tuple[_File, PendingFile]] | None = None
        self.source_lang = self._common([each.catalogue.sources for each in files])
        self.target_lang = self._common([each.catalogue.targets for each in files])
        """The language that the files name; empty if they name none, or several."""

    @staticmethod
    def _common(codes: list[set[str]]) -> str:
        tags = {tag_of(code) for each in codes for code in each} - {""}
        tags = tags if len(tags) == 1 else set(map(base_language, tags))
        return tags.pop() if len(tags) == 1 else ""

    def _settle(self, source_lang: str, target_lang: str) -> list[tuple[_File, PendingFile]]:
        if self._pending_files is not None:
            return self._pending_files
        source, target, pending_files = tag_of(source_lang), tag_of(target_lang), []
        for file in self._files:
            own = file.catalogue
            wrong = [
                f"from {code[:20]}, not {source}"
                for code in own.sources
                if source and base_language(tag_of(code)) != base_language(source)
            ]
            wrong += [
                f"into {code[:20]}, not {target}"
                for code in own.targets
                if target and not _is_variant(code, target)
            ]
            if wrong:
                both = file.before and file.source.resolve() != file.out.resolve()
                self._foreign.append(
                    f"{file.source}{f' or {file.out}' if both else ''} translates {min(wrong)}; "
                    "check --source-lang and --target-lang, or correct the file's language"
                )
                continue
            try:
                pending_files.append((file, own.pending(target or tag_of(min(own.targets, default="")))))
            except FileError as error:
                self._broken.append(str(error))
        if not pending_files:
            raise FileError("\n".join(self._broken + self._foreign))
        self._pending_files = pending_files
        return pending_files

    def items(self, source_lang: str, target_lang: str) -> list[Item]:
        """What `fill` will send. It raises `FileError` if no file is in these languages."""
        pending_files = self._settle(source_lang, target_lang)
        return list(
            dict.fromkeys(
                each for _, pending in pending_files for unit in pending.untranslated for each in unit.items
            )
        )

    def fill(
        self,
        translate: Callable[[list[Item]], Iterable[Result]],
        source_lang: str,
        target_lang: str,
        complain: Callable[[str], None],
    ) -> Report:
        """Fill and write the files one by one. `translate` is called once, or never if nothing is missing."""
        items = self.items(source_lang, target_lang)
        report = Report(skipped=len(self._foreign), broken=len(self._broken))
        for problem in self._broken + self._foreign:
            complain(problem)
        stream = zip(items, translate(items) if items else (), strict=True)
        results: dict[Item, Result] = {}
        for file, pending in self._settle(source_lang, target_lang):
            report.already_translated += pending.translated
            for unit in pending.untranslated:
                try:
                    translation = _target(unit, [_result(each, stream, results) for each in unit.items])
                    unit.fill(translation)
                except InvalidTranslation as error:
                    complain(f"{file.source}, line {unit.line}: {error}")
                    report.failed += 1
                else:
                    report.from_memory += translation.from_memory
                    report.by_machine += not translation.from_memory
            try:
                _save(file, pending.content(), report)
            except FileError as error:
                complain(str(error))
                report.broken += 1
        next(stream, None)  # lets the stream end
        return report


def _result(item: Item, stream: Iterator[tuple[Item, Result]], results: dict[Item, Result]) -> Result:
    """The result for `item`. `results` keeps those that `stream` has given."""
    while item not in results:
        results.update([next(stream)])
    return results[item]


def _save(file: _File, content: bytes, report: Report) -> None:
    if content == file.before:
        report.unchanged += 1
        return
    if (paths.content_of(file.out) if file.out.exists() else None) != file.before:
        raise FileError(f"{file.out} was changed meanwhile, and is left as it is; run the command again")
    paths.write(file.out, content)
    report.written += 1


def open_catalogues(source: StrPath, out: StrPath) -> Catalogues:
    """Read and check every file. It raises `FileError` if none can be used; `fill` reports the others."""
    files, problems, is_folder = [], [], Path(source).is_dir()
    for written, read in paths.routes(Path(source), Path(out)).items():
        try:
            files.append(_read(read, written, is_folder))
        except FileError as error:
            problems.append(str(error))
    if not files:
        raise FileError("\n".join(problems))
    return Catalogues(files, problems)
