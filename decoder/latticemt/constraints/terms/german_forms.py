"""The plurals of German nouns, and the principal parts of German verbs."""

import re
from typing import NamedTuple

from latticemt.text.casing import capitalized
from latticemt.text.lemmas import lemma_of

_LAST_VOWEL = re.compile(r"(au|aa|ei|ie|eu|[aeiou])([^aeiouäöü]+(?:e[lnr]?)?)$", re.IGNORECASE)
_UMLAUT = {"a": "ä", "aa": "ä", "o": "ö", "u": "ü", "au": "äu", "A": "Ä", "O": "Ö"}
FOREIGN = re.compile(r"(?<=...)(?:um|us|a|on|ex|ix|is|os|o)$")
FEMININE = ("ung", "heit", "keit", "ion", "tät", "schaft", "ei", "ik", "enz")
_PREFERRED = {
    "s": "Park Test Link Job Chat Team Tab Port Start Stream Code Tipp Trick Clip Chip Deal Trend Shop Check "
    "Standard Hotel Ticket Detail Account Login Label",
    "en": "Staat Strahl Schmerz Bett Hemd Ohr Typ Nerv Insekt Mast Bank Mensch Student Agent Assistent "
    "Patient Präsident Kandidat Automat",
    "es": "Branch Patch Batch Switch",
    "e": "Ort Rest Stift Ding Tor Boot Monat Druck",
    "": "Status Kasus Lager Wagen Wasser",
}
_ENDING = {head: end for end, heads in _PREFERRED.items() for head in heads.split()}
"""Nouns for which the dictionary has a rarer plural too."""

_SEPARABLE = re.compile(
    r"(?!an(?:twort|alys|im|onym|null|not|ker|gel)|ab(?:onn|solv|strah)|einig|herrsch|wiederhol|hinder|zuck"
    r"|durch(?:such|lauf)|um(?:fass|geb|rand|rahm))"
    r"(zurück|zusammen|her(?:unter|aus|auf|vor)?|hin(?:zu|auf|aus)?|weiter|bereit|wieder(?:her)?|durch|fest"
    r"|fehl|fort|frei|hoch|nach|teil|statt|still|bei(?=[bflt])|auf|aus|ein|mit|vor|weg|dar|ab|an|um|zu)"
    r"(?=..*[aeiouäöü].*[elr]n$)"
)
_INSEPARABLE = re.compile(
    r"(?:be|ver|er|ent|emp|zer|über|unter|ge|miss|wider|wieder|hinter|voll|durch|um)(?=.*[aeiouäöü])"
)
_STRONG_VERBS = """
    back/bäckt/backte/backen berg/birgt/barg/borgen beiß//biss/bissen bieg//bog/bogen biet//bot/boten
    bind//band/bunden bitt//bat/beten bleib//blieb/blieben brech/bricht/brach/brochen brenn//brannte/brannt
    bring//brachte/bracht denk//dachte/dacht dring//drang/drungen ess/isst/aß/gessen fahr/fährt/fuhr/fahren
    fall/fällt/fiel/fallen fang/fängt/fing/fangen find//fand/funden flieg//flog/flogen flieh//floh/flohen
    fließ//floss/flossen frier//fror/froren geb/gibt/gab/geben geh//ging/gangen gelt/gilt/galt/golten
    gieß//goss/gossen gleich//glich/glichen grab/gräbt/grub/graben greif//griff/griffen halt/hält/hielt/halten
    heb//hob/hoben heiß//hieß/heißen helf/hilft/half/holfen kenn//kannte/kannt kling//klang/klungen
    komm//kam/kommen lad/lädt/lud/laden lass/lässt/ließ/lassen lauf/läuft/lief/laufen leid//litt/litten
    leih//lieh/liehen les/liest/las/lesen lieg//lag/legen meid//mied/mieden mess/misst/maß/messen
    nehm/nimmt/nahm/nommen nenn//nannte/nannt rat/rät/riet/raten reib//rieb/rieben reiß//riss/rissen
    renn//rannte/rannt ruf//rief/rufen scheid//schied/schieden schein//schien/schienen schieb//schob/schoben
    schieß//schoss/schossen schlaf/schläft/schlief/schlafen schlag/schlägt/schlug/schlagen
    schließ//schloss/schlossen schmelz/schmilzt/schmolz/schmolzen schneid//schnitt/schnitten
    schreib//schrieb/schrieben schreit//schritt/schritten schwimm//schwamm/schwommen
    schwind//schwand/schwunden seh/sieht/sah/sehen sing//sang/sungen sink//sank/sunken sitz//saß/sessen
    sprech/spricht/sprach/sprochen spring//sprang/sprungen stech/sticht/stach/stochen steh//stand/standen
    stehl/stiehlt/stahl/stohlen steig//stieg/stiegen sterb/stirbt/starb/storben stoß/stößt/stieß/stoßen
    streich//strich/strichen streit//stritt/stritten trag/trägt/trug/tragen treff/trifft/traf/troffen
    treib//trieb/trieben tret/tritt/trat/treten trink//trank/trunken wachs/wächst/wuchs/wachsen
    wasch/wäscht/wusch/waschen weich//wich/wichen weis//wies/wiesen werb/wirbt/warb/worben
    werf/wirft/warf/worfen wieg//wog/wogen wind//wand/wunden wiss/weiß/wusste/wusst zieh//zog/zogen
    zwing//zwang/zwungen befehl/befiehlt/befahl/befohlen beginn//begann/begonnen betrüg//betrog/betrogen
    empfehl/empfiehlt/empfahl/empfohlen erschaff//erschuf/erschaffen geling//gelang/gelungen
    genieß//genoss/genossen gescheh/geschieht/geschah/geschehen gewinn//gewann/gewonnen
    vergess/vergisst/vergaß/vergessen verlier//verlor/verloren verzeih//verzieh/verziehen
"""
_STRONG = {root: parts for root, *parts in (each.split("/") for each in _STRONG_VERBS.split())}
"""By root: the third person if it is irregular, the past, and the participle without `ge`."""


