"""Sentences with a lemma and a tag for each word: `form|lemma|tag` text, or CoNLL-U."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import Any, NamedTuple

from latticemt.text import tagsets
from latticemt.text.escapes import unescape
from latticemt.text.spacing import Spacer
from latticemt_client.errors import LabelError, quote
from latticemt_client.files import FileError, StrPath, read_lines
from latticemt_client.files.opening import name_of

_ROW = re.compile(r"\d+(?:[-.]\d+)?\t(?:[^\t\n]*\t){6}")
_BLOCK = re.compile(rf"(?:#.*\n)*{_ROW.pattern}")
_COLUMNS = 10
_SAMPLE = 50
_TAG = re.compile(r"[A-Z]{2,}\$?")


class Word(NamedTuple):
    """A word of labelled text."""

    form: str
    lemma: str
    tag: str


class Labelled(NamedTuple):
    """A sentence, with its words' lemmas and tags if it has them."""

    text: str
    """With its spacing, as a reader would have it."""
    words: Sequence[Word] = ()
    """Raw text has none."""

    def labels(self, tokens: Iterable[str], part: str = "") -> Iterator[Word]:
        """A word for each of our `tokens`, with no marks, which are those of the text, or of `part` of it.

        A token that is cut otherwise than the labelled word is its own lemma, with that word's tag.
        """
        words, word, end = iter(self.words), self.words[0], 0
        start = _size(self.text[: max(0, self.text.find(part))])
        for text in tokens:
            while end <= start and (following := next(words, None)):
                word, end = following, end + _size(following.form)
            yield word if word.form == text else Word(text, text, word.tag)
            start += _size(text)


class Labels(NamedTuple):
    """The words of a corpus's labelled sentences, by their text, for each language."""

    sources: Mapping[str, Sequence[Word]]
    targets: Mapping[str, Sequence[Word]]

    @classmethod
    def of(cls, sources: Iterable[Labelled], targets: Iterable[Labelled]) -> Labels:
        return cls(*({each.text: each.words for each in side if each.words} for side in (sources, targets)))

    def only(self, sources: Iterable[str], targets: Iterable[str]) -> Labels:
        """Those of these texts."""
        sides = zip(self, (sources, targets), strict=True)
        return Labels(*({text: own[text] for text in texts if text in own} for own, texts in sides))


def _size(text: str) -> int:
    return len(text) if text.isalpha() else len("".join(text.split()))


def _composed(*factors: str) -> Word:
    form, lemma, tag = (unicodedata.normalize("NFC", each) for each in factors)
    return Word(form, lemma, tagsets.full(tag))


@lru_cache(1 << 17)
def _word(item: str) -> Word:
    factors = item.split("|", 2)
    if len(factors) < 3 or not all(factors):
        raise LabelError(f"{quote(item)} lacks a factor; write every token as form|lemma|tag")
    if "|" in factors[2] and not tagsets.tag_set_of(factors[2]):
        raise LabelError(
            f"{quote(item)} has too many factors; write form|lemma|tag, and a bar in a word as &#124;"
        )
    return _composed(*map(unescape, factors))


def _items(line: str) -> list[str]:
    return re.findall(r"[^ \t]+", line)


def _factored(line: str, language: str) -> Labelled:
    words = list(map(_word, _items(line)))
    forms = [word.form for word in words]
    # Told of a quotation in the source, the spacer takes no mark after an s for a possessive.
    return Labelled(Spacer(language, "" if forms.count("'") % 2 else "'").join(forms), words)


def _conllu_tag(token: Any, tag_set: str) -> str:
    """The language's own tag if that is wanted, or can serve; otherwise the universal one."""
    own, features = token["xpos"] or "", token["feats"] or {}
    if own and (tag_set in ("prague", "any") or (not tag_set and tagsets.tag_set_of(own) == "prague")):
        return own
    return "|".join([token["upos"], *(f"{name}={value}" for name, value in features.items())])


def _conllu(block: str, tag_set: str) -> Labelled:
    import conllu

    words, parts, covered, whole = [], [], 0, None
    for offset, line in enumerate(block.split("\n")):
        if line.startswith("#"):
            continue
        if (columns := line.count("\t") + 1) != _COLUMNS:
            raise LabelError(
                f"the row has {columns} columns; CoNLL-U has {_COLUMNS}, divided by tabs", offset
            )
        try:
            token = conllu.parser.parse_line(line, conllu.parser.DEFAULT_FIELDS)
            number = token["id"]
            if isinstance(number, tuple):  # a word of several parts is written whole; an empty node is not
                whole, covered = (token, number[2]) if number[1] == "-" else (whole, covered)
                continue
            if number <= covered and not whole:
                continue
        except conllu.exceptions.ParseException, TypeError, KeyError:
            raise LabelError("the row is no valid CoNLL-U; check its ID, HEAD and FEATS", offset) from None
        written, tag = whole or token, _conllu_tag(token, tag_set)
        form, lemma = written["form"], whole["form"] if whole else token["lemma"]
        if not form.strip() or not lemma or (lemma == "_" != form) or tag.partition("|")[0] in ("", "_"):
            raise LabelError(f"{quote(form)} lacks a factor; fill in its FORM, LEMMA and UPOS", offset)
        words.append(_composed(form, lemma, tag))
        parts += [words[-1].form, " " * ((written["misc"] or {}).get("SpaceAfter") != "No")]
        whole = None
    return Labelled("".join(parts).strip(), words)


