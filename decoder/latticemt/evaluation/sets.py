"""Sentences with references, and their lattices. All is read and checked before a model loads."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from latticemt.formats.paths import is_catalogue
from latticemt.formats.registry import refuse_unreadable
from latticemt.text.labelled import segments
from latticemt.text.languages import base_language
from latticemt_client.errors import SettingsError
from latticemt_client.files import UNSETTLED, Dialect, FileError, Payload, StrPath, pair_lines, read_lines
from latticemt_client.items import Item


@dataclass(frozen=True)
class Sentences:
    """A test or development set: source sentences and their references."""

    name: str
    sources: Sequence[str]
    references: Sequence[Sequence[str]]
    """One list of lines for each file of them."""

    @classmethod
    def read(
        cls, source: StrPath, references: Sequence[StrPath], languages: tuple[str, str] = ("", "")
    ) -> Sentences:
        """Lines, or the reviewed entries of catalogues or string files, which need the `languages`."""
        if not references:
            raise SettingsError("give the right translations with --reference")
        if any(is_catalogue(each) for each in (source, *references)):
            from latticemt.evaluation.keyed import keyed_sides

            sources, texts = keyed_sides(Path(source), list(map(Path, references)), languages)
            return cls(os.fspath(source), sources, texts)
        for path in (source, *references):
            refuse_unreadable(Path(path))
        sides = [[each for _, each in segments(source)], *(list(read_lines(path)) for path in references)]
        filled = [max((at for at, line in enumerate(side, 1) if line.strip()), default=0) for side in sides]
        for path, side, count in zip((source, *references), sides, filled, strict=True):
            if not count:
                raise FileError(f"{path} has no sentences; give a file with one a line")
            if len(side) < max(filled):  # empty lines at the end of a file are no sentences
                longest = (source, *references)[filled.index(max(filled))]
                raise FileError(
                    f"{path} has {len(side):,} lines and {longest} has {max(filled):,}; "
                    "give a reference for each line of the source"
                )
            del side[max(filled) :]
        return cls(os.fspath(source), sides[0], sides[1:])

    def __len__(self) -> int:
        return len(self.sources)

    def references_of(self, index: int) -> list[str]:
        return [each[index] for each in self.references]


class Lattices:
    """A file's lattices, unpacked on disk, since they are needed many times and may come from a pipe."""

    def __init__(self, sentences: Sentences, path: StrPath, dialect: Dialect = UNSETTLED) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._places: list[tuple[Payload, int, int] | None] = []
        for _, payload in pair_lines(sentences.sources, sentences.name, path, dialect):
            place = (replace(payload, data=b""), self._file.tell(), len(payload.data)) if payload else None
            self._places.append(place)
            self._file.write(payload.data if payload else b"")
        self._file.flush()

    def __getitem__(self, index: int) -> Payload | None:
        if (place := self._places[index]) is None:
            return None
        payload, offset, size = place
        return replace(payload, data=os.pread(self._file.fileno(), size, offset))

    def __del__(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class LatticeSource:
    """Where each sentence's lattice comes from: a file, or a domain that `options` name."""

    name: str
    sentences: Sentences
    lattices: Lattices | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """With the languages, and `tokenized`."""

    @property
    def language(self) -> str:
        return base_language(self.options.get("target_lang", ""))

    def items(self, indices: Iterable[int], with_references: bool = False) -> Iterator[Item]:
        for index in indices:
            references = self.sentences.references_of(index) if with_references else []
            lattice = self.lattices and self.lattices[index]
            yield Item(self.sentences.sources[index], lattice, references=references)
