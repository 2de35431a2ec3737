"""The discrepancies between a sentence and its translation that their letters and digits show."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import regex

from latticemt.constraints.sentence import SentenceConstraints
from latticemt.text import typography
from latticemt.text.codes import find_codes, masked
from latticemt.text.elision import elided
from latticemt.text.lemmas import is_known, lemma_of
from latticemt.text.numbers import NumberCheck
from latticemt_client.errors import quote

_DIGIT = regex.compile(r"[\d¼-¾⅐-⅞]")
_LONG_WORD = regex.compile(r"\b\p{Ll}{4,}\b")
_PLAIN_WORD = regex.compile(r"(?<![\w./\\=-])\p{Lu}?\p{Ll}{3,}(?![\w/\\=(-]|\.\w)")
_CAPITALIZED_RUN = regex.compile(r"(?<![\w-])\p{Lu}\p{L}++(?: \p{Lu}\p{L}++)++(?![\w-])")
_THREE_WORDS = regex.compile(r"(?<!\S)\p{Ll}++ \p{Ll}++ \p{Ll}++\b")
_MOSTLY = 0.6
_RARE = 20


class DiscrepancyKind(StrEnum):
    """What can be wrong, as the text of its warning."""

    CHANGED = "the translation does not keep {}"
    LOST = "the translation may lack the meaning of {}"
    MADE_UP = "the translation has {}, for which the source may give no cause"
    OTHER = "the translation may be that of a stored sentence, which has {}"
    LENGTH = "the translation is far shorter or longer than its source, which ends in {}"
    UNTRANSLATED = "{} is not translated"
    UNRELATED = "the translation, which starts with {}, seems to be about something else than its source"
    COPIED = "the translation is mostly a copy of its source, which has {}"
    QUOTES = "the translation does not keep the quotation marks of {}"


_OF_THE_WHOLE = tuple(
    each.partition("{")[0]
    for each in (DiscrepancyKind.UNRELATED, DiscrepancyKind.COPIED, DiscrepancyKind.LENGTH)
)


class Discrepancy(NamedTuple):
    """Something of a source that its translation lacks, or the other way round."""

    kind: DiscrepancyKind
    words: str
    span: tuple[int, int] = (0, 0)
    """Where in the source, if anywhere."""
    written: str = ""
    """What the translation should have for that span, if that is known."""

    def __str__(self) -> str:
        return self.kind.format(quote(self.words))


def severity(warnings: Sequence[str]) -> tuple[bool, int]:
    """A key that ranks texts by their warnings. One that is wrong as a whole is the worst."""
    return any(each.startswith(_OF_THE_WHOLE) for each in warnings), len(warnings)


def _numbers(constraints: SentenceConstraints, text: str) -> NumberCheck | None:
    """The numbers that stand outside inline codes, and outside the literals that `text` has."""
    source = constraints.text
    if not _DIGIT.search(source + text):
        return None
    literals = "|".join(regex.escape(source[start:end]) for start, end in constraints.literals)
    copies = [each.span() for each in regex.finditer(literals, text)] if literals else []
    own = masked(source, [*constraints.codes, *constraints.literals], "\0")
    return NumberCheck(own, masked(text, [*find_codes(text), *copies], "\0"), constraints.rules.languages)


def mended(constraints: SentenceConstraints, text: str) -> str:
    """`text` with the separators, quotation marks, capitals and final stop that its source calls for."""
    source, numbers = constraints.text, _numbers(constraints, text)
    for start, end, written in sorted(numbers.corrections if numbers else (), reverse=True):
        text = text[:start] + written + text[end:]
    for mend in (
        typography.without_accelerators,
        typography.without_doubles,
        typography.with_capitals,
        typography.with_paired_quotes,
        typography.without_stray_quotes,
    ):
        text = mend(source, text)
    text = elided(text, constraints.rules.target_lang)
    return typography.with_final_stop(source, text, constraints.rules.languages)


def find_discrepancies(constraints: SentenceConstraints, text: str) -> Iterator[Discrepancy]:
    """The literals, numbers and quotations that `text` changes, and the tagged words that it only copies."""
    source = constraints.text
    literals = [source[start:end] for start, end in constraints.literals]
    for span, literal in zip(constraints.literals, literals, strict=True):
        copies = re.findall(rf"(?<![\w\\]){re.escape(literal)}(?![\d_\\])", text)  # re compiles faster
        if len(copies) < literals.count(literal):
            yield Discrepancy(DiscrepancyKind.CHANGED, literal, span, literal)
    if numbers := _numbers(constraints, text):
        for start, end, written in numbers.lost:
            yield Discrepancy(DiscrepancyKind.CHANGED, source[start:end], (start, end), written)
        yield from (
            Discrepancy(DiscrepancyKind.MADE_UP, each) for each in numbers.made_up if not numbers.lost
        )
    yield from _copied(constraints, text)
    if typography.loses_quotes(source, text):
        marks = list(typography.QUOTE.finditer(source))
        for opening, closing in zip(marks[::2], marks[1::2], strict=False):
            yield Discrepancy(
                DiscrepancyKind.QUOTES,
                source[opening.start() : closing.end()],
                (opening.start(), closing.end()),
            )
    for at, code in enumerate(constraints.codes):
        if code.partner == at + 1 and not any(
            start <= code.start < end for start, end in constraints.literals
        ):
            partner = constraints.codes[at + 1]
            words = source[code.end : partner.start]
            if _LONG_WORD.search(words) and (code.text + words + partner.text).lower() in text.lower():
                yield Discrepancy(DiscrepancyKind.UNTRANSLATED, words, (code.start, partner.end))


def _copied(constraints: SentenceConstraints, text: str) -> Iterator[Discrepancy]:
    """A model may write its source again: most of its words, and three of the dictionary in a row."""
    source_lang, target_lang = constraints.rules.languages
    plain = masked(constraints.text, [*constraints.codes, *constraints.literals], "|")
    words, theirs = _PLAIN_WORD.findall(plain), set(_PLAIN_WORD.findall(text))
    if source_lang != target_lang and sum(each in theirs for each in words) > max(2, _MOSTLY * len(words)):
        for run in _THREE_WORDS.finditer(plain, overlapped=True):
            if (
                run[0] in text
                and len(set(run[0].split())) > 1
                and all(is_known(each, source_lang) for each in run[0].split())
            ):
                yield Discrepancy(DiscrepancyKind.COPIED, run[0])
                return


def changed_names(
    constraints: SentenceConstraints, text: str, draft: str, occurrences: Callable[[str], int]
) -> Iterator[Discrepancy]:
    """The names of several words, such as `Google Drive`, that `draft` copies and `text` does not.

    A name has a proper noun or an unknown word, which a domain with these `occurrences` seldom has.
    """
    language = constraints.rules.source_lang
    for run in _CAPITALIZED_RUN.finditer(constraints.text if draft and not constraints.terms else ""):
        words = run[0].split()
        are_proper = [
            lemma_of(each, language) == each or not is_known(each.lower(), language) for each in words
        ]
        first = next(
            (at for at, each in enumerate(words[:-1]) if are_proper[at] and occurrences(each) < _RARE), -1
        )
        name = " ".join(words[first:])
        if first >= 0 and name in draft and name not in text.replace("-", " "):
            yield Discrepancy(DiscrepancyKind.CHANGED, name, (run.end() - len(name), run.end()), name)
