"""Writing a translation so that it is text, and checking that by parsing it again."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from markdown_it import MarkdownIt

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.editing import spliced
from latticemt.formats.strings.documents.html_reading import HtmlReader
from latticemt.formats.strings.documents.markdown_reading import markdown_segments
from latticemt.formats.strings.documents.segments import Code, Context, Part, Segment, outline_of

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_REFERENCE = re.compile(r"&#?\w{1,32};")
_IN_MARKDOWN = re.compile(
    r"[`*\[\]~]|\\(?![a-zA-Z\d])|<(?! )|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|(?<=[{])[{%]"
)
_STARTS_BLOCK = re.compile(r"\A(?:\d{1,9}(?=[.)](?: |\Z))|(?=[>=|:+-]|#+(?: |\Z)|!!!|\?\?\?))")
_DELIMITER = re.compile(r"[*~]+")
_AFTER_ADDRESS = re.compile(r"""[?!.,:;'")]*+(?: |\Z)""")
_TABLE_RULE = re.compile(r"\n(?=[^\n]*\|)(?=[^\n]*-)[ \t>|:-]++\r?$", re.MULTILINE)
_NEW_LINE = re.compile(r"\n[ \t>]*+")
_SECOND_PARSER = MarkdownIt().enable("strikethrough")
_ELEMENTS = ("em_open", "strong_open", "s_open", "link_open", "image", "code_inline", "html_inline")
_FRAMES = {Context.HEADING: ("# ", ""), Context.CELL: ("| ", " |\n|-|")}
_WIDTHS = range(60, 121)


def with_attributes(
    document: str, start: int, end: int, written: Mapping[Segment, str], own: Sequence[Segment]
) -> str:
    """A stretch of `document`, with what is `written` for some of its `own` attributes."""
    return spliced(
        document, [(each.start, each.end, written[each]) for each in own if each in written], start, end
    )


def written(document: str, segment: Segment, translation: str, attributes: Mapping[Segment, str]) -> str:
    """What stands for `segment` of `document`. Raises `InvalidTranslation` if its markup would change."""
    if _CONTROL.search(translation):
        raise InvalidTranslation("its translation has a control character")
    if segment.context == Context.PARAGRAPH and _TABLE_RULE.search(document, segment.start, segment.end):
        raise InvalidTranslation("only some parsers read it as a table; start each of its rows with |")
    parts = _tidied(segment.parse(translation))
    if not any(isinstance(part, str) and part.strip() for part in parts):
        raise InvalidTranslation("its translation has no text")
    if segment.context in (Context.PARAGRAPH, Context.HEADING, Context.CELL):
        parts = list(_apart_from_addresses(parts))
    for caution in range(3):
        pieces = list(_pieces(document, segment, parts, attributes, caution))
        if segment.context in (Context.ATTRIBUTE, Context.TITLE):
            return _quoted(document, segment, parts, pieces)
        plain = list(_pieces(document, segment, parts, {}, caution))
        text = _wrapped(document, segment, parts, plain)
        if _reads_as(text, segment) == outline_of(parts) and _has_same_elements(text, document, segment):
            return _wrapped(document, segment, parts, pieces)
    raise InvalidTranslation("its translation would change the markup around it")


def _tidied(parts: Sequence[Part]) -> list[Part]:
    """With no space at the ends, beside a line break, or on the inner side of Markdown's emphasis."""
    tidy: list[Part] = []
    has_space = False
    opening: list[Part] = []
    for part in parts:
        has_space |= isinstance(part, str) and part.startswith(" ")
        if isinstance(part, Code) and _is_delimiter(part):
            (tidy if part.closes and not opening else opening).append(part)
        elif part != " ":
            is_break = any(isinstance(each, Code) and each.name == "br" for each in (part, *tidy[-1:]))
            tidy += [" "] * (has_space and bool(tidy) and not is_break) + opening
            tidy.append(part.strip(" ") if isinstance(part, str) else part)
            has_space, opening = isinstance(part, str) and part.endswith(" "), []
    return tidy + opening


def _apart_from_addresses(parts: Sequence[Part]) -> Iterator[Part]:
    """GitHub takes all up to the next space for part of a bare address, but for some punctuation."""
    for before, part in zip([None, *parts], parts, strict=False):
        is_near = isinstance(before, Code) and before.identity.startswith(("http", "ftp:", "www."))
        is_word = (
            not _AFTER_ADDRESS.match(part)
            if isinstance(part, str)
            else part.name in ("x", "g") and not part.closes
        )
        if is_near and is_word:
            yield " "
        yield part


def _is_delimiter(part: Part | None) -> bool:
    return isinstance(part, Code) and bool(part.partner and _DELIMITER.fullmatch(part.identity))


def _pieces(
    document: str, segment: Segment, parts: Sequence[Part], attributes: Mapping[Segment, str], caution: int
) -> Iterator[str]:
    """With `caution` 1, emphasis is spelt with `*`, which works within a word. With 2, its neighbours are
    character references too, so that it works beside punctuation."""
    references = _references(document[segment.start : segment.end])
    for before, part, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
        if isinstance(part, Code) and not part.is_literal:
            own = part.spelling or with_attributes(
                document, part.start, part.end, attributes, part.attributes
            )
            yield part.identity if caution and _is_delimiter(part) else own
            continue
        text = part if isinstance(part, str) else part.identity
        if segment.context in (Context.HTML, Context.ATTRIBUTE):
            yield re.sub(r"(?<=\{)[{%#]", _reference, html.escape(text, quote=False).translate(references))
            continue
        text = _IN_MARKDOWN.sub(r"\\\g<0>", text).translate(references)
        if segment.is_mid_line or segment.context == Context.TITLE:  # or it could close an earlier backtick
            text = text.replace("\\`", "&#96;")
        if segment.context == Context.CELL:
            text = text.replace("|", "\\|")
        elif segment.context == Context.HEADING and after is None:
            text = re.sub(r"(?<!\S)#+\Z", r"\\\g<0>", text)
        elif segment.context == Context.PARAGRAPH and (before is None or _is_break(before)):
            text = _STARTS_BLOCK.sub(r"\g<0>\\", text)
        if caution:
            text = re.sub(r"\$|\A[(:]", r"\\\g<0>", text)
        if isinstance(after, Code) and (
            caution or after.identity.startswith("[^")
        ):  # it could begin an image
            text = re.sub(r"!\Z", r"\\!", text)
        if caution > 1 and isinstance(after, Code) and _is_delimiter(after) and not after.closes:
            text = re.sub(r"[^\W_]\Z", _reference, text)
        if caution > 1 and isinstance(before, Code) and _is_delimiter(before) and before.closes:
            text = re.sub(r"\A[^\W_]", _reference, text)
        yield text


def _references(source: str) -> dict[int, str]:
    """The source's own spelling of characters such as `&nbsp;` and `&copy;`."""
    spellings = {html.unescape(each): each for each in _REFERENCE.findall(source)}
    return {ord(sign): each for sign, each in spellings.items() if len(sign) == 1 and not sign.isascii()}


def _is_break(part: Part) -> bool:
    return isinstance(part, Code) and part.name == "br"


def _reference(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};"


def _quoted(document: str, segment: Segment, parts: Sequence[Part], pieces: Sequence[str]) -> str:
    """An attribute's value or a link's title. A `|` would end the cell of a Markdown table."""
    own = document[segment.start]
    marks = {"'": "''", "(": "()" if segment.context == Context.TITLE else '""'}.get(own, '""')
    special = (
        f"[{marks}]" if "|" in document[segment.start : segment.end].replace("\\|", "") else f"[{marks}|]"
    )
    escape = r"\\\g<0>" if segment.context == Context.TITLE else _reference
    inner = (
        piece if isinstance(part, Code) and not part.is_literal else re.sub(special, escape, piece)
        for part, piece in zip(parts, pieces, strict=True)
    )
    value = "".join(inner).replace("&#34;", "&quot;")
    if segment.context == Context.TITLE and value.endswith("\\\\"):  # GitHub would take the mark for escaped
        value = value[:-2] + "&#92;"
    return marks[0] + value + marks[1]


def _wrapped(document: str, segment: Segment, parts: Sequence[Part], pieces: list[str]) -> str:
    """With the source's line breaks between tags, and its width. No new line starts like a Markdown block."""
    for at, part in enumerate(parts):
        if part == " ":
            around = (each if isinstance(each, Code) else None for each in (parts[at - 1], parts[at + 1]))
            pieces[at] = segment.gaps.get((next(around), next(around)), " ")
    if not segment.newline:
        return "".join(pieces)
    before = document[max(0, segment.start - _WIDTHS[-1]) : segment.start].rpartition("\n")[2]
    longest = max(map(len, (before + document[segment.start : segment.end]).splitlines()))
    width, column = min(max(longest, _WIDTHS[0]), _WIDTHS[-1]), len(before)
    words: list[list[str]] = [[]]
    for part, piece in zip(parts, pieces, strict=True):
        first, *others = piece.split(" ") if isinstance(part, str) and "\n" not in piece else [piece]
        words[-1].append(first)
        words += [[each] for each in others]
    text: list[str] = []
    for word in map("".join, words):
        may_start_line = segment.context == Context.HTML or re.match(
            r"[*_]{0,2}(?:[^\W\d_]|[\[(\"„“«]|`[^`])", word
        )
        is_full = column + 1 + len(word.partition("\n")[0]) > width
        if text:
            word = (segment.newline if is_full and may_start_line else " ") + word
        text.append(word)
        column = len(word.rpartition("\n")[2]) + (0 if "\n" in word else column)
    return "".join(text)


def _has_same_elements(text: str, document: str, segment: Segment) -> bool:
    """By a second Markdown parser, as parsers differ on emphasis beside punctuation."""
    if segment.context == Context.HTML or not segment.codes:
        return True
    references: dict[str, object] = {}
    _SECOND_PARSER.parse("".join(code.definition for code in segment.codes), references)
    texts = (_NEW_LINE.sub("\n", each) for each in (document[segment.start : segment.end], text))
    ours, theirs = (
        Counter(token.type for token in _SECOND_PARSER.parseInline(each, references)[0].children or ())
        for each in texts
    )
    return all(ours[name] == theirs[name] for name in _ELEMENTS)


def _reads_as(text: str, segment: Segment) -> str | None:
    """What a parser makes of `text` in a block like that of `segment`."""
    if segment.context == Context.HTML:
        reader = HtmlReader(text, adopts_language=False)
        reader.feed(0, text)
        reader.end_segment()
        found = reader.segments
    else:
        before, after = _FRAMES.get(segment.context, ("", ""))
        definitions = "".join(code.definition for code in segment.codes)
        text = _NEW_LINE.sub("\n", text)
        found = markdown_segments(f"{before}{'x<hr>' * segment.is_mid_line}{text}{after}\n\n{definitions}")
        found = [each for each in found[segment.is_mid_line :] if each.context == segment.context]
        if len(found) == 1 and not re.fullmatch(r"1|2/H1|4Table/TableHead/TableCell1", found[0].kind):
            return None
    return outline_of(found[0].parts) if len(found) == 1 else None
