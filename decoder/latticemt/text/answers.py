"""Telling the translation in a chat model's answer from a preamble, quotation marks and a note."""

import re

from latticemt.text.languages import language_name

_COLONS = (":", "：")
_QUOTES = '"“”„«»「」'
_DECORATION = " *#_"
_TRANSLATION = (
    r"translat|übersetz|tradu[cçizk]|vertal|перев[ое]|переклад|tłumacz|překlad|翻[译譯訳]|译文|번역"
)
_COURTESY = re.compile(r"(sure|certainly|of course|okay|absolutely)[!.]", re.IGNORECASE)
_OPENING = re.compile(rf"\b(is|as|be|to) [{_QUOTES}]$")
_ENCLOSED = re.compile(rf"[{_QUOTES}](.+)[{_QUOTES}]\.?|\*\*(.+)\*\*|`(.+)`")
_NOTE = re.compile(
    r"\s\((note|literal|lit\.|translat|explanation|meaning)\b|\s(note|explanation):", re.IGNORECASE
)


def _count(text: str, characters: str | tuple[str, ...]) -> int:
    return sum(map(text.count, characters))


class AnswerReader:
    """The reader of answers for one source. What the source itself has is never taken for a wrapping."""

    def __init__(self, source: str, source_lang: str, target_lang: str) -> None:
        self._source = source.strip()
        names = language_name(target_lang), language_name(target_lang, target_lang)
        self._label = re.compile(
            "|".join((_TRANSLATION, *(rf"\b{re.escape(each)}\b" for each in names))), re.I
        )
        self._echo = f"{language_name(source_lang)}:"

    def is_preamble(self, text: str, ends_line: bool) -> bool:
        """Whether an answer so far only leads up to the translation."""
        text = text.strip(_DECORATION)
        if ends_line and (not text or text.startswith(("```", self._echo)) or _COURTESY.fullmatch(text)):
            return not text or not self._source.startswith(text[:3])
        if text.endswith(_COLONS):
            if ends_line:
                return not self._source.endswith(_COLONS) or _count(text, _COLONS) > _count(
                    self._source, _COLONS
                )
            return not _count(self._source, _COLONS) and self._is_label(text)
        if ends_line:
            return (
                "translation" in text.lower()
                and self._is_label(text)
                and text.lower().startswith(("here", "sure"))
            )
        return bool(_OPENING.search(text)) and not _count(self._source, _QUOTES) and self._is_label(text)

    def translation(self, line: str, preamble: str = "") -> str:
        """`line` without a label, a note, and the marks that enclose it. `preamble` may have opened those."""
        source = self._source
        line = preamble[-1:] * bool(_OPENING.search(preamble)) + line.strip()
        if (note := _NOTE.search(line)) and _count(line, "(:") > _count(source, "(:（："):
            line = line[: note.start()]
        label, *rest = re.split("[:：]", line, maxsplit=1)
        if rest and _count(line, _COLONS) > _count(source, _COLONS) and self._is_label(label):
            line = rest[0].strip()
        if line.startswith("** ") or (line.count("**") == 1 and preamble.count("**") == 1):
            line = line.replace("**", "", 1).strip()
        found = _ENCLOSED.fullmatch(line)
        inner = found[found.lastindex or 0] if found else line
        line = inner if _marks(inner) == _marks(source) else line
        return line.strip()

    def _is_label(self, text: str) -> bool:
        is_time = text.rstrip(":")[-1:].isdigit()
        return bool(self._label.search(text)) and not (is_time or self._label.search(self._source))


def _marks(text: str) -> int:
    """The number of quotation marks and of Markdown's, apostrophes aside."""
    return _count(re.sub(r"(?<=\w)['’](?=\w)", "", text), f"{_QUOTES}*`'‘’")
