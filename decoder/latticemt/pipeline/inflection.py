"""Choosing the form of each glossary term in the model's own translation."""

import re
from collections.abc import Iterator, Sequence

from latticemt.constraints.sentence import SentenceConstraints
from latticemt.constraints.terms.forms import TermTarget
from latticemt.pipeline.engine import Steps
from latticemt.pipeline.scoring import best_of
from latticemt.pipeline.setup import Setup
from latticemt.text.casing import capitalized
from latticemt.text.elision import elided
from latticemt.text.lemmas import lemma_of

_DETERMINERS = {
    "de": [
        ["der ", "die ", "das ", "den ", "dem ", "des "],
        ["zum ", "zur "],
        ["im ", "in der ", "in den "],
        *(
            [f"{stem}{end} " for end in ("", "e", "en", "em", "er", "es") if end or stem != "dies"]
            for stem in ("ein", "kein", "mein", "dein", "sein", "Ihr", "ihr", "unser", "dies")
        ),
    ],
    "fr": [
        ["du ", "de la ", "de l'", "de l’"],
        ["au ", "à la ", "à l'", "à l’"],
        ["le ", "la ", "l'", "l’"],
        ["un ", "une "],
        ["aucun ", "aucune "],
        ["ce ", "cet ", "cette "],
        ["mon ", "ma "],
        ["son ", "sa "],
    ],
}
"""Those that differ only in gender, case or number."""
_SUBORDINATE = re.compile(
    r"(?i),|\b(?:wenn|falls|als|weil|da|dass|ob|bevor|nachdem|sobald|während|w[ea][rs])\b"
)
"""After one of these, a German verb may stand last, and keep its particle."""
_CLAUSE_END = re.compile(r"[.,;:!?](?:\s|$)| (?:und|oder) |$")


def _befores(before: str, language: str) -> list[str]:
    """`before`, with each form of the determiner at its end."""
    for family in _DETERMINERS.get(language, ()):
        either = "|".join([*family, *map(capitalized, family)])
        if found := re.search(rf"(?<![\w'’-])(?:{either})$", before):
            own = (each if found[0] in family else capitalized(each) for each in family if each[-1] == " ")
            return [before[: found.start()] + each for each in own]
    return [before]


def _texts(word: re.Match[str], forms: Sequence[str], target: TermTarget, language: str) -> Iterator[str]:
    """The text with each of `forms` for `word`, whose determiner may change and particle move."""
    before, after = word.string[: word.start()], word.string[word.end() :]
    end = _CLAUSE_END.search(after)
    assert end
    cased = capitalized if word[0][0].isupper() and not before[-2:-1].isalnum() else str
    is_noun = language != "de" or not target.term.target.islower()
    for form in forms:
        if parts := target.separated(form):
            yield f"{before}{cased(parts[0])}{after[: end.start()]} {parts[1]}{after[end.start() :]}"
            is_finite = form != target.term.target or (not before and after.startswith(" Sie "))
            if is_finite and not _SUBORDINATE.search(before):
                continue
        for each in _befores(before, language) if is_noun else [before]:
            yield each + cased(form) + after


def inflect_terms(setup: Setup, constraints: SentenceConstraints, text: str, draft: str) -> Steps[str]:
    """`text` with its terms in the forms that score best, but for those that the model chose in `draft`.

    A model copies the form that it was shown. With the true source, it finds the one that fits.
    """
    language = setup.direction.target.partition("-")[0]
    if constraints.is_satisfied_by(mended := elided(text, language)):
        text = mended
    fitting: dict[TermTarget, list[str]] = {}
    unused = constraints.rules.unused
    for term in (each for each in constraints.terms if unused is None or each.targets in unused):
        span = constraints.span_of(term.start, term.end)
        for target in (each for each in term.targets if len(each.inflections) > 1):
            fitting.setdefault(target, []).extend(target.forms_at(constraints.text, *span))
    for target, forms in fitting.items():
        either = "|".join(map(re.escape, sorted(target.inflections, key=len, reverse=True)))
        pattern = re.compile(rf"(?<![\w-])(?:({either})|(?:{either})[ens]{{1,2}})(?![\w-])", re.IGNORECASE)
        for number in range(len(pattern.findall(text))):
            word = [*pattern.finditer(text)][number : number + 1]
            if not word or re.search(rf"(?<!\w){re.escape(word[0][0])}(?!\w)", draft):
                continue
            is_other_form = not word[0][1] and lemma_of(word[0][0], language) == target.term.target
            own = [*forms, word[0][0]] if is_other_form else forms
            texts = {elided(each, language) for each in _texts(word[0], own, target, language)}
            best = yield from best_of(setup, constraints.text, filter(constraints.is_satisfied_by, texts))
            text = best or text
    return text
