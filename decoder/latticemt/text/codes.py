"""Inline codes: the one grammar of placeholders and tags, and the one check that they were kept."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

_HTML = "a|b|i|u|p|br|hr|em|tt|li|ul|ol|td|tr|big|sub|sup|div|code|span|emph|small|strong|html|center|h[1-6]"
_QUOTED = r"""[\w:-]++=(?:"[^"<>]{0,2000}+"|'[^'<>]{0,2000}+')"""
LONG_TAG = (
    rf"<[\w:-]{{1,40}}+(?: ++{_QUOTED})++ *+/?>|<\w{{1,40}}+ />"
    # Only in a known element, as `<key name=value>` may be words to translate.
    rf"|<(?i:{_HTML}|img|font|input|button|table)(?=[^<>=]{{0,200}}+=)"
    rf"""(?: ++(?:{_QUOTED}|[\w:-]++(?:=[^\s"'<>]{{1,2000}}+)?))++ *+/?>"""
)
_NO_PERCENT = r"(?:(?<!\d)|(?=%[\d.]*+[sdxouc](?!\p{L})))"
_WIDTH = r"(?:[\d*]++\$?)*+(?:\.(?:[\d*]++\$?)++)?"
_PROTECTED = (
    r"""<(?P<element>[\w:-]{1,40}+)"""
    r"""(?=[^<>]{0,2000}? (?:translate=["']no["']|class=["'][^"'<>]*notranslate))"""
    r"[^<>]{0,4000}+(?<!/)>(?:(?!<(?P=element)[ >]).){0,4000}?</(?P=element)>"
)
_TEMPLATE = (
    r"\{\{[^{}\n]{1,200}+\}\}(?<=[^ {]\}\}|[^ {] \}\})|\{%[^{}\n]{1,300}?%\}"
    r"|\{\#[^{}\n]{1,300}?\#\}|<%[^\n]{1,300}?%>"
    r"|\{ *+\w++ *+, *+(?:number|date|time|duration|ordinal|spellout) *+(?:,[^{}\n]{0,100}+)?\}"
    r"""|\{ (?:[-$]?[\w.-]++|"[^"\n]{0,40}+")(?:\([^(){}\n]{0,200}+\))? \}|\{-[a-z][\w-]*+\}|\{\$[\w-]++\}"""
    r"|\{\d++(?:, ?-?\d++(?::[^{}\n]{1,60}+)?|:(?! )[^{}\n]{1,60}+)\}"
    r"|\$t\([^()\n]{1,200}+\)"
)
"""The placeholders of Jinja, i18next, ERB, ICU, Fluent and .NET."""
SPACED_CODE = rf"{_PROTECTED}|{LONG_TAG}|{_TEMPLATE}"
"""The pattern of the codes that can hold a space."""
_NAMED = (
    r"%arg\b|%L(?:\d++|n\b)|%(?:\d++\$)?[tT][HIklMSLNpzZQBbhAaCYyjmeRTrDFc](?![a-z])"
    r"|'[{}]++'|(?<![\w@])@(?:\.[a-z]++)?:[a-zA-Z]\w*+(?:\.\w++)*+"
)
"""Those of Xcode's substitutions, Qt's local numbers, Java's dates, ICU's quoted braces and Vue's links."""
_AMOUNT = r"\$(?:\d\d++(?![\w$])|\d++[.,]\d)"
"""The start of a sum of money. `$5` and `$10bn` are taken for placeholders, and so are copied."""
_MAY_BE_AMOUNT = regex.compile(r"\$(\d|\d++(?=\p{L}))(?:[kKmMB]|bn)?")
CODE_PATTERNS = {
    "protected": _PROTECTED,
    "tag": rf"{LONG_TAG}|</[\w:-]++>|<[\w:-]++/>|<(?:{_HTML})>",
    "count": rf"{_NO_PERCENT}%(?:\d++\$|\(\w++\)|<\w++>(?=[\d.]*+[df]\b))?"
    rf"(?:[-+#0']|,(?=[\d.]*+[df]\b))*+{_WIDTH}"
    r"(?:(?:hh|ll|[hlLzjt])?[diufxXg](?![A-Z]{2})|<PRI\w++>)",
    "placeholder": rf"%%|{_NAMED}|%(?:\d++\$)?\#@\w++@|[%#]\{{[\w.@]++\}}|%<\w++>s"
    rf"|{_NO_PERCENT}%(?:[A-Z_]{{3,}}+%?"
    rf"|(?:\d++\$|\(\w++\))?[-+#0]*+{_WIDTH}(?:l(?=[sc])|(?:hh|ll|[hlzj])(?=o))?[a-zA-Z@]|\d++)|{_TEMPLATE}"
    r"|\$?\{[\w.\[\]]*+(?:[:!](?:[\w.,:!<>^=+#%-]|\{\w*+\})*+)?\}|\$\(\w++\)"
    rf"|(?!{_AMOUNT})\$\w++\$?|\\[nt]|&\#?\w++;|&&"
    r"""|(?<![^\s("'“„«»/]):[a-zA-Z][a-zA-Z_]++(?![\w:])""",
}
CODE = "|".join(CODE_PATTERNS.values())
"""The pattern of a tag or placeholder."""
CODE_SIGN = regex.compile(r"[%{}$\\<>&]|:[a-zA-Z]|@[.:]")
"""Text with none of these has no part of one."""
_UNNUMBERED = regex.compile(r"%(?!\d+\$|L?(?:\d+|n)$|[({]|<\w+>.|[A-Z_]{3}|\#@\w)|\{[}:!%]")
_CODE = regex.compile(rf"{CODE}|(?P<name><[\w:-]++>)|(?P<tenth>\$\d\d\b)|(?P<stray>[%{{}}])", regex.V1)
_DOLLARS = regex.compile(r"(?i)\$(?!\p{L}|[({]|\d\b(?![.,]\d))|\bUSD\b|dol+[aá]r")
TAG_NAME = regex.compile(r"<(/?)([\w:-]+)")
_PRINTF = regex.compile(r"%(?:(\d+)\$|(\(\w+\)))?[-+#0',\d.*$]*(<PRI\w+>|[a-zA-Z@]{1,3})")
PLURAL_NOUN = regex.compile(r"(?: \p{L}++)?? \p{L}{3,40}s\b(?<!ss|us)")
"""What follows a count in English: ` files` or ` new files`."""
_COUNTING = regex.compile(
    r"(?:%arg|%Ln|%?\{\{? ?\$?(?:n|num|quantity|count|\w{1,40}(?:Count|_count)|num[A-Z_]\w*+)"
    r"(?:, ?number)? ?\}\}?)" + PLURAL_NOUN.pattern
)
_PARTNERS = {"{": "{}", "<": "<>&"}


