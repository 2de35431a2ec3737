"""Filling the untranslated entries of a catalogue, or of a folder of them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import langcodes

from latticemt.localisation import places
from latticemt.localisation.gaps import Answer, Catalogue, Draft, Filling, Gap, Message, Unfit
from latticemt.localisation.po import PoCatalogue
from latticemt.localisation.xliff import XliffCatalogue
from latticemt.memories.entries import is_code, place_of, tag_of
from latticemt.memories.names import suffix_of
from latticemt.models.languages import plain
from latticemt_client.files import FileError, StrPath

__all__ = ["Answer", "Catalogues", "Message", "Report", "open_catalogues"]


@dataclass
class Report:
    """Counts of entries, and then of files. A plural entry is one."""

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


class _Reply(NamedTuple):
    """What is kept of an answer."""

    text: str
    error: str
    from_memory: bool
    broken_terms: tuple[str, ...]


def _read(source: Path, out: Path, in_folder: bool) -> _File:
    data = places.content_of(source)
    places.check_writable(out)
    before = places.content_of(out) if out.exists() else None
    earlier = None if source.resolve() == out.resolve() else before
    kind = PoCatalogue if suffix_of(source) in places.PO_SUFFIXES else XliffCatalogue
    catalogue: Catalogue = kind(data, source, earlier, out)
    name = source.name.partition(".")[0]
    if in_folder and not catalogue.targets and suffix_of(source) == ".po" and is_code(name):
        catalogue.targets.add(name)
    return _File(source, out, before, catalogue)


def _is_variant(code: str, wanted: str) -> bool:
    """`de` and `de_CH` go together, but not `pt_BR` and `pt_PT`, nor two scripts."""
    tags = tag_of(code), wanted
    if plain(tags[0]) != plain(wanted):
        return False
    regions = {langcodes.Language.get(tag).territory for tag in tags} - {None}
    return len(regions) < 2 and place_of(tags[0])[0] == place_of(wanted)[0]


def _filling(gap: Gap, replies: list[_Reply]) -> Filling:
    for reply in replies:
        if reply.error or not reply.text.strip():
            raise Unfit(reply.error or "the translation is empty")
    from_memory = all(reply.from_memory for reply in replies)
    broken = dict.fromkeys(" ".join(term.split()) for reply in replies for term in reply.broken_terms)
    note = f"the translation does not follow the glossary for: {', '.join(broken)}" if broken else ""
    # A memory that lacks a plural form answers with another.
    forms = [
        (each.source, reply.text)
        for each, reply in zip(gap.messages, replies, strict=True)
        if each.form is not None
    ]
    needs_review = not from_memory or bool(broken) or len(set(forms)) < len(forms)
    return Filling([reply.text for reply in replies], from_memory, needs_review, note)


class Catalogues:
    """Made by `open_catalogues`, and filled once."""

    def __init__(self, files: list[_File], problems: list[str]) -> None:
        self._files, self._broken = files, problems
        self._foreign: list[str] = []
        self._drafts: list[tuple[_File, Draft]] | None = None
        self.source_lang = self._common([each.catalogue.sources for each in files])
        self.target_lang = self._common([each.catalogue.targets for each in files])
        """The language that the files name; empty if they name none, or several."""

    @staticmethod
    def _common(codes: list[set[str]]) -> str:
        tags = {tag_of(code) for each in codes for code in each} - {""}
        tags = tags if len(tags) == 1 else set(map(plain, tags))
        return tags.pop() if len(tags) == 1 else ""

    def _settle(self, source_lang: str, target_lang: str) -> list[tuple[_File, Draft]]:
        if self._drafts is not None:
            return self._drafts
        source, target, drafts = tag_of(source_lang), tag_of(target_lang), []
        for file in self._files:
            own = file.catalogue
            wrong = [
                f"from {code[:20]}, not {source}"
                for code in own.sources
                if source and plain(tag_of(code)) != plain(source)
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
                drafts.append((file, own.draft(target or tag_of(min(own.targets, default="")))))
            except FileError as error:
                self._broken.append(str(error))
        if not drafts:
            raise FileError("\n".join(self._broken + self._foreign))
        self._drafts = drafts
        return drafts

    def messages(self, source_lang: str, target_lang: str) -> list[Message]:
        """What `fill` will send. It raises `FileError` if no file is in these languages."""
        drafts = self._settle(source_lang, target_lang)
        return list(dict.fromkeys(each for _, draft in drafts for gap in draft.gaps for each in gap.messages))

    def fill(
        self,
        translate: Callable[[Iterable[Message]], Iterable[Answer]],
        source_lang: str,
        target_lang: str,
        complain: Callable[[str], None],
    ) -> Report:
        """`translate` is called once, or not at all if nothing is missing. Files are written one by one."""
        messages = self.messages(source_lang, target_lang)
        report = Report(skipped=len(self._foreign), broken=len(self._broken))
        for problem in self._broken + self._foreign:
            complain(problem)
        answers = zip(messages, translate(messages) if messages else (), strict=True)
        replies: dict[Message, _Reply] = {}
        for file, draft in self._settle(source_lang, target_lang):
            report.already_translated += draft.translated
            for gap in draft.gaps:
                try:
                    filling = _filling(gap, [_reply(each, answers, replies) for each in gap.messages])
                    gap.fill(filling)
                except Unfit as error:
                    complain(f"{file.source}, line {gap.line}: {error}")
                    report.failed += 1
                else:
                    report.from_memory += filling.from_memory
                    report.by_machine += not filling.from_memory
            try:
                _save(file, draft.content(), report)
            except FileError as error:
                complain(str(error))
                report.broken += 1
        next(answers, None)  # lets the stream end
        return report


def _reply(
    message: Message, answers: Iterator[tuple[Message, Answer]], replies: dict[Message, _Reply]
) -> _Reply:
    while message not in replies:
        asked, answer = next(answers)
        error = "" if answer.error is None else str(answer.error) or type(answer.error).__name__
        replies[asked] = (
            _Reply("", error, False, ())
            if error
            else _Reply(answer.text, "", answer.origin == "memory", tuple(map(str, answer.broken_terms)))
        )
    return replies[message]


def _save(file: _File, content: bytes, report: Report) -> None:
    if content == file.before:
        report.unchanged += 1
        return
    if (places.content_of(file.out) if file.out.exists() else None) != file.before:
        raise FileError(f"{file.out} was changed meanwhile, and is left as it is; run the command again")
    places.write(file.out, content)
    report.written += 1


def open_catalogues(source: StrPath, out: StrPath) -> Catalogues:
    """Read and check every file. It raises `FileError` if none can be used; `fill` reports the others."""
    files, problems, is_folder = [], [], Path(source).is_dir()
    for written, read in places.routes(Path(source), Path(out)).items():
        try:
            files.append(_read(read, written, is_folder))
        except FileError as error:
            problems.append(str(error))
    if not files:
        raise FileError("\n".join(problems))
    return Catalogues(files, problems)
