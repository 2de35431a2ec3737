"""The writer of TMX 1.4."""

import re
from collections.abc import Iterable, Iterator
from xml.sax.saxutils import escape, quoteattr

from latticemt.formats.memories.entries import LanguagePair, Pair

FORM_TYPE = "x-plural-form"
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def fits_tmx(pair: Pair) -> bool:
    """Whether XML can hold all characters of `pair`."""
    return not _NOT_XML.search(pair.source + pair.target + pair.context)


def _text(text: str) -> str:
    return escape(text, {"\r": "&#13;"})


def _unit(pair: Pair, languages: LanguagePair) -> str:
    time = pair.time.ljust(14, "0")
    date = f' changedate="{time[:8]}T{time[8:14]}Z"' if len(pair.time) >= 8 else ""
    lines = [f'<prop type="x-context">{_text(pair.context)}</prop>'] if pair.context else []
    lines += [] if pair.form is None else [f'<prop type="{FORM_TYPE}">{pair.form}</prop>']
    lines += (
        f"<tuv xml:lang={quoteattr(language)}><seg>{_text(text)}</seg></tuv>"
        for language, text in zip(languages, pair[:2], strict=True)
    )
    return "".join((f"    <tu{date}>\n", *(f"      {line}\n" for line in lines), "    </tu>\n"))


def tmx_of(pairs: Iterable[Pair], languages: LanguagePair, version: str) -> Iterator[bytes]:
    """The file in parts. Tags and placeholders stay text. `version` is the memory's."""
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n'
        f'  <header creationtool="latticemt" creationtoolversion="1" creationid={quoteattr(version)} '
        'segtype="sentence" o-tmf="latticemt" '
        f'adminlang="en" srclang={quoteattr(languages.source)} datatype="plaintext"/>\n'
        "  <body>\n"
    ).encode()
    yield from (_unit(pair, languages).encode() for pair in pairs)
    yield b"  </body>\n</tmx>\n"
