"""Prague positional tags and Universal Dependencies features, and the reduced tag (MOT1) of each."""

import re
from collections.abc import Iterable

NO_TAG = "_"
NAMES = {"prague": "a Prague positional tag", "ud": "a Universal Dependencies tag"}

_PRAGUE = re.compile(r"[ABCDFIJNPQRSTVXZ]\S[-FHIMNQTXYZ][-DPSWX][-1-7X]\S{10}")
_PARTS = "ADJ|ADP|ADV|AUX|CCONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SCONJ|SYM|VERB|X"
_FEATURE = re.compile(r"([A-Z][\w\[\]]*)=([A-Za-z\d]+(?:,[A-Za-z\d]+(?![\w\[=]))*)")
_UD = re.compile(rf"({_PARTS})(?:[|:;,+]_|(?:[|:;,+]{_FEATURE.pattern})*)")

_POSITIONS = {
    "Gender": 2,
    "Number": 3,
    "Case": 4,
    "Person": 7,
    "Tense": 8,
    "Degree": 9,
    "Polarity": 10,
    "Voice": 11,
}
_KEPT = {
    "N": ("Gender", "Animacy", "Number", "Polarity"),
    "P": ("Gender", "Animacy", "Number", "Person"),
    "A": ("Degree", "Polarity"),
    "R": ("Case",),
    "V": ("Tense", "Polarity", "Voice"),
}
_OTHERWISE = ("Number", "Degree", "Polarity")
_COARSE = {"PROPN": "NOUN", "DET": "PRON", "AUX": "VERB", "SCONJ": "CCONJ"}
_CLASSES = {"NOUN": "N", "PRON": "P", "ADJ": "A", "ADP": "R", "VERB": "V"}


def tag_set_of(tag: str) -> str:
    """The tag set that `tag` is of; empty for one that we do not know."""
    return "prague" if _PRAGUE.fullmatch(tag) else "ud" if _UD.fullmatch(tag) else ""


def _universal(part: str, features: Iterable[tuple[str, str]]) -> str:
    return ":".join([part, *map("=".join, sorted(features))])


def full(tag: str) -> str:
    """`tag` with its features written in one way, whatever divided them."""
    return _universal(found[1], _FEATURE.findall(tag)) if (found := _UD.fullmatch(tag)) else tag


def reduced(tag: str) -> str:
    """The reduced form of a tag whose set we know."""
    if found := _UD.fullmatch(tag):
        part = _COARSE.get(found[1], found[1])
        kept = _KEPT.get(_CLASSES.get(part, ""), _OTHERWISE)
        return _universal(part, (each for each in _FEATURE.findall(tag) if each[0] in kept))
    names = _KEPT.get(tag[0], _OTHERWISE)
    return tag[0] + "".join(tag[_POSITIONS[name]] for name in names if name in _POSITIONS)


def modified(tag: str, detail: str) -> str:
    """The middle language's tag. `detail` is `reduced`, `full` or `none`."""
    return NO_TAG if detail == "none" or tag == NO_TAG else tag if detail == "full" else reduced(tag)
