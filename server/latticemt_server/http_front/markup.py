"""A tool's text as the sources to translate, and the way back: for plain text, XML and HTML."""

import html
import re
import secrets
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple, Protocol

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.editing import spliced
from latticemt.formats.strings.documents.html_reading import MAX_DEPTH, HtmlReader, TooDeep
from latticemt.formats.strings.documents.html_syntax import html_tokens
from latticemt.formats.strings.documents.writing import with_attributes, written
from latticemt.text.codes import PLURAL_NOUN, find_codes
from latticemt_client.errors import InvalidRequestError, quote

_WEBLATE = re.compile(r"(\[X\d{1,9}X\])")
_TRADOS = re.compile(
    r"(?:(?<!\w) )?\b(?P<single>PLACEHOLDER)\b(?: (?!\w))?"
    r"|(?:(?<!\w) )?\b(?P<start>TAGPAIRSTART)\b ?| ?\b(?P<end>TAGPAIREND)\b(?: (?!\w))?"
)
"""The words that OPUS-CAT's plugin for Trados writes for tags, with the spaces that it adds."""
_XML = re.compile(
    r"<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|(?P<other><!--.*?(?:-->|\Z)|<[?!][^<>]*+>)"
    r"""|<(?P<end>/)?(?P<name>[^\W\d][\w.:-]*+)(?:[^<>"']|"[^"<]*+"|'[^'<]*+')*+>"""
    r"|(?P<entity>&#?\w{1,32};)|[^<&]++|.",
    re.DOTALL,
)
_PRINTF = "%s", "%d"


class Template(Protocol):
    """A text, cut into the sources to translate and the markup around them."""

    sources: list[str]

    def filled(self, translations: Sequence[str]) -> str:
        """Raises `InvalidTranslation` if one of `translations` would change the markup."""


class TagRules(NamedTuple):
    """The names of the elements that are kept whole, that end a sentence, and that never do."""

    ignored: Collection[str] = ()
    splitting: Collection[str] = ()
    inline: Collection[str] = ()


@dataclass(slots=True)
class _Token:
    raw: str
    text: str | None = None
    """What it says, unless it is markup."""
    name: str = ""
    """Of an element, for its start and its end tag."""
    opening: _Token | None = None
    has_text: bool = False
    splits: bool = False


def _pair_masks(tokens: Sequence[_Token]) -> None:
    """Make an element of two masks that cling to the words between them, as those of `<b>` and `</b>` do."""
    texts = ["", *(each.text or "" for each in tokens), ""]
    marks = [at for at, each in enumerate(tokens) if each.text is None]
    for first, last in pairwise(marks):
        opening, closing = tokens[first], tokens[last]
        clings = texts[first + 2][:1].isalpha() and texts[last][-1:].strip()
        if clings and not (opening.name or closing.name or texts[first][-1:].isalnum()):
            opening.name, closing.name, closing.opening = "g", "g", opening


class _Sentences:
    """Text with inline markup, as one source in which a code stands for each piece of markup.

    Markup with no text of its own is mostly a tool's mask for a placeholder. As `%s` or `%d`, it matches
    a domain's stored sentences and keeps its order.
    """

    def __init__(self, tokens: Sequence[_Token], as_printf: bool) -> None:
        own, pieces = "".join(each.text or "" for each in tokens), []
        self._tags: dict[str, str] = {}
        places: dict[int, str] = {}
        stem, length, numbers = "" if "<" not in own else secrets.token_hex(4), 0, {}
        for number, token in enumerate(tokens, 1):
            if (piece := token.text) is None and as_printf and not token.name:
                following = "".join(each.text or "" for each in tokens[number : number + 1])
                piece, places[length] = _PRINTF[bool(PLURAL_NOUN.match(following))], token.raw
            elif piece is None:
                numbers[id(token)] = number
                opened = token.opening and f"</g{stem}{numbers[id(token.opening)]}>"
                piece = opened or (f"<g{stem}{number}>" if token.name else f'<x{stem} id="{number}"/>')
                self._tags[piece] = token.raw
            pieces.append(piece)
            length += len(piece)
        self.source = "".join(pieces)
        found = [each for each in find_codes(self.source) if each.text in _PRINTF] if places else []
        self.is_sound = places.keys() <= {each.start for each in found}
        """False if the text beside a `%s` makes something else of it."""
        self._arguments = [places.get(each.start, each.text) for each in found]

    def restored(self, translation: str, is_xml: bool) -> str:
        codes = find_codes(translation) if self._tags or self._arguments else []
        tags = [each for each in codes if each.text in self._tags]
        arguments = [each for each in codes if each.text in _PRINTF] if self._arguments else []
        if len(arguments) != len(self._arguments) or sorted(each.text for each in tags) != sorted(self._tags):
            raise InvalidTranslation("its translation lacks some of the source's markup")
        edits = [(each.start, each.end, self._tags[each.text]) for each in tags]
        edits += [(each.start, each.end, raw) for each, raw in zip(arguments, self._arguments, strict=True)]
        pieces, done = [], 0
        for start, end, raw in [*sorted(edits), (len(translation), len(translation), "")]:
            text = translation[done:start]
            pieces += [html.escape(text, quote=False) if is_xml else text, raw]
            done = end
        return "".join(pieces)


