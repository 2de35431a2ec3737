"""Files that name their own charset: whether they name the right one, and what text it can hold."""

import codecs
import re
import unicodedata
from pathlib import Path

from latticemt_client.files import FileError

_DECLARED = re.compile(rb"""(?:\xef\xbb\xbf)?<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")
_PLAIN = {
    **dict.fromkeys("„“”«»", '"'),
    **dict.fromkeys("‚‘’‹›", "'"),
    **dict.fromkeys("‐‑‒–—−", "-"),
    **{"œ": "oe", "Œ": "Oe", "ẞ": "SS", "€": "EUR", "•": "*", "\xad": ""},
    **{"ș": "ş", "Ș": "Ş", "ț": "ţ", "Ț": "Ţ"},
}


def check_charset(data: bytes, charset: str, path: Path) -> None:
    """Refuse UTF-8 that is labelled as another charset. `data` may be just the start of the file."""
    try:
        text = codecs.getincrementaldecoder("utf-8")().decode(data)
        is_mislabelled = not text.isascii() and not codecs.lookup(charset).name.startswith("utf")
    except UnicodeError, LookupError:
        return
    if is_mislabelled:
        raise FileError(
            f"{path} is UTF-8, but its header names the charset {charset}, which would garble it; "
            "change the charset in the header to UTF-8"
        )


def declared_charset(xml: bytes) -> str:
    return found[1].decode() if (found := _DECLARED.match(xml)) else "UTF-8"


def in_charset(text: str, charset: str) -> str:
    """`text` with a plain spelling for each sign that `charset` lacks, if there is one: `...` for `…`."""

    def holds(part: str) -> bool:
        return part.encode(charset, "ignore").decode(charset) == part

    def spelling(character: str) -> str:
        plain = _PLAIN.get(character, unicodedata.normalize("NFKC", character))
        return plain if not holds(character) and holds(plain) else character

    return text if holds(text) else "".join(map(spelling, unicodedata.normalize("NFC", text)))
