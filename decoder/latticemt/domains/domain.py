"""A domain and its folder: a manifest, and one file of arrays that is mapped into memory."""

import hashlib
import mmap
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson
from numpy.typing import NDArray

from latticemt.constraints.terms.matching import Glossary
from latticemt.domains.manifest import (
    MANIFEST,
    SUFFIX,
    Manifest,
    array_files,
    check_arrays,
    is_domain,
    open_arrays,
    version_of,
)
from latticemt.domains.memory import Memory
from latticemt.formats.glossaries.terms import Term
from latticemt.lattice.arrays import EMPTY, Acceptor
from latticemt.lattice.words import in_whole_words
from latticemt.saving import locked, scratch_folder
from latticemt.smt import features
from latticemt.smt.hashing import ENTRY
from latticemt.smt.model import SmtModel, restored
from latticemt.smt.sentence import PRUNE, SmtSentence
from latticemt.text.tokenizer import tokenize
from latticemt_client.errors import DomainError
from latticemt_client.files import StrPath

_ALIGNMENT = 64
_TABLE, _GLOSSARY = "table", "glossary"


@dataclass(frozen=True, eq=False, repr=False)
class Domain:
    """A team's past translations, with the statistical model that builds lattices from them."""

    manifest: Manifest
    memory: Memory
    system: SmtModel
    terms: Sequence[Term] = ()

    @classmethod
    def load(cls, folder: StrPath) -> Domain:
        """The domain that `train` wrote to `folder`. It stays usable if that is replaced."""
        manifest, file = open_arrays(folder)
        with file:
            check_arrays(folder, manifest, file)
            return cls.mapped(manifest, file)

    @classmethod
    def mapped(cls, manifest: Manifest, file: IO[bytes]) -> Domain:
        # A private mapping can be written to, so compiled code sees the types that it saw in training.
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        arrays: dict[str, Any] = {
            name: np.frombuffer(data, ENTRY if kind == _TABLE else kind, length, offset)
            for name, (kind, length, offset) in manifest.arrays.items()
        }
        system = restored(arrays, manifest.design, manifest.separators, manifest.weights)
        if "two_step" in manifest.design:
            from latticemt.smt.twostep.model import TwoStepModel

            system = TwoStepModel.restored(system, arrays, manifest.design)
        terms = [Term(*each) for each in orjson.loads(arrays[_GLOSSARY].data)] if _GLOSSARY in arrays else []
        memory = Memory(*map(arrays.__getitem__, Memory._fields))
        return cls(manifest, memory, system, terms)

    @cached_property
    def glossary(self) -> Glossary | None:
        return Glossary(self.terms) if self.terms else None

    def plain(self, source: str) -> str:
        """`source` as raw text. It must be labelled if the domain takes source tags, and raw otherwise."""
        return self.system.read(source).text

    def sentence(self, source: str) -> SmtSentence:
        """One sentence to translate, for any kind of domain."""
        return self.system.sentence(source)

    def lattice(self, source: str) -> Acceptor:
        """What the phrase-based system offers for `source`, in whole words, with no draft of a model's."""
        if not tokenize(self.plain(source)):
            return EMPTY
        return in_whole_words(self.sentence(source).lattice()[0], PRUNE)

    def __repr__(self) -> str:
        return f"<Domain {self.manifest.version}, {self.manifest.source_lang} to {self.manifest.target_lang}>"


def check_destination(folder: StrPath) -> None:
    path = Path(folder)
    if path.exists() and not (path.is_dir() and (is_domain(path) or not any(path.iterdir()))):
        raise DomainError(
            f"{os.fspath(folder)} exists and is no domain, so it is left alone; name a new folder"
        )
    parent = next(each for each in (path.resolve(), *path.resolve().parents) if each.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise DomainError(f"cannot write into {parent}; name another folder")


def _write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> tuple[dict[str, list[Any]], str]:
    places: dict[str, list[Any]] = {}
    with path.open("w+b") as file:
        for name, array in arrays.items():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            places[name] = [_TABLE if array.dtype == ENTRY else array.dtype.str, len(array), file.tell()]
            file.write(np.ascontiguousarray(array).view(np.uint8).data)
        file.seek(0)
        os.fsync(file.fileno())
        return places, hashlib.file_digest(file, "sha256").hexdigest()


def save(
    folder: StrPath, memory: Memory, system: SmtModel, terms: Sequence[Term] = (), **fields: Any
) -> Manifest:
    """Write a domain to `folder`, and return its manifest, of which `fields` are the rest.

    Renaming the manifest is the one step that changes a domain.
    """
    arrays, design = system.stored()
    if terms:
        arrays[_GLOSSARY] = np.frombuffer(orjson.dumps(list(map(tuple, terms))), np.uint8)
        design["terms"] = len(terms)
    path = Path(folder).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    check_destination(folder)
    exists = path.exists() and is_domain(path)
    with scratch_folder(path if exists else path.parent) as scratch:
        (new := scratch / "domain").mkdir()
        places, digest = _write_arrays(new / SUFFIX, arrays | memory._asdict())
        fields |= {
            "sha256": digest,
            "arrays": places,
            "weights": features.PHRASAL.named(system.weights),
            "separators": dict(system.separators),
        }
        fields |= {"design": design} if design else {}
        manifest = Manifest(version_of(fields), **fields)
        (new / SUFFIX).rename(new / manifest.file_name)
        with (new / MANIFEST).open("w") as file:
            file.write(manifest.text())
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            _move_in(new, path, manifest.file_name)
        else:
            new.rename(path)
    return manifest


def _move_in(new: Path, folder: Path, arrays: str) -> None:
    """Each new file takes the permissions of the one that it replaces."""
    with locked(folder) as descriptor:  # or two trainings could each remove the other's arrays
        old = list(array_files(folder))
        for name, replaced in ((arrays, old), (MANIFEST, list(folder.glob(MANIFEST)))):
            if replaced:
                shutil.copymode(replaced[0], new / name)
            shutil.move(new / name, folder / name)
        os.fsync(descriptor)
        for path in set(old) - {folder / arrays}:
            path.unlink()
