"""What a column's heading says: its language, or whether it holds sources or translations."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from latticemt.formats.memories.entries import LanguagePair
from latticemt.text.languages import base_language, is_language_code, tag_of

_ROLES = {
    **dict.fromkeys(("source", "src", "original", "msgid", "quelltext", "ausgangstext"), 0),
    **dict.fromkeys(("target", "tgt", "trg", "translation", "translated", "msgstr"), 1),
    **dict.fromkeys(("zieltext", "übersetzung", "traduction", "traducción"), 1),
}
_TEXT = re.compile(r"(?:text|term|string|segment|sentence|phrase|word|content|value|message)s?|benennung|in")
_ABOUT = re.compile(
    r"(?:note|comment|remark|def|definition|description|example|context|status|state|id|key|file|filename|path|"
    r"url|ref|reference|location|date|author|translator|reviewer|length|count|code|type|gender|plural|pos|"
    r"kommentar|anmerkung|beispiel|kontext)s?"
)
LANGUAGE_WORDS = frozenset(("lang", "language", "locale"))
_WORD = re.compile(r"\b[a-z]{2,3}(?:[-_@](?:[a-z]{2}|\d{3}|latn|cyrl|han[st]|latin))+\b|[^\W_]+")
_GLUED = re.compile(r"(?<=[a-z]{3})(?=[A-Z])|(?<=[a-zA-Z]{4})[-_]|[-_](?=[a-zA-Z]{6}|text|term|lang|id\b)")
_MOST_WORDS = 5


class Heading(NamedTuple):
    """What a cell says, if it is taken as a heading."""

    role: int | None = None
    """0 for a word such as `source`, and 1 for one such as `translation`."""
    tag: str = ""
    """The language that it names."""
    others: frozenset[str] = frozenset()
    """Its words that say neither, and do not just mean text."""

    def side(self, languages: LanguagePair) -> int | None:
        if self.tag and (side := languages.side_of(self.tag)) is not None:
            return side
        return None if self.tag and self.role is not None and languages[self.role] else self.role


@cache
def _names(languages: LanguagePair) -> tuple[dict[frozenset[str], str], dict[frozenset[str], str]]:
    """The tags of languages and of regions, by the words of their names in English and in `languages`."""
    from babel import Locale, localedata

    locales = [
        Locale(each) for each in (*map(base_language, languages), "en") if each and localedata.exists(each)
    ]
    tags, regions = (
        {frozenset(re.findall(r"\w+", name.lower())): code for each in lists for code, name in each.items()}
        for lists in ([each.languages for each in locales], [each.territories for each in locales])
    )
    return tags, regions


def _language(words: list[str], cell: str, languages: LanguagePair) -> tuple[str, list[str]]:
    """The language that `words` name, and the words that are left."""
    names, regions = _names(languages)
    if tag := names.get(frozenset(words)):
        return tag_of(tag), []
    named = [(word, tag_of(tag)) for word in words if (tag := names.get(frozenset([word])))]
    codes = [(word, tag_of(word)) for word in words if re.match(r"[a-z]{2,3}(?![a-z])", word)]
    own = [each for each in codes + named if languages.side_of(each[1]) is not None]
    if len({languages.side_of(tag) for _, tag in own}) > 1 and not (named and "(" in cell):
        return "", words
    found = named + [each for each in codes if is_language_code(each[0]) or each in own]
    if not found:
        return "", words
    word, tag = next((each for each in found if each in own), found[0])
    rest = [each for each in words if each != word]
    if len(rest) == 1 and base_language(tag_of(rest[0])) == base_language(tag):  # German (de-CH)
        return tag_of(rest[0]), []
    is_word = (word, tag) not in named and re.search(rf"(?<!\S)(?:{word}|{word.title()})(?!\S)", cell)
    region = regions.get(frozenset(rest)) or "".join(rest).upper().replace("UK", "GB")
    if region in regions.values():
        return tag_of(f"{base_language(tag)}-{region}"), []
    return ("", words) if rest and is_word else (tag, rest)  # `en` and `de` are also French words


@lru_cache(1024)
def heading_of(cell: str, languages: LanguagePair) -> Heading:
    words = _WORD.findall(_GLUED.sub(" ", cell[:200]).lower())
    is_own_code = len(words) == 1 and languages.side_of(words[0]) is not None  # `id` is also Indonesian
    is_sentence = len(words) > _MOST_WORDS or cell.rstrip().endswith((".", "!", "?"))
    if is_sentence or (any(map(_ABOUT.fullmatch, words)) and not is_own_code):
        return Heading()
    roles = {_ROLES[word] for word in words if word in _ROLES}
    rest = [word for word in words if word not in _ROLES and not _TEXT.fullmatch(word)]
    tag, rest = _language(rest, cell, languages) if rest else ("", [])
    if not roles and not tag and words[:1] == ["term"]:
        roles = {0}
    return Heading(roles.pop() if len(roles) == 1 else None, tag, frozenset(rest))
