"""French elision: `le utilisateur` is `l'utilisateur`, and `l'fichier` is `le fichier`."""

import re

from latticemt.text.casing import capitalized
from latticemt.text.codes import find_codes
from latticemt.text.lemmas import lemma_of

_ALONE = r"(?<![\w'’/\\.%$&@#=:~-])"
_WORD = r"(?=([^\W\d_]++(?:-[^\W\d_]++)*+)(?![\w(/\\=@]|[.:-]\w))"
"""A word follows that is no part of an identifier, a path or an address."""
_FULL = re.compile(
    rf"{_ALONE}(l[ea]|[dnjmtsc]e|(?:jus|lors|puis)?que|[mts]a|du|au|si) {_WORD}", re.IGNORECASE
)
_SHORT = re.compile(
    rf"{_ALONE}(?:(de |à )?(l|[dnjmts]|(?:jus|lors|puis)?qu)(?:''|['’])|(cet) ){_WORD}", re.IGNORECASE
)
_VOWEL = re.compile(
    r"(?!onz|oui$|ouist|ouï$|one|uhl|ulul)[aeiouàâäéèêëîïôöùûœæ]|y$|yeux"
    r"|h(?:ab[ií]|aleine|allu|armon|eb|éb|ect|élic|émi|erb|érit|ermé|éroï|ésit|étéro|eur(?!t)|exa|ier$|ipp|ist"
    r"|iver|omm|omo|onn[eê]|ono|ôp|or[almit]|orr|osp|ostil|ôt|uil|uiss|uître|um[abeéio]|y)"
)
"""Only an `h` that is known to be mute counts: in loans such as `hub` it is not."""
_CONSONANT = re.compile(
    r"(?:[b-df-gj-np-tv-xzç]|ha(?:ch|ut|sard|ll|meau)|hub|hiéra).*[aeiouyàâéèêîôû]|ha[uc]"
)
_NO_NOUN = frozenset(
    ("a", "à", "y", "ou", "où", "et", "en", "au", "aux", "avec", "afin", "après", "un", "une", "il", "ils")
) | {"elle", "elles", "on", "est", "était", "alors", "ainsi", "aussi", "avant", "entre", "indépendamment"}
_BEFORE_NOUN = {"du": "de l'", "au": "à l'", "ce": "cet ", "ma": "mon ", "ta": "ton ", "sa": "son "}
_FEMININE = re.compile(
    r"(?:[st]ion|xion|aison|(?<!cô)(?<!comi)té|ée|ie|[ae]n[cs]e|[ae]tte|[ei]lle|ure|ière|ise|[aiu]de|che|[ié]ne"
    r"|gne|sse|ase|[^s]que|rte|ête|ice|[ar]ce|ouche|^(?:clé|page|image|table|liste|zone|fenêtre|file|règle|note"
    r"|valeur|couleur|langue|barre|boîte|date|copie|mise|forme|plage|marge|colonne|chaîne|demande|commande))$"
)
_KEPT = re.compile(r"`[^`]*`|<[^<>]*>|«\s*\w+[ '’]\w+\s*»|[\"“]\w+[ '’]\w+[\"”]")
"""Code, a tag's attributes, and a quoted name of two words."""
_OPENS = re.compile(r"(?:^|[.!?:…\n>«“\"(•*-])\s*$")


def is_infinitive(word: str) -> bool:
    """Whether it is a French verb, as `bloquer` is, and `fichier` is not."""
    stem = re.sub(r"(?:er|o?ir|re)$", "", word)
    forms = (
        each + end
        for each in (stem, stem[:-1], stem[:-2])
        for end in ("ez", "issez", "sez", "vez", "gnez", "ait")
    )
    return stem != word and any(lemma_of(each, "fr") == word for each in forms)


def _shortened(found: re.Match[str], apostrophe: str) -> str | None:
    small, word = found[1].lower(), found[2].lower()
    if not _VOWEL.match(word) or word in ("ou", "et"):
        return None
    if len(word) == 1 and (found[2] not in "aày" or (small == "de" and word != "y")):
        return None  # the name of a letter
    if small == "si":
        return "s" + apostrophe if word in ("il", "ils") else None
    if small == "ce" and word in ("est", "était"):
        return "c" + apostrophe
    if small in ("le", "la", *_BEFORE_NOUN) and word in _NO_NOUN:
        return None
    return _BEFORE_NOUN.get(small, small[:-1] + "'").replace("'", apostrophe)


def _lengthened(found: re.Match[str]) -> str | None:
    preposition, small, word = (found[1] or "").lower(), (found[2] or found[3]).lower(), found[4]
    if not _CONSONANT.match(word.lower()) or not word[1:].islower() or (word[0].isupper() and small in "nmt"):
        return None
    if small != "l":
        return preposition + ("ce " if small == "cet" else small + "e ")
    if is_infinitive(word):
        return preposition + "le "
    if _FEMININE.search(word.lower().partition("-")[0]):
        return preposition + "la "
    return {"de ": "du ", "à ": "au ", "": "le "}[preposition]


def elided(text: str, language: str) -> str:
    """`text` with its small words elided before a vowel, and whole before a consonant, if it is French.

    Where `l'` must become `le` or `la`, the noun's ending decides.
    """
    if language.partition("-")[0] != "fr":
        return text
    used = re.search(r"(?<=[^\W\d])(?:''|['’])(?=[^\W\d])", text)
    apostrophe = used[0] if used else "’" if "’" in text else "'"

    def mended(found: re.Match[str]) -> str:
        old, start, whole = found[0], found.start(), found.string
        new = _shortened(found, apostrophe) if found.re is _FULL else _lengthened(found)
        if not new or old[1:] != old[1:].lower() or (old[0].isupper() and not _OPENS.search(whole, 0, start)):
            return old  # a capital within a sentence is a name's
        kept = [each.span() for each in _KEPT.finditer(whole)]
        kept += [(each.start, each.end) for each in find_codes(whole)]
        if any(first <= found.end() and start < last for first, last in kept):
            return old
        return capitalized(new) if old[0].isupper() else new

    return _FULL.sub(mended, _SHORT.sub(mended, text))
