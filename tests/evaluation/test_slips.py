"""The rules for slips, and their counts over a set."""

import pytest

from latticemt.evaluation.report import listed
from latticemt.evaluation.sets import LatticeSource, Sentences
from latticemt.evaluation.slip_counts import SlipCounter
from latticemt.evaluation.slips import SLIPS, slips_of

EXAMPLES = [
    ("negation", "It is not open.", "Es ist nicht offen.", "Es ist offen."),
    ("negation", "It is open.", "Es ist offen.", "Es ist nicht offen."),
    ("negation", "It isn't valid.", "Es ist ungültig.", "Es ist gültig."),
    ("negation", "It is invalid.", "Es ist nicht gültig.", None),
    ("negation", "No file is below.", "Keine Datei ist unten.", "Eine Datei ist unten."),
    ("numbers", "Wait 2.5 seconds.", "Warte 2,5 Sekunden.", "Warte 25 Sekunden."),
    ("numbers", "It has 1,000 rows.", "Es hat 1000 Zeilen.", "Es hat 100 Zeilen."),
    ("numbers", "Copy %s to %s.", "Nach %2$s %1$s kopieren.", "Kopiere %s 2 nach %s."),
    ("numbers", "Use 3 of 3.", "Nutze 3 von 3.", "Nutze 3."),
    ("final punctuation", "Is it open?", "Ist es offen?", "Ist es offen."),
    ("final punctuation", "Open it", "Öffnen", "Öffnen."),
    ("final punctuation", 'Say "yes."', "Sag „ja“.", "Sag „ja“"),
    ("final punctuation", "Wait...", "Warten…", "Warten"),
    ("quotes", 'Open "a" now.', "Öffne »a« jetzt.", "Öffne a jetzt."),
    ("quotes", "Open 'a' now.", "Öffne „a“ jetzt.", 'Öffne „a" jetzt.'),
    ("quotes", "It's the user's.", "Es gehört ihm.", "Es gehört „ihm."),
    ("keywords", "Use ORDER BY here.", "Nutze hier ORDER BY.", "Nutze hier ORDER VON."),
    ("keywords", "Set max_size now.", "Setze jetzt max_size.", "Setze jetzt max_Größe."),
    ("keywords", "Use --force here.", "Nutze hier --force.", "Nutze hier --Kraft."),
    ("keywords", "FILE IS OPEN", "DATEI IST OFFEN", None),
    ("doubled words", "Open the file.", "Öffne die Datei.", "Öffne die Datei Datei."),
    ("doubled words", "It is very very big.", "Es ist sehr sehr groß.", "Es ist ist sehr sehr groß."),
]


def slips(source, text, *references, languages=("en", "de"), **options):
    return list(slips_of(source, text, references, languages, **options))


def count(source, text, reference, failed=(), lowercase=False, **options):
    sides = [[each] if isinstance(each, str) else each for each in (source, text, reference)]
    options = {"source_lang": "en-GB", "target_lang": "de_CH"} | options
    candidates = LatticeSource("", Sentences("", sides[0], sides[2:]), None, options)
    return SlipCounter(candidates, lowercase).count(sides[1], failed)


@pytest.mark.parametrize(("kind", "source", "right", "wrong"), EXAMPLES)
def test_right_and_wrong_translations(kind, source, right, wrong):
    assert slips(source, right) == []
    if wrong:
        assert slips(source, wrong, right) == slips(source, wrong, right, " ") == [kind]
        assert slips(source, wrong, right, wrong) == []


def test_every_kind_has_an_example():
    assert {kind for kind, *_ in EXAMPLES} == SLIPS.keys()


def test_french_negation():
    french = {"languages": ("en", "fr")}
    assert slips("It is not open.", "Il n'est pas ouvert.", **french) == []
    assert slips("It is open.", "Il n’est plus ouvert.", **french) == ["negation"]


def test_lowercase_lets_a_keyword_change_its_case_and_no_more():
    source, text, reference = "Use ORDER BY and OR.", "nutze order by und or.", "Nutze ORDER BY und OR."
    assert count(source, text, reference).kinds["keywords"] == 1
    assert count(source, text, reference, lowercase=True).sentences == []
    assert slips(source, "nutze order von und or.", text, lowercase=True) == ["keywords"]


@pytest.mark.parametrize("languages", [{"target_lang": "ja"}, {"source_lang": ""}])
def test_negation_has_no_count_without_a_list(languages):
    kinds = count("Not 3.", "4.", "Nicht 3.", **languages).kinds
    assert (kinds["negation"], kinds["numbers"], kinds["quotes"]) == (None, 1, 0)


def test_tokenized_text_is_checked_as_plain_text():
    source, reference = "It isn &apos;t &quot; a &quot; &#91; b &#93; .", "Es ist nicht » a « &#91; b &#93; ."
    assert count(source, "Es ist nicht &quot; a &quot; [ b ] .", reference, tokenized=True).sentences == []
    (found,) = count(source, "Es ist a &#91; b &#93; .", reference, tokenized=True).sentences
    assert found[1:4] == (["negation", "quotes"], """It isn't "a" [b].""", "Es ist a [b].")


@pytest.mark.parametrize(
    "source",
    [
        "It|it|PRP1 runs|run|VBZ .|.|PUNCT",
        "1\tIt\tit\tPRON\t_\t_\t2\tx\t_\t_\n2\truns\trun\tVERB\t_\t_\t0\troot\t_\tSpaceAfter=No\n"
        "3\t.\t.\tPUNCT\t_\t_\t2\tx\t_\t_",
    ],
)
def test_labels_are_no_part_of_a_source(source):
    (found,) = count(source, "Es läuft 2.", "Es läuft.").sentences
    assert (found.kinds, found.source) == (["numbers"], "It runs.")


def test_failed_and_empty_sentences_have_no_slip():
    sources, references = ["Not 3.", "", "1\tfaulty\t_\t_\t_\t_\t_\t_", "Not 3."], ["Nicht 3."] * 4
    assert count(sources, [""] * 4, references, failed={1, 3}).as_json()["lines"] == {
        4: ["negation", "numbers", "final punctuation"]
    }


def test_the_report_lists_the_first_of_each_kind():
    found = count(["Not 3."] * 30, ["Nicht 4."] * 29 + ["4."], ["Nicht 3."] * 30)
    assert [each.line for each in listed(found)] == [30, *range(1, 11)]
