"""The forms of a glossary's terms, and the small words before them."""

import subprocess
import sys

import pytest

from latticemt import Term, Translator
from latticemt.constraints.terms.forms import TermTarget, words_of
from latticemt.text.elision import elided
from latticemt.text.oov import OovRestoration
from support import T5


@pytest.fixture
def french():
    return Translator(T5, "en", "fr", threads=1)


def items(text):
    return [each.strip() for each in text.split(",")]


def pairs(text):
    return [tuple(each.split(">")) for each in items(text)]


def likeliest(target, written, language):
    listed = TermTarget(Term("block", target), language)
    forms = listed.forms_at(written, 0, len(written))
    assert all(listed.places(words_of(each)) for each in forms)
    return forms[0]


@pytest.mark.parametrize(
    ("noun", "plural"),
    pairs("""
        Gästehaus>Gästehäuser, Rahmenvertrag>Rahmenverträge, Benutzerkonto>Benutzerkonten, Thema>Themen,
        Mangel>Mängel, Tarifmodus>Tarifmodi, Ordner>Ordner, Regel>Regeln, Feld>Felder, Tag>Tage, Arzt>Ärzte,
        Ergebnis>Ergebnisse, Nutzerin>Nutzerinnen, Index>Indizes, Material>Materialien, Schema>Schemata,
        Kundendatenbank>Kundendatenbanken, Passwort>Passwörter, Antwort>Antworten, Gebäude>Gebäude,
        Saal>Säle, Prozess>Prozesse, Datenfluss>Datenflüsse, Kamera>Kameras, Stadtpark>Stadtparks,
        Student>Studenten, Einstellungen>Einstellungen, Commit>Commits, E-Mail-Konto>E-Mail-Konten,
        freier Platz>freie Plätze
    """),
)
def test_german_plurals(noun, plural):
    assert likeliest(noun, "blocks", "de") == plural


@pytest.mark.parametrize(
    ("verb", "third", "participle"),
    pairs("""
        sperren>sperrt>gesperrt, entnehmen>entnimmt>entnommen, abbrechen>abbricht>abgebrochen,
        herunterladen>herunterlädt>heruntergeladen, geben>gibt>gegeben, vergeben>vergibt>vergeben,
        antworten>antwortet>geantwortet, analysieren>analysiert>analysiert,
        einfrieren>einfriert>eingefroren, umbenennen>umbenennt>umbenannt,
        vorbereiten>vorbereitet>vorbereitet, verlieren>verliert>verloren,
        rückgängig machen>rückgängig macht>rückgängig gemacht
    """),
)
def test_german_verbs(verb, third, participle):
    assert [likeliest(verb, each, "de") for each in ("block", "blocks", "blocked")] == [
        verb,
        third,
        participle,
    ]


@pytest.mark.parametrize(
    ("word", "written", "form"),
    pairs("""
        travail>blocks>travaux, réseau>blocks>réseaux, fichier>blocks>fichiers, prix>blocks>prix,
        mot de passe>blocks>mots de passe, carte graphique>blocks>cartes graphiques, bloquer>blocked>bloqué,
        ouvrir>blocked>ouvert, recevoir>blocked>reçu, éteindre>blocked>éteint,
        mettre à jour>blocked>mis à jour
    """),
)
def test_french_forms(word, written, form):
    assert likeliest(word, written, "fr") == form


def test_only_a_term_that_is_offered_needs_the_german_dictionary():
    script = """
from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY as factory
from latticemt import Glossary, Term
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
read, original = set(), type(factory)._get_dictionary_uncached
factory._get_dictionary = lambda language: read.add(language) or original(factory, language)
glossary = Glossary([Term("house", "Haus"), Term("", "Bude", "forbidden")])
own = SentenceConstraints("two houses", SegmentConstraints("en", "de", [glossary]))
assert own.is_satisfied_by("zwei Häuser") and "de" not in read
assert "Häusern" in own.terms[0].targets[0].inflections and "de" in read
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("text", "right"),
    [
        *pairs("""
            Le utilisateur>L'utilisateur, nom de utilisateur>nom d'utilisateur, la image>l'image,
            nom du utilisateur>nom de l'utilisateur, au hôte>à l'hôte, ce en-tête>cet en-tête,
            sa icône>son icône, parce que il ne a rien>parce qu'il n'a rien, si il>s'il, ce est>c'est,
            le URL>l'URL, l'fichier>le fichier, L'connexion>La connexion, nom de l'compte>nom du compte,
            à l'dossier>au dossier, de l'page>de la page, de l'supprimer>de le supprimer,
            cet compte>ce compte, d'compte>de compte, l’accès de utilisateur>l’accès d’utilisateur,
            l''accès de ami à {0}>l''accès d''ami à {0}
        """),
        ("<b>le utilisateur</b> de %s", "<b>l'utilisateur</b> de %s"),
    ],
)
def test_elision(text, right):
    assert elided(text, "fr-CA") == right == elided(right, "fr")
    assert elided(text, "it") == text


@pytest.mark.parametrize(
    "text",
    items("""
        le héros, la hauteur, le hub, le onze mai, le oui, le yaourt, le ou la responsable, du ou des noms,
        de A à Z, de a à z, la une, et ce afin de, faites-le avant, si elle, le {user}, de %s, le user_id,
        le « utilisateur », le "administrateur", « de Ana », `le ami`, <a title="de un">, /de index,
        Robert De Angelis, LE UTILISATEUR, l'hôte, l'XML, aujourd'hui, rock'n'roll, N'Djamena, %d octets,
        de index.html, de OneDrive, ce à quoi
    """),
)
def test_what_elision_leaves(text):
    assert elided(text, "fr") == text


@pytest.mark.parametrize("text", ["Senden Sie den Änderungsantrag.", "Senden Sie die Programmänderung."])
def test_a_letter_that_the_model_lacks_is_not_added_alone(text):
    restoration = OovRestoration("Send the Änderungsantrag.", lambda each: each.replace("Ä", "¤"), "¤")
    assert restoration.restore(text) == text
    assert restoration.restore("Der ¤nderungsantrag") == "Der Änderungsantrag"


@pytest.mark.parametrize(
    ("source", "term", "right"),
    [
        ("We sold three houses.", ("house", "Gästehaus"), "drei Gästehäuser "),
        ("There are guests in all the houses.", ("house", "Gästehaus"), "allen Gästehäusern "),
        ("The account was blocked.", ("block", "sperren"), " gesperrt."),
        ("The blocked users cannot log in.", ("block", "sperren"), "Die gesperrten Benutzer"),
        ("The admin blocked the account.", ("block", "sperren"), " sperrte "),
        ("The password was reset.", ("reset", "zurücknehmen"), " zurückgenommen."),
        ("The server cancels the job.", ("cancel", "abbrechen"), " bricht "),
        ("The server discards old messages.", ("discard", "verwerfen"), " verwirft "),
        (
            "Send the change request to the team.",
            ("change request", "Änderungsantrag"),
            "Sie den Änderungsantrag",
        ),
    ],
)
def test_german_sentences(t5, source, term, right):
    (result,) = t5.translate_many([source], glossary=[term])
    assert right in result.text


def test_french_sentences(french):
    glossary = [("customer", "utilisateur"), ("error", "panne")]
    first, second = french.translate_many(["The customer is waiting.", "Fix the error."], glossary=glossary)
    assert first.text.replace("’", "'").startswith("L'utilisateur ")
    assert "la panne" in second.text
