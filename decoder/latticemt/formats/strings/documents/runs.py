"""Gathering the text and inline markup between two block boundaries into a segment."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.entities import html5

from latticemt.formats.strings.documents.segments import SPACE, SPACES, Code, Context, Part, Segment

_TEMPLATE = r"\{\{[^{}]{1,500}+\}\}\}?|\{%[^%]{1,500}+%\}|\{\#[^{}]{1,500}+\}"
_ADDRESS = (
    r"""(?<![a-zA-Z\d])(?:https?://|ftp://|www\.)(?:[^\s<>()"“”„«»。、，]|\([^\s<>()]{0,200}+\)){1,2000}"""
    r"(?<![?!.,:;*_~'’\]])|(?<![\w.+-])[\w.+-]{1,64}+@[a-zA-Z\d-]++(?:\.[a-zA-Z\d-]++)++"
)
_EXTENSION = (
    r"(?<![\w:]):[a-z+][a-z\d_+-]{1,40}+:(?![\w:])|\{:? ?[.\#][^{}\n]{1,200}+\}"
    r"|(?<!\\)(?:\[\[[^][\n]{1,200}+\]\]"
    r"|\[[^][\n]{1,200}+\]\[[^][\n]{0,200}+\]|\[[!^@][^][\n]{1,200}+\]|\[TOC\])"
)
"""Emoji, attribute lists, wiki links, citations, and references that a site's generator defines."""
_KEPT_IN_HTML = re.compile(f"{_TEMPLATE}|{_ADDRESS}")
_KEPT_IN_MARKDOWN = re.compile(f"{_TEMPLATE}|{_ADDRESS}|{_EXTENSION}")
_LIKE_A_TAG = re.compile(r"(</?[\w:-]++(?: [^<>]{0,2000}+)?/?>)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|(\w{1,32}));")
_EMPHASIS = re.compile(r"[*~]+$|<(?:b|i|u|s|em|strong|mark|small|sub|sup)>")


def _markdown_unescaped(text: str) -> str:
    return _ESCAPE.sub(
        lambda found: (
            found[1] or (html5.get(f"{found[2]};", found[0]) if found[2] else html.unescape(found[0]))
        ),
        text,
    )


@dataclass(slots=True)
class _Text:
    start: int
    end: int
    raw: str
    is_left: bool


