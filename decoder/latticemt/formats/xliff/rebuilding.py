"""Rebuilding a source's inline elements in a translation that has them as tags in its text."""

import re
from collections import defaultdict, deque

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.xliff.inline import InlinePart, parts_of
from latticemt.formats.xml import Element
from latticemt.formats.xml_editing import Document
from latticemt_client.errors import quote

NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _written(piece: InlinePart, document: Document) -> str:
    if piece.element is None:
        return document.escaped(piece.text)
    if piece.held:
        return "".join(_written(each, document) for each in piece.held)
    if not piece.holds_text:
        return document.whole(piece.element)
    return document.end_tag(piece.element) if piece.start else document.start_tag(piece.element)


def rebuilt(text: str, source: Element, document: Document) -> str:
    """The XML for `text`, which translates `source`."""
    if found := NOT_XML.search(text):
        raise InvalidTranslation(f"the translation has {found[0]!r}, which XML cannot hold")
    pieces = parts_of(source)
    if not (spellings := {piece.text for piece in pieces if piece.element is not None}):
        return document.escaped(text)
    pattern = re.compile(f"({'|'.join(map(re.escape, sorted(spellings, key=len, reverse=True)))})")
    unused: defaultdict[str, deque[InlinePart]] = defaultdict(deque)
    for piece in pieces:  # plain text may be spelt like a code
        for each in [piece] if piece.element is not None else map(InlinePart, pattern.findall(piece.text)):
            if not each.start:
                unused[each.text].append(each)
    ends = {piece.start: piece for piece in pieces if piece.start}
    due: list[InlinePart] = []
    parts = []
    for at, part in enumerate(pattern.split(text)):
        if at % 2 == 0:
            piece = InlinePart(part)
        elif end := next((each for each in reversed(due) if each.text == part), None):
            if end.holds_text and any(each.holds_text for each in due[due.index(end) + 1 :]):
                raise InvalidTranslation(f"the translation's tags overlap at {quote(part)}")
            due.remove(piece := end)
        elif unused[part]:
            if (piece := unused[part].popleft()) in ends:
                due.append(ends[piece])
        else:
            raise InvalidTranslation(f"the translation has {quote(part)} too often or too early")
        parts.append(_written(piece, document))
    if lost := [*(piece for left in unused.values() for piece in left), *due]:
        raise InvalidTranslation(f"the translation lacks {quote(lost[0].text)}")
    return "".join(parts)