@dataclass
class InlineCode:
    """A placeholder or tag, and its place in a text."""

    start: int
    end: int
    text: str
    partner: int = -1
    """For a paired tag, the index of the other."""
    parent: int = -1
    """The index of the tag that opens the innermost pair around it."""

    @property
    def is_tag(self) -> bool:
        return self.text[0] == "<"

    @property
    def name(self) -> str:
        """The name of a tag that opens or closes an element; empty for any other code."""
        found = TAG_NAME.match(self.text)
        return found[2] if found and self.text[-2] != "/" and "<" not in self.text[1:] else ""

    @property
    def is_escape(self) -> bool:
        """Whether it stands for one character, as `%%`, `\\n` and `&amp;` do."""
        return self.text == "%%" or self.text[0] in "\\&"

    @property
    def is_ordered(self) -> bool:
        return self.is_tag or self.text in "{}" or is_unnumbered(self.text)


def is_unnumbered(placeholder: str) -> bool:
    """Whether a program fills `placeholder` by its position among the others, as it does `%s` and `{}`."""
    return bool(_UNNUMBERED.match(placeholder))


def is_named_count(text: str, start: int) -> bool:
    """Whether a placeholder's name and the plural after it show that it is a number: `{count} files`."""
    return bool(_COUNTING.match(text, start))


def is_argument_or_tag(text: str) -> bool:
    """Whether `text` is one tag, or one placeholder that a program fills."""
    found = _CODE.fullmatch(text)
    return bool(found) and len(text) > 1 and not InlineCode(0, 0, text).is_escape


def find_codes(text: str, syntax: str = "") -> list[InlineCode]:
    """The inline codes of `text`. A lone percent sign or brace is one too, if it is in `syntax`."""
    if not CODE_SIGN.search(text):
        return []
    matches = list(_CODE.finditer(text))
    closed = {each[0][2:] for each in matches if each[0][:2] == "</"}
    has_nine = {"$8", "$9"} <= {each[0] for each in matches}

    def is_code(found: regex.Match[str]) -> bool:
        match found.lastgroup:
            case "name":
                return found[0][1:] in closed
            case "tenth":  # `$10` is money, unless the placeholders count up to it
                return has_nine
        return found.lastgroup != "stray" or found[0] in syntax

    codes = [InlineCode(*each.span(), each[0]) for each in matches if is_code(each)]
    _pair(codes)
    return codes


