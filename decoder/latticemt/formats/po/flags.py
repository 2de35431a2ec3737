"""What a PO entry's flags demand of its translation: the escapes of a format string, and a length."""

import re
from collections.abc import Iterator, Sequence

from latticemt.formats.strings import message_format

_PRINTF = re.compile(r"(?:c|objc|python|java-printf|javascript|php|perl|ruby|go|lua|awk|tcl)-format")


def unescaped(text: str, flags: Sequence[str]) -> str:
    """The text of an entry as its reader sees it, with one apostrophe for the two of Java's MessageFormat."""
    return message_format.read(text, doubles=True) if "java-format" in flags else text


def escaped(text: str, source: str, flags: Sequence[str]) -> str:
    """`text` as a format string of the same kind as `source`, which is as the file has it."""
    if "java-format" in flags:
        # A memory that was learnt from a compiled catalogue, which has no flags, has them doubled already.
        return message_format.written(text.replace("''", "'"), doubles=True)
    if "%" not in source and any(map(_PRINTF.fullmatch, flags)):
        return re.sub("%%?", "%%", text)
    return text


def length_limits(flags: Sequence[str]) -> Iterator[int]:
    """The most characters that a translation may have, by Weblate's `max-length`."""
    return (int(found[1]) for flag in flags if (found := re.fullmatch(r"max-length:\s*(\d{1,9})", flag)))
