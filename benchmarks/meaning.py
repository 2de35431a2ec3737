"""Minimal pairs: sentences of a memory with one change that reverses their meaning.

A translation is wrong if it lacks the change. Lists of words judge that, so the source must be English
and the target German or French. `LATTICEMT_MEMORY="train.en train.de de"` adds the case `own`, for any other.
"""

import os
import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import regex

from benchmarks.common import bitext, bleu, fresh_server, lines, report
from latticemt import train
from latticemt.evaluation.slips import is_negative, negations, slips_of
from latticemt.formats.memories.reading import gather
from latticemt_client.files import read_lines
from support import T5, memory

type Pairs = Sequence[tuple[str, str]]

EACH = 100
_AUXILIARY = re.compile(r"\b(is|are|was|were|can|could|will|must|should|may|has been|have been) (?=[a-z]{2})")
_NOT = regex.compile(
    r"(?<=\b(?:is|be|are|was|were|may|has|have|will|must|could|should)) not\b|(?<=\bcan)not\b"
)
_WORDS = r"""
enabled    \baktiv|eingeschalt|\bangeschalt                             \bactiv|\bactif
disabled   deaktiv|a(us|b)geschalt                                      désactiv
enable     \baktivier|einschalt|ermöglich                               \bactiv|permet
disable    deaktiv|a(us|b)schalt                                        désactiv
maximum    maxim|höchst|größt                                           maxim
minimum    minim|mindest|kleinst                                        minim
first      erst(e[nmrs]?)?\b|zunächst                                   premi|abord
last       letzt                                                        derni
before     \b(be|da|zu)?vor(her)?\b                                     avant|devant
after      \b(da)?nach(dem)?\b|hinter                                   après
valid      \bgültig|\bzulässig                                          \bvalid|valable|\bcorrect
invalid    ungültig|unzulässig                                          invalid|incorrect|(non|pas).val
input      eingabe|eingang                                              entrée|saisi
output     ausgabe|ausgang                                              sortie
read       lesen|lese|liest                                             \blire|lectur|\blu\b|\blit\b
write      schreib|schrieb                                              écri
open       öffne|offen                                                  ouv
close      schließ|schloss                                              ferm
add        hinzu|füg                                                    ajout
remove     entfern|lösch                                                supprim|retir|enlev
new        neu                                                          nouv
old        \balt                                                        ancien|vieu
large      groß|größ                                                    grand|gros|volumin|large
small      klein                                                        petit
long       lang                                                         long
short      kurz                                                         court
left       \blink                                                       gauche
right      \brecht                                                      droit
increase   erhöh|steig|zun[ae]|vergröß|anstieg                          augment
decrease   verring|senk|abn[ae]|minder|verklein|rückgang|reduz          dimin|rédui
increased  erhöh|steig|stieg|verstärk                                   augment
decreased  verring|senk|minder|reduz|sank|niedrig                       dimin|rédui
higher     höher                                                        supérieur|élevé|haut
lower      niedrig|gering|unter|tiefer                                  inférieur|bas|faible
high       hoch|hohe                                                    haut|élevé
low        niedrig|gering                                               bas|faible
always     immer|stets                                                  toujours
never      \bnie                                                        jamais
with       \bmit\b                                                      avec
without    ohne                                                         sans
good       \bgut|schön                                                  \bbon|bien
bad        schlecht|schlimm                                             mauvais|mal
today      heut                                                         aujourd
tomorrow   morgen                                                       demain
more       mehr|weiter                                                  plus|davantage
less       weniger|geringer                                             moins
"""
"""Opposites on two lines, each with what shows it in German and in French."""
_OPPOSITES = list(batched(map(str.split, _WORDS.strip().splitlines()), 2, strict=True))


class Changed(NamedTuple):
    kind: str
    source: str
    is_wrong: Callable[[str], bool]


