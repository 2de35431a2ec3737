"""German inflections and compounds of a listed word, by rule."""

import re
from collections.abc import Sequence
from itertools import product

_ADJECTIVE = ("", "e", "en", "er", "es", "em")
_NOUN = frozenset(
    ("", "e", "en", "n", "er", "ern", "s", "es", "ns", "se", "sen", "ses", "nen", "in", "innen")
)
_GRADED = frozenset(grade + end for grade, end in product(("", "er", "st", "est"), _ADJECTIVE))
_VERB = frozenset(
    (
        *("", "e", "n", "st", "est", "ens", "ung", "ungen"),
        *map("".join, product(("t", "et", "en", "end", "nd", "bar"), _ADJECTIVE)),
    )
)
_SEPARABLE = re.compile(
    r"(zurück|zusammen|herunter|heraus|hinzu|weiter|bereit|wieder(?:her)?|durch|fest|fehl|fort|frei|hoch|nach"
    r"|auf|aus|ein|mit|vor|weg|dar|her|ab|an|um|zu(?!ck))(?=..*[aeiouäöü].*n$)"
)
_VERB_PREFIX = re.compile(r"(?:auf|aus|ein|an|ab|um|vor)?(?:ge|zu|be)?")
_NOT_COMPOUNDS = ("un", "de", "des", "ver", "be", "ent", "er", "zer", "miss", "nicht", "in", "dis")
"""These change a word's meaning: `gültig` is not in `ungültig`."""
_LAST_VOWEL = re.compile(r"(au|ei|ie|[aeiou])([^aeiouäöü]+(?:e[lnr])?)$")
_UMLAUT = {"a": "ä", "o": "ö", "u": "ü", "au": "äu"}
_ABLAUT = {
    "ei": ("ie", "i"),
    "ie": ("o",),
    "i": ("u", "a", "o"),
    "e": ("i", "ie", "o"),
    "a": ("ä",),
    "au": ("äu",),
}
_FOREIGN = re.compile(r"(?<=...)(?:e|um|us|a|on|ex|is|o)$")


class _Word:
    endings: frozenset[str]

    def __init__(self, stems: Sequence[str], forms: Sequence[str]) -> None:
        self.stems, self.forms = list(dict.fromkeys(stems)), list(dict.fromkeys(forms))
        self._known: dict[str, bool] = {}

    def is_in(self, word: str, later: Sequence[str]) -> bool:
        if word not in self._known:
            if len(self._known) > 500:
                self._known.clear()
            small = word.lower()
            self._known[word] = any(
                self._fits(small[:at], stem, small[at + len(stem) :], word[0].isupper())
                for stem in self.stems
                for at in {small.find(stem), small.rfind(stem)} - {-1}
            )
        return self._known[word]

    def _fits(self, before: str, stem: str, after: str, is_capital: bool) -> bool:
        is_own = stem == self.stems[0]
        if before and (len(before) < 3 or before in _NOT_COMPOUNDS or not self._follows(before, is_capital)):
            return False
        if after in self.endings:
            return bool(after) or is_own or self._stands_alone(stem)
        return (
            len(after) >= (3 if len(stem) > 3 else 5)
            and (not before or len(stem) > 3 or len(before) > 4)
            and (is_own or len(stem) > 3)
        )

    def _follows(self, before: str, is_capital: bool) -> bool:
        return is_capital or len(before) > 3

    def _stands_alone(self, stem: str) -> bool:
        return False


