"""The middle language: a lemma or a frequent form, with a tag. Other tokens stand as they are."""

import re
from collections.abc import Callable, Container
from functools import cache
from typing import NamedTuple

from latticemt.text.casing import capitalized
from latticemt.text.escapes import MOSES, escape, unescape
from latticemt.text.tokenizer import LEFT, MARKS, RIGHT, Kind, bare, kind_of
from latticemt_client.errors import LanguageError

JOINER = "￭"
"""In a file, it marks a side on which a word has no space."""
DIVIDER = LEFT + RIGHT
"""Between a lemma and a tag, in a vocabulary. No token has it."""
_ABSENT = "UNK"
"""As Moses writes a factor that a word lacks."""
_ESCAPES = {"+": "&#43;", " ": "&#32;", JOINER: "&#65517;"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPED = re.compile("|".join(_UNESCAPES))
_WRITTEN = re.compile(r"([^|]+)\|(.+)|(.*[^+])\+([^+]+)")


class Middle(NamedTuple):
    """A word of the middle language: a lemma or a kept form, and its tag."""

    word: str
    """With the token's marks. It is in small letters if it has a tag, unless a capital is asked for."""
    tag: str = ""

    @classmethod
    def of(cls, joined: str) -> Middle:
        word, divider, tag = joined.partition(DIVIDER)
        return cls(word + RIGHT, tag[:-1]) if divider and tag[-1] == RIGHT else cls(word, tag)

    @property
    def joined(self) -> str:
        """The word and tag as one token of step one's vocabulary, with the marks outside."""
        word = self.word.removesuffix(RIGHT)
        return word + DIVIDER + self.tag + self.word[len(word) :] if self.tag else self.word

    @property
    def first_factor(self) -> str:
        """The word as a lexeme. A lemma differs from the same token with no tag."""
        return self.word.lower() + DIVIDER if self.tag else self.word

    def with_capital(self) -> Middle:
        return self._replace(word=marked(capitalized(bare(self.word)), self.word))

    def written(self, divider: str) -> str:
        """The word as a file has it. Among factors, every word needs a tag."""
        word, tag = _escaped(bare(self.word)), _escaped(self.tag or (_ABSENT if divider == "|" else ""))
        text = marked(word + divider + tag if tag else word, self.word)
        return text.translate(dict.fromkeys(map(ord, MARKS), JOINER))

    @classmethod
    def read(cls, text: str) -> Middle:
        """The reverse of `written`, with either divider."""
        inner = text.strip(JOINER) or text
        found = _WRITTEN.fullmatch(inner)
        parts = (found[1] or found[3], found[2] or found[4]) if found else (inner, "")
        word, tag = (unescape(_ESCAPED.sub(lambda each: _UNESCAPES[each[0]], part)) for part in parts)
        word = bare(word) or JOINER
        word = LEFT * (text[0] != inner[0]) + word + RIGHT * (text[-1] != inner[-1])
        return cls(word, "" if tag == _ABSENT else tag)


def _escaped(text: str) -> str:
    text = _ESCAPED.sub(lambda found: "&amp;" + found[0][1:], escape(text, MOSES))
    return text.translate(str.maketrans(_ESCAPES))


def marked(text: str, token: str) -> str:
    """`text` with the marks of `token`."""
    return LEFT * (token[0] == LEFT) + text + RIGHT * (token[-1] == RIGHT)


def is_inflected(token: str) -> bool:
    """Whether a token is a word that inflects. Signs, numbers, names and all that is copied are not."""
    return kind_of(token) == Kind.WORD


def middle_of(token: str, lemma: str, tag: str, kept: Container[str]) -> Middle:
    """A token's middle word, with the middle language's `tag`. `kept` has the kept forms, lowercased."""
    if not is_inflected(token):
        return Middle(token)
    form = bare(token).lower()
    return Middle(marked(form if form in kept else lemma.lower(), token), tag)


def lemmatizer(language: str) -> Callable[[str], str]:
    """The function that gives the lemma of a form in raw text."""
    import simplemma

    try:
        simplemma.lemmatize("a", language)
    except ValueError:
        raise LanguageError(
            f"simplemma has no lemmas for {language}; "
            "give form|lemma|tag text or CoNLL-U, or leave out --two-step"
        ) from None
    return cache(lambda form: simplemma.lemmatize(form, language) or form)
