"""The check of a finished text and its repairs, with a scripted scorer in place of a model."""

import pytest

from latticemt import Item, Settings, TooLargeError, Translator, train
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.domains.domain import Domain
from latticemt.pipeline.contrast import without_words
from latticemt.pipeline.request import prepare
from latticemt.pipeline.unconstrained import ModelPipeline
from latticemt.smt.counterparts import word_stem
from latticemt.smt.doubts import Doubts
from latticemt.text.tokenizer import tokenize
from support import memory
from support.scripted import run, scripted

STATES = [
    ("open", "offen"),
    ("new", "neu"),
    ("empty", "leer"),
    ("large", "groß"),
    ("old", "alt"),
    ("full", "voll"),
]
LANGUAGES = {"de": "nicht", "xx": "zork"}
"""The second is German with another negation, which no list can have."""


def statements(negation):
    """Each noun has some states only affirmed, and the others only denied."""
    for row, (noun, translation) in enumerate(memory.NOUNS):
        for column, (state, word) in enumerate(STATES):
            for when, wann in (("today", "heute"), ("here", "hier"), ("again", "wieder")):
                no, nein = ("not ", negation + " ") if (row + column) % 2 else ("", "")
                yield f"the {noun} is {no}{state} {when}", f"{translation.split()[1]} ist {wann} {nein}{word}"


def trained(folder, negation="nicht", **kind):
    pairs = [*statements(negation), *memory.PAIRS[160:]]
    pairs += [("the hook is not writable", "Hook ist schreibgeschützt")]
    train(folder / "domain", "en", "de", parallel=[memory.write(folder, pairs)], **kind)
    return folder / "domain"


@pytest.fixture(scope="module")
def states(tmp_path_factory):
    return Domain.load(trained(tmp_path_factory.mktemp("states")))


def alone(script, source):
    setup = scripted(script)
    pipeline = ModelPipeline(setup, SentenceConstraints(source, SegmentConstraints("en", "de")))
    return run(setup, pipeline.run), list(pipeline.evidence.attempts)


@pytest.mark.parametrize(
    ("negation", "kind"), [("nicht", {}), ("zork", {}), ("nicht", {"hierarchical": True})]
)
def test_a_close_match_lends_no_negation_and_takes_none_away(tmp_path, negation, kind):
    translator = Translator("none", domain=trained(tmp_path, negation, **kind))
    for stored, _ in statements(negation):
        source = stored.replace("not ", "") if "not " in stored else stored.replace(" is ", " is not ")
        result = translator.translate(source)
        assert (negation in result.text, result.warnings) == ("not " in source, []), source


def test_the_memory_shows_which_words_need_a_counterpart(states):
    counterparts = states.system.counterparts

    def stems(text):
        return list(map(word_stem, tokenize(text)))

    assert counterparts.unexpressed(stems("the file is not new"), set(stems("Datei ist neu"))) == [3]
    assert counterparts.uncaused(set(stems("the file is new")), stems("Datei ist nicht neu")) == {
        word_stem("nicht")
    }


def test_a_text_is_doubted_where_it_keeps_the_words_of_a_match(states):
    sentence = states.sentence("the branch is new today")
    edits = list(Doubts(sentence, "Branch ist heute nicht neu").edits(""))
    assert ("not", "nicht") in [(each.words, each.kept[0]) for each in edits if each.kept]
    assert not list(Doubts(sentence, "Branch ist heute neu").edits(""))


@pytest.mark.parametrize(
    ("text", "words", "left"),
    [
        ("il ne sont pas là", ["ne", "pas"], "il sont là"),
        ("il n'est pas là", ["n", "pas"], "il est là"),
        ("Nicht hier", ["Nicht"], "hier"),
    ],
)
def test_a_rival_lacks_a_whole_negation(text, words, left):
    assert without_words("it is here", text, words, 0).text == left


def test_an_elided_word_keeps_its_stem_before_one_letter():
    assert word_stem("n'a") == word_stem("n’y") == word_stem("n")
    assert word_stem("I'm") != word_stem("I")


def test_a_word_is_doubted_where_the_match_has_it_without_its_affix(states):
    doubts = Doubts(states.sentence("the branch is unopen here"), "Branch ist hier auf")
    assert "open" in [each.words for each in doubts.edits("")]


def test_a_text_gets_the_verb_that_its_draft_ends_in(states):
    doubts = Doubts(states.sentence("You can water the file."), "Sie können die Datei.")
    assert list(doubts.completions("Sie können die Datei wässern.")) == ["Sie können die Datei wässern."]
    doubts = Doubts(states.sentence("You can open the file."), "Sie können die Datei öffnen.")
    assert not list(doubts.completions("Sie können die Datei aufmachen."))


def test_a_changed_number_becomes_a_placeholder():
    script = {"It has 41 rooms.": {"Es hat 14 Zimmer.": 1}, "It has 17 rooms.": {"Es hat 17 Zimmer.": 1}}
    result, attempts = alone(script, "It has 41 rooms.")
    assert (result.text, result.warnings, attempts) == ("Es hat 41 Zimmer.", [], ["model", "placeholders"])


def test_the_best_text_comes_with_a_warning_if_none_passes():
    result, _ = alone({"It has rooms.": {"Es hat 250 Zimmer.": 1}}, "It has rooms.")
    assert result.text == "Es hat 250 Zimmer." and len(result.warnings) == 1 and "'250'" in result.warnings[0]


def test_a_copy_of_the_source_gives_way_to_the_next_text():
    source = "Never share your secret password."
    result, attempts = alone({source: {source: 0.7, "Teile dein Kennwort nie mit anderen.": 0.3}}, source)
    assert (result.text, attempts[-1]) == ("Teile dein Kennwort nie mit anderen.", "other texts")


def test_a_text_that_fits_the_opposite_source_is_translated_from_a_paraphrase():
    script = {
        "I disagree.": {"Ich stimme zu.": 0.2, **{f"Ich stimme {each}u.": 0.1 for each in "abcdefgh"}},
        "I agree.": {"Ich stimme zu.": 1},
        "I not agree.": {"Ich bin dagegen.": 1},
    }
    script["I disagree."]["Ich bin dagegen."] = 0.001
    result, attempts = alone(script, "I disagree.")
    assert (result.text, attempts) == ("Ich bin dagegen.", ["model", "paraphrase"])


@pytest.mark.parametrize(("chance", "expected"), [(0.3, "das PGP-Passwort"), (0.001, "das PGP Passwort")])
def test_a_compound_gets_its_hyphen_unless_the_model_objects(chance, expected):
    script = {"the PGP password": {"das PGP Passwort": 1 - chance, "das PGP-Passwort": chance}}
    assert alone(script, "the PGP password")[0].text == expected


def test_a_sentence_past_the_limit_fails_and_names_it(states):
    for setup in (scripted({}), scripted({}, domain=states, settings=Settings(fallback=False))):
        with pytest.raises(TooLargeError, match=r"limit is [\d,]+|at most \d+"):
            run(setup, prepare(setup, Item("word " * 1500)))
