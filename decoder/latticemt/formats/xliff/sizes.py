"""The limits that an XLIFF file sets to the length of a translation."""

import re
from collections.abc import Iterator

from latticemt.formats.catalogue import too_long
from latticemt.formats.xliff.units import inherited
from latticemt.formats.xml import Element

_SIZES = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}"
_CHARACTERS = (
    f"{_SIZES}sizeRestriction",
    "{MQXliff}maxlengthchars",
    "{http://www.memsource.com/mxlf/2.0}max-len",
)
_MOST = re.compile(r"(?:\d+,)?(\d{1,9})")
"""Version 2 may give the least length first."""


def size_notes(segment: Element, text: str) -> Iterator[str]:
    """A note for each limit that `text`, which has no inline codes, exceeds. Pixels are not measured."""
    unit, width = inherited(segment, "size-unit"), inherited(segment, "maxwidth")
    characters = inherited(segment, *_CHARACTERS) or width * (unit in ("", "char", "glyph"))
    size = inherited(segment, "maxbytes", f"{_SIZES}storageRestriction") or width * (unit == "byte")
    for limit, length, name in ((characters, len(text), "characters"), (size, len(text.encode()), "bytes")):
        if most := _MOST.fullmatch(limit.strip()):
            yield from too_long(length, int(most[1]), name)
