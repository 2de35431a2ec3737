"""Translating an uploaded file, in any format that `translate` reads."""

import asyncio
import re
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from latticemt.formats import registry
from latticemt.formats.locales import with_language
from latticemt.localisation.pretranslating import open_catalogues
from latticemt_client.files import FileError, read_lines
from latticemt_client.files.opening import is_gzipped
from latticemt_client.items import Item
from latticemt_client.results import Result
from latticemt_server.http_front.fields import Upload

_MOST_PROBLEMS, _LONGEST_NAME = 100, 200


class TranslatedFile(NamedTuple):
    """A file's translation, and what a reviewer should know of it."""

    file: Upload
    summary: str
    problems: list[str]
    characters: int


class _Job:
    """The reading and writing of one file, on a thread, which asks once for translations."""

    def __init__(self, upload: Upload, source_lang: str, target_lang: str) -> None:
        name = "".join(filter(str.isprintable, PureWindowsPath(upload.name).name))
        self._name, self._data = Path(name[-_LONGEST_NAME:].strip(". ") or "document.txt"), upload.data
        self._languages = source_lang, target_lang
        self.asked, self.answered = Future[tuple[list[Item], str]](), Future[list[Result]]()
        self._problems, self._characters = list[str](), 0

    def _translate(self, items: list[Item], language: str = "") -> list[Result]:
        self._characters = sum(len(each.source) for each in items)
        self.asked.set_result((items, language))
        return self.answered.result()

    def run(self) -> TranslatedFile:
        if is_gzipped(self._data):
            raise FileError(f"{self._name} is compressed; unpack it first")
        suffix = re.sub(r"[^.a-z]", "", self._name.suffix.lower())[:20]
        new_suffix = ".po" if suffix == ".pot" else suffix
        with tempfile.TemporaryDirectory(prefix="latticemt-") as folder:
            # Names that show no language, as the upload's own would be taken for the translation's.
            source, out = Path(folder, f"uploaded{suffix}"), Path(folder, f"translated{new_suffix}")
            source.write_bytes(self._data)

            def named(message: str) -> str:
                message = re.sub(r"--(source|target)-lang\b", r"the \1 language", message)
                message = message.replace("check --source", "check that it is the right file")
                return message.replace(str(source), str(self._name)).replace(str(out), str(self._name))

            try:
                summary = (self._catalogue if registry.format_of(source) else self._lines)(source, out)
            except FileError as error:
                raise FileError(named(str(error))) from None
            name = with_language(self._name, self._languages[1], False) or self._name
            file = Upload(name.stem + new_suffix, out.read_bytes() if out.exists() else self._data)
        problems = list(map(named, self._problems[:_MOST_PROBLEMS]))
        return TranslatedFile(file, summary, problems, self._characters)

    def _catalogue(self, source: Path, out: Path) -> str:
        catalogues = open_catalogues(source, out, *self._languages)
        report = catalogues.fill(
            lambda items: self._translate(items, catalogues.source_lang),
            *self._languages,
            self._problems.append,
        )
        if report.broken:
            raise FileError(self._problems[-1])
        return report.entries()

    def _lines(self, source: Path, out: Path) -> str:
        registry.refuse_unreadable(source)
        lines = list(read_lines(source))
        distinct = list(dict.fromkeys(filter(str.strip, lines)))
        results = dict(zip(distinct, self._translate(list(map(Item, distinct))), strict=True))
        for at, line in enumerate(lines):
            if (result := results.get(line)) and result.error:
                self._problems.append(f"{source}, line {at + 1}: {result.error}")
            elif result:
                lines[at] = result.text
        ending = "\r\n" if b"\r" in self._data else "\n"
        out.write_text("".join(line + ending for line in lines), "utf-8", newline="")
        return f"lines: {len(lines):,}, of which {len(self._problems):,} failed and stay as they were"


async def translate_file(
    upload: Upload,
    source_lang: str,
    target_lang: str,
    translate: Callable[[Sequence[Item], str], Awaitable[list[Result]]],
) -> TranslatedFile:
    """Raises `FileError`. `translate` also gets the source language that the file names, if any."""
    job = _Job(upload, source_lang, target_lang)
    running = asyncio.ensure_future(asyncio.to_thread(job.run))
    try:
        either: list[asyncio.Future[Any]] = [running, asyncio.wrap_future(job.asked)]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if job.asked.done():
            job.answered.set_result(await translate(*job.asked.result()))
        return await running
    finally:
        job.answered.cancel()
        running.cancel()