class _Noun(_Word):
    endings = _NOUN

    def __init__(self, text: str) -> None:
        small, vowel = text.lower(), _LAST_VOWEL.search(text)
        changed = (
            text[: vowel.start()] + _UMLAUT[vowel[1]] + vowel[2] if vowel and vowel[1] in _UMLAUT else text
        )
        short = _FOREIGN.sub("", text)
        if text.isupper() or (text[-1] in "aiouy" and not text.endswith(("ei", "au"))):
            ends = ["s"]
        elif text.endswith(("ung", "heit", "keit", "ion", "tät", "schaft", "ei", "ik", "ur", "enz")):
            ends = ["en"]
        elif text.endswith(("e", "el", "er", "en")):
            ends = ["n", "s"][text[-1] == "n" : 2 - (text[-1] == "e")]
        else:
            ends = ["se", "ses", "sen"] if text.endswith("nis") else ["e", "s", "en", "es", "er"]
        stems = [
            small,
            changed.lower(),
            *([short.lower() + "iz"] if text.endswith("ex") else [short.lower()]),
        ]
        stems += [small[:-2]] if small.endswith("en") and len(small) > 6 else []
        super().__init__(stems, [text, *(text + end for end in ends)])

    def _fits(self, before: str, stem: str, after: str, is_capital: bool) -> bool:
        """English uses a noun as a verb at will: `gefiltert`, `auflisten` and `kontaktieren` count too."""
        is_verb = (
            len(stem) > 3
            and after.removeprefix("ier") in _VERB - _NOUN | {"en", "n"}
            and _VERB_PREFIX.fullmatch(before)
        )
        return bool(is_verb) or super()._fits(before, stem, after, is_capital)

    def _follows(self, before: str, is_capital: bool) -> bool:
        return is_capital

    def _stands_alone(self, stem: str) -> bool:
        return len(stem) == len(self.stems[0]) or stem + "en" == self.stems[0]


class _Adjective(_Word):
    endings = _GRADED

    def __init__(self, text: str) -> None:
        stem = text[:-2] + "l" if text.endswith("el") and not text.endswith("iel") else text.removesuffix("e")
        super().__init__([text, stem], [text, *(stem + end for end in _ADJECTIVE[1:] if len(text) > 2)])


class _Verb(_Word):
    """A word in `-en` may be an adjective too, such as `verborgen`."""

    endings = _VERB | _GRADED

    def __init__(self, text: str) -> None:
        self._particle = found[0] if (found := _SEPARABLE.match(text)) else ""
        particle, root = self._particle, text[len(self._particle) : -2 if text.endswith("en") else -1]
        third = root + ("et" if re.search(r"(?:[dt]|[^aeiouäöülrmnh][mn]|chn)$", root) else "t")
        plain = root.startswith(("be", "ver", "er", "ent", "zer", "über", "unter", "ge")) or root.endswith(
            "ier"
        )
        vowel = _LAST_VOWEL.search(root)
        strong = (
            [root[: vowel.start()] + each + vowel[2] for each in _ABLAUT.get(vowel[1], ())] if vowel else []
        )
        strong += [each[:-1] + "ss" for each in strong if each[-1] == "ß"] + [
            each + each[-1] for each in strong if each[-1] in "ft"
        ]
        self._strong = {
            particle + "ge" * (not plain) + each + "en" + end for each in strong for end in _ADJECTIVE
        }
        self._strong |= {
            particle + each + "t" for each in strong if root[-2:] != each[-2:] or "i" in each or "ä" in each
        }
        if root.endswith(("enn", "end")):
            self._strong |= {
                particle + "ge" * (not plain) + root[:-3] + "a" + root[-2:] + "t" + end for end in _ADJECTIVE
            }
        self._finite = {third, root + "e", root + "en", *(each + "t" for each in strong)}
        stems = [particle + infix + root for infix in ("", "ge", *(["zu"] if particle else []))]
        participle = particle + "ge" * (not plain) + third
        forms = [
            text,
            participle,
            particle + third,
            particle + root + "e",
            participle + "e",
            participle + "en",
        ]
        super().__init__(stems, forms + ([particle + "zu" + text[len(particle) :]] if particle else []))

    def is_in(self, word: str, later: Sequence[str]) -> bool:
        small = word.lower()
        return (
            super().is_in(word, later)
            or small in self._strong
            or (small in self._finite and self._particle in later)
        )

    def _fits(self, before: str, stem: str, after: str, is_capital: bool) -> bool:
        return bool(after) and super()._fits(before, stem, after, is_capital)


def word_of(text: str) -> _Word:
    if not text.islower():
        return _Noun(text)
    return _Verb(text) if len(text) > 4 and text.endswith(("en", "ern", "eln")) else _Adjective(text)
