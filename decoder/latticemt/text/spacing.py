"""Where spaces go between tokenized words.

Spacing is decided from left to right with a small state, so that it can run along the paths of a
lattice. Punctuation and quotation marks follow the language. Symbols that can stand either way
(`a = b`, `--name=value`) follow the source sentence where they occur in it.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import regex

from latticemt.text.escapes import unescape
from latticemt.text.scripts import UNSPACED, UNSPACED_LANGUAGES

GLUE = "\ufdd0"
"""In a domain's lattice, a word that starts with this noncharacter has no space before it."""

_Sides = tuple[bool, bool]
"""Whether a token is joined to the one before it, and to the one after it."""

_APART, _LEFT, _RIGHT, _BOTH = (False, False), (True, False), (False, True), (True, True)

_SYMBOLS: dict[str, _Sides] = {
    **dict.fromkeys("=+*|&±≥≤×~§€<>%", _APART),
    **dict.fromkeys("([{#$£°", _RIGHT),
    **dict.fromkeys("/\\@_^", _BOTH),
}
"""The symbols that follow the source, each with its spacing where the source lacks it."""

_FIXED: dict[str, _Sides] = {
    **dict.fromkeys(")]}®™²³،؛؟।", _LEFT),
    **dict.fromkeys("¿¡", _RIGHT),
    **dict.fromkeys("，。、！？：；（）「」『』【】《》・", _BOTH),
}
_STOPS = re.compile(r"[.,;:!?…]+")
_JOINT = re.compile(r"@([-/.,])@")
_CLITIC = re.compile(r"(?:s|t|d|m|re|ve|ll)", re.IGNORECASE)
_UNSPACED_SCRIPT = regex.compile(rf"[{UNSPACED}]")

_OPENERS = {
    '"': '"„“',
    "'": "'`‚‘",
    "“": "„",
    "”": '“„”"',
    "‘": "‚",
    "’": "‘‚",
    "«": "»",
    "»": "«",
    "‹": "›",
    "›": "‹",
}
"""For each mark that can close a quotation, the marks that it closes."""
_QUOTES = {*_OPENERS, "„", "‚", "`"}
_DEEPEST_QUOTE = 3

_LOW_QUOTES = {"de", "cs", "sk", "sl", "da", "hr", "hu", "bg", "et", "lt", "is"}
"""Languages that write „so“ and »so«."""
_RIGHT_QUOTES = {"sv", "fi"}
"""Languages that write ”so” and »so»."""
_ELIDING = {"fr", "it", "ca"}
_SPACED_PERCENT = {"de", "fr", "cs", "sk", "sv", "fi", "no", "nb", "es", "ru", "da"}


class Spacing(NamedTuple):
    """The state of spacing: what the words so far mean for the next space."""

    after: str = "start"
    """`start`, `word`, `join`, or a kind of token after which the next word decides."""
    open: str = ""
    """The quotation marks and `<` that are open."""
    counted: str = ""
    """The symbols seen so far, of those that the source spaces in more than one way."""


START = Spacing()