def with_umlaut(noun: str) -> str:
    vowel = _LAST_VOWEL.search(noun)
    return noun[: vowel.start()] + _UMLAUT[vowel[1]] + vowel[2] if vowel and vowel[1] in _UMLAUT else noun


def _listed_plural(noun: str) -> str | None:
    """The likeliest plural among the forms that the dictionary has for `noun`."""

    def has(*forms: str) -> bool:
        return all(lemma_of(each, "de") in (noun, re.sub("ss$", "ß", noun)) for each in forms)

    if (head := "Park" if noun.endswith("park") else noun) in _ENDING:
        return noun + _ENDING[head]
    changed, short, is_weak = with_umlaut(noun), FOREIGN.sub("", noun), noun.endswith(("el", "er", "en"))
    if noun.endswith(("dex", "trix")):
        return short + ("izes" if noun[-2] == "e" else "izen")
    forms = [changed + end for end in (("",) if is_weak else ("er", "e"))] * (changed != noun)
    forms += [short + "en", noun + "ta", short + "a", short + "i"] * (short != noun)
    if found := next((each for each in forms if each != noun and has(each)), None):
        return found
    if is_weak or noun.endswith("e"):
        if noun[-1] == "e" and has(noun + "n") and not (noun.startswith("Ge") and has(noun + "s")):
            return noun + "n"
        if has(noun + "s"):  # only a feminine noun has no such genitive
            return noun if is_weak or has(noun + "n") else noun + "s"
        return noun + "n" if has(noun + "n") else None
    for end in ("er", noun[-1] + "e", "e"):
        if has(noun + end, noun + end + "n") and not noun.endswith("or"):
            return noun + end
    return next((noun + end for end in ("nen", "ien", "en", "e", "n", "s") if has(noun + end)), None)


def plural_of(noun: str) -> str:
    """That of its longest head that the dictionary has, or else a guess from its ending."""
    if noun.isupper():
        return noun + "s"
    for at in (0, *range(2, len(noun) - 2)):
        head = capitalized(noun[at:])
        if (lemma := lemma_of(head, "de")) and (plural := _listed_plural(head)):
            return noun[:at] + (plural.lower() if at else plural)
        if (
            lemma
            and lemma != head
            and lemma[0].isupper()
            and head.endswith(("en", "er", "s"))
            and len(head) > 4
        ):
            return noun  # it is listed in the plural, as `Daten` is
    if noun.endswith(("el", "er", "en", "s")):
        return noun + "se" * noun.endswith("nis")
    return noun + ("en" if noun.endswith(FEMININE) else "n" if noun[-1] == "e" else "s")


class Parts(NamedTuple):
    """A verb's principal parts. Only the participle includes the separable particle."""

    particle: str
    root: str
    third: str
    past: str
    participle: str


def parts_of(verb: str) -> Parts:
    particle = found[0] if (found := _SEPARABLE.match(verb)) else ""
    root = verb[len(particle) : -2 if verb.endswith("en") else -1]
    prefix = found[0] if (found := _INSEPARABLE.match(root)) else ""
    weak = root + ("et" if re.search(r"(?:[dt]|[^aeiouäöülrmnh][mn]|chn)$", root) else "t")
    start = "" if root in _STRONG else prefix
    third, past, participle = _STRONG.get(root[len(start) :], ("", "", ""))
    infix = "" if prefix or (root.endswith("ier") and not past) else "ge"
    if not past:
        return Parts(particle, root, weak, weak + "e", particle + infix + weak)
    return Parts(
        particle, root, start + third if third else weak, start + past, particle + infix + start + participle
    )
