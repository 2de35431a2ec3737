"""Telling whether a lattice is lowercased, truecased, or has its case."""

import re

from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.phrases import lines
from latticemt.text.casing import Recaser, capitalized, has_capitals, starts_with_capital

_CAPITAL_NOUNS = ("de", "lb")
_POLITE = {"Sie", "Ihr", "Du", "Dir", "Lei"}
_MANY_WORDS = 20
"""So many words of those languages are hardly ever without a noun."""


def _first_words(lattice: Acceptor) -> set[str]:
    words: set[str] = set()
    reached, waiting = {0}, [0]
    while waiting:
        state = waiting.pop()
        for arc in range(lattice.offsets[state], lattice.offsets[state + 1]):
            words.update(first := lattice.words(arc)[:1])
            if not first and (target := lattice.targets.item(arc)) not in reached:
                reached.add(target)
                waiting.append(target)
    return words


def _is_lowercased(lattice: Acceptor, source: str, language: str) -> bool:
    text = lattice.text.decode()
    if not text.islower():
        return False
    return has_capitals(source) or (
        language in _CAPITAL_NOUNS and len(set(re.findall(r"[^\W\d]{3,}", text))) >= _MANY_WORDS
    )


def _is_truecased(lattice: Acceptor, source: str) -> bool:
    """A system that keeps case has `Die` beside `die`, and a capital where the source starts with one."""
    if not (lattice.escaped and starts_with_capital(source)):  # only decoders truecase, and they escape
        return False
    best = "".join(lattice.best_words()[:1])
    if not best[:1].islower():
        return False
    first = _first_words(lattice)
    twins = {word for word in first if word[0].islower() and capitalized(word) in first}
    if best in twins or len(twins) > 1:
        return False
    words = set(lines(lattice).decode().split())
    short = (word for word in words - _POLITE if len(word) <= 3 and word.istitle())
    return not any(len(word) > 1 and word.lower() in words for word in short)


def recaser_for(lattice: Acceptor, source: str, language: str, recase: str) -> Recaser | None:
    """None if the words stay as they are. `recase` is the setting of that name."""
    if recase == "off" or lattice.verbatim:
        return None
    if recase == "all" or (not recase and _is_lowercased(lattice, source, language)):
        return Recaser(source, every_word=True)
    return Recaser(source, every_word=False) if recase or _is_truecased(lattice, source) else None
