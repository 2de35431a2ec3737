"""Filling the untranslated entries of a catalogue or string file, or of a folder of them."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import langcodes

from latticemt.formats import paths
from latticemt.formats.catalogue import (
    Assessment,
    FuzzyMatch,
    InvalidTranslation,
    Target,
    UntranslatedUnit,
    one_line,
)
from latticemt.formats.locales import expanded
from latticemt.formats.opening import CatalogueFile, StringFiles, check_writable, read_catalogue
from latticemt.localisation.bands import Bands, check_min_confidence, is_too_weak
from latticemt.localisation.checking import Findings, check_file
from latticemt.localisation.filling import CatalogueFilling, Filling
from latticemt.localisation.strings import StringFilling
from latticemt.text.languages import base_language, is_same_language, tag_of
from latticemt_client.errors import LanguageError, quote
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
    with_warnings: int = 0
    """Of the entries that were filled."""
    written: int = 0
    unchanged: int = 0
    skipped: int = 0
    """In other languages."""
    broken: int = 0
    """They could not be read or written."""
    left_empty: int = 0
    """The entries whose confidence was below the least that was asked for."""
    confidence: Bands = field(default_factory=Bands, compare=False, repr=False)
    """The entries that were filled or left empty, by band."""

    def entries(self) -> str:
        """The counts of entries, as a line for people."""
        return (
            f"entries: {self.from_memory:,} from memory, {self.by_machine:,} by machine, "
            f"{self.failed:,} failed, {self.already_translated:,} translated already"
            + (f", {self.left_empty:,} left empty" if self.left_empty else "")
            + (f"; {self.with_warnings:,} with warnings" if self.with_warnings else "")
        )


def _is_variant(code: str, wanted: str) -> bool:
    """Whether two tags go together: `de` and `de_CH` do, but not `pt_BR` and `pt_PT`, nor two scripts."""
    tags = tag_of(code), wanted
    if not is_same_language(*tags):
        return False
    regions = {langcodes.Language.get(tag).territory for tag in tags} - {None}
    return len(regions) < 2


def _notes(result: Result) -> list[str]:
    broken = ", ".join(dict.fromkeys(map(str, result.broken_terms)))
    notes = [f"the translation does not follow the glossary for: {broken}"] if broken else []
    return list(map(one_line, (*notes, *result.warnings)))


def _assessment(result: Result) -> Assessment:
    """A text from memory is its own closest match."""
    if not (result.closest and result.match) or result.origin == "memory":
        return Assessment(result.confidence)
    return Assessment(
        result.confidence, FuzzyMatch(result.closest.source, result.closest.target, result.match)
    )


def _target(unit: UntranslatedUnit, results: list[Result]) -> Target:
    for result in results:
        if result.error or not result.text.strip():
            raise InvalidTranslation(str(result.error or "") or "the translation is empty")
    from_memory = all(result.origin == "memory" for result in results)
    notes = list(map(_notes, results))
    # A memory that lacks a plural form answers with another.
    answers = zip(unit.items, results, strict=True)
    forms = [(item.source, result.text) for item, result in answers if item.form is not None]
    is_inexact = any(result.match not in (None, 100) for result in results)
    needs_review = not from_memory or is_inexact or any(notes) or len(set(forms)) < len(forms)
    texts = [result.text for result in results]
    return Target(texts, from_memory, needs_review, notes, list(map(_assessment, results)))


def _fill(unit: UntranslatedUnit, results: list[Result], min_confidence: float, report: Report) -> None:
    """An entry is as sure as the weakest of its texts."""
    translation = _target(unit, results)
    known = (each.confidence for each in results if each.confidence is not None)
    confidence = min(known, default=None)
    if is_weak := bool(results) and is_too_weak(confidence, min_confidence):
        unit.annotate(translation.assessments)
        report.left_empty += 1
    else:
        unit.fill(translation)
        report.from_memory += translation.from_memory
        report.by_machine += not translation.from_memory
        report.with_warnings += any(each.warnings for each in results)
    report.confidence.add(confidence, " ".join(each.source for each in unit.items), is_weak)


def _filling(file: CatalogueFile, language: str, renew: bool) -> Filling:
    if isinstance(file.catalogue, StringFiles):
        return StringFilling(file, file.catalogue, language, renew)
    return CatalogueFilling(file.catalogue, file.record, language, renew)


class Catalogues:
    """The files that `open_catalogues` has read, which are filled or checked once."""

    def __init__(self, files: list[CatalogueFile], problems: list[str]) -> None:
        self._files, self._broken = files, problems
        self._foreign: list[str] = []
        sources, targets = zip(*(each.path_languages() for each in files), strict=True)
        self.source_lang = self._common(
            [each.catalogue.sources or {own} for each, own in zip(files, sources, strict=True)]
        )
        self.target_lang = self._common(
            [each.catalogue.targets or {own} for each, own in zip(files, targets, strict=True)]
        )
        """The language that the files or their paths name; empty if they name none, or several."""

    @staticmethod
    def _common(codes: list[set[str]]) -> str:
        tags = {tag_of(code) for each in codes for code in each} - {""}
        tags = tags if len(tags) == 1 else set(map(base_language, tags))
        return tags.pop() if len(tags) == 1 else ""

    def _settle(
        self, source_lang: str, target_lang: str, renew: bool = False, writes: bool = True
    ) -> list[tuple[CatalogueFile, Filling]]:
        source, target, pending_files = tag_of(source_lang), tag_of(target_lang), []
        for file in self._files:
            own = file.catalogue
            other_sources = (
                code for code in own.sources if base_language(tag_of(code)) != base_language(source)
            )
            wrong = [f"from {code[:20]}, not {source}" for code in other_sources] if source else []
            other_targets = (code for code in own.targets if not _is_variant(code, target))
            wrong += [f"into {code[:20]}, not {target}" for code in other_targets] if target else []
            if wrong:
                both = file.before and file.source.resolve() != file.out.resolve()
                self._foreign.append(
                    f"{file.source}{f' or {file.out}' if both else ''} translates {min(wrong)}; "
                    "check --source-lang and --target-lang, or correct the file's language"
                )
                continue
            try:
                if writes:
                    check_writable(file.out)
                language = target or tag_of(min(own.targets, default="")) or file.path_languages()[1]
                pending_files.append((file, _filling(file, language, renew)))
            except FileError as error:
                self._broken.append(str(error))
        if not pending_files:
            raise FileError("\n".join(self._broken + self._foreign))
        return pending_files

    def check(self, source_lang: str, target_lang: str) -> Findings:
        """What is missing or broken in the outputs. Nothing is written."""
        pending_files = self._settle(source_lang, target_lang, writes=False)
        findings = Findings(broken=list(self._broken), notices=list(self._foreign))
        for file, pending in pending_files:
            check_file(file, pending, findings)
        return findings

    def fill(
        self,
        translate: Callable[[list[Item]], Iterable[Result]],
        source_lang: str,
        target_lang: str,
        complain: Callable[[str], None],
        renew: bool = False,
        min_confidence: float = 0.0,
    ) -> Report:
        """Fill and write the files one by one. `translate` is called once, or never if nothing is missing."""
        check_min_confidence(min_confidence)
        pending_files = self._settle(source_lang, target_lang, renew)
        units = (unit for _, pending in pending_files for unit in pending.untranslated)
        items = list(dict.fromkeys(item for unit in units for item in unit.items))
        report = Report(skipped=len(self._foreign), broken=len(self._broken))
        for problem in self._broken + self._foreign:
            complain(problem)
        stream = zip(items, translate(items) if items else (), strict=True)
        results: dict[Item, Result] = {}
        for file, pending in pending_files:
            report.already_translated += len(pending.kept)
            for unit in pending.untranslated:
                answers = [_result(each, stream, results) for each in unit.items]
                try:
                    _fill(unit, answers, min_confidence, report)
                except InvalidTranslation as error:
                    complain(f"{file.source}, line {unit.line}: {error}")
                    report.failed += 1
            for notice in pending.notices:
                complain(notice)
            try:
                is_written = file.save(*pending.finished())
                report.written += is_written
                report.unchanged += not is_written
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


def check_catalogues(source: StrPath, out: StrPath, source_lang: str = "", target_lang: str = "") -> Findings:
    """What is missing or broken in `out` as the translation of `source`. No model is needed."""
    if target_lang and not tag_of(target_lang):
        raise LanguageError(f"{quote(target_lang)} is no language; give a code such as de or pt-BR")
    out = expanded(os.fspath(out), target_lang)
    return open_catalogues(source, out, source_lang, target_lang).check(source_lang, target_lang)


def open_catalogues(
    source: StrPath, out: StrPath, source_lang: str = "", target_lang: str = ""
) -> Catalogues:
    """Read every file. It raises `FileError` if none can be used; `fill` reports the others.

    In a folder, the languages say which string files are sources, and what their outputs are called.
    """
    files, problems, is_folder = [], [], Path(source).is_dir()
    if not is_folder and os.fspath(out).endswith(os.sep):
        out = Path(out, Path(source).name)
    for written, read in paths.routes(Path(source), Path(out), source_lang, target_lang).items():
        try:
            file = read_catalogue(read, written, is_folder)
        except FileError as error:
            problems.append(str(error))
            continue
        if not isinstance(file.catalogue, StringFiles) or file.catalogue.source.messages:
            files.append(file)
    if not files:
        raise FileError("\n".join(problems) or f"{source} has no text to translate; check --source")
    return Catalogues(files, problems)
