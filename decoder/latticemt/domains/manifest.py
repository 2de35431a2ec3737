"""A domain's description, `domain.json`. This is light to import, for a server's front."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from latticemt.settings import Settings
from latticemt.text.languages import base_language
from latticemt_client.errors import DomainError, LanguageError
from latticemt_client.files import StrPath

FORMAT = 2
MANIFEST = "domain.json"
SUFFIX, ADAPTER_SUFFIX = ".arrays", ".safetensors"
LABELS = "labels"
"""The array in which a two-step domain keeps the lemmas and tags of its text."""
_KIND = "latticemt domain"


class AdapterRecord(NamedTuple):
    """What a manifest says of a domain's adapter."""

    sha256: str
    """Of its file."""
    model: str
    family: str
    revision: str
    """The base model's commit on the hub, if it is from there."""
    weights: str
    """The `weights_digest` of the base model."""
    least_familiarity: float
    """It is used for the sentences that are so familiar to the domain."""
    settings: dict[str, Any]
    """Their search settings, where those differ from the domain's."""
    design: dict[str, Any]
    """The calibration of their confidence."""

    @property
    def file_name(self) -> str:
        return self.sha256[:16] + ADAPTER_SUFFIX


@dataclass(frozen=True)
class Manifest:
    """The content of `domain.json`: a domain's languages and weights, and the places of its arrays."""

    version: str
    """A hash of all that the domain holds."""
    source_lang: str
    target_lang: str
    pairs: int
    sha256: str
    """Of the file of arrays."""
    arrays: dict[str, list[Any]]
    """Each array's type, length and offset in that file."""
    weights: dict[str, float]
    separators: dict[str, str]
    lattice_weight: float
    length_bonus: float
    margin: float
    design: dict[str, Any] = field(default_factory=dict)
    """How it differs from a plain domain: by being hierarchical or two-step, by a glossary or an adapter."""

    @property
    def file_name(self) -> str:
        return self.sha256[:16] + SUFFIX

    @property
    def settings(self) -> Settings:
        """The search settings that hold until the domain is tuned."""
        return Settings(
            lattice_weight=self.lattice_weight,
            length_bonus=self.length_bonus,
            margin=self.margin,
            fallback=True,
        )

    @property
    def takes_tags(self) -> bool:
        """Whether its source is labelled text."""
        return bool(self.design.get("two_step", {}).get("source_tags"))

    @property
    def base_languages(self) -> tuple[str, str]:
        return base_language(self.source_lang), base_language(self.target_lang)

    @property
    def model(self) -> str:
        """The model to take when none is named. Domains did not always record one."""
        return str(self.design.get("model", ""))

    @property
    def adapter(self) -> AdapterRecord | None:
        return AdapterRecord(**self.design["adapter"]) if "adapter" in self.design else None

    @property
    def files(self) -> dict[str, str]:
        """The name and the hash of its file of arrays, and then of its adapter's, if it has one."""
        return {each.file_name: each.sha256 for each in (self, self.adapter) if each}

    @property
    def lineage(self) -> str:
        """The version that `train` wrote. Folding and forgetting leave it as it is."""
        return str(self.design.get("lineage", self.version))

    @property
    def folded(self) -> int:
        """The number of the last correction that the index has."""
        return int(self.design.get("folded", 0))

    @property
    def can_fold(self) -> bool:
        """Whether the index can be built again. Two-step domains did not always keep their labels."""
        return "two_step" not in self.design or LABELS in self.arrays

    def version_at(self, number: int) -> str:
        """The version of the domain with its corrections up to this number."""
        return f"{self.version}+{number}" if number else self.version

    def languages(self, source: str, target: str) -> tuple[str, str]:
        """The domain's languages, or those that are asked for, which must be the same but for a region."""
        own = self.source_lang, self.target_lang
        if any(
            asked and base_language(asked) != base_language(each)
            for asked, each in zip((source, target), own, strict=True)
        ):
            raise LanguageError(
                f"the domain translates {own[0]} to {own[1]}; leave out --source-lang and --target-lang"
            )
        return source or own[0], target or own[1]

    def text(self) -> str:
        fields = {name: value for name, value in vars(self).items() if name != "design" or value}
        return json.dumps({"kind": _KIND, "format": FORMAT, **fields}, indent=1) + "\n"


def version_of(fields: dict[str, Any]) -> str:
    own = {name: value for name, value in fields.items() if name != "version"}
    return hashlib.sha256(json.dumps(own, sort_keys=True).encode()).hexdigest()[:12]


def damaged(folder: StrPath, why: str) -> DomainError:
    return DomainError(f"the domain {os.fspath(folder)} is damaged: {why}; copy or train it again")


def array_files(folder: Path, suffix: str = SUFFIX) -> Iterator[Path]:
    return folder.glob("[0-9a-f]" * 16 + suffix)


def is_domain(folder: Path) -> bool:
    """Whether `folder` is ours, even if it is damaged."""
    try:
        return _KIND.encode() in (folder / MANIFEST).read_bytes() or any(array_files(folder))
    except OSError:
        return any(array_files(folder))


def read_manifest(folder: StrPath) -> Manifest:
    if not is_domain(Path(folder)):
        raise DomainError(f"{os.fspath(folder)} is no domain; give a folder that `latticemt train` wrote")
    try:
        fields = json.loads(Path(folder, MANIFEST).read_bytes())
        if (format := fields.pop("format")) > FORMAT:
            raise DomainError(
                f"the domain {os.fspath(folder)} has format {format}, "
                f"and this version reads up to {FORMAT}; upgrade latticemt"
            )
        if format < FORMAT:
            raise DomainError(
                f"the domain {os.fspath(folder)} has format {format}, which is too old; train it again"
            )
        del fields["kind"]
        if fields["version"] != version_of(fields):
            raise damaged(folder, f"{MANIFEST} has been changed")
        return Manifest(**fields)
    except OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError:
        raise damaged(folder, f"{MANIFEST} cannot be read") from None


@contextmanager
def opened(folder: StrPath) -> Iterator[tuple[Manifest, list[IO[bytes]]]]:
    """A domain's manifest and its `files`, unchecked. If it is replaced meanwhile, the new one's."""
    with ExitStack() as stack:
        while True:
            manifest, files = read_manifest(folder), list[IO[bytes]]()
            try:
                for name in manifest.files:
                    files.append(stack.enter_context(Path(folder, name).open("rb")))
                break
            except OSError as error:
                if read_manifest(folder) == manifest:
                    raise damaged(folder, f"{name} cannot be read ({error.strerror})") from None
        yield manifest, files


def check_files(folder: StrPath, manifest: Manifest, files: Sequence[IO[bytes]]) -> None:
    for (name, digest), file in zip(manifest.files.items(), files, strict=True):
        file.seek(0)
        if hashlib.file_digest(file, "sha256").hexdigest() != digest:  # type: ignore[call-overload]
            raise damaged(folder, f"{name} is not as it was written")
