"""Which reader takes a memory or glossary. Tools name their exports freely, so the content decides."""

import re
from enum import Enum, auto
from pathlib import Path

from latticemt.formats import registry
from latticemt.formats.memories import workbooks
from latticemt.formats.names import suffix_of
from latticemt_client.files import open_bytes

MO_MAGICS = (b"\xde\x12\x04\x95", b"\x95\x04\x12\xde")
_XML = re.compile(rb"<(?:\?xml|!DOCTYPE|(?:\w+:)?(?:tmx|xliff|martif|tbx)\b)", re.IGNORECASE)
_PO = re.compile(rb'^(?:\xef\xbb\xbf)?\s*msgid\s+"', re.MULTILINE)


class Kind(Enum):
    """The kinds of memories and glossaries that are no string files."""

    XML = auto()
    GETTEXT = auto()
    TABLE = auto()


def kind_of_file(path: Path) -> Kind:
    """Raises `FileError` for a file that is none of them, such as a PDF."""
    with open_bytes(path) as file:
        head = file.read(1 << 16)
    suffix, format = suffix_of(path), registry.format_of(path)
    if format == registry.PO or suffix in (".mo", ".gmo") or head.startswith(MO_MAGICS):
        return Kind.GETTEXT
    if workbooks.is_workbook(path) and suffix in ("", *workbooks.SUFFIXES):
        return Kind.TABLE
    if format == registry.XLIFF or suffix in (".tmx", ".tbx") or _XML.search(head[:400].replace(b"\0", b"")):
        return Kind.XML
    if _PO.search(head):
        return Kind.GETTEXT
    if suffix not in (".csv", *workbooks.SUFFIXES):
        registry.refuse_unreadable(path)
    return Kind.TABLE
