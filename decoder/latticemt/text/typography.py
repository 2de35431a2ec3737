"""Mending a finished translation's punctuation and capitals, where its source shows what they should be."""

import regex

from latticemt.text.casing import capitalized
from latticemt.text.scripts import UNSPACED
from latticemt.text.sentences import ends_in_abbreviation

QUOTE = regex.compile(r"""["„“”«»‹›]|(?<![\w.])['‚‘’`]|['‚‘’`](?!\w)""")
_CLOSERS = {
    '"': '"',
    "'": "'",
    "„": "“”",
    "‚": "‘’",
    "“": "”",
    "‘": "’",
    "»": "«»",
    "«": "»",
    "›": "‹",
    "‹": "›",
    "`": "`'",
    "”": "”",
}
"""For each mark that opens a quotation, those that may close it, the usual one first."""
_LAST_SIGN = regex.compile(r"""(.)["'“”‘’«»)\s]*$""")
_OWN_STOPS = regex.compile(
    rf"[{UNSPACED}\p{{Arabic}}\p{{Devanagari}}\p{{Bengali}}\p{{Greek}}\p{{Armenian}}\p{{Ethiopic}}\p{{Myanmar}}\p{{Khmer}}]"
)
_SENTENCE_START = regex.compile(r"(?<=\p{Ll}{4}[.?!] )\p{L}+\b(?![_.(]\w)")
_RUN = regex.compile(r"(?<![\w-])(\p{L}++)(?: \1(?![\w-]))++")
_LOOSE_RUN = regex.compile(r"(?i)\b(\w++)(\W++\1\b)++")
_STOPS = ".?!:"


def with_paired_quotes(source: str, text: str) -> str:
    """`text` with each quotation closed by the partner of its opening mark, if it has as many as `source`."""
    marks = list(QUOTE.finditer(text))
    if (
        not marks
        or len(marks) % 2
        or len(marks) != len(QUOTE.findall(source))
        or _are_paired("".join(QUOTE.findall(text)))
    ):
        return text
    characters = list(text)
    for opening, closing in zip(marks[::2], marks[1::2], strict=True):
        if opening[0] not in _CLOSERS or text[opening.end()].isspace() != text[closing.start() - 1].isspace():
            return text  # they are nested, or some are apostrophes
        if closing[0] not in _CLOSERS[opening[0]]:
            characters[closing.start()] = _CLOSERS[opening[0]][0]
    return "".join(characters)


def without_stray_quotes(source: str, text: str) -> str:
    """`text` without its quotation marks, if they do not pair up and `source` has none."""
    marks = "".join(each for each in QUOTE.findall(text) if each not in "'’")  # or they may be apostrophes
    if _are_paired(marks) or QUOTE.search(source):
        return text
    return regex.sub(rf"[{marks}]", "", text).replace("  ", " ").strip()


def _are_paired(marks: str) -> bool:
    opened: list[str] = []
    for mark in marks:
        opened = opened[:-1] if opened and mark in _CLOSERS.get(opened[-1], "") else [*opened, mark]
    return not opened


def loses_quotes(source: str, text: str) -> bool:
    """Whether the quotations of `source` pair up, and `text` has fewer, or some that do not."""
    own, theirs = ("".join(QUOTE.findall(each)) for each in (source, text))
    return _are_paired(own) and (len(theirs) < len(own) or (bool(own) and not _are_paired(theirs)))


def final_stop(text: str) -> str:
    """The full stop, question mark, exclamation mark or colon that ends `text`, inside any closing marks."""
    found = _LAST_SIGN.search(text[-12:])
    return found[1] if found and found[1] in _STOPS + "。？！：…؟।" else ""


def with_final_stop(source: str, text: str, languages: tuple[str, str]) -> str:
    """`text`, ending as `source` does. Scripts with stops of their own, and abbreviations, are left."""
    wanted, found = final_stop(source), final_stop(text)
    if found == "?" and not wanted:  # a label may well become a question
        return text
    if wanted == found or wanted not in _STOPS or found not in _STOPS or _OWN_STOPS.search(source + text):
        return text
    if (
        ends_in_abbreviation(source, languages[0])
        or (found and not text.endswith(found))
        or text.endswith("..")
    ):
        return text
    stem = text if not found or ends_in_abbreviation(text, languages[1]) else text[:-1].rstrip()
    ending = source[len(source.rstrip(_STOPS)) :] or wanted
    return stem + " " * (languages[1] == "fr" and wanted not in ".") + ending


def with_capitals(source: str, text: str) -> str:
    """`text` with a capital at the start of each later sentence, if all those of `source` have one."""
    starts = _SENTENCE_START.findall(source)
    if (
        not starts
        or not all(each[0].isupper() for each in starts)
        or len(_SENTENCE_START.findall(text)) > len(starts)
    ):
        return text
    return _SENTENCE_START.sub(lambda word: capitalized(word[0]), text)


def without_accelerators(source: str, text: str) -> str:
    """`text` without the marks of access keys that came from a memory, of a kind that `source` lacks."""
    marks = "".join(each for each in "&~" if each in text and each not in source)
    return regex.sub(rf"[{marks}](?=\p{{L}}*\p{{Ll}})(?!\w+;)", "", text) if marks else text


def without_doubles(source: str, text: str) -> str:
    """`text` with no word more often in a row than `source` has one.

    A short one may stand twice, as an article after a relative pronoun does in `die die`.
    """
    if not _RUN.search(text):
        return text
    most = max((len(run.captures(2)) + 1 for run in _LOOSE_RUN.finditer(source)), default=1)
    return _RUN.sub(lambda run: " ".join(run[0].split()[: max(most, 2 * (len(run[1]) < 4))]), text)
