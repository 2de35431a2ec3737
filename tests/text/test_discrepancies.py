"""What the letters and digits of a source and its translation show, with no model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latticemt.constraints.discrepancies import find_discrepancies, mended
from latticemt.constraints.rewriting import in_small_letters, tidied, with_24_hours, with_plain_markup
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.text.clauses import split_in_two
from latticemt.text.compounds import find_compounds
from latticemt.text.icu import find_choices
from latticemt.text.literals import find_literals
from latticemt.text.sentences import split_sentences


def constraints_of(source, target="de"):
    return SentenceConstraints(source, SegmentConstraints("en", target))


@pytest.mark.parametrize(
    ("source", "right", "wrong", "words"),
    [
        ("It costs 7,654 euros.", "Es kostet 7.654 Euro.", "Es kostet 7.645 Euro.", "7,654"),
        ("Take 0.5 mg.", "Nimm 0,5 mg.", "Nimm 5 mg.", "0.5"),
        ("It has p=0.011 here.", "Es hat p=0,011.", "Es hat p=0,11.", "0.011"),
        ("Take 2.5 mg.", "Nimm 2.5 mg.", "Nimm 25 mg.", "2.5"),
        ("Take 1.25 mg.", "Nimm 1,25 mg.", "Nimm 12,5 mg.", "1.25"),
        ("Take 25 mg.", "Nimm 25 mg.", "Nimm 2,5 mg.", "25"),
        ("Take 5 mg.", "Nimm 5,0 mg.", "Nimm 5,5 mg.", "5"),
        ("Take 5 mg.", "Nimm 05 mg.", "Nimm 0,5 mg.", "5"),
        ("Take .5 mg.", "Nimm 0,5 mg.", "Nimm 0,6 mg.", "5"),
        ("Pay 1234.50 now.", "Zahle 1.234,50.", "Zahle 123.450.", "1234.50"),
        ("Call 5550123 now.", "Wähle 555 01 23.", "Wähle 55501,23.", "5550123"),
        ("It is $10.13.", "Es macht 10,13 Dollar.", "Es macht 10,13.", "$10.13"),
        ("It is £30.", "Es macht 30 £.", "Es macht 30 Euro.", "£30"),
        ("Add ½ cup.", "½ Tasse zugeben.", "12 Tassen zugeben.", "½"),
        ("Come at 9:15 pm.", "Komm um 21:15 Uhr.", "Komm um 9:15 Uhr.", "9:15 pm"),
        ("It is 8 feet high.", "Es ist 8 Fuß hoch.", "Es ist 8 Meter hoch.", "8 feet"),
        ("It has rooms.", "Es hat Zimmer.", "Es hat 250 Zimmer.", "250"),
        ("Visit example.com now.", "Besuche example.com.", "Besuche beispiel.com.", "example.com"),
        ("Run `git add` now.", "Nun `git add` nutzen.", "Nun `git hinzu` nutzen.", "`git add`"),
        ("Use GROUP BY here.", "Nutze GROUP BY.", "Nutze GRUPPE.", "GROUP BY"),
        ('Open "My Files".', "Öffne „Meine Dateien“.", "Öffne Meine Dateien.", '"My Files"'),
        ("Read <a>our terms</a>.", "Lies <a>die AGB</a>.", "Lies <a>our terms</a>.", "our terms"),
        ("Never share your password.", "Nie teilen.", "Never share your password.", "share your password"),
    ],
)
def test_a_discrepancy_names_its_words(source, right, wrong, words):
    assert not list(find_discrepancies(constraints_of(source), right))
    assert [each.words for each in find_discrepancies(constraints_of(source), wrong)] == [words]


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("It weighs 3,125 kg.", "Es wiegt 3,125 kg.", "Es wiegt 3.125 kg."),
        ("It weighs 3125 kg.", "Es wiegt 3,125 kg.", "Es wiegt 3125 kg."),
        ("It weighs 3125 kg.", "Es wiegt 3.125 kg.", "Es wiegt 3.125 kg."),
        ("Pay 52,004,739 now.", "Zahle 52 004.739.", "Zahle 52.004.739."),
        ("Is “a” set?", 'Ist „a" gesetzt.', "Ist „a“ gesetzt?"),
        ("Open Tools", "Öffne »Extras", "Öffne Extras"),
        ("About it", "Ü&ber es", "Über es"),
        ("Not found. Try again.", "Nicht gefunden. versuche es.", "Nicht gefunden. Versuche es."),
        ("test test", "Test Test Test Test", "Test Test"),
        ("those who read it", "jene, die die Datei Datei lesen", "jene, die die Datei lesen"),
    ],
)
def test_mending(source, text, expected):
    assert mended(constraints_of(source), text) == expected


def test_french_elides():
    assert mended(constraints_of("the user", "fr"), "le utilisateur") == "l'utilisateur"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("NEVER share it.", "Never share it."),
        ("YOUR PASSWORD HAS EXPIRED", "Your password has expired"),
        ("Use ALTER OPERATOR FAMILY here.", None),
        ("Open the PDF.", None),
    ],
)
def test_capitals_for_stress_are_made_small(source, expected):
    rewriting = in_small_letters(source, "en", lambda word: False)
    assert (rewriting and rewriting.text) == expected


def test_other_rewritings():
    assert with_24_hours("Come at 7:10 p.m.", ("en", "de")).text == "Come at 19:10."
    assert with_24_hours("Come at 7 am or see /x/7pm", ("en", "de")) is None
    assert tidied("ok, i see") == "Ok, I see."
    assert list(find_compounds("a PGP key", "ein PGP Wert", "de")) == [("ein PGP-Wert", "Wert", "key")]
    assert not list(find_compounds("give Anna the key", "gib Anna Schlüssel", "de"))


@pytest.mark.parametrize(
    ("segment", "count"),
    [
        ("It has shipped. 📦 It arrives soon.", 2),
        ("it stopped. we are on it. try later.", 3),
        ("He came at 5 p.m. He left at 6.", 2),
        ("Dr. Smith has approx. five, e.g. This one.", 1),
    ],
)
def test_sentences(segment, count):
    assert len(split_sentences(segment, "en")[0]) == count


def exercise(source, text):
    constraints = constraints_of(source)
    list(find_discrepancies(constraints, mended(constraints, text)))
    in_small_letters(source, "en", lambda word: False)
    with_24_hours(source, ("en", "de"))
    list(find_compounds(source, text, "de"))
    list(find_choices(source))
    split_in_two(source)
    with_plain_markup(source)
    sentences, gaps = split_sentences(source, "en")
    assert "".join(gap + each for gap, each in zip(gaps, [*sentences, ""], strict=True)) == source
    spans = list(find_literals(source))
    assert all(start < end for start, end in spans) and sorted(spans) == spans


PIECES = [*"aA1½ .,:?`\"'„“»«_*/\\{}#&-[]()", "  ", "pm", " p.m.", "Word", "word", "NOT", "%s", "📦", "1,000"]
PIECES += ["{n, plural, one {", "} other {", "http://", "yyyy", " feet", "İ", "ß", "²", "٣"]
TEXTS = (
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join).filter(str.strip).map(str.strip)
)


@settings(max_examples=400)
@given(TEXTS, TEXTS)
def test_any_text_can_be_checked(source, text):
    exercise(source, text)
