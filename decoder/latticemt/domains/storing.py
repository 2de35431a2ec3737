"""Writing a domain's folder, so that it is never half-written."""

import hashlib
import os
import shutil
from collections.abc import Buffer, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from latticemt.domains.manifest import (
    ADAPTER_SUFFIX,
    MANIFEST,
    SUFFIX,
    Manifest,
    array_files,
    is_domain,
    read_manifest,
    version_of,
)
from latticemt.domains.memory import Memory
from latticemt.formats.glossaries.terms import Term
from latticemt.models.adapters import Adapter
from latticemt.saving import SCRATCH, locked, scratch_folder
from latticemt.smt import features
from latticemt.smt.hashing import ENTRY
from latticemt.smt.model import SmtModel
from latticemt_client.errors import DomainError
from latticemt_client.files import StrPath

TABLE, GLOSSARY = "table", "glossary"
CHECKPOINT = ".adapting"
"""The file in which an adapter's training keeps its state. The folder may be no domain yet."""
_ALIGNMENT = 64


class Replaced(Exception):
    """The domain that was to be rewritten has been replaced meanwhile."""


def _is_unused(folder: Path) -> bool:
    return all(each.name == CHECKPOINT or each.name.startswith(SCRATCH) for each in folder.iterdir())


def check_destination(folder: StrPath) -> None:
    path = Path(folder)
    if path.exists() and not (path.is_dir() and (is_domain(path) or _is_unused(path))):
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
            places[name] = [TABLE if array.dtype == ENTRY else array.dtype.str, len(array), file.tell()]
            file.write(np.ascontiguousarray(array).view(np.uint8).data)
        file.seek(0)
        os.fsync(file.fileno())
        return places, hashlib.file_digest(file, "sha256").hexdigest()


def _write(path: Path, data: Buffer) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def save(
    folder: StrPath,
    memory: Memory,
    system: SmtModel,
    terms: Sequence[Term] = (),
    adapter: Adapter | None = None,
    *,
    texts: Mapping[str, Any] | None = None,
    replacing: str = "",
    **fields: Any,
) -> Manifest:
    """Write a domain to `folder`, and return its manifest, of which `fields` are the rest.

    Renaming the manifest is the one step that changes a domain. If `replacing` is given, that must be its
    version then, or `Replaced` is raised.
    """
    arrays, design = system.stored()
    if terms:
        arrays[GLOSSARY] = np.frombuffer(orjson.dumps(list(map(tuple, terms))), np.uint8)
        design["terms"] = len(terms)
    path = Path(folder).resolve()
    if replacing and not is_domain(path):
        raise Replaced
    path.parent.mkdir(parents=True, exist_ok=True)
    check_destination(folder)
    exists = path.exists() and is_domain(path)
    with scratch_folder(path if exists else path.parent) as scratch:
        (new := scratch / "domain").mkdir()
        places, digest = _write_arrays(new / SUFFIX, arrays | memory._asdict() | dict(texts or {}))
        fields |= {
            "sha256": digest,
            "arrays": places,
            "weights": features.PHRASAL.named(system.weights),
            "separators": dict(system.separators),
        }
        design = fields.pop("design", {}) | design
        fields |= {"design": design} if design else {}
        manifest = Manifest(version_of(fields), **fields)
        (new / SUFFIX).rename(new / manifest.file_name)
        if adapter and manifest.adapter:
            _write(new / manifest.adapter.file_name, adapter.data)
        _write(new / MANIFEST, manifest.text().encode())
        if path.exists():
            _move_in(new, path, list(manifest.files), replacing)
        else:
            new.rename(path)
    return manifest


def _move_in(new: Path, folder: Path, files: Sequence[str], replacing: str) -> None:
    """Each new file takes the permissions of the one that it replaces."""
    with locked(folder) as descriptor:  # or two trainings could each remove the other's arrays
        if replacing and read_manifest(folder).version != replacing:
            raise Replaced
        old = [*array_files(folder), *array_files(folder, ADAPTER_SUFFIX)]
        for name, replaced in (*((each, old) for each in files), (MANIFEST, list(folder.glob(MANIFEST)))):
            if replaced:
                shutil.copymode(replaced[0], new / name)
            shutil.move(new / name, folder / name)
        os.fsync(descriptor)
        for path in set(old) - {folder / each for each in files}:
            path.unlink()
