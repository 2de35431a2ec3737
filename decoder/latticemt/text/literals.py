"""Literals: the stretches of a source, besides inline codes, that a translation must copy byte for byte."""

from collections.abc import Iterator

import regex

from latticemt.text.codes import find_codes, masked
from latticemt.text.recent import recently

_STRONG_KEYWORDS = (
    "ALTER BEGIN CASCADE CASE CHECK COLUMN COMMIT CONFLICT CONSTRAINT COPY CREATE CROSS DATABASE DECLARE "
    "DEFAULT DELETE DISTINCT DROP EXCEPT EXECUTE EXISTS EXPLAIN FALSE FETCH FOREIGN FUNCTION GET GRANT "
    "GROUP HAVING HEAD INDEX INNER INSERT INTERSECT JOIN LIKE LIMIT MERGE NULL OFFSET ORDER OUTER "
    "PARTITION PATCH POST PRIMARY PUT REFERENCES RETURN RETURNING REVOKE ROLLBACK SCHEMA SELECT SEQUENCE "
    "SET TABLE TRANSACTION TRIGGER TRUE TRUNCATE UNION UNIQUE UPDATE USING VACUUM VALUES VIEW WHERE"
)
_WEAK_KEYWORDS = (
    "ADD ALL AND AS BY DO FOR FROM FULL IF IN INTO IS KEY LEFT NOT OF ON OR RIGHT TO WITH WITHOUT"
)
_STRONG, _WEAK = (f"(?:{each.replace(' ', '|')})" for each in (_STRONG_KEYWORDS, _WEAK_KEYWORDS))
KEYWORDS = regex.compile(rf"\b(?:[A-Z]{{2,20}} ){{0,4}}{_STRONG}(?: [A-Z]{{2,20}}\b)*+\b")
"""A run of capitals with a keyword of SQL or HTTP, which are English in every language."""
ONLY_KEYWORDS = regex.compile(rf"(?=.*\b{_STRONG}\b)(?:(?:{_STRONG}|{_WEAK})\b ?)+")

_DATE_FIELD = r"(?:y{2,4}|M{1,4}|d{1,4}|E{1,4}|[Hhms]{1,2}|S{3}|[azZ])"
DATE_PATTERN = regex.compile(
    rf"(?<![\w%])(?=.{{0,24}}?\b(?:yy|MMM?\b|MMMM|HH|hh|mm:|EEE|h:mm))"
    rf"{_DATE_FIELD}(?:(?:[-/.:]|,? |'T'){_DATE_FIELD})+(?!\w)"
)
_END = r"""[^\s.,;:!?"'`)\]>»«“”’]"""
_PATTERNS = (
    r"(?<![\w`])`(?=[^\s`])[^`\n]{1,300}+(?<=\S)`(?![\w`])",  # a code span
    rf"""(?:\b[a-z][a-z+]{{1,9}}://|\bwww\.)[^\s<>"]{{0,2000}}{_END}""",
    r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]{1,64}+(?:\.[\w-]{1,64}+)++",
    rf"""(?:\b[A-Za-z]:|(?<!\S)\\)?(?<!\w)[\w.]{{0,99}}+\\"""  # a path of Windows
    rf"""(?:[\w.$-]{{1,99}}+(?: [A-Z(][\w)]{{0,99}}+){{0,3}}\\)*[^\s"<>]{{0,99}}{_END}""",
    rf"(?<![\w/.%>)\]}}<])(?:~|\.\.?)?/[a-zA-Z_.][\w/.-]{{0,500}}{_END}",  # a path from the root
    r"(?<![\w/.-])(?=[\w.-]{2})[\w-]{1,99}+(?:/[\w.-]{0,99}\w){1,20}(?<=\.[a-z]{1,5})\b",  # folder/file.x
    r"(?<![\w.-])[a-zA-Z][\w-]{1,99}+(?:(?:\.|::|->)[a-zA-Z][\w-]{1,99}+){1,20}+(?:\(\))?",  # a.b or a::b
    r"(?<![\w-])(?:\w{1,99}+\(\)|[^\W_]{1,99}+(?:_++[^\W_]{1,99}+){1,20}+|__\w{1,99}__|[a-z]{2,30}+(?:[A-Z][a-z]{2,30}+){1,9}\b)",
    r"(?<![\w>)\]}-])--[a-z][a-z\d-]{0,99}[a-z\d]",
    r"\b\d{1,9}(?:\.\d{1,9}){2,3}\b(?<!\.\d{3}|\.(?:19|20)\d\d)",  # a version or an address, and no date
    DATE_PATTERN.pattern,
)
_LITERAL = regex.compile("|".join(_PATTERNS))
_ELEMENT = regex.compile(r"<(code|kbd|samp|tt|var)>[^<>\n]{1,300}</\1>")
_QUOTED_VALUE = regex.compile(r"""(?<=(?<!\w)["'])[a-z][a-z\d_=-]{0,60}+(?=["'](?!\w))""")
_SETTING = regex.compile(
    r"(?i)\b(?:options?|values?|parameters?|arguments?|attributes?|flags?|modes?|keys?|set|commands?)\b"
)


@recently
def find_literals(text: str) -> Iterator[tuple[int, int]]:
    """The span of each literal: code, addresses, paths, identifiers, options, keywords and quoted values."""
    spans = [each.span() for each in _ELEMENT.finditer(text)] if "</" in text else []
    codes = find_codes(text)
    # A placeholder may be a part of an address or a path, but a tag is of none.
    plain = masked(
        text,
        [each for each in codes if each.text[0] != "\\" or "\\" not in text.replace(each.text, "")],
        "\ufdd3",
    )
    spans += (
        each.span() for each in _LITERAL.finditer(masked(plain, [each for each in codes if each.is_tag], " "))
    )
    if not plain.isupper():
        spans += (each.span() for each in KEYWORDS.finditer(plain))
    if (values := [each.span() for each in _QUOTED_VALUE.finditer(plain)]) and (
        len(values) > 1 or _SETTING.search(plain)
    ):
        spans += values
    done = 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            yield start, (done := end)