class Spacer:
    """The rules of spacing for one target language and one source sentence."""

    def __init__(self, language: str, source: str = "") -> None:
        self._language, self._source = language, source
        self._known: dict[tuple[Spacing, str], tuple[bool, str, Spacing]] = {}
        self._examples: dict[str, list[_Sides]] = {}

    def join(self, words: Iterable[str]) -> str:
        state, parts = START, []
        for word in words:
            joined, text, state = self.step(state, word)
            parts.append(text if joined else " " + text)
        return "".join(parts)[1:]

    def step(self, state: Spacing, word: str) -> tuple[bool, str, Spacing]:
        """Whether `word` is joined to the text before it, how it is written, and the state after it."""
        if (known := self._known.get((state, word))) is None:
            joint = _JOINT.fullmatch(word)
            left, after = (True, state._replace(after="join")) if joint else self._place(state, word)
            joined = state.after != "start" and (left or self._draws(state.after, word))
            known = self._known[state, word] = joined, joint[1] if joint else word, after
        return known

    def _draws(self, after: str, word: str) -> bool:
        """Whether the token before draws `word` to itself."""
        match after:
            case "join":
                return True
            case "<":
                return word[0].isalpha() or word[0] in "/%!?"
            case ":":
                return f":{word}" in self._source
            case "’":
                return self._language in _ELIDING or bool(_CLITIC.fullmatch(word))
            case "closed":  # »%s«-Feld
                return word[0] == "-" and word[1:2].isupper()
            case "unspaced":
                return bool(_UNSPACED_SCRIPT.match(word))
        return False

    def _place(self, state: Spacing, word: str) -> tuple[bool, Spacing]:
        if word in _QUOTES:
            return self._quote(state, word)
        if word in _SYMBOLS:
            return self._symbol(state, word)
        left, after, opened = False, "word", state.open
        if word in _FIXED:
            left, right = _FIXED[word]
            after = "join" if right else "closed"
        elif _STOPS.fullmatch(word):
            left = not (self._language == "fr" and word[0] in ";:!?") and (self._language, word) != (
                "de",
                "…",
            )
            after = ":" if word == ":" else after
        elif (word[0] in "'’" and _CLITIC.fullmatch(word, 1)) or word == "n't":
            left = True
        elif word[-1] in "'’" and word[:-1].isalpha() and self._language in _ELIDING:
            after = "join"
        elif word[0] == "`" and word[-1] not in "'`":
            opened = (opened + "`")[-_DEEPEST_QUOTE:]
        elif self._language in UNSPACED_LANGUAGES and _UNSPACED_SCRIPT.match(word[-1]):
            after = "unspaced"
        elif self._language == "en" and word[-1] == "s":
            after = "s"
        return left, Spacing(after, opened, state.counted)

    def _quote(self, state: Spacing, mark: str) -> tuple[bool, Spacing]:
        language, opened = self._language, state.open
        partners = _OPENERS.get(mark, "`" if mark == "`" else "") + (
            mark if language in _RIGHT_QUOTES else ""
        )
        partner = max(map(opened.rfind, partners), default=-1)
        tight = not (language == "fr" and mark in "«»‹›")
        if partner >= 0:
            return tight, Spacing("closed", opened[:partner], state.counted)
        if mark == "’" or (
            mark == "'" and state.after == "s" and not re.search("(^|\\s)['‘‚\"„“»«]", self._source)
        ):
            return True, state._replace(after=mark)
        if language in _LOW_QUOTES:
            closes = mark == "”" or (mark in "“‘«‹" and bool(opened))
        else:
            closes = mark in "”»›" and language not in _RIGHT_QUOTES and (mark == "”" or bool(opened))
        if closes:
            return tight, Spacing("closed", opened[:-1], state.counted)
        return False, Spacing("join" if tight else "word", (opened + mark)[-_DEEPEST_QUOTE:], state.counted)

    def _symbol(self, state: Spacing, symbol: str) -> tuple[bool, Spacing]:
        opened, counted = state.open, state.counted
        examples = self._in_source(symbol)
        if examples:
            index = min(counted.count(symbol), len(examples) - 1)
            left, right = examples[index]
            if len(set(examples[index:])) > 1:
                counted = "".join(sorted(counted + symbol))
        else:
            left, right = _SYMBOLS[symbol]
            left |= symbol == "%" and self._language not in _SPACED_PERCENT
        after = "join" if right else "word"
        if symbol == "<" and not examples:
            after, opened = "<", (opened + "<")[-_DEEPEST_QUOTE:]
        elif symbol == ">" and opened.endswith("<"):
            left, opened = True, opened[:-1]
        return left, Spacing(after, opened, counted)

    def _in_source(self, symbol: str) -> list[_Sides]:
        """The spacing of each occurrence of `symbol` in the source."""
        if symbol not in self._examples:
            source, found = f" {self._source} ", []
            for occurrence in re.finditer(re.escape(symbol), source):
                before, after = source[occurrence.start() - 1], source[occurrence.end()]
                # A neighbour that joins by its own rule says nothing about the symbol.
                left = not (before.isspace() or before in "([{" or before in _QUOTES)
                right = not (after.isspace() or after in ".,;:!?)]}" or after in _QUOTES)
                if symbol == "/" and left and after == " ":  # `mg/ ml` is a slip, but `/tmp/ is` is not
                    right = source[: occurrence.start()].rpartition(" ")[2][0] not in "/~."
                found.append((left, right or symbol in "([{"))
            self._examples[symbol] = found
        return self._examples[symbol]


def detokenize(text: str, language: str, source: str = "") -> str:
    """Moses-tokenized, escaped text as a model was trained to see it."""
    return Spacer(language, source).join(map(unescape, text.split()))