def _changes(source: str, target: str, language: str) -> Iterator[Changed]:
    if not is_negative(source, "en") and not is_negative(target, language) and _AUXILIARY.search(source):
        added = _AUXILIARY.sub(
            lambda found: found[0].replace(" ", " not ", 1).replace("can not", "cannot"), source, 1
        )
        yield Changed("not_added", added, lambda text: not is_negative(text, language))
    removed = _NOT.sub("", source, 1)
    if removed != source and not is_negative(removed, "en") and negations(target, language):
        yield Changed("not_removed", removed, lambda text: negations(text, language) > 0)
    column = 1 + ("de", "fr").index(language)
    for old, new in (pair[::step] for pair in _OPPOSITES for step in (1, -1)):
        was, now = (re.compile(each[column], re.IGNORECASE).search for each in (old, new))
        if (
            re.split(r"[\s,.]+", source).count(old[0]) == 1
            and new[0] not in source
            and was(target)
            and not now(target)
        ):
            swapped = re.sub(rf"(?<!\S){old[0]}\b(?![-_])", new[0], source)
            yield Changed(
                f"opposite {old[0]}",
                swapped,
                lambda text, was=was, now=now: bool(was(text) and not now(text)),
            )


def minimal_pairs(pairs: Pairs, language: str, seed: int = 0) -> list[Changed]:
    """Up to `EACH` of each kind. No one opposite gives more than a tenth of them."""
    known, chosen, counts = {source.lower() for source, _ in pairs}, [], Counter[str]()
    for source, target in random.Random(seed).sample(list(pairs), len(pairs)):
        if 4 <= len(source.split()) <= 30 and "\n" not in source:
            for change in _changes(source, target, language):
                kind = change.kind.split()[0]
                is_full = counts[kind] == EACH or (kind != change.kind and counts[change.kind] == EACH // 10)
                if not is_full and change.source.lower() not in known:
                    known.add(change.source.lower())
                    counts.update({kind, change.kind})
                    chosen.append(change._replace(kind=kind))
    return chosen


def compare(pairs: Pairs, language: str) -> None:
    changes = minimal_pairs(pairs, language)
    with tempfile.TemporaryDirectory() as folder:
        train(Path(folder, "own"), "en", language, parallel=[memory.write(Path(folder), pairs)])
        with fresh_server(T5, "int8", "--domain", Path(folder, "own")) as (_, client):
            for label, options in (
                ("the domain", {"domain": "own"}),
                ("the model alone", {"target_lang": language}),
            ):
                results = client.translate_many([each.source for each in changes], text_only=True, **options)
                wrong = [
                    (each, result)
                    for each, result in zip(changes, results, strict=True)
                    if each.is_wrong(result.text)
                ]
                kinds, warned = (
                    Counter(each.kind for each, _ in wrong),
                    sum(bool(result.warnings) for _, result in wrong),
                )
                report(label, pairs=len(changes), wrong=len(wrong), **kinds, warned_of=warned)


def of_set(name: str) -> None:
    compare(bitext(f"{name}/train"), "de")


def french_pairs() -> Pairs:
    """The one-line messages of the installed French catalogues."""
    pairs = gather([Path("/usr/share/locale/fr/LC_MESSAGES")], [], "en", "fr").pairs
    return [each[:2] for each in pairs if len((each.source + each.target).splitlines()) == 1]


def slips() -> None:
    """The slips and warnings of the software domain, and each domain's BLEU."""
    from benchmarks.domains import domain_flag

    with fresh_server(T5, "int8", *map(domain_flag, ("software", "medical", "chat"))) as (_, client):
        for name in ("software/dev", "software/test", "medical/test", "chat/test", "general/test"):
            results = list(
                client.translate_many(lines(name), domain=name.split("/")[0].replace("general", "software"))
            )
            rows = zip(lines(name), results, lines(name, "de"), strict=True)
            found = [
                list(slips_of(source, each.text, [reference], ("en", "de")))
                for source, each, reference in rows
            ]
            report(
                name,
                BLEU=bleu(name, [each.text for each in results]),
                warned_of=sum(bool(each.warnings) for each in results),
                with_a_slip=sum(map(bool, found)),
                **Counter(kind for kinds in found for kind in kinds),
            )


CASES = {name: partial(of_set, name) for name in ("software", "medical", "chat")}
CASES |= {"french": lambda: compare(french_pairs(), "fr"), "slips": slips}
if own := os.environ.get("LATTICEMT_MEMORY", "").split():
    CASES["own"] = lambda: compare(list(zip(*map(read_lines, own[:2]), strict=True)), own[2])
