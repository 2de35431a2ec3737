"""German inflections and compounds of a listed word, by rule."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import product

from latticemt.constraints.terms.german_forms import FEMININE, FOREIGN, parts_of, plural_of, with_umlaut
from latticemt.text.lemmas import Ending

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
_VERB_PREFIX = re.compile(r"(?:auf|aus|ein|an|ab|um|vor)?(?:ge|zu|be)?")
_NOT_COMPOUNDS = ("un", "de", "des", "ver", "be", "ent", "er", "zer", "miss", "nicht", "in", "dis")
"""These change a word's meaning: `gültig` is not in `ungültig`."""


class _Word:
    endings: frozenset[str]

    def __init__(self, text: str, stems: Sequence[str]) -> None:
        self.text, self.stems = text, list(dict.fromkeys(stems))
        self._known: dict[str, bool] = {}

    def is_in(self, word: str, later: Sequence[str]) -> bool:
        if (known := self._known.get(word)) is None:
            if len(self._known) > 500:
                self._known.clear()
            small = word.lower()
            known = self._known[word] = any(
                self._fits(small[:at], stem, small[at + len(stem) :], word[0].isupper())
                for stem in self.stems
                for at in {small.find(stem), small.rfind(stem)} - {-1}
            )
        return known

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
        small = text.lower()
        self._foreign = FOREIGN.sub("", small) + "iz" * small.endswith(("ex", "ix"))
        stems = [small, with_umlaut(text).lower(), self._foreign]
        stems += [small[:-1]] if small.endswith("e") and len(small) > 3 else []
        stems += [small[:-2]] if small.endswith("en") and len(small) > 6 else []
        super().__init__(text, stems)

    @cached_property
    def forms(self) -> dict[Ending, list[str]]:
        text, plural = self.text, plural_of(self.text)
        plurals = [plural, *[plural + "n"] * plural.endswith(("e", "el", "er"))]
        genitives = [
            each for each in (text + "s", text + "es", text + "ses") if _is_genitive(each, text, plural)
        ]
        return {"": [text, *plurals, *genitives], "s": plurals, "irregular": plurals}

    def _fits(self, before: str, stem: str, after: str, is_capital: bool) -> bool:
        """English uses a noun as a verb at will: `gefiltert`, `auflisten` and `kontaktieren` count too."""
        if stem == self._foreign != self.stems[0]:  # `Konto` is in `Kontenplan`, but not in `Kontakt`
            if not re.fullmatch(r"a|i|es?|en(?:...+)?", after):
                return False
            after = "en" if len(after) < 3 else after
        elif stem != self.stems[0] and after in ("s", "es"):
            return False  # only a singular has that genitive
        elif after == "ta" and stem.endswith("ma"):
            after = ""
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


def _is_genitive(form: str, noun: str, plural: str) -> bool:
    if noun.endswith(("s", "ß", "x", "z")):
        return form == (plural + "s" if plural == noun + "se" else noun + "es") and plural != noun
    return form == noun + "s" and not noun.endswith(("e", *FEMININE))


class _Adjective(_Word):
    endings = _GRADED

    def __init__(self, text: str, stem: str = "") -> None:
        stem = stem or (
            text[:-2] + "l" if text.endswith("el") and not text.endswith("iel") else text.removesuffix("e")
        )
        super().__init__(text, [text, stem])
        self.forms: dict[Ending, list[str]] = {
            "": [text, *(stem + end for end in _ADJECTIVE[1:] if len(text) > 2)]
        }


class Verb(_Word):
    """A word in `-en` may be an adjective too, such as `verborgen`."""

    endings = _VERB | _GRADED

    def __init__(self, text: str) -> None:
        particle, root, third, past, participle = parts_of(text)
        pasts = [past, past.removesuffix("e") + "en"]
        self.particle, self._finite = particle, [third, root + "e", text[len(particle) :], *pasts]
        participles = [participle + end for end in _ADJECTIVE]
        past_forms = [*participles, *(particle + each for each in pasts)]
        forms = [text, participle, particle + third, particle + root + "e", *participles[1:3]]
        forms += [f"{particle}zu{text[len(particle) :]}"] if particle else []
        self.forms: dict[Ending, list[str]] = {
            "": forms,
            "s": [particle + third],
            "ed": past_forms,
            "past": [*(particle + each for each in pasts), participle],
            "irregular": past_forms,
        }
        self._whole = {*past_forms, particle + third}
        infixes = ["", *["ge"] * (participle == f"{particle}ge{third}"), *["zu"] * bool(particle)]
        super().__init__(text, [particle + infix + root for infix in infixes])

    def separated(self, form: str) -> tuple[str, str] | None:
        finite = form[len(self.particle) :]
        return (finite, self.particle) if self.particle and finite in self._finite else None

    def is_in(self, word: str, later: Sequence[str]) -> bool:
        small = word.lower()
        return (
            super().is_in(word, later)
            or small in self._whole
            or (small in self._finite and self.particle in later)
        )

    def _fits(self, before: str, stem: str, after: str, is_capital: bool) -> bool:
        return bool(after) and super()._fits(before, stem, after, is_capital)


def word_of(text: str, is_attribute: bool) -> _Noun | Verb | _Adjective:
    """`is_attribute` says that a noun follows in the term, as in `freier Platz`."""
    if not text.islower():
        return _Noun(text)
    if is_attribute and len(text) > 4 and (ending := re.search(r"e[rs]?$", text)):
        return _Adjective(text, text[: ending.start()])
    return Verb(text) if len(text) > 4 and text.endswith(("en", "ern", "eln")) else _Adjective(text)
