"""gettext's PO and MO files."""

import re
import struct
import tempfile
from pathlib import Path

import polib

from latticemt.memories.entries import (
    UNREVIEWED,
    UNTRANSLATED,
    Entries,
    Entry,
    Languages,
    WrongLanguages,
    digits,
)
from latticemt_client.files import FileError, open_bytes

MO_MAGICS = (b"\xde\x12\x04\x95", b"\x95\x04\x12\xde")


def _load(path: Path) -> polib.POFile | polib.MOFile:
    with open_bytes(path) as file, tempfile.NamedTemporaryFile() as plain:
        data = file.read()
        Path(plain.name).write_bytes(data)
        try:
            return polib.mofile(plain.name) if data.startswith(MO_MAGICS) else polib.pofile(plain.name)
        except UnicodeError:
            raise FileError(
                f"{path} is not in the encoding that its header names; save it as UTF-8"
            ) from None
        except (OSError, struct.error, IndexError, ValueError, LookupError) as error:
            line = re.search(r"\(line (\d+)\)", str(error))
            place = f"{path}, line {line[1]}" if line else path
            raise FileError(f"{place}: the catalogue is damaged; check it with msgfmt") from None


def read(path: Path, languages: Languages) -> Entries:
    """A plural message gives its first and its second form."""
    catalogue = _load(path)
    folders = path.resolve().parts
    variant = catalogue.metadata.get("Language") or (
        folders[-3] if folders[-2:-1] == ("LC_MESSAGES",) else ""
    )
    if variant and languages.side_of(variant) != 1:
        raise WrongLanguages(f"translations into {variant[:20]}", len(catalogue))
    time = digits(catalogue.metadata.get("PO-Revision-Date"))
    for entry in catalogue:
        forms = [form for _, form in sorted(entry.msgstr_plural.items())] or [entry.msgstr]
        sources = [entry.msgid, entry.msgid_plural] if entry.msgid_plural else [entry.msgid]
        for source, target in zip(sources, [*forms, forms[0]], strict=False):
            if entry.obsolete:
                yield "obsolete"
            elif not target:
                yield UNTRANSLATED
            else:
                yield UNREVIEWED if "fuzzy" in entry.flags else Entry(source, target, variant, time)
