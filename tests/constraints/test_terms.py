"""Finding terms in a source, and their forms in a translation."""

import pytest

from latticemt import Glossary, GuaranteeError, Term
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.constraints.terms.forms import TermTarget, words_of


def constraints(source, *glossaries):
    return SentenceConstraints(
        source,
        SegmentConstraints("en", "de", [Glossary([Term(*each) for each in terms]) for terms in glossaries]),
    )


def wanted(source, *glossaries):
    return [each.targets[0].term.target for each in constraints(source, *glossaries).terms]


def test_whole_words_longest_first_and_inflected():
    terms = [
        ("file", "Datei"),
        ("log file", "Protokoll"),
        ("file system check", "Prüfung"),
        ("copy", "kopieren"),
    ]
    terms += [("index", "Index"), ("tablespace", "Tablespace"), ("setting", "Einstellung")]
    assert wanted("Files, the file's profile and log-files", terms) == ["Datei", "Datei", "Protokoll"]
    assert wanted("log file system checks", terms) == ["Prüfung"]
    assert wanted("copied indices, tablespaces and settings", terms) == [
        "kopieren",
        "Index",
        "Tablespace",
        "Einstellung",
    ]
    assert wanted("file_name, --file, {file}, /usr/file and filer", terms) == []


def test_letter_case():
    terms = [("Windows", "Windows", "keep"), ("window", "Fenster"), ("IT", "EDV"), ("Folder", "Ordner")]
    assert wanted("Close windows in Windows, if it is an IT folder", terms) == [
        "Fenster",
        "Windows",
        "EDV",
        "Ordner",
    ]


@pytest.mark.parametrize(
    ("source", "targets"),
    [
        ("You can enter your name here.", []),
        ("Enter password", []),
        ("The name was entered.", []),
        ("Press Enter to continue.", ["Eingabetaste"]),
        ("Then press enter.", ["Eingabetaste"]),
        ("Enter confirms the choice.", ["Eingabetaste"]),
        ("Write the text to file.", ["Datei"]),
        ("Open the files.", ["Datei"]),
        ("File not found", ["Datei"]),
        ("Please file a report.", []),
        ("It may be due in May.", ["Mai"]),
        ("You can block them.", ["sperren"]),
        ("Click Block.", ["Sperren"]),
    ],
)
def test_a_capitalized_entry_fits_the_use_of_its_word(source, targets):
    terms = [("Enter", "Eingabetaste"), ("File", "Datei"), ("May", "Mai"), ("Block", "Sperren")]
    assert wanted(source, terms) == targets


def test_british_and_american_spellings():
    british = "cancel colour customise licence centre catalogue enrol programme analyse grey"
    american = "cancel color customize license center catalog enroll program analyze gray"
    for listed in british.split(), american.split():
        terms = [(each, each) for each in listed]
        for source in (
            "cancelled colours customising licences centred catalogues enrols programmes analysed grey",
            "canceled colors customizing licenses centered catalogs enrolls programs analyzed gray",
        ):
            assert wanted(source, terms) == listed
    assert wanted("four filled tours", [("for", "für"), ("file", "Datei"), ("tor", "Tor")]) == []
    assert wanted("meters in metres", [("meter", "Zähler"), ("metre", "Meter")]) == ["Zähler", "Meter"]


def test_the_first_glossary_decides():
    assert wanted("a file in a folder", [("file", "Akte")], [("file", "Datei"), ("folder", "Ordner")]) == [
        "Akte",
        "Ordner",
    ]
    assert wanted("a file", [("file", "Datei", "forbidden")], [("file", "Datei"), ("file", "Akte")]) == [
        "Akte"
    ]


@pytest.mark.parametrize(
    ("language", "target", "forms", "others"),
    [
        ("de", "ungültig", ["Ungültige Wahl", "ungültigen"], ["gültig"]),
        ("de", "gültig", ["gültiger"], ["ungültig", "Ungültige"]),
        ("de", "Datei", ["Dateien", "Logdatei", "Dateiname", "PDF-Datei"], ["Daten"]),
        ("de", "Buch", ["Bücher", "Handbuchs"], ["Bach"]),
        ("de", "Ende", ["Enden", "Zeilenende"], ["verwenden"]),
        ("de", "Farbe", ["Farbraum"], ["Fahrt"]),
        ("de", "Konto", ["Konten", "Kontenplan", "Kontostand"], ["Kontakte", "Kontext"]),
        ("de", "abbrechen", ["bricht es ab", "abgebrochene"], ["abgebrecht"]),
        ("de", "Index", ["Indizes"], ["Inder"]),
        (
            "de",
            "ausführen",
            ["ausgeführt", "auszuführen", "führt es aus", "Ausführung"],
            ["führt", "aufführen"],
        ),
        ("de", "finden", ["gefunden", "findet"], ["erfinden"]),
        ("de", "leere Zeile", ["leeren Zeilen"], ["leere Spalte", "Zeile"]),
        ("cs", "soubor", ["souborů", "Souborech"], ["souhrn"]),
        ("zh", "文件", ["打开文件夹"], ["文本"]),
    ],
)
def test_forms(language, target, forms, others):
    listed = TermTarget(Term("x", target), language)
    assert [bool(listed.places(words_of(each))) for each in forms + others] == [True] * len(forms) + [
        False
    ] * len(others)
    assert all(listed.places(words_of(each)) for each in listed.inflections)


def test_exact_kept_and_forbidden():
    own = constraints(
        "Two files in Git",
        [
            ("file", "Datei", "exact"),
            ("Git", "Git", "keep"),
            ("file", "Akte", "forbidden"),
            ("", "Ordner", "forbidden"),
        ],
    )
    assert own.is_satisfied_by("Datei in Git")
    assert [str(each) for each in own.broken("Dateien, Akten in Unterordnern")] == [
        "file = Datei",
        "Git = Git",
        "not Akte",
        "not Ordner",
    ]
    assert constraints("A folder", [("file", "Akte", "forbidden")]).is_satisfied_by("Akte")
    assert constraints(
        "file system", [("file system", "Dateisystem"), ("", "System", "forbidden")]
    ).is_satisfied_by("Dateisystem")


def test_each_occurrence_needs_its_own():
    own = constraints("file to file", [("file", "Datei"), ("file", "Akte")])
    assert own.is_satisfied_by("Datei zu Akte") and not own.is_satisfied_by("Datei zu Ordner")


def test_conflicts():
    with pytest.raises(GuaranteeError, match=r"term 1 and 2: .* both required and forbidden"):
        Glossary([Term("file", "Datei"), Term("file", "Datei", "forbidden")])
