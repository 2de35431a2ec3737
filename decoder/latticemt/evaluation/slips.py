"""Slips that BLEU hardly sees: a translation's differences from its source that its references lack.

These rules only measure. They are kept apart from the checks of the pipeline, which they would else flatter.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import regex

_NEGATIONS = {
    "cs": r"ne\w*|nic|nik\w+|žádn\w+|bez|ani",
    "da": r"ikke|ingen|intet|aldrig|uden|hverken|nej",
    "de": r"nicht\w*|kein\w*|nie|niemals|niemand\w*|nirgend\w*|ohne|weder|nein",
    "en": r"not?|non|none|nor|never|neither|nothing|nobody|nowhere|without|cannot|\w+n['’]t|cant|dont|didnt",
    "es": r"no|ni|nunca|jamás|nada|nadie|ning[uú]n\w*|sin",
    "fr": r"pas|non|ni|jamais|aucun\w*|rien|nul(?:le)?|sans|ne|n(?=['’])",
    "it": r"non?|né|mai|nessun\w*|niente|nulla|senza",
    "nl": r"niets?|geen|nooit|niemand|nergens|zonder|noch|nee",
    "pl": r"nie\w*|nic|nigdy|nikt|żad\w+|bez|ani",
    "pt": r"não|nem|nunca|jamais|nada|ninguém|nenhum\w*|sem",
    "ro": r"nu|nici\w*|nimic|nimeni|fără",
    "ru": r"не\w*|ни\w*|без",
    "sv": r"inte|ej|ing(?:en|et|a)|aldrig|utan|varken|nej",
}
_NEGATIVE = {
    "de": r"un(?!d\b|ter|s\b|ser|ten\b|i[otvx])\w{4,}|fehl\w*|\w+los\w{0,2}|außer\w*|verbot\w+|erst|nur",
    "en": r"un(?!der|i[toqvx])\w{3,}|in(?:val|corr|comp|suff|cons|acc|app|act)\w+|im(?:poss|prop)\w+|illegal"
    r"|fail\w*|miss\w+|\w+less|disa\w+|bad|out|lack\w*|error|problem|refus\w+|den(?:y|ied)|prevent\w*|only",
    "fr": r"in(?:val|corr|conn|comp|suff|acc|att|ex|tro|dis|déf|ut|act)\w+|impossible|illégal\w*|éch[eo]\w+"
    r"|manqu\w+|absent\w*|erreur|interdit\w*|que?",
}
"""Words that can stand for a negation on the other side, as `ungültig` does for `not valid`."""
_QUOTES = regex.compile(r"""["„“”«»‹›]|(?<!\w)['‚‘’`]|['‚‘’`](?!\w)""")
_PAIRS = {'""', "''", "„“", "„”", "“”", "””", "»«", "«»", "»»", "›‹", "‹›", "‚‘", "‘’", "’’", "``", "`'"}
_KEYWORD = regex.compile(r"\b[A-Z]{2,}(?:[ _][A-Z]{2,})*\b|\w+_\w+|(?<!\S)--\w[\w-]*")
_DOUBLED = regex.compile(r"(?i)\b(\p{L}{2,}) \1\b")


def negations(text: str, language: str) -> int:
    """The number of negations in `text`; 0 in a language that has no list."""
    return len(regex.findall(rf"(?i)\b(?:{_NEGATIONS.get(language, '(?!)')})\b", text))


def is_negative(text: str, language: str) -> bool:
    """Whether `text` has a negation, or a word that can stand for one."""
    return bool(
        negations(text, language) or regex.search(rf"(?i)\b(?:{_NEGATIVE.get(language, '(?!)')})\b", text)
    )


def _negation(source: str, text: str, languages: tuple[str, str]) -> bool:
    sides = list(zip((source, text), languages, strict=True))
    return any(negations(*own) and not is_negative(*other) for own, other in (sides, sides[::-1]))


def _numbers(text: str) -> Counter[str]:
    return Counter(regex.findall(r"\d+", regex.sub(r"(?<=\d)[.,\s](?=\d{3}\b)|%\d+\$", "", text)))


def _ending(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).replace("。", ".")
    return _QUOTES.sub("", plain).rstrip(" )")[-1:].translate(str.maketrans("؟।", "?."))


def _quotes(source: str, text: str, _: object) -> bool:
    own, theirs = ("".join(_QUOTES.findall(each)) for each in (source, text))
    unpaired = theirs
    for pair in sorted(_PAIRS) * 3:
        unpaired = unpaired.replace(pair, "")
    return len(own) % 2 == 0 and (len(theirs) < len(own) or bool(unpaired))


SLIPS: dict[str, Callable[[str, str, tuple[str, str]], bool]] = {
    "negation": _negation,
    "numbers": lambda source, text, _: _numbers(source) != _numbers(text),
    "final punctuation": lambda source, text, _: any(
        (_ending(source) == each) != (_ending(text) == each) for each in ".?!:"
    ),
    "quotes": _quotes,
    "keywords": lambda source, text, _: (
        not source.isupper() and any(each not in text for each in _KEYWORD.findall(source))
    ),
    "doubled words": lambda source, text, _: len(_DOUBLED.findall(text)) > len(_DOUBLED.findall(source)),
}
"""For each kind, whether a text differs so from its source."""


def countable_kinds(languages: tuple[str, str]) -> list[str]:
    """The kinds that have a rule for these languages. Negation needs a list for both."""
    return [kind for kind in SLIPS if kind != "negation" or all(each in _NEGATIONS for each in languages)]


def _with_cased_keywords(source: str, text: str) -> str:
    keywords = {each.lower(): each for each in _KEYWORD.findall(source)}
    if not keywords:
        return text
    return regex.sub(
        r"(?i)\L<own>", lambda found: keywords.get(found[0].lower(), found[0]), text, own=keywords
    )


def slips_of(
    source: str, text: str, references: Sequence[str], languages: tuple[str, str], lowercase: bool = False
) -> Iterator[str]:
    """The kinds in which `text` differs from `source`, and none of `references` does.

    An empty reference excuses nothing. With `lowercase`, a keyword may change its case.
    """
    texts = [text, *filter(str.strip, references)]
    own, *others = [_with_cased_keywords(source, each) for each in texts] if lowercase else texts
    for kind in countable_kinds(languages):
        differs = SLIPS[kind]
        if differs(source, own, languages) and not any(differs(source, each, languages) for each in others):
            yield kind
