"""Ways in which a search over words goes wrong with a model of subword tokens."""

import math
import random

import pytest

from latticemt import Lattice, LatticeError, SettingsError, TooLargeError
from support.graphs import moses, sausage

SOURCE = "The file was not found."


def test_tokens_span_words_that_no_space_divides(t5, t5_reference):
    source = 'Take one tablet (see section 4.8), "daily".'
    words = 'Nehmen Sie " täglich " eine Film @-@ Tablette ( siehe Abschnitt 4.8 ) .'
    best = t5.translate(source, sausage(*words.split())).hypotheses[0]
    assert best.text == 'Nehmen Sie "täglich" eine Film-Tablette (siehe Abschnitt 4.8).'
    expected = t5_reference.log_probabilities(source, best.text)
    assert (best.tokens, best.model_score) == (len(expected), pytest.approx(sum(expected), abs=0.001))


@pytest.mark.parametrize(
    "word", ["Ärger", "{0}", "</s>", "a</s>b", "<unk>", "🙂", "👩‍👩‍👧", "ﬁx…", "\u200b", "▁", "žluťý"]
)
def test_words_come_out_as_they_went_in(t5, word):
    assert t5.translate(SOURCE, sausage("Die", word, "Datei")).text == f"Die {word} Datei"


def test_an_end_mark_in_a_word_does_not_end_the_text(t5):
    plain, marked = t5.score(SOURCE, ["Die Datei", "Die Datei </s>"])
    assert marked.tokens > plain.tokens + 1


def test_the_margin_does_not_starve_a_list_and_spellings_of_one_text_count_once(t5):
    lattice = sausage(
        ["Die Datei", "Der der", "Banane"], "wurde nicht", ["gefunden .", "gefunden.", "Hund ."]
    )
    texts = [each.text for each in t5.translate(SOURCE, lattice, nbest=10, margin=0.1).hypotheses]
    assert len(texts) == len(set(texts)) == 6
    assert texts[0] == "Die Datei wurde nicht gefunden."


def test_one_path_gives_one_hypothesis(t5):
    assert len(t5.translate(SOURCE, sausage("Die", "Datei", "."), nbest=10).hypotheses) == 1


@pytest.mark.parametrize("nbest", [1, 10])
def test_unspellable_words_do_not_multiply(t5, nbest):
    result = t5.translate(SOURCE, sausage(*[list("😀😁😂😃😄😅😆😇😈😉")] * 30), nbest=nbest)
    assert len({each.text for each in result.hypotheses}) == nbest
    assert result.rows == result.hypotheses[0].tokens == 61


def test_an_unspellable_word_is_not_punished_but_its_score_is_true(t5, t5_reference):
    source, right = "The change is not saved.", "Die Änderung wird nicht gespeichert."
    best = t5.translate(source, sausage("Die", ["Änderung", "Wende"], "wird nicht gespeichert .")).hypotheses[
        0
    ]
    assert (best.text, best.model_score) == (
        right,
        pytest.approx(t5_reference.score(source, right), abs=0.01),
    )


def test_a_sentence_beats_its_first_half(t5):
    source = "The backup could not be written because the target volume is mounted read-only."
    whole = "Das Backup ließ sich nicht schreiben, weil der Zieldatenträger schreibgeschützt eingehängt ist."
    half = " ".join(whole.split()[:6])
    assert t5.score(source, [half])[0].model_score > t5.score(source, [whole])[0].model_score
    assert t5.translate(source, sausage([half, whole, "🙂"])).text == whole


def test_few_texts_are_scored_in_full(t5):
    good, bad = "Leider wurde die Datei nicht gefunden.", "Die Datei Hund Banane gelb und."
    lattice = sausage([good, bad])
    assert t5.translate(SOURCE, lattice, margin=6).text == bad
    assert t5.translate(SOURCE, lattice).text == good


def test_the_default_weight_follows_the_kind_of_scores(t5):
    slots = [("Der", math.log(0.8)), ("Die", math.log(0.2))], "Datei wurde nicht gefunden ."
    probabilities, tuned = t5.translate(SOURCE, sausage(*slots)), t5.translate(SOURCE, moses(*slots))
    assert (probabilities.text[:9], probabilities.lattice_weight, tuned.lattice_weight) == ("Die Datei", 1, 8)
    for weight in (1, 20):
        first, second = (
            t5.translate(SOURCE, make(*slots), lattice_weight=weight).hypotheses[0]
            for make in (sausage, moses)
        )
        assert (first.text, first.score) == (second.text, pytest.approx(second.score))


def test_tokenized_text_is_undone_for_the_model_and_kept_in_the_answer(t5):
    graph = moses("Die &quot; Datei &quot;", "fehlt .")
    plain = t5.translate('The "file" is missing.', graph).hypotheses[0]
    tokenized = t5.translate("The &quot; file &quot; is missing .", graph, tokenized=True).hypotheses[0]
    assert (plain.text, tokenized.text) == ('Die "Datei" fehlt.', "Die &quot; Datei &quot; fehlt .")
    assert tokenized.model_score == plain.model_score


def test_a_bad_item_fails_alone(tiny):
    good = sausage("Haus")
    items = [(SOURCE, good), (SOURCE, b"0 hyp=1 back=x"), ("file " * 500, good), ("", good), (SOURCE, good)]
    results = list(tiny.translate_many(items))
    assert [result.text for result in results] == ["Haus", "", "", "", "Haus"]
    assert [type(result.error) for result in results] == [
        type(None),
        LatticeError,
        TooLargeError,
        *[type(None)] * 2,
    ]


def test_a_path_that_is_too_long_fails_quickly_however_long(tiny):
    chain = Lattice.from_arcs([(i, i + 1, "Haus", 0) for i in range(100_000)], [100_000])
    with pytest.raises(TooLargeError, match="runs past 96 tokens"):
        tiny.translate(SOURCE, chain)
    assert tiny.model.scorer.slots_in_use == 0


def test_no_model_follows_a_chain_of_any_length(no_model):
    chain = Lattice.from_arcs([(i, i + 1, "Haus", 0) for i in range(100_000)], [100_000])
    assert no_model.translate("x", chain).text == " ".join(["Haus"] * 100_000)


def test_punctuation_that_joins_in_exponentially_many_ways(no_model):
    rng = random.Random(0)
    slots = [[(mark, -rng.random()) for mark in ".,;:!?"] for _ in range(40)]
    expected = "Haus" + "".join(max(slot, key=lambda each: each[1])[0] for slot in slots)
    assert no_model.translate("x", sausage("Haus", *slots), nbest=3).text == expected


@pytest.mark.parametrize("name", ["beam", "margin", "lattice_weight", "length_bonus", "nbest", "prune"])
@pytest.mark.parametrize("value", [-1, math.nan])
def test_negative_and_undefined_settings_are_refused(no_model, name, value):
    with pytest.raises(SettingsError, match=name.replace("_", " ")):
        no_model.translate("x", sausage("a"), **{name: value})