def is_labelled(segment: str) -> bool:
    """Whether it is a sentence of CoNLL-U, or a line of factored text. A lone `yes|no|never` is neither."""
    if "\t" in segment and _BLOCK.match(segment):
        return True
    if "|" not in segment:
        return False
    items = [item.split("|", 2) for item in _items(segment)]
    if len(items) > 1:
        return all(len(each) == 3 and all(each) for each in items)
    form, lemma, tag, *_ = (*items[0], "", "")
    return bool(tagsets.tag_set_of(tag) or (_TAG.fullmatch(tag) and form[:1].lower() == lemma[:1].lower()))


def parse(segment: str, language: str, tag_set: str = "any") -> Labelled:
    """A line of factored text, or a sentence of CoNLL-U, whose tags `tag_set` chooses."""
    segment = segment.strip().replace("\r\n", "\n")
    return _conllu(segment, tag_set) if _BLOCK.match(segment) else _factored(segment, language)


def raw_text(segment: str, language: str) -> str:
    return parse(segment, language).text if is_labelled(segment) else segment


def _is_conllu(first_lines: Sequence[str]) -> bool:
    return bool(_ROW.match(next((each for each in first_lines if each.strip() and each[0] != "#"), "")))


def segments(path: StrPath | None) -> Iterator[tuple[int, str]]:
    """Each line with its number; of CoNLL-U, each sentence with the number of its first line."""
    lines, first = read_lines(path), []
    for line in lines:
        first.append(line)
        if (line.strip() and line[0] != "#") or len(first) == _SAMPLE:
            break
    numbered = enumerate(chain(first, lines), 1)
    if not _is_conllu(first):
        yield from numbered
        return
    for _, group in groupby(numbered, lambda each: not each[1].strip()):
        numbers, rows = zip(*group, strict=True)
        if any(row.strip() and row[0] != "#" for row in rows):
            yield numbers[0], "\n".join(rows)


def _has_factors(segment: str) -> bool:
    """Whether it is meant to be labelled, though it may be faulty."""
    items = _items(segment)
    return bool(_BLOCK.match(segment)) or 2 * sum("|" in item[1:-1] for item in items) > len(items)


class TextFile:
    """A file of raw or labelled sentences, to be read once."""

    def __init__(self, path: StrPath | None) -> None:
        self.name, rest = name_of(path), segments(path)
        first = list(islice(rest, _SAMPLE))
        self.segments, filled = chain(first, rest), [each for each in first if each[1].strip()]
        self.is_empty = not filled
        self.is_labelled = 2 * sum(_has_factors(each) for _, each in filled) > len(filled)
        self.start = f"{self.name}, line {filled[0][0] if filled else 1}"
        if len(filled) == 1 and "\r" in filled[0][1] and any(map(is_labelled, filled[0][1].split("\r"))):
            raise FileError(
                f"{self.start}: the lines end in a carriage return alone; save it with line feeds"
            )

    def raw(self, remedy: str) -> Iterator[str]:
        for number, segment in self.segments:
            if is_labelled(segment):
                raise FileError(
                    f"{self.name}, line {number}: this is labelled text, where raw text is expected; {remedy}"
                )
            yield segment


class Reader:
    """A reader of one language's files, which holds all to one tag set.

    `tag_set` is `prague`, `ud`, `any`, or empty for whichever of the first two comes first.
    """

    def __init__(self, language: str, tag_set: str = "any") -> None:
        self._language, self.tag_set, self._checked = language, tag_set, set[str]()

    def _check(self, word: Word) -> None:
        found = tagsets.tag_set_of(word.tag)
        self.tag_set = self.tag_set or found
        if not self.tag_set:
            raise LabelError(
                f"the tag {quote(word.tag)} is of no tag set that we know; give Prague positional tags or "
                "Universal Dependencies features, or use --tags full or --tags none"
            )
        if self.tag_set not in (found, "any"):
            raise LabelError(
                f"{quote(word.tag)}, the tag of {quote(word.form)}, is not {tagsets.NAMES[self.tag_set]}; "
                "correct it, or use --tags full or --tags none"
            )
        self._checked.add(word.tag)

    def read(self, text: TextFile) -> Iterator[Labelled]:
        if not text.is_labelled:
            yield from map(Labelled, text.raw("label every line of the file, or none"))
            return
        for number, segment in text.segments:
            try:
                sentence = parse(segment, self._language, self.tag_set)
                for word in sentence.words:
                    if word.tag not in self._checked:
                        self._check(word)
            except LabelError as error:
                raise FileError(f"{text.name}, line {number + error.offset}: {error}") from None
            yield sentence
