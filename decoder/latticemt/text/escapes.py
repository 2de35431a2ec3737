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
_ESCAPES = {character: escape for escape, character in reversed(_CHARACTERS.items())}

MOSES = "|<>[]"
"""The characters that Moses's own formats give a meaning."""


def escape(text: str, characters: str, again: bool = False) -> str:
    """Escape `characters`, and what would read as an escape. With `again`, that is one already."""
    if not again:
        text = _ESCAPE.sub(lambda escape: "&amp;" + escape[0][1:], text)
    return text.translate({ord(character): _ESCAPES[character] for character in characters})


def unescape(text: str) -> str:
    """Undo the escapes in one pass, so that `&amp;lt;` gives `&lt;`."""
    return _ESCAPE.sub(lambda escape: _CHARACTERS[escape[0]], text) if "&" in text else text
