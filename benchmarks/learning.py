"""Learning from corrections: what it gains, whether a term changes, and what it costs."""

import random
import re
import shutil
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import batched
from pathlib import Path

from benchmarks.common import bitext, bleu, lines, report, timed
from latticemt import Translator, train
from latticemt.domains.corrections.learner import Learner
from support import DATA, T5

TERMS = [
    ("file", "Datei", "Akte"),
    ("directory", "Verzeichnis", "Ordner"),
    ("table", "Tabelle", "Tafel"),
    ("column", "Spalte", "Kolonne"),
    ("password", "Passwort", "Kennwort"),
    ("user", "Benutzer", "Anwender"),
    ("image", "Bild", "Abbild"),
    ("key", "Schlüssel", "Code"),
    ("database", "Datenbank", "Datenbasis"),
    ("layer", "Ebene", "Schicht"),
    ("connection", "Verbindung", "Leitung"),
    ("function", "Funktion", "Routine"),
    ("package", "Paket", "Bündel"),
    ("server", "Server", "Dienstrechner"),
    ("document", "Dokument", "Schriftstück"),
    ("option", "Option", "Schalter"),
    ("value", "Wert", "Betrag"),
    ("error", "Fehler", "Störung"),
    ("window", "Fenster", "Ansicht"),
    ("signature", "Signatur", "Unterschrift"),
    ("transaction", "Transaktion", "Buchung"),
    ("branch", "Branch", "Zweig"),
    ("object", "Objekt", "Gegenstand"),
    ("archive", "Archiv", "Sammlung"),
    ("color", "Farbe", "Tönung"),
    ("index", "Index", "Register"),
    ("program", "Programm", "Anwendung"),
    ("process", "Prozess", "Vorgang"),
    ("page", "Seite", "Blatt"),
    ("format", "Format", "Bauform"),
]
"""A word, its translation in the software memory, and another."""
_SCRATCH = tempfile.TemporaryDirectory()


@cache
def _software() -> Path:
    folder = Path(_SCRATCH.name, "software")
    train(folder, "en", "de", parallel=[(DATA / "software/train.en", DATA / "software/train.de")])
    return folder


@contextmanager
def _translator(like: Path | None = None) -> Iterator[tuple[Translator, Path]]:
    """A translator with a copy of a domain, or with an empty one."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "domain")
        _ = shutil.copytree(like, folder) if like else train(folder, "en", "de")
        yield Translator(T5, domain=folder, dtype="int8", device="cpu", threads=1), folder


def _texts(translator: Translator, sources: Sequence[str]) -> list[str]:
    return [each.text for each in translator.translate_many(sources, text_only=True)]


def _made_up(count: int) -> list[tuple[str, str]]:
    """Distinct pairs with the domain's words: each joins two short ones of its memory."""
    short = [each for each in bitext("software/train") if re.fullmatch(r"[\w ]{8,40}", each[0] + each[1][:1])]
    chosen = map(random.Random(0).sample, [short] * count, [2] * count, strict=True)
    return [(f"{first[0]}: {second[0]}", f"{first[1]}: {second[1]}") for first, second in chosen]


def chat(name: str = "chat/test") -> list[str]:
    """From an empty domain, each turn is translated and then learnt."""
    with _translator() as (translator, _):
        texts = []
        for source, target in bitext(name):
            texts += _texts(translator, [source])
            translator.learn([(source, target)])
    report(name, BLEU=bleu(name, texts))
    return texts


def terms(name: str = "software/test") -> list[tuple[str, ...]]:
    """One sentence is corrected to a new term. Up to three others, which had the old one, should follow."""

    def has(word: str, text: str) -> bool:
        return bool(re.search(rf"(?<![\w-]){word}(?![\w-])", text, re.IGNORECASE))

    missed, total = [], 0
    with _translator(_software()) as (translator, _):
        for word, old, new in TERMS:
            taught = next(
                each for each in bitext("software/tune") if has(word, each[0]) and has(old, each[1])
            )
            sources = [each for each in lines(name) if has(word, each)][:6]
            before = zip(sources, _texts(translator, sources), strict=True)
            sources = [source for source, text in before if old.lower() in text.lower()][:3]
            correction = taught[0], re.sub(rf"\b{old}\b", new, taught[1])
            translator.learn([correction])
            after = zip(sources, _texts(translator, sources), strict=True)
            missed += [(*correction, *each) for each in after if new.lower() not in each[1].lower()]
            total += len(sources)
            translator.forget([correction])
    report(name, sentences=total, with_the_new_term=total - len(missed))
    return missed


def software(name: str = "software/test") -> tuple[list[str], list[str]]:
    """So many corrections are folded in at once."""
    with _translator(_software()) as (translator, _):
        before = _texts(translator, lines(name))
        translator.learn(bitext("software/tune"))
        after = _texts(translator, lines(name))
    report(name, BLEU_before=bleu(name, before), after_1000_corrections=bleu(name, after))
    return before, after


def cost() -> None:
    """The median milliseconds of learning one pair, with a short log and with a long one."""
    pairs, sources = _made_up(100_400), lines("software/dev")[:100]
    with _translator(_software()) as (translator, folder):
        _texts(translator, sources[:20])
        report(
            "one translation",
            ms=1000 * statistics.median(timed(partial(_texts, translator, [each]))[0] for each in sources),
        )
        learner = Learner(folder)
        for label, stored, measured in (
            ("at first", [], pairs[:200]),
            ("after 100,000", pairs[400:], pairs[200:400]),
        ):
            learner.learn(stored)
            seconds = [timed(partial(learner.learn, [each]))[0] for each in measured]
            report(f"learning one pair, {label}", ms=1000 * statistics.median(seconds))


def speed() -> None:
    """Sentences a second: with no corrections, and with 10,000, of which the last 400 are not folded in.

    The two take short turns, and see each sentence once, so that no changed term has been looked up before.
    """
    sources, pairs = lines("software/dev") + lines("software/test"), _made_up(10_000)
    with _translator(_software()) as (plain, _), _translator(_software()) as (corrected, _):
        corrected.learn(pairs[:-400])
        corrected.learn(pairs[-400:])
        for each in (plain, corrected):
            _texts(each, lines("software/tune")[:60])
        turns = [
            [timed(partial(_texts, each, part))[0] for each in (plain, corrected)]
            for part in batched(sources, 50, strict=False)
        ]
    none, many = (len(sources) / sum(each) for each in zip(*turns, strict=True))
    report("sentences a second", with_none=none, with_10000_corrections=many, share=many / none)


CASES = {"chat": chat, "terms": terms, "software": software, "cost": cost, "speed": speed}
