"""Telling from its neighbours how an English word is used."""

import re
from collections.abc import Sequence

from latticemt.formats.glossaries.terms import Term
from latticemt.text.lemmas import Ending, ending_of

_CLOSED_CLASSES = (
    "the this that these those each every all any some both either neither such "
    "you your she her him his its our they them their who whom whose which what "
    "and but nor not than because although though unless whether while when where "
    "about above after against among before below between during for from into off onto out over per "
    "since through under until upon via with within without "
    "are was were been being has have had does did can cannot could may might must shall should will would"
)
FUNCTION_WORDS = frozenset(_CLOSED_CLASSES.split())
"""Those of three letters or more. Their translations follow from the sentence, so none is a term."""
_OBJECT = re.compile(r"(?:the|an?|y?our|my|his|her|its|their|th[eo]se|this|all|any|some|it|them|me|us|you) ")
_BEFORE_VERB = re.compile(
    r"(?:^| )(?:i|you|we|they|he|she|who|please|cannot|\w+n['’]t|(?:do|does|did) not"
    r"|(?:can|could|must|may|might|shall|should|will|would)(?: not)?"
    r"|(?:want|need|ha[vs]|tr[yi]|fail|(?:un)?abl|how|wish|like|allow)(?:e|e?s|ed)? to)"
    r"(?: (?:also|now|only|then|just|never|always|still|first))?$"
)
_AUXILIARY = re.compile(r"(?:\b(?:is|are|was|were|be|been|being|ha[sd]|have|gets?|got)(?:n['’]t)?|['’]ve) ")
_PASSIVE = re.compile(r"\b(?:is|are|was|were|be|been|being|has|have)(?: not| \w+ly)? $")
_NEXT_NOUN = re.compile(r" (?!(?:for|in|on|or|and|with|when|if|to|as|at|by|but|from|after)\b)[^\W\d]")
_BEFORE_COMMAND = re.compile(r"(?:^|[.!?:;,]|(?:^| )(?:to|and|or|then))$")
_KEYS = ("Enter", "Return", "Shift", "Escape", "Control", "Home", "End", "Space", "Tab", "Insert", "Delete")
_KEY_NAME = re.compile(
    r"tast[eo]|touche|tecla|toets"
    r"|\b(?:enter|strg|ctrl|esc|entf|einfg|pos ?1|umschalt|entrée|échap|maj|suppr)\b",
    re.IGNORECASE,
)
_NAMES = ("May", "March", "August", "Polish", "Turkey", "China")
"""Each is another word in small letters."""


def use_of(text: str, start: int, end: int, listed: str) -> tuple[Ending, bool]:
    """How the term `listed` is inflected at this place of `text`, and whether a noun may follow it."""
    before, after = text[max(0, start - 30) : start].lower(), text[end : end + 12].lower()
    ending, has_object = ending_of(text[start:end], listed), _OBJECT.match(after, 1)
    is_passive = _PASSIVE.search(before)
    if not ending and is_passive and re.search(r"(?:set|put|cut|read|split|shut|run|hit|cast)$", listed):
        ending = "ed"
    elif ending == "ed" and has_object and before and not _AUXILIARY.search(before):
        ending = "past"
    return ending, bool(_NEXT_NOUN.match(after)) and not has_object and not is_passive


def _sides(words: Sequence[str], at: int) -> tuple[str, str]:
    return " ".join(words[max(0, at - 4) : at]).lower(), " ".join([*words[at + 1 : at + 3], ""]).lower()


def is_verb(words: Sequence[str], at: int, listed: str) -> bool:
    """Whether this form of `listed` is plainly a verb. A capital within a sentence is a label's."""
    before, after = _sides(words, at)
    if words[at][0].isupper() and before[-1:].isalnum():
        return False
    return bool(
        ending_of(words[at], listed) in ("ed", "ing")
        or _BEFORE_VERB.search(before)
        or (_BEFORE_COMMAND.search(before) and _OBJECT.match(after))
    )


def misses_name(words: Sequence[str], at: int, term: Term) -> bool:
    """Whether `term` names a key, a month or the like, and the word is the common one that is spelt so."""
    if term.source not in _NAMES and not (term.source in _KEYS and _KEY_NAME.search(term.target)):
        return False
    before, after = _sides(words, at)
    if re.search(r"\b(?:press|hit|hold)\w*$|\+$", before) or re.match(r"keys? |\+", after):
        return False
    opens = not before or before[-1] in ".!?"
    return words[at].islower() or (opens and bool(re.match(r"(?!(?:is|or|and|to|\w+s the) )[^\W\d]", after)))