class _Tokenized:
    """The template of plain text or XML."""

    def __init__(self, tokens: Sequence[_Token], is_xml: bool, as_printf: bool) -> None:
        self._is_xml, self._parts = is_xml, list[str | _Sentences]()
        for splits, group in groupby(tokens, lambda each: each.splits):
            run = list(group)
            if splits or not any((each.text or "").strip() for each in run):
                self._parts += [each.raw for each in run]
            else:
                _pair_masks(run)
                sentences = _Sentences(run, as_printf)
                self._parts.append(sentences if sentences.is_sound else _Sentences(run, False))
        self.sources = [each.source for each in self._parts if isinstance(each, _Sentences)]

    def filled(self, translations: Sequence[str]) -> str:
        texts = iter(translations)
        return "".join(
            each if isinstance(each, str) else each.restored(next(texts), self._is_xml)
            for each in self._parts
        )


def plain_template(text: str, as_printf: bool = True) -> Template:
    """Plain text, in which Weblate's `[X12X]` is kept."""
    pieces = enumerate(_WEBLATE.split(text))
    return _Tokenized([_Token(each, None if at % 2 else each) for at, each in pieces], False, as_printf)


class _Trados(_Tokenized):
    """The template of plain text with Trados's tags, which must come back as whole words."""

    def __init__(self, text: str, as_printf: bool) -> None:
        tokens, opened, done = [], list[_Token](), 0
        for found in _TRADOS.finditer(text):
            before, done = text[done : found.start()], found.end()
            word = found["single"] or (f"{found['start']} " if found["start"] else f" {found['end']}")
            tokens += [_Token(before, before), token := _Token(f"\0{word}\0")]
            if found["start"]:
                opened.append(token)
            elif found["end"] and opened:
                token.opening = opened.pop()
                token.name = token.opening.name = "g"
        super().__init__([*tokens, _Token(text[done:], text[done:])], False, as_printf)

    def filled(self, translations: Sequence[str]) -> str:
        return re.sub(r"(?<=\w)\0+(?=\w)", " ", super().filled(translations)).replace("\0", "")


def _xml_tokens(text: str, ignored: Collection[str], root: _Token) -> Iterator[_Token]:
    """An element that is ignored or empty is one token. Raises `InvalidRequestError` if tags do not match."""
    opened, kept_depth, start = [root], 0, 0
    for found in _XML.finditer(text):
        token, name = _Token(found[0]), found["name"]
        if name and found["end"]:
            if opened[-1].name != name:
                raise InvalidRequestError(
                    f"the tag {quote(found[0])} ends no element that is open; correct it"
                )
            token.name, token.opening = name, opened.pop()
            if kept_depth > len(opened):
                kept_depth, token = 0, _Token(text[start : found.end()])
        elif name and not found[0].endswith("/>"):
            token.name = name
            opened.append(token)
            if len(opened) > MAX_DEPTH:
                raise TooDeep(found.start())
            if not kept_depth and (name in ignored or text.startswith(f"</{name}>", found.end())):
                kept_depth, start = len(opened), found.start()
        elif not name and not found["other"]:
            said = found["data"] if found["data"] is not None else html.unescape(found[0])
            is_unknown = found["entity"] and (len(said) > 1 or not said.isprintable() or said == "\ufffd")
            token.text = None if is_unknown and not said.isspace() else said
            opened[-1].has_text |= bool(said.strip())
        if not kept_depth:
            yield token
    if opened[1:]:
        raise InvalidRequestError(f"the element {quote(opened[-1].name)} has no end tag; add it")


def xml_template(text: str, rules: TagRules, as_printf: bool = True) -> Template:
    """XML, which needs no root. An element splits sentences unless it stands amid text."""
    root = _Token("", splits=True)
    tokens, opened = list(_xml_tokens(text, rules.ignored, root)), [root]
    for token in tokens:
        if token.opening:
            token.splits = opened.pop().splits
        elif token.name:
            is_block = token.name in rules.splitting or not (
                opened[-1].has_text or token.name in rules.inline
            )
            token.splits = opened[-1].splits and is_block
            opened.append(token)
    return _Tokenized(tokens, True, as_printf)


class HtmlTemplate:
    """The template of HTML, which is read and written as an HTML file is."""

    def __init__(self, text: str, rules: TagRules) -> None:
        self._mark = f' translate="no" data-{secrets.token_hex(8)}=""'
        ignored = {name.lower() for name in rules.ignored}
        tokens = html_tokens(text) if ignored else ()
        ends = (at + 1 + len(name) for at, _, sort, name in tokens if sort == "start" and name in ignored)
        self._text = spliced(text, [(end, end, self._mark) for end in ends])
        reader = HtmlReader(self._text)
        reader.feed(0, self._text)
        reader.end_segment()
        self._blocks = reader.segments
        self._segments = [own for each in self._blocks for own in each.with_attributes if own.is_translatable]
        self.sources = [each.text for each in self._segments]

    def filled(self, translations: Sequence[str]) -> str:
        text, new, edits = self._text, dict(zip(self._segments, translations, strict=True)), []
        for block in self._blocks:
            own = block.with_attributes[1:]
            attributes = {each: written(text, each, new[each], {}) for each in own if each in new}
            if block in new:
                result = written(text, block, new[block], attributes)
            else:
                result = with_attributes(text, block.start, block.end, attributes, own)
            edits.append((block.start, block.end, result))
        return spliced(text, edits).replace(self._mark, "")


def template_of(text: str, kind: str, rules: TagRules, as_printf: bool = True) -> Template:
    """`kind` is `xml`, `html`, `trados`, or else plain text. Raises `InvalidRequestError`."""
    try:
        if kind == "html":
            return HtmlTemplate(text, rules)
        if kind == "trados":
            return _Trados(text, as_printf)
        return xml_template(text, rules, as_printf) if kind == "xml" else plain_template(text, as_printf)
    except TooDeep:
        raise InvalidRequestError(f"elements are nested more than {MAX_DEPTH} deep; flatten them") from None
