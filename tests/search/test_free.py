"""Segments with no lattice."""

import pytest


def test_a_plain_sentence(t5, t5_reference):
    source = "The house is wonderful."
    result = t5.translate(source, nbest=4)
    assert (result.text, result.origin) == ("Das Haus ist wunderbar.", "model")
    assert len({each.text for each in result.hypotheses}) == 4
    for each in result.hypotheses:
        assert each.model_score == pytest.approx(t5_reference.score(source, each.text), abs=0.005)


def test_no_sentence_of_a_segment_is_dropped(t5):
    sentences = ["The house is wonderful.", "Dr. Smith lives there.", "Is the garden large?"]
    first, second, third = (t5.translate(each).text for each in sentences)
    assert t5.translate("  {} {}\n{} ".format(*sentences)).text == f"  {first} {second}\n{third} "


@pytest.mark.parametrize(
    ("source", "kept"),
    [
        ("The file {0} was not found.", "{0}"),
        ("I love this house 🙂", "🙂"),
        ("Mr Dvořák lives in Plzeň.", "Dvořák"),
        ("The value must be < 5.", "<"),
        ("The room has 20 m² of space.", "²"),
        ("The folder C:\\Temp is empty.", "C:\\Temp"),
        ("Open the door.", "Öffne"),
        ("Changes are saved.", "Änderungen"),
        ("The oil change is expensive.", "Öl"),
    ],
)
def test_characters_outside_the_vocabulary_survive(t5, source, kept):
    for each in t5.translate(source, nbest=2).hypotheses[:1]:
        assert kept in each.text
        assert "unk>" not in each.text


@pytest.mark.parametrize("source", ["\u200b", "---", "🙂", "12:30", "{0}"])
def test_a_segment_with_no_words_is_copied(t5, source):
    assert t5.translate(source).text == source
    assert t5.translate(source, text_only=True).text == source