class Run:
    """The text and the codes of one segment, as a parser meets them."""

    def __init__(self, document: str, context: Context) -> None:
        self._document, self.context = document, context
        self._is_html = context in (Context.HTML, Context.ATTRIBUTE)
        self._tokens: list[_Text | Code] = []
        self._pending: list[_Text] = []
        self._opened: list[tuple[Code, int, int]] = []
        self._words = 0

    def text(self, start: int, raw: str, is_left: bool = False) -> None:
        """`raw` is as in the document, but with spaces for the marks of the blocks around it."""
        if self._pending and self._pending[-1].is_left != is_left:
            self._take_text()
        self._pending.append(_Text(start, start + len(raw), raw, is_left))

    def single(self, code: Code) -> None:
        self._take_text()
        self._tokens.append(code)

    def open(self, code: Code) -> None:
        self.single(code)
        code.is_unpaired = True
        self._opened.append((code, len(self._tokens) - 1, self._words))

    def close(self, code: Code, opening: Code | None) -> None:
        """An element with no words of its own becomes one code."""
        self.single(code)
        if not self._opened or self._opened[-1][0] is not opening:
            code.is_unpaired = True
            return
        opening, first, words = self._opened.pop()
        opening.is_unpaired = False
        if self._words > words:
            opening.partner, code.partner, opening.name, code.name = code, opening, "g", "g"
            return
        inner = self._tokens[first:]
        codes = [each for each in inner if isinstance(each, Code)]
        identity = "".join(each.identity if isinstance(each, Code) else each.raw for each in inner)
        is_word = any(each.name == "x" for each in codes[1:-1]) or any(
            isinstance(each, _Text) and each.raw.strip() for each in inner
        )
        whole = Code(opening.start, code.end, SPACES.sub(" ", identity), "x" if is_word else "hr")
        whole.attributes = [each for part in codes for each in part.attributes]
        whole.definition = "".join(each.definition for each in codes)
        self._tokens[first:] = [whole]

    def abandon(self, opening: Code | None) -> None:
        """An element ends with no end tag."""
        if self._opened and self._opened[-1][0] is opening:
            self._opened.pop()

    def _take_text(self) -> None:
        if not self._pending:
            return
        start, is_left, done = self._pending[0].start, self._pending[0].is_left, 0
        raw, self._pending = "".join(each.raw for each in self._pending), []
        kept = (
            re.compile(r"(?s)\S(?:.*\S)?")
            if is_left
            else _KEPT_IN_HTML
            if self._is_html
            else _KEPT_IN_MARKDOWN
        )
        for first, last in [*(found.span() for found in kept.finditer(raw)), (len(raw), len(raw))]:
            if done < first:
                self._tokens.append(_Text(start + done, start + first, raw[done:first], is_left))
                self._words += any(map(str.isalnum, self._unescaped(raw[done:first])))
            if first < last:
                is_statement = not is_left and raw.startswith(("{%", "{#", "{:", "{.", "[!"), first)
                identity = SPACES.sub(" ", raw[first:last])
                self._tokens.append(
                    Code(start + first, start + last, identity, "hr" if is_statement else "x")
                )
            done = last

    def _unescaped(self, raw: str) -> str:
        return html.unescape(raw) if self._is_html else _markdown_unescaped(raw)

    def segment(self, kind: str) -> Segment | None:
        """None if it holds nothing but white space and layout."""
        self._take_text()
        tokens = self._tokens
        for at in range(len(tokens)):  # a line break takes in the white space around it
            if isinstance(code := tokens[at], Code) and code.name == "br":
                before, after = tokens[at - 1 : at], tokens[at + 1 : at + 2]
                code.start = _strip_end(before[0]) if at > 1 or _has_text(before) else code.start
                code.end = _strip_start(after[0]) if at + 2 < len(tokens) or _has_text(after) else code.end
        if not any(_has_text([each]) or _is_content(each) for each in tokens):
            return None
        start, end = _strip_start(tokens[0]), _strip_end(tokens[-1])
        tokens = [each for each in tokens if isinstance(each, Code) or each.raw]
        segment = Segment(start, end, list(self._parts(tokens)), self.context, kind)
        self._note_line_breaks(segment, tokens)
        _separate_neighbours(segment)
        return segment

    def _parts(self, tokens: list[_Text | Code]) -> Iterator[Part]:
        for token in tokens:
            if isinstance(token, Code):
                yield token
                continue
            for at, piece in enumerate(_LIKE_A_TAG.split(SPACES.sub(" ", self._unescaped(token.raw)))):
                if piece:
                    yield Code(token.start, token.start, piece, is_literal=True) if at % 2 else piece

    def _note_line_breaks(self, segment: Segment, tokens: list[_Text | Code]) -> None:
        for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
            if isinstance(token, Code) or "\n" not in token.raw:
                continue
            left, right = (each if isinstance(each, Code) else None for each in (before, after))
            for found in SPACES.finditer(token.raw):
                if "\n" not in found[0]:
                    continue
                space = self._document[token.start + found.start() : token.start + found.end()]
                first = left if found.start() == 0 else None
                last = right if found.end() == len(token.raw) else None
                is_inner = (first and first.partner and not first.closes) or (
                    last and (last.closes or last.is_unpaired)
                )
                if (first and last) or (is_inner and self._is_html):
                    segment.gaps[first, last] = space
                elif not segment.newline:
                    at = space.rindex("\n")
                    segment.newline = space[at - space.endswith("\r", 0, at) :]


def _has_text(tokens: list[_Text | Code]) -> bool:
    return any(isinstance(each, _Text) and each.raw.strip(SPACE) for each in tokens)


def _is_content(token: _Text | Code) -> bool:
    return isinstance(token, Code) and (token.name == "x" or bool(token.attributes))


def _strip_start(token: _Text | Code) -> int:
    if isinstance(token, _Text):
        token.raw = token.raw.lstrip(SPACE)
        token.start = token.end - len(token.raw)
    return token.start


def _strip_end(token: _Text | Code) -> int:
    if isinstance(token, _Text):
        token.raw = token.raw.rstrip(SPACE)
        token.end = token.start + len(token.raw)
    return token.end


def _separate_neighbours(segment: Segment) -> None:
    """Links with no words between them, as in a menu, are no sentence."""
    outer: list[Code] = []
    inside: Code | None = None
    for part in segment.parts:
        if inside:
            inside = None if part is inside else inside
        elif isinstance(part, Code):
            outer += [part] if part.partner else []
            inside = part.partner
        elif any(map(str.isalpha, part)):
            return
    if not any(_EMPHASIS.match(code.identity) for code in outer) and len(outer) > 1:
        for code in outer:
            code.name = "div"
