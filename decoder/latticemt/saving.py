"""Writing files. An output appears whole, or not at all."""

import fcntl
import gzip
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from latticemt_client.files import FileError, StrPath

SCRATCH = ".latticemt-"


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[int]:
    """The descriptor of `folder`, under a lock that ends with the process, however that ends."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A hidden, temporary folder in `parent`. Those that killed runs left there are removed."""
    for old in parent.glob(SCRATCH + "*"):
        with suppress(OSError), locked(old, wait=False):
            if any(old.iterdir()):  # an empty one may be so new that its run has not locked it yet
                shutil.rmtree(old)
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=parent) as name, ExitStack() as lock:
        with suppress(OSError):  # where the file system has no locks, nothing is removed either
            lock.enter_context(locked(Path(name)))
        yield Path(name)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name beside `path`, which takes its place and its permissions if all goes well."""
    with ExitStack() as stack:
        try:
            temporary = stack.enter_context(scratch_folder(path.parent)) / path.name
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        yield temporary
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)


def write_file(parts: Iterable[bytes], path: StrPath | None) -> None:
    """None is standard output. A name that ends in `.gz` is gzipped, and a link stays a link."""
    if path is None:
        sys.stdout.buffer.writelines(parts)
        sys.stdout.buffer.flush()
    elif Path(path).exists() and not Path(path).is_file():  # a pipe or a device is never replaced
        with open(path, "wb") as file:
            file.writelines(parts)
    else:
        with replacing(Path(path).resolve()) as temporary, temporary.open("wb") as file:
            is_packed = Path(path).suffix.lower() == ".gz"
            with gzip.GzipFile("", "wb", 6, file, mtime=0) if is_packed else nullcontext(file) as inner:
                inner.writelines(parts)
            file.flush()
            os.fsync(file.fileno())


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Before long work: each output can be written, and is no other file of the command."""
    taken = {Path(each).resolve() for each in inputs if each}
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path in taken:
            raise FileError(f"{output} would replace another file of this command; choose another name")
        if path.is_dir() or not (
            path.parent.is_dir() and os.access(path if path.exists() else path.parent, os.W_OK)
        ):
            raise FileError(f"cannot write {output}; name a file in a folder that exists and is yours")
        taken.add(path)
