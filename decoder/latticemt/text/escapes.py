"""Moses's escapes."""

import re

_CHARACTERS = {
    "&amp;": "&",
    "&#124;": "|",
    "&lt;": "<",
    "&gt;": ">",
    "&apos;": "'",
    "&quot;": '"',
    "&#91;": "[",
    "&#93;": "]",
    "&bar;": "|",
    "&bra;": "[",
    "&ket;": "]",
}
_ESCAPE = re.compile("|".join(_CHARACTERS))


def unescape(text: str) -> str:
    """Undo the escapes in one pass, so that `&amp;lt;` gives `&lt;`."""
    return _ESCAPE.sub(lambda escape: _CHARACTERS[escape[0]], text) if "&" in text else text
