"""The glossaries that tools store, each as a JSON file in one folder that replicas can share.

Everything here reads or writes files, and so is called on a thread.
"""

import os
import re
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from latticemt.formats.glossaries.terms import KEEP, Term
from latticemt.saving import locked, write_file
from latticemt.text.languages import base_language
from latticemt_client.errors import quote
from latticemt_server.calls import RequestError, Serialized
from latticemt_server.http_front import limits
from latticemt_server.http_front.errors import invalid, too_large

FORMAT = 1
_ID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")

type Entries = list[tuple[str, str]]
type _Stamp = tuple[Path, int, int, int]


@dataclass
class Glossary:
    """A named set of dictionaries, one for each pair of languages."""

    name: str
    dictionaries: dict[tuple[str, str], Entries]
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    created: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}")

    def summary(self) -> dict[str, Any]:
        """As DeepL's third version describes a glossary."""
        counts = [
            {"source_lang": source, "target_lang": target, "entry_count": len(entries)}
            for (source, target), entries in self.dictionaries.items()
        ]
        return {
            "glossary_id": self.id,
            "name": self.name,
            "creation_time": self.created,
            "dictionaries": counts,
        }

    def entries(self, source_lang: str, target_lang: str, may_lack: bool = False) -> Entries:
        pair = base_language(source_lang), base_language(target_lang)
        if pair not in self.dictionaries and not may_lack:
            raise invalid(
                f"the glossary {quote(self.name)} has no terms from {pair[0]} into {pair[1]}; add them"
            )
        return self.dictionaries.get(pair, [])


def terms_of(entries: Entries) -> list[Term]:
    """A source whose only translation is itself is not to be translated."""
    counts = Counter(source for source, _ in entries)
    return [
        Term(source, target, KEEP * (source == target and counts[source] == 1)) for source, target in entries
    ]


def _stamp(path: Path) -> _Stamp:
    status = path.stat()
    return path, status.st_ino, status.st_mtime_ns, status.st_size


def _load(path: Path) -> Glossary:
    try:
        stored = orjson.loads(path.read_bytes())
        if stored["format"] == FORMAT:
            dictionaries = {
                (each["source_lang"], each["target_lang"]): [
                    (first, second) for first, second in each["entries"]
                ]
                for each in stored["dictionaries"]
            }
            return Glossary(stored["name"], dictionaries, path.stem, stored["created"])
    except ValueError, LookupError, TypeError:
        pass
    raise RequestError(
        "FAILED_PRECONDITION", f"the glossary {path.stem} is damaged, or from a later version; make it again"
    )


@lru_cache(2 * limits.MAX_GLOSSARIES)
def _summary(stamp: _Stamp) -> dict[str, Any]:
    return _load(stamp[0]).summary()


@lru_cache(16)
def _terms(stamps: tuple[_Stamp, ...], may_lack: bool, source_lang: str, target_lang: str) -> Serialized:
    """Kept, so that each worker gets and compiles a glossary once. For a source, the first glossary wins."""
    entries: Entries = []
    for path, *_ in stamps:
        taken, own = (
            {source for source, _ in entries},
            _load(path).entries(source_lang, target_lang, may_lack),
        )
        entries += [each for each in own if each[0] not in taken]
    return Serialized.of(terms_of(entries))


class Glossaries:
    """A folder of glossaries, which is made when the first is stored. Its methods raise `RequestError`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise RequestError(
                "NOT_FOUND", "the server has no such glossary; list those that it has"
            ) from None
        except OSError as error:
            raise RequestError(
                "FAILED_PRECONDITION",
                f"the server cannot use its folder of glossaries ({error.strerror}); check --glossary-folder",
            ) from None

    def _path(self, id: str) -> Path:
        if not _ID.fullmatch(id):
            raise FileNotFoundError
        return self._folder / f"{id}.json"

    def _paths(self) -> list[Path]:
        return [each for each in self._folder.glob("*.json") if _ID.fullmatch(each.stem)]

    def summaries(self) -> list[dict[str, Any]]:
        """Oldest first. A damaged one is left out; a call that names it is told so."""
        found = []
        with self._using():
            for path in self._paths():
                with suppress(FileNotFoundError, RequestError):
                    found.append(_summary(_stamp(path)))
        return sorted(found, key=lambda each: each["creation_time"])

    def get(self, id: str) -> Glossary:
        with self._using():
            return _load(self._path(id))

    def terms(self, ids: Sequence[str], may_lack: bool, source_lang: str, target_lang: str) -> Serialized:
        with self._using():
            return _terms(tuple(_stamp(self._path(each)) for each in ids), may_lack, source_lang, target_lang)

    def add(self, glossary: Glossary) -> Glossary:
        with self._using():
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with locked(self._folder) as folder:
                self._store(glossary, folder)
        return glossary

    def change(self, id: str, edit: Callable[[Glossary], object]) -> Glossary:
        with self._using(), locked(self._folder) as folder:
            edit(glossary := _load(self._path(id)))
            self._store(glossary, folder)
        return glossary

    def remove(self, id: str) -> None:
        with self._using(), locked(self._folder):
            self._path(id).unlink()

    def _store(self, glossary: Glossary, folder: int) -> None:
        dictionaries = [
            {"source_lang": source, "target_lang": target, "entries": entries}
            for (source, target), entries in glossary.dictionaries.items()
        ]
        own = {"name": glossary.name, "created": glossary.created, "dictionaries": dictionaries}
        data, path = orjson.dumps({"format": FORMAT} | own), self._path(glossary.id)
        others = [each.stat().st_size for each in self._paths() if each != path]
        if len(data) > limits.MAX_GLOSSARY_BYTES:
            raise too_large("the glossary", limits.MAX_GLOSSARY_BYTES)
        if len(others) >= limits.MAX_GLOSSARIES or sum(others) + len(data) > limits.MAX_GLOSSARIES_BYTES:
            raise invalid(  # DeepL's 456 would turn Weblate off
                f"the server keeps at most {limits.MAX_GLOSSARIES:,} glossaries, of "
                f"{limits.MAX_GLOSSARIES_BYTES >> 20} MiB in all; delete some"
            )
        write_file([data], path)
        os.fsync(folder)
