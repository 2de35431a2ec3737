"""Reading a catalogue in the format that its name shows, and writing it whole or not at all."""

import os
from pathlib import Path
from typing import NamedTuple

from latticemt.formats.catalogue import Catalogue
from latticemt.formats.names import suffix_of
from latticemt.formats.paths import is_po
from latticemt.formats.po.filling import PoCatalogue
from latticemt.formats.xliff.filling import XliffCatalogue
from latticemt.saving import write_file
from latticemt.text.languages import is_language_code
from latticemt_client.files import FileError, open_bytes


def _content(path: Path) -> bytes:
    with open_bytes(path) as file:
        return file.read()


def _check_writable(path: Path) -> None:
    """Unlike `saving.check_outputs`, it allows missing folders, which are made, and refuses pipes."""
    real = path.resolve()
    folder = next(each for each in real.parents if each.exists())
    if real.exists() and not real.is_file():
        raise FileError(f"{path} is no regular file; give --out the name of one")
    needed = [folder, real] if real.exists() else [folder]
    if not folder.is_dir() or not all(os.access(each, os.W_OK) for each in needed):
        raise FileError(f"cannot write {path}; check its folder and permissions, or choose another --out")


class CatalogueFile(NamedTuple):
    """A catalogue, with the file that it was read from and the one that it is written to."""

    source: Path
    out: Path
    before: bytes | None
    """What the output held when it was read."""
    catalogue: Catalogue

    def save(self, content: bytes) -> bool:
        """Write the output, unless it has `content` already. Returns whether it was written."""
        if content == self.before:
            return False
        if (_content(self.out) if self.out.exists() else None) != self.before:
            raise FileError(f"{self.out} was changed meanwhile, and is left as it is; run the command again")
        try:
            self.out.resolve().parent.mkdir(parents=True, exist_ok=True)
            write_file([content], self.out)
        except OSError as error:
            raise FileError(f"cannot write {self.out}: {error.strerror or error}") from error
        return True


def read_catalogue(source: Path, out: Path, in_folder: bool) -> CatalogueFile:
    """`source`, merged with what `out` holds. In a folder, a name such as `de.po` gives a language."""
    data = _content(source)
    _check_writable(out)
    before = _content(out) if out.exists() else None
    earlier = None if source.resolve() == out.resolve() else before
    catalogue: Catalogue = (PoCatalogue if is_po(source) else XliffCatalogue)(data, source, earlier, out)
    name = source.name.partition(".")[0]
    if in_folder and not catalogue.targets and suffix_of(source) == ".po" and is_language_code(name):
        catalogue.targets.add(name)
    return CatalogueFile(source, out, before, catalogue)
