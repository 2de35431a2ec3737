"""Where a model's files are on this machine, and which revision they are. The hub is never called."""

import hashlib
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants as hub_settings

from latticemt.caches.entries import cached_value

_MODEL_FILES = {".bin", ".jinja", ".json", ".model", ".safetensors", ".spm"}


def downloaded_snapshot(name: str) -> Path | None:
    """The folder of a hub model's downloaded revision, by the hub cache's documented layout.

    The hub library's own function for this takes a tenth of a second to import.
    """
    repository = Path(hub_settings.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError, ValueError):
        snapshot = repository / "snapshots" / (repository / "refs/main").read_text().strip()
        if not Path(name).is_dir() and (snapshot / "config.json").is_file():
            return snapshot
    return None


def commit_of(name: str) -> str:
    """A downloaded hub model's commit; empty for any other."""
    return snapshot.name if (snapshot := downloaded_snapshot(name)) else ""


def revision_of(name: str) -> str:
    """A hub model's commit, or the names, sizes and times of a folder's files; empty if there are none."""
    if commit := commit_of(name):
        return commit
    with suppress(OSError, ValueError):
        paths = sorted(each for each in Path(name).iterdir() if each.suffix in _MODEL_FILES and each.exists())
        files = ((each.name, each.stat()) for each in paths)
        return repr([(file, own.st_size, own.st_mtime_ns, own.st_ctime_ns) for file, own in files])
    return ""


def weights_digest(name: str) -> str:
    """A hash of a model's files of weights, which any copy of them shares; empty if there are none."""

    def digest() -> str:
        folder, hashes = downloaded_snapshot(name) or Path(name), []
        for path in sorted(folder.glob("model*.safetensors")) or sorted(folder.glob("pytorch_model*.bin")):
            with path.open("rb") as file:
                hashes.append(hashlib.file_digest(file, "sha256").digest())
        return hashlib.sha256(b"".join(hashes)).hexdigest() if hashes else ""

    return cached_value("weights", (name, revision), digest) if (revision := revision_of(name)) else ""
