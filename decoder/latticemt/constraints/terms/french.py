"""French plurals, feminines and participles of a word: made by rule, and confirmed by the dictionary."""

from collections.abc import Iterable

from latticemt.text.elision import is_infinitive
from latticemt.text.lemmas import Ending, lemma_of

_PLURAL = "al>aux ail>aux œil>yeux u>ux"
_FEMININE = "f>ve eux>euse er>ère eau>elle et>ète c>che c>que g>gue l>lle n>nne t>tte s>sse >e"
_PARTICIPLE = (
    "er>é rir>ert ir>i ir>u cevoir>çu oir>u prendre>pris mettre>mis crire>crit uire>uit ire>it indre>int "
    "lire>lu aître>u soudre>solu clure>clus aire>ait vre>vi re>u"
)
_THIRD = "er>e yer>ie eler>elle eter>ette ir>it ir>e enir>ient cevoir>çoit indre>int tre> re> re>t"
_FINITE = "er>ez er>ent ir>issez ir>issent ir>ez ir>ent evoir>evez dre>ez re>ez re>ent re>sez re>vez"


def _made(word: str, rules: str) -> Iterable[str]:
    pairs = (each.split(">") for each in rules.split())
    return (word.removesuffix(old) + new for old, new in pairs if word.endswith(old))


def _confirmed(word: str, rules: str) -> list[str]:
    return [each for each in _made(word, rules) if lemma_of(each.lower(), "fr") == word.lower()]


def _plural(word: str) -> str:
    usual = "" if word[-1] in "sxz" else "x" if word.endswith("eau") else "s"
    return next(iter(_confirmed(word, _PLURAL)), word + usual)


def forms_of(word: str) -> dict[Ending, list[str]]:
    """The forms for each ending of the source's word, the likeliest first."""
    if not is_infinitive(word.lower()):
        genders = [word, *(_confirmed(word, _FEMININE) or _made(word, "tif>tive sif>sive"))][:2]
        plurals = list(map(_plural, genders))
        return {"": genders + plurals, "s": plurals, "irregular": plurals}
    # The dictionary lists many a participle as an adjective of its own.
    known = (each for each in _made(word, _PARTICIPLE) if lemma_of(each.lower(), "fr"))
    found = (_confirmed(word, _PARTICIPLE) or list(known))[:1]
    participles = [form for each in found for form in (each, each + "e", _plural(each), each + "es")]
    third = _confirmed(word, _THIRD)[:1]
    forms = [word, *third, *_confirmed(word, _FINITE), *participles]
    return {"": forms, "s": third, "ed": participles, "irregular": participles, "past": participles}
