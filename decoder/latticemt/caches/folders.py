"""Where caches are kept."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def cache_folders(name: str, chosen: str | None) -> Iterator[Path]:
    """The places for the cache `name`, best first: the user's, then one in the temporary folder."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    if chosen or home.is_absolute():
        yield Path(chosen) if chosen else home / name
    if temporary := _private_temporary_folder():
        yield temporary / name


def _private_temporary_folder() -> Path | None:
    """A folder for a user whose home is read-only; None if someone else could write into it."""
    with suppress(OSError):
        folder = Path(tempfile.gettempdir(), f"cache-of-latticemt-{os.getuid()}")
        with suppress(FileExistsError):
            folder.mkdir(0o700)
        found = folder.lstat()
        if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
            return folder
    return None


def is_writable(folder: Path) -> bool:
    """Whether files can be made in `folder`, which is made if it is missing."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False