def without_amounts(codes: Sequence[InlineCode], other: str) -> list[InlineCode]:
    """A text's `codes` without those that its counterpart `other` shows to be money: `$5`, for `5 $`."""

    def is_amount(code: str) -> bool:
        if not (found := _MAY_BE_AMOUNT.fullmatch(code)) or code in (each.text for each in find_codes(other)):
            return False
        number = rf"(?<![\w.,%{{]){found[1]}(?:[.,]00)?(?![.,]?\d)"
        return bool(regex.search(number, other) and _DOLLARS.search(other))

    amounts = set(filter(is_amount, {each.text for each in codes}))
    return [each for each in codes if each.text not in amounts]


def compared_codes(source: str, translation: str) -> tuple[list[InlineCode], list[InlineCode]]:
    """The codes of a source and of a person's translation, for `keeps_codes`."""
    return without_amounts(find_codes(source), translation), without_amounts(find_codes(translation), source)


def _pair(codes: Sequence[InlineCode]) -> None:
    """Set each tag's partner and parent. An end tag closes the latest of its name, and passes over others."""
    opened: list[tuple[str, int]] = []
    names = Counter[str]()
    for at, code in enumerate(codes):
        if code.name and (tag := TAG_NAME.match(code.text)):
            if not tag[1]:
                opened.append((tag[2], at))
                names[tag[2]] += 1
            while tag[1] and names[tag[2]] and code.partner < 0:
                name, start = opened.pop()
                names[name] -= 1
                if name == tag[2]:
                    code.partner, codes[start].partner = start, at
    inside = -1
    for at, code in enumerate(codes):
        code.parent = inside
        inside = at if code.partner > at else codes[code.partner].parent if code.partner >= 0 else inside


def masked(text: str, spans: Iterable[InlineCode | tuple[int, int]], filler: str) -> str:
    """`text` with `filler` for each character of these codes and spans."""
    characters = list(text)
    for start, end in ((each.start, each.end) if isinstance(each, InlineCode) else each for each in spans):
        characters[start:end] = filler * (end - start)
    return "".join(characters)


def syntax_of(codes: Sequence[InlineCode]) -> str:
    """The characters that mean something to the program that reads a text with these marks."""
    firsts = {first for code in codes for first in code.text[:2] if first in "%{$\\<&"}
    return "".join(sorted({each for first in firsts for each in _PARTNERS.get(first, first)}))


def keeps_codes(
    source: Sequence[InlineCode],
    translation: Sequence[InlineCode],
    *,
    by_person: bool = False,
    is_plural: bool = False,
) -> bool:
    """Whether a translation has its source's codes: as often, in the same pairs of tags, and in order.

    One `by_person` need only be safe for the program. It may number the placeholders anew, change their
    widths and escapes, and leave the number out of a plural message: `one file`.
    """
    if not by_person:
        return _signature(source) == _signature(translation)
    own, theirs = _arguments(source), _arguments(translation)
    return theirs == own or (is_plural and theirs < own and len(own - theirs) == 1)


def _signature(codes: Sequence[InlineCode]) -> tuple[list[str], Counter[tuple[str, int]]]:
    """The ordered codes in their order, and how often each code stands within each of them."""
    ordered = [at for at, code in enumerate(codes) if code.is_ordered]
    ranks = {at: rank for rank, at in enumerate(ordered)}
    return [codes[at].text for at in ordered], Counter(
        (each.text, ranks.get(each.parent, -1)) for each in codes
    )


def _arguments(codes: Sequence[InlineCode]) -> set[tuple[object, str]]:
    """What a program passes for `codes`: each argument's name or position, and its type."""
    found: set[tuple[object, str]] = set()
    seen, position = Counter[str](), 0
    for code in codes:
        if code.text != "%m" and (printf := _PRINTF.fullmatch(code.text)):
            position += 1 + code.text.count("*")
            found.add((printf[2] or int(printf[1] or position), printf[3].replace("i", "d")))
        elif code.text.startswith("$t("):  # each language may refer to messages of its own choice
            found |= _arguments(find_codes(code.text[3:]))
        elif not code.is_escape:
            seen[code.text] += code.is_tag or code.text[:2] in ("{}", "{:", "{!")
            found.add((seen[code.text], code.text))
    return found
